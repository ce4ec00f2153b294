#include "tensor/safetensors.hpp"

#include "tests/fuzz/fuzz.hpp"

using namespace heed::testing;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const auto tensors = unless_refused(
      [&] { return heed::detail::parse_safetensors(as_text(bytes, size), "input"); });
  if (!tensors) return 0;
  std::size_t elements = 0;
  for (const auto& [name, tensor] : *tensors) elements += tensor.to_vector().size();
  promise(elements <= size, "a file cannot hold more elements than bytes");
  return 0;
}
