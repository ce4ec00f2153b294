#include "base/json.hpp"

#include <set>
#include <string>
#include <vector>

#include "base/error.hpp"

namespace heed::base {
namespace {

using nlohmann::json;

/// Reads JSON without building it, to refuse what the parser would take in silence.
class Checker final : public json::json_sax_t {
 public:
  explicit Checker(std::string_view origin) : origin_(origin) {}

  bool start_object(std::size_t /*size*/) override { return open(); }
  bool start_array(std::size_t /*size*/) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(string_t& name) override {
    if (keys_.back().insert(name).second) return true;
    throw Error("{} has the key {} twice; keep one", origin_, json(name).dump());
  }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const json::exception& error) override {
    std::string_view reason = error.what();  // "[id] what is wrong; last read: '…'"
    reason.remove_prefix(reason.find(' ') + 1);
    throw Error("{} is not valid JSON: {:.200}", origin_,
                reason.substr(0, reason.find("; last read")));
  }

  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }

 private:
  bool open() {
    keys_.emplace_back();
    if (keys_.size() <= max_json_depth) return true;
    throw Error("{} nests more than {} levels deep", origin_, max_json_depth);
  }
  bool close() {
    keys_.pop_back();
    return true;
  }

  std::string_view origin_;
  std::vector<std::set<std::string>> keys_;  // those seen so far, in each open bracket
};

}  // namespace

json parse_json_object(std::string_view text, std::string_view origin) {
  Checker checker(origin);
  json::sax_parse(text, &checker);
  json value = json::parse(text);
  if (!value.is_object()) {
    throw Error("{} must hold a JSON object, {{…}}, but holds {}", origin, value.type_name());
  }
  return value;
}

}  // namespace heed::base
