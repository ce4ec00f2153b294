// Safetensors, and the reading and writing of whole files beneath them.
#include "base/files.hpp"

#include <csignal>

#include <fcntl.h>
#include <sys/resource.h>

#include "tensor/safetensors.hpp"
#include "tests/tensor/compare.hpp"

using namespace heed;
using namespace heed::testing;
using base::read_file;
using base::write_file;
namespace fs = std::filesystem;

namespace {

std::string file_with(const std::string& header, const std::string& data) {
  std::string bytes;
  for (int i = 0; i < 8; ++i) bytes += static_cast<char>(header.size() >> (8 * i));
  return bytes + header + data;
}

std::string entry(std::string_view dtype, std::string_view shape, std::string_view offsets) {
  return fmt::format(R"({{"dtype":"{}","shape":{},"data_offsets":{}}})", dtype, shape, offsets);
}

NamedTensors parse(const std::string& header, std::size_t data_bytes) {
  return detail::parse_safetensors(file_with(header, std::string(data_bytes, '\0')), "model.bin");
}

Tensor only_tensor(std::string_view dtype, std::string_view shape, const std::string& data) {
  const std::string header =
      R"({"x":)" + entry(dtype, shape, fmt::format("[0,{}]", data.size())) + "}";
  return detail::parse_safetensors(file_with(header, data), "model.bin").at("x");
}

Index files_in(const TempFolder& folder) {
  return std::distance(fs::directory_iterator(folder.path()), {});
}

/// While it lives, a write that takes a file beyond `bytes` fails, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit = {bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  rlimit before_{};
  void (*handler_)(int) = std::signal(SIGXFSZ, SIG_IGN);
};

}  // namespace

TEST_CASE("tensors of every dtype, shape and layout come back bit for bit") {
  Rng rng(1);
  const NamedTensors saved = {{"weights", transpose(randn({3, 5}, rng))},
                              {"doubles", randn({2, 1, 3}, rng, DType::float64)},
                              {"odd values", tensor({-0.0, infinity, not_a_number, 1e-42})},
                              {"ids", broadcast_to(from_ints({-7, 2147483647}), {2, 2})},
                              {"a mask", bernoulli({3}, 0.5, rng)},
                              {"größe \"\\\n", tensor(2.5)},
                              {"", zeros({2, 0})}};
  const TempFolder folder;
  save_safetensors(folder / "a", saved);
  const NamedTensors loaded = load_safetensors(folder / "a");
  REQUIRE(loaded.size() == saved.size());
  for (const auto& [name, value] : saved) CHECK_MESSAGE(same_bits(loaded.at(name), value), name);

  save_safetensors(folder / "b", loaded);
  CHECK(bytes_of(folder / "a") == bytes_of(folder / "b"));
  save_safetensors(folder / "none", {});
  CHECK(load_safetensors(folder / "none").empty());
}

TEST_CASE("a file has the format's bytes: a length, a padded header, little-endian numbers") {
  const TempFolder folder;
  save_safetensors(folder / "a", {{"x", tensor({1, -2})}});
  CHECK(bytes_of(folder / "a") ==
        file_with(R"({"x":{"data_offsets":[0,8],"dtype":"F32","shape":[2]}}  )",
                  {"\x00\x00\x80\x3f\x00\x00\x00\xc0", 8}));
}

TEST_CASE("metadata is passed over, and tensors may lie in any order, unaligned") {
  const std::string header = R"({"__metadata__":{"format":"pt"},"a":)" +
                             entry("I32", "[]", "[1,5]") + R"(,"b":)" +
                             entry("BOOL", "[1]", "[0,1]") + "}";
  const NamedTensors found = detail::parse_safetensors(file_with(header, {"\2\7\1\0\0", 5}), "");
  CHECK(found.size() == 2);
  CHECK(found.at("a").item() == 263);
  CHECK(found.at("b").item() == 1);
}

TEST_CASE("metadata goes into the header") {
  const TempFolder folder;
  save_safetensors(folder / "a", {}, {{"format", "pt"}});
  CHECK(bytes_of(folder / "a") == file_with(R"({"__metadata__":{"format":"pt"}})", ""));
}

TEST_CASE("every float16 and bfloat16 is read exactly") {
  std::string data;
  for (int bits = 0; bits < 65536; ++bits)
    data += {static_cast<char>(bits), static_cast<char>(bits >> 8)};
  for (const auto& [name, fraction_bits] : {std::pair("F16", 10), {"BF16", 7}}) {
    const int top = (1 << (15 - fraction_bits)) - 1;  // the exponent of ∞ and NaN
    const Tensor found = only_tensor(name, "[65536]", data);
    CHECK(found.dtype() == DType::float32);
    const Values values = found.to_vector();
    int wrong = 0;
    for (int bits = 0; bits < 65536; ++bits) {
      const int exponent = (bits >> fraction_bits) & top;
      const double fraction = std::ldexp(bits % (1 << fraction_bits), -fraction_bits);
      double size = std::ldexp(fraction + (exponent > 0 ? 1 : 0), std::max(exponent, 1) - top / 2);
      if (exponent == top) size = infinity;
      const bool right =
          exponent == top && fraction > 0
              ? std::isnan(values[bits])
              : std::abs(values[bits]) == size && std::signbit(values[bits]) == (bits >= 32768);
      if (!right) ++wrong;
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("integers of other widths become int32, unless they do not fit") {
  using namespace std::string_literals;
  CHECK(only_tensor("U8", "[2]", "\xff\x01").to_ints() == Ints{255, 1});
  CHECK(only_tensor("I8", "[2]", "\xff\x01").to_ints() == Ints{-1, 1});
  CHECK(only_tensor("I16", "[2]", "\xfe\xff\x01\x01").to_ints() == Ints{-2, 257});
  CHECK(only_tensor("I64", "[]", "\0\0\0\x80\xff\xff\xff\xff"s).item() == -2147483648.0);
  CHECK(only_tensor("I64", "[]", "\xff\xff\xff\x7f\0\0\0\0"s).item() == 2147483647);
  for (const std::string& data : {"\0\0\0\x80\0\0\0\0"s, "\xff\xff\xff\x7f\xff\xff\xff\xff"s}) {
    CHECK_ERROR(only_tensor("I64", "[]", data), R"(model.bin: the tensor "x" holds an integer)");
  }
}

TEST_CASE("a reader gives one tensor at a time, and names the file when it cannot") {
  Rng rng(2);
  const NamedTensors saved = {{"large", randn({300, 500}, rng)}, {"small", arange(3)}};
  const TempFolder folder;
  save_safetensors(folder / "a", saved);
  const SafetensorsReader reader(folder / "a");
  CHECK(reader.names() == std::vector<std::string>{"large", "small"});
  CHECK(reader.shape("large") == Shape{300, 500});
  CHECK(reader.contains("small"));
  CHECK_FALSE(reader.contains("other"));
  for (const auto& [name, value] : saved) CHECK(same_bits(reader.read(name), value));
  CHECK_ERROR(reader.read("other"), "a has no tensor other");
  CHECK(same_bits(reader.read("large", 290, 10), slice(saved.at("large"), 0, 290, 300)));
  CHECK(reader.read("small", 1, 2).to_ints() == Ints{1, 2});
  CHECK_ERROR(reader.read("small", 2, 2), "is [3], so it has no 2 rows from row 2 on");
  CHECK_ERROR(reader.read("small", -1, 1), "from row -1 on");

  fs::resize_file(folder / "a", 1000);
  CHECK_ERROR(reader.read("large"), "a was cut short while it was being read");
  CHECK_ERROR(SafetensorsReader(folder / "a"), "a is cut short");
  CHECK_ERROR(SafetensorsReader(folder / "b"), "b: No such file or directory");
  CHECK_ERROR(SafetensorsReader(folder.path()), "is not a regular file");
}

TEST_CASE("a file cut short at any byte is refused by name") {
  const TempFolder folder;
  save_safetensors(folder / "whole", {{"x", ones({3})}, {"y", arange(2)}});
  const std::string bytes = bytes_of(folder / "whole");
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    CHECK_ERROR(load_safetensors(folder.write("cut", bytes.substr(0, size))),
                size <= 8 ? "cut is not a safetensors file" : "cut is cut short");
  }
  CHECK_ERROR(load_safetensors(folder.write("long", bytes + "x")), "long is too long");
}

TEST_CASE("a malformed header is refused with its fault") {
  const auto one = [](const std::string& text) { return R"({"x":)" + text + "}"; };
  const std::string good = entry("F32", "[2]", "[0,8]");
  CHECK(parse(one(good), 8).at("x").shape() == Shape{2});
  CHECK_ERROR(parse(one(entry("F8_E4M3", "[8]", "[0,8]")), 8), R"("x" has the dtype "F8_E4M3")");
  CHECK_ERROR(parse(one(entry("F32", "[3]", "[0,8]")), 8), "takes 12 bytes");
  CHECK_ERROR(parse(one(entry("F32", "[2]", "[8,0]")), 8), "its data_offsets are [8, 0]");
  CHECK_ERROR(parse(one(entry("F32", "[2]", "[8]")), 8), "its data_offsets are [8]");
  CHECK_ERROR(parse(one(entry("F32", "[2]", "[4,12]")), 12), "starts at byte 4");
  for (const char* shape :
       {"[-2]", "[2.0]", "2", "[[2]]", "null", "[18446744073709551615]", "[1,1,1,1,1,1,1,1,2]"}) {
    CHECK_ERROR(parse(one(entry("F32", shape, "[0,8]")), 8), R"(needs "shape")");
  }
  CHECK_ERROR(parse(one(entry("F32", "[4294967296,4294967296]", "[0,0]")), 0), "too many elements");
  CHECK_ERROR(parse(one("3"), 0), "has the dtype null");
  CHECK_ERROR(parse(one(good + R"(,"y":)" + good), 8), "starts at byte 0");
  CHECK_ERROR(parse(one(good + R"(,"x":)" + good), 8), R"(has the key "x" twice)");
  CHECK_ERROR(parse(one(std::string(100000, '[')), 0), "nests more than 64 levels");
  CHECK_ERROR(parse("{\"\xff\":1}", 0), "the header of model.bin is not valid JSON");
  CHECK_ERROR(detail::parse_safetensors("\xff\xff\xff\xff\xff\xff\xff\xff{}", "x"), "the limit is");
  CHECK_ERROR(detail::parse_safetensors("version https://git-lfs", "x"), "not a safetensors file");
}

TEST_CASE("what cannot be saved is refused before a file is made") {
  const TempFolder folder;
  CHECK_ERROR(save_safetensors(folder / "a", {{"grad", Tensor()}}),
              "grad: got an undefined tensor");
  CHECK_ERROR(save_safetensors(folder / "a", {{"__metadata__", ones({1})}}), "is reserved");
  CHECK_ERROR(save_safetensors(folder / "a", {{"\xff", ones({1})}}), "not valid UTF-8");
  CHECK(files_in(folder) == 0);
}

TEST_CASE("a write that fails halfway leaves the old file, and nothing beside it") {
  const TempFolder folder;
  write_file(folder / "a", "old");
  const auto write_too_much = [&](const fs::path& name) {
    const FileSizeLimit limit(1000);
    write_file(folder / name, std::string(2000, 'x'));
  };
  CHECK_ERROR(write_too_much("a"), "cannot write " + (folder / "a").string());
  CHECK_ERROR(write_too_much("b"), "too large");
  CHECK(bytes_of(folder / "a") == "old");
  CHECK(files_in(folder) == 1);
}

TEST_CASE("writing through a symbolic link changes its target, and keeps the link") {
  const TempFolder folder;
  fs::create_symlink(folder.write("target", "old"), folder / "link");
  write_file(folder / "link", "new");
  CHECK(fs::is_symlink(folder / "link"));
  CHECK(bytes_of(folder / "target") == "new");
}

TEST_CASE("a private file stays private when it is written again") {
  const TempFolder folder;
  constexpr fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder.write("a", "old"), owner_only);
  write_file(folder / "a", "new");
  CHECK(fs::status(folder / "a").permissions() == owner_only);
}

TEST_CASE("an open stream that leads to a file is added to, as by --out /dev/stdout >> log") {
  const TempFolder folder;
  const int log = open(folder.write("log", "old ").c_str(), O_WRONLY | O_APPEND);
  write_file(fmt::format("/dev/fd/{}", log), "new");
  close(log);
  CHECK(bytes_of(folder / "log") == "old new");
}

TEST_CASE("a missing or oversized file, or a folder, is refused with the reason") {
  const TempFolder folder;
  CHECK(read_file(folder.write("a", "12345"), 5) == "12345");
  CHECK_ERROR(read_file(folder / "a", 4), "is larger than the limit of 4 bytes");
  CHECK_ERROR(read_file(folder / "b", 4), "b: No such file or directory");
  CHECK_ERROR(read_file(folder.path(), 1 << 20), "Is a directory");
  CHECK_ERROR(write_file(folder / "b/c", "x"), "b/c: No such file or directory");
  CHECK_ERROR(write_file(folder.path(), "x"), "Is a directory");
}
