// The format: 8 bytes with the header's length, a JSON header that gives each tensor's dtype, shape
// and place, and then the tensors' bytes with no gaps. All numbers are little-endian.
#include "tensor/safetensors.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "base/files.hpp"
#include "base/json.hpp"
#include "tensor/detail/checks.hpp"
#include "tensor/kernels/storage.hpp"

namespace heed {
namespace {

static_assert(std::endian::native == std::endian::little);

using nlohmann::json;

constexpr std::size_t length_bytes = 8;
constexpr std::size_t max_header_bytes = 16 << 20;
constexpr std::size_t max_file_bytes =
    std::min<std::uint64_t>(std::uint64_t{64} << 30, std::numeric_limits<std::ptrdiff_t>::max());
constexpr std::string_view metadata_key = "__metadata__";

std::string_view format_name(DType dtype) {
  switch (dtype) {
    case DType::float32:
      return "F32";
    case DType::float64:
      return "F64";
    case DType::int32:
      return "I32";
    case DType::boolean:
      return "BOOL";
  }
  kernels::refuse_dtype(dtype);
}

struct Entry {
  std::string name;
  DType dtype;
  Shape shape;
  Index begin;
  Index end;
};

Shape sizes_in(const json& entry, const char* key, std::string_view place) {
  const auto is_size = [](const json& item) {
    return item.is_number_unsigned() && item.get<std::uint64_t>() <= max_file_bytes;
  };
  const auto found = entry.find(key);
  if (found == entry.end() || !found->is_array() || found->size() > Shape::max_axes ||
      !std::all_of(found->begin(), found->end(), is_size)) {
    throw Error("{} needs \"{}\", a list of at most {} sizes", place, key, Shape::max_axes);
  }
  return found->get<std::vector<Index>>();
}

DType dtype_in(const json& entry, std::string_view place) {
  const json name = entry.contains("dtype") ? entry["dtype"] : json();
  for (const DType dtype : {DType::float32, DType::float64, DType::int32, DType::boolean}) {
    if (name == format_name(dtype)) return dtype;
  }
  throw Error("{} has the dtype {:.20}, but heed reads only F32, F64, I32 and BOOL; convert it",
              place, name.dump());
}

Entry parse_entry(const std::string& name, const json& entry, std::string_view origin) {
  const std::string place = fmt::format("{}: the tensor {:.200}", origin, json(name).dump());
  const DType dtype = dtype_in(entry, place);
  const Shape shape = sizes_in(entry, "shape", place);
  const Shape offsets = sizes_in(entry, "data_offsets", place);
  const Index bytes = detail::checked_numel(place, shape) * kernels::element_size(dtype);
  if (offsets.size() != 2 || offsets[1] - offsets[0] != bytes) {
    throw Error("{} is {} {}, which takes {} bytes, but its data_offsets are {}", place, dtype,
                shape, bytes, offsets);
  }
  return {name, dtype, shape, offsets[0], offsets[1]};
}

/// Takes the header off the front of `bytes`.
json take_header(std::string_view& bytes, std::string_view origin) {
  if (bytes.size() <= length_bytes || bytes[length_bytes] != '{') {
    throw Error("{} is not a safetensors file: it does not begin with a header", origin);
  }
  std::uint64_t length = 0;
  for (std::size_t i = 0; i < length_bytes; ++i) {
    length |= std::uint64_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
  }
  bytes.remove_prefix(length_bytes);
  if (length > max_header_bytes) {
    throw Error("{} has a header of {} bytes; the limit is {}", origin, length, max_header_bytes);
  }
  if (length > bytes.size())
    throw Error("{} is cut short inside its header; copy it again", origin);
  const std::string_view text = bytes.substr(0, length);
  bytes.remove_prefix(length);
  return base::parse_json_object(text, fmt::format("the header of {}", origin));
}

}  // namespace

NamedTensors detail::parse_safetensors(std::string_view bytes, std::string_view origin) {
  const json header = take_header(bytes, origin);
  std::vector<Entry> entries;
  for (const auto& [name, entry] : header.items()) {
    if (name != metadata_key) entries.push_back(parse_entry(name, entry, origin));
  }
  std::ranges::sort(entries, {},
                    [](const Entry& entry) { return std::pair(entry.begin, entry.end); });

  Index end = 0;
  for (const Entry& entry : entries) {
    if (entry.begin != end) {
      throw Error("{}: the tensor {:.200} starts at byte {}, but the one before it ends at {}",
                  origin, json(entry.name).dump(), entry.begin, end);
    }
    end = entry.end;
  }
  if (end != std::ssize(bytes)) {
    throw Error("{} is {}: its header describes {} bytes of tensors, but {} follow; copy it again",
                origin, end > std::ssize(bytes) ? "cut short" : "too long", end, bytes.size());
  }
  NamedTensors tensors;
  for (const Entry& entry : entries) {
    tensors[entry.name] = kernels::from_bytes(bytes.substr(entry.begin, entry.end - entry.begin),
                                              entry.shape, entry.dtype);
  }
  return tensors;
}

NamedTensors load_safetensors(const std::filesystem::path& file) {
  return detail::parse_safetensors(base::read_file(file, max_file_bytes), file.string());
}

void save_safetensors(const std::filesystem::path& file, const NamedTensors& tensors) {
  // The widest elements go first, so that every tensor starts aligned for readers that map the
  // file.
  std::vector<std::pair<std::string, Tensor>> ordered(tensors.begin(), tensors.end());
  std::ranges::stable_sort(ordered, std::greater(), [](const auto& named) {
    return kernels::element_size(named.second.dtype());
  });
  json header = json::object();
  Index end = 0;
  for (const auto& [name, tensor] : ordered) {
    detail::require_defined(fmt::format("save_safetensors: {}", name), tensor);
    if (name == metadata_key) throw Error("save_safetensors: the name {} is reserved", name);
    const Index begin =
        std::exchange(end, end + tensor.numel() * kernels::element_size(tensor.dtype()));
    header[name] = {{"dtype", format_name(tensor.dtype())},
                    {"shape", std::vector<Index>(tensor.shape())},
                    {"data_offsets", {begin, end}}};
  }
  std::string text;
  try {
    text = header.dump();
  } catch (const json::type_error&) {
    throw Error("save_safetensors: a tensor's name is not valid UTF-8");
  }
  while (text.size() % 8 != 0) text += ' ';

  std::string bytes;
  bytes.reserve(length_bytes + text.size() + end);
  const std::uint64_t length = text.size();
  for (std::size_t i = 0; i < length_bytes; ++i) bytes += static_cast<char>(length >> (8 * i));
  bytes += text;
  for (const auto& [name, tensor] : ordered) kernels::append_bytes(bytes, tensor);
  base::write_file(file, bytes);
}

}  // namespace heed
