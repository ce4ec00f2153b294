// Text as a model sees it: a list of whole numbers.
#pragma once

#include <vector>

namespace heed::text {

/// Token ids, in the order of the text.
using Ids = std::vector<int>;

inline constexpr int pad_id = 0;  ///< <pad> fills a short sentence up to the length of its batch
inline constexpr int bos_id = 1;  ///< <bos> is what the decoder reads first
inline constexpr int eos_id = 2;  ///< <eos> ends a sentence

/// Every vocabulary starts with those three, and then <0x00> … <0xFF>, a token for each byte.
inline constexpr int reserved_ids = 3 + 256;

}  // namespace heed::text
