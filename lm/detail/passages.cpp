#include "lm/detail/passages.hpp"

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <unordered_set>

#include "base/printable.hpp"
#include "text/text_reader.hpp"

namespace heed::lm::detail {
namespace {

constexpr std::size_t shortest_passage = 1000;
constexpr std::size_t longest_passage = 2000;

bool continues_character(char byte) { return (byte & 0xC0) == 0x80; }

/// A passage ends with a line if it can, or else before a space, or else between two characters.
std::size_t passage_size(std::string_view text) {
  if (text.size() <= longest_passage) return text.size();
  const std::string_view start = text.substr(0, longest_passage);
  if (const auto end = start.find('\n', shortest_passage); end != start.npos) return end + 1;
  if (const auto end = start.find(' ', shortest_passage); end != start.npos) return end;
  std::size_t end = shortest_passage;
  while (continues_character(text[end])) ++end;
  return end;
}

void note_characters(std::string_view text, std::unordered_set<std::string>& seen) {
  while (!text.empty()) {
    std::size_t size = 1;
    while (size < text.size() && continues_character(text[size])) ++size;
    seen.insert(std::string(text.substr(0, size)));
    text.remove_prefix(size);
  }
}

}  // namespace

Passages::Passages(const TrainSettings& settings) : settings_(settings) {
  std::unordered_set<std::string> seen;
  read([&](const Passage& passage) {
    ++count_;
    bytes_ += std::ssize(passage.text);
    if (settings.tokens == "characters") note_characters(passage.text, seen);
    keep(passage);
  });
  if (count_ == 0) throw Error("there is no text in {}", name());
  characters_ = fmt::format("{}", fmt::join(seen, ""));
  // A published model is far larger, and so far slower to validate.
  held_out_ = hold_out(count_, settings.valid_text.empty() ? settings.valid_size : 0,
                       settings.run.init.empty() ? 100 : 10, "passages");
}

std::string Passages::name() const {
  const Index others = std::ssize(settings_.text) - 1;
  return settings_.text.front().string() +
         (others > 0 ? " and " + base::counted(others, "more file") : "");
}

void Passages::read(const std::function<void(const Passage&)>& visit) const {
  Passage passage;
  for (const std::filesystem::path& file : settings_.text) {
    text::TextReader reader(file, settings_.encoding);
    std::string waiting;
    for (bool ended = false; !ended;) {
      const std::string piece = reader.next();
      ended = piece.empty();
      waiting += piece;
      std::string_view rest = waiting;
      while (rest.size() > (ended ? 0 : longest_passage)) {
        passage.text = rest.substr(0, passage_size(rest));
        rest.remove_prefix(passage.text.size());
        visit(passage);
        ++passage.number;
      }
      waiting.erase(0, waiting.size() - rest.size());
    }
    ++passage.file;
  }
}

/// Whenever too much has been kept, every second passage goes.
void Passages::keep(const Passage& passage) {
  if (passage.number % stride_ != 0) return;
  kept_.push_back(passage);
  kept_bytes_ += std::ssize(passage.text);
  if (kept_bytes_ <= most_kept_bytes) return;

  for (const std::filesystem::path& file : settings_.text) {
    if (!exists(file) || is_regular_file(file) || is_directory(file)) continue;
    throw Error("a text of over {} MB is read twice, which the pipe {} does not allow; give a file",
                most_kept_bytes >> 20, file.string());
  }
  stride_ *= 2;
  std::erase_if(kept_, [&](const Passage& old) { return old.number % stride_ != 0; });
  kept_bytes_ = 0;
  for (const Passage& old : kept_) kept_bytes_ += std::ssize(old.text);
}

std::string Passages::sample(Index most_bytes) const {
  std::string text;
  for (Index i = 0; i < std::ssize(kept_); i += (kept_bytes_ - 1) / most_bytes + 1) {
    if (!held_out_.contains(kept_[i].number)) text += kept_[i].text;
  }
  return text;
}

void Passages::for_each(const std::function<void(const Passage&)>& visit) const {
  if (stride_ > 1) return read(visit);
  for (const Passage& passage : kept_) visit(passage);
}

}  // namespace heed::lm::detail
