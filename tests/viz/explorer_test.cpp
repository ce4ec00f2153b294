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

TEST_CASE("the explorer gives a language model its own page, and finds its attention") {
  viz::Explorer explorer("model", {}, R"({"kind": "language_model"})");
  explorer.add({{"h.0.attn.weights", ones({1, 1, 1, 1})}}, "{}");
  const std::string page = explorer.page();
  CHECK(page.find(R"(<section id="lens">)") != std::string::npos);
  CHECK(page.find(R"(<section id="search">)") == std::string::npos);
  CHECK(page.find(R"("h.0.attn":{"weights":)") != std::string::npos);
}

TEST_CASE("a prompt too long for a page is refused with the most tokens that fit") {
  // A number takes 16/3 bytes, so 7.5 million fill a page. n tokens have 1,000 n (n + 50) here,
  // which is 7.475 million for n = 65 and 7.656 million for n = 66.
  viz::Explorer explorer("model", {}, R"({"kind": "language_model"})");
  CHECK_ERROR(explorer.add({{"attn.weights", broadcast_to(ones({1}), {1, 1000, 100, 100})},
                            {"attn.query", broadcast_to(ones({1}), {1, 1000, 100, 50})}},
                           "{}"),
              "the prompt has 100 tokens, but with this model at most 65 fit in a page of 40 MB");
}
