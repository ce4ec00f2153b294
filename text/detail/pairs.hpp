// The sentence pairs in each kind of file that holds both languages. Each reader frees the lines as
// it goes, so that the text is never in memory twice.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "text/corpus.hpp"
#include "text/detail/line_splitter.hpp"

namespace heed::text::detail {

/// TSV, CSV and |||.
Corpus table_pairs(Text text, const CorpusOptions& options);

/// JSON Lines: {"en": …, "de": …}, or the same inside {"translation": …}.
Corpus json_pairs(Text text, const CorpusOptions& options);
/// Judges by the first lines, from the first that is not blank.
bool are_json_lines(std::span<const std::string> lines);
/// The keys that have text, if the line is a JSON object.
std::vector<std::string> json_keys(std::string_view line);

/// TMX, and the XML that WMT has used since 2021.
Corpus xml_pairs(Text text, const CorpusOptions& options);

// What the readers share

/// Adds the pair, or records why it is skipped.
void add_pair(Corpus& corpus, SentencePair pair, const CorpusOptions& options);

/// "line 2: empty source", for the first skipped line that is not merely blank.
std::string first_complaint(const Corpus& corpus);

/// A text under its key or its language.
struct Field {
  std::string name;
  std::string text;
};

/// One sentence in several languages.
struct Record {
  Index line = 0;
  std::vector<Field> fields;
  bool by_language = true;  ///< whether the name "en" also stands for en-GB and the like
};

/// Makes a corpus of the two fields with the chosen names.
class RecordCollector {
 public:
  /// `format` and `origin` are for messages. Without a choice in `options`, call choose().
  RecordCollector(std::string_view format, std::string origin, const CorpusOptions& options);

  bool has_choice() const { return !choice_[0].empty(); }
  void choose(std::array<std::string, 2> names);
  /// The Error that asks for a choice among the record's names.
  [[noreturn]] void ask_for_choice(const Record& record);

  void add(const Record& record);
  void add_broken(Index line, std::string_view reason);
  Corpus finish();

 private:
  const Field* find(const Record& record, const std::string& name) const;
  void note_names(const Record& record);
  std::string list_names() const;

  std::string_view format_;
  std::string origin_;
  const CorpusOptions& options_;
  std::array<std::string, 2> choice_;
  std::vector<std::string> names_;  // the first few that the file has
  Corpus corpus_;
  Index broken_ = 0;
  bool found_both_ = false;
};

}  // namespace heed::text::detail
