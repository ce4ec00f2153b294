// Named tensors in a file that PyTorch and Hugging Face's libraries also read.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "tensor/tensor.hpp"

namespace heed {

using NamedTensors = std::map<std::string, Tensor>;

/// Writes the file whole or not at all. The same tensors always give the same bytes.
void save_safetensors(const std::filesystem::path& file, const NamedTensors& tensors);
NamedTensors load_safetensors(const std::filesystem::path& file);

namespace detail {
/// The tensors in a file's bytes. `origin` names them in errors.
NamedTensors parse_safetensors(std::string_view bytes, std::string_view origin);
}  // namespace detail

}  // namespace heed
