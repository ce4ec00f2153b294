#include "viz/detail/explorer.hpp"

#include <bit>
#include <cstdint>

namespace heed::viz::detail {

std::string explorer_page(std::string_view page_template, std::string_view json) {
  constexpr std::string_view slot = "\"DATA\"";
  const auto place = page_template.find(slot);
  std::string page(page_template.substr(0, place));
  // In JSON a < can only be inside a string, where \u003c means the same but ends no <script>.
  for (const char byte : json) {
    if (byte == '<') {
      page += "\\u003c";
    } else {
      page += byte;
    }
  }
  return page += page_template.substr(place + slot.size());
}

std::string packed(const Tensor& tensor) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  std::uint32_t waiting = 0;  // Bytes go in at the bottom, and come out six bits at a time.
  int bits = 0;
  for (const double value : tensor.to_vector()) {
    const auto word = std::bit_cast<std::uint32_t>(static_cast<float>(value));
    for (const int shift : {0, 8, 16, 24}) {
      waiting = (waiting << 8) | ((word >> shift) & 0xFF);
      for (bits += 8; bits >= 6; bits -= 6) text += digits[(waiting >> (bits - 6)) & 63];
    }
  }
  if (bits > 0) text += digits[(waiting << (6 - bits)) & 63];
  while (text.size() % 4 != 0) text += '=';
  return text;
}

}  // namespace heed::viz::detail
