#include "text/tokenizer.hpp"

#include <numeric>

#include "tests/fuzz/fuzz.hpp"
#include "text/lines.hpp"

using namespace heed::testing;
using namespace heed::text;

/// The input is tried as a tokenizer.json, and as text for a tokenizer.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const Tokenizer known =
      Tokenizer::learn({"low lower lowest, 12 größer größte 注意 注意"}, 300);
  const std::string text = one_line(as_text(bytes, size).substr(0, 200));
  promise(known.decode(known.encode(text)) == text, "decoding undoes encoding");

  const auto loaded = unless_refused([&] { return Tokenizer::from_json(as_text(bytes, size)); });
  if (!loaded) return 0;
  Ids every_id(loaded->size());
  std::iota(every_id.begin(), every_id.end(), 0);
  const std::string every_token = loaded->decode(every_id);
  promise(loaded->decode(loaded->encode(every_token)) == every_token,
          "an accepted tokenizer loses nothing");
  promise(Tokenizer::from_json(loaded->to_json()) == *loaded,
          "a tokenizer is read back as it was written");
  return 0;
}
