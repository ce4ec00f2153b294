#include "seq2seq/detail/config.hpp"

#include "tests/fuzz/fuzz.hpp"

using namespace heed::testing;
using namespace heed::seq2seq::detail;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const auto config =
      unless_refused([&] { return config_from_json(as_text(bytes, size), "input"); });
  if (!config) return 0;
  promise(heed::nn::parameter_count(*config) >= 1, "an accepted config describes a model");
  promise(config_from_json(config_to_json(*config), "the copy") == *config,
          "a config is read back as it was written");
  return 0;
}
