// A file as one running text, for a language model. Encodings and gzip are read as in lines.hpp,
// but every space and line break stays as it is. Only an opening byte order mark is dropped.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

namespace heed::text {

/// Reads a text of any size in pieces. Bytes that are not text are an Error that names their line.
class TextReader {
 public:
  /// `encoding` is that of a file that is not UTF-8 or UTF-16, as iconv names it.
  explicit TextReader(const std::filesystem::path& file, const std::string& encoding = "");
  /// Reads an open file descriptor, and leaves it open. `name` is for messages.
  TextReader(int descriptor, std::string name, const std::string& encoding = "");
  TextReader(const TextReader&) = delete;
  TextReader& operator=(const TextReader&) = delete;
  ~TextReader();

  /// The next piece, in whole UTF-8 characters. It is empty only at the end.
  std::string next();
  /// All that has not been read yet.
  std::string rest();

 private:
  class Input;
  std::unique_ptr<Input> input_;
};

}  // namespace heed::text
