// Where tensors get their memory.
#pragma once

#include <cstddef>

namespace heed::kernels {

struct Block {
  std::byte* bytes;
  std::size_t capacity;
};

/// At least `size` bytes, aligned to a cache line.
Block allocate(std::size_t size);
void release(Block block) noexcept;

/// Gives the regions that hold no tensor back to the system.
void release_unused_regions();

}  // namespace heed::kernels
