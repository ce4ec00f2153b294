// The explorer's data. tests/browser/ tries the page itself.
#include "viz/explorer.hpp"

#include <nlohmann/json.hpp>

#include "tensor/ops.hpp"
#include "tests/support.hpp"

using namespace heed;

TEST_CASE("the explorer joins tensors and JSON, and shows control characters as symbols") {
  viz::Explorer explorer("a\x1b", {{"weight", zeros({2, 3})}}, R"({"beam": 2})");
  explorer.add(
      {{"self_attention.weights", ones({1, 1, 1, 1})}, {"self_attention.mask", ones({1, 4, 1, 1})}},
      R"({"text": "x\ty", "vocabulary": {"7": "\n"}})");
  explorer.add({}, R"({"vocabulary": {"8": "z"}})");
  const std::string page = explorer.page("<svg/>");
  const std::size_t start = page.find(R"({"beam":2)");
  REQUIRE(start != std::string::npos);
  const auto data =
      nlohmann::json::parse(page.substr(start, page.find("</script>", start) - start));
  CHECK(data["name"] == "a␛");
  CHECK(data["curves"] == "<svg/>");
  CHECK(data["parameters"].dump() == R"([{"name":"weight","shape":[2,3]}])");
  CHECK(data["vocabulary"].dump() == R"({"7":"␊","8":"z"})");
  CHECK(data["sentences"][0]["text"] == "x␉y");
  CHECK(data["sentences"][0]["attention"]["self_attention"]["mask"].dump() ==
        R"({"shape":[1,1,1],"values":"AACAPw=="})");
}

TEST_CASE("the explorer refuses a page that is empty, malformed or too large") {
  viz::Explorer explorer("model", {}, "{}");
  CHECK_ERROR(explorer.page(), "at least one sentence");
  CHECK_ERROR(explorer.add({}, "[1"), "must be a JSON object");
  CHECK_ERROR(explorer.add({{"attention.weights", ones({1, 1025, 1, 1})}}, "{}"),
              "1025 attention heads");
  CHECK_ERROR(
      explorer.add({{"attention.weights", broadcast_to(ones({1}), {1, 8, 1000, 1000})}}, "{}"),
      "over 40 MB");
}
