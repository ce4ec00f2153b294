#pragma once

#include <memory>

#include "tensor/kernels/storage.hpp"

namespace heed::kernels {

/// Working space that a kernel keeps from call to call, one for each thread.
class Scratch {
 public:
  /// Room for `count` elements, uninitialised, until the next call.
  template <class T>
  T* get(Index count) {
    const std::size_t size = count * sizeof(T);
    if (!storage_ || storage_->size() < size) storage_ = std::make_unique<detail::Storage>(size);
    return reinterpret_cast<T*>(storage_->bytes());
  }

 private:
  std::unique_ptr<detail::Storage> storage_;
};

}  // namespace heed::kernels
