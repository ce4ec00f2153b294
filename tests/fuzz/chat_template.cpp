#include "lm/detail/chatml.hpp"
#include "tests/fuzz/fuzz.hpp"

using namespace heed::testing;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const auto system =
      unless_refused([&] { return heed::lm::detail::recognise_chatml(as_text(bytes, size)); });
  if (!system || !*system) return 0;
  promise((*system)->find("<|im_end|>") == std::string::npos,
          "a default system message is one turn");
  return 0;
}
