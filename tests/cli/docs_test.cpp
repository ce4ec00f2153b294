// The manual against the product: docs/api.md against the headers, docs/commands.md against --help.
#include <algorithm>
#include <cctype>
#include <set>
#include <sstream>

#include "tests/cli/program.hpp"

using namespace heed::testing;

namespace {

using NameSet = std::set<std::string>;
using Tokens = std::vector<std::string>;

std::string project_file(const std::string& path) {
  return bytes_of(HEED_TEST_DATA "/../../" + path);
}

bool is_name_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

/// Words, "::" and single signs, without comments, strings and preprocessor lines.
Tokens cpp_tokens(std::string_view code) {
  Tokens tokens;
  while (!code.empty()) {
    std::size_t size = code.starts_with("::") ? 2 : 1;
    if (code.starts_with("//") || code.starts_with('#')) {
      size = code.find('\n');
    } else if (code.starts_with('"')) {
      while (size < code.size() && code[size] != '"') size += code[size] == '\\' ? 2 : 1;
      ++size;
    } else if (std::isspace(static_cast<unsigned char>(code.front())) == 0) {
      while (size < code.size() && is_name_letter(code[0]) && is_name_letter(code[size])) ++size;
      tokens.emplace_back(code.substr(0, size));
    }
    code.remove_prefix(std::min(size, code.size()));
  }
  return tokens;
}

/// The words of a header's declarations: none from a detail namespace, a private section, a list of
/// parameters or a function's body.
NameSet public_words(std::string_view header) {
  struct Block {
    bool hidden = false;
    bool in_private = false;
  };
  std::vector<Block> blocks(1);
  Tokens statement;  // so far
  int parentheses = 0;
  NameSet words;
  const auto has = [&](const char* word) { return std::ranges::count(statement, word) > 0; };
  for (const std::string& token : cpp_tokens(header)) {
    parentheses += int{token == "("} - int{token == ")"};
    if (parentheses > 0) continue;
    const bool hidden = blocks.back().hidden || blocks.back().in_private;
    if (token == "{") {
      const bool declares = has("namespace")
                                ? !has("detail")
                                : !has(")") && (has("class") || has("struct") || has("enum"));
      blocks.push_back({hidden || !declares, has("class") && !has("enum") && !has("struct")});
    } else if (token == "}") {
      blocks.pop_back();
    } else if (token == ":" && statement.size() == 1) {
      blocks.back().in_private = has("private");
    } else if (token != ";") {
      if (!hidden && !has("friend") && !has("detail")) words.insert(token);
      if (!hidden && has("detail") && statement.back() != "::") words.insert(token);
      statement.push_back(token);
      continue;
    }
    statement.clear();
  }
  return words;
}

/// A header and those that it includes, directly or not.
void add_headers(const std::string& header, NameSet& headers) {
  if (!headers.insert(header).second) return;
  constexpr std::string_view start = "#include \"";
  for (const std::string& line : lines_of(project_file(header))) {
    if (!line.starts_with(start)) continue;
    add_headers(line.substr(start.size(), line.rfind('"') - start.size()), headers);
  }
}

NameSet words_offered_by(const std::string& header) {
  NameSet headers;
  add_headers(header, headers);
  NameSet words;
  for (const std::string& file : headers) words.merge(public_words(project_file(file)));
  return words;
}

/// The library's names in the `code` of a table's cell. In brackets, and anywhere in a note, a bare
/// word in lower case is an argument or prose.
NameSet names_in_cell(const std::string& cell, bool is_note) {
  NameSet names;
  std::istringstream parts(cell);
  for (std::string code; std::getline(parts, code, '`') && std::getline(parts, code, '`');) {
    const Tokens tokens = cpp_tokens("; ; " + code + " ;");
    int depth = 0;
    for (std::size_t i = 2; i + 1 < tokens.size(); ++i) {
      const std::string& token = tokens[i];
      if (token.find_first_of("([{") == 0) ++depth;
      if (token.find_first_of(")]}") == 0) --depth;
      if (std::isalpha(static_cast<unsigned char>(token[0])) == 0) continue;
      const NameSet foreign = {"std", "fmt", "torch"};
      if (foreign.contains(token) || foreign.contains(tokens[i - 2])) continue;
      const bool is_member =
          tokens[i - 1] == "::" || (tokens[i - 1] == "." && !is_name_letter(tokens[i - 2][0]));
      const bool is_type =
          token.size() > 1 && std::isupper(token[0]) != 0 && std::islower(token[1]) != 0;
      if (is_member || is_type || (depth == 0 && (!is_note || tokens[i + 1] == "("))) {
        names.insert(token);
      }
    }
  }
  return names;
}

Tokens cells_of(const std::string& row) {
  Tokens cells;
  for (std::size_t i = 0; i < row.size(); ++i) {
    if (row[i] == '|' && (i == 0 || row[i - 1] != '\\')) {
      cells.emplace_back();
    } else if (!cells.empty()) {
      cells.back() += row[i];
    }
  }
  return cells;
}

/// Every --flag that a text mentions.
NameSet flags_in(const std::string& text) {
  NameSet flags;
  for (std::size_t end = 0, start = 0; (start = text.find("--", end)) != std::string::npos;) {
    end = text.find_first_not_of("-abcdefghijklmnopqrstuvwxyz0123456789", start);
    flags.insert(text.substr(start, end - start));
  }
  return flags;
}

std::string manual_section(const std::string& heading) {
  const std::string manual = project_file("docs/commands.md");
  const std::size_t start = manual.find("\n## " + heading + "\n");
  REQUIRE_MESSAGE(start != std::string::npos, "docs/commands.md has no section ", heading);
  return manual.substr(start, manual.find("\n## ", start + 1) - start);
}

}  // namespace

TEST_CASE("a name in a comment, a body, a private section or a detail namespace is not public") {
  const NameSet words = public_words(R"(
    namespace heed::detail { void a(); }
    namespace heed {  // b
    namespace detail { struct c { int d; }; }
    enum class E { yes1 };
    class F : public G {
      int h;
     public:
      detail::i yes2(int j = {}) const { return k; }
     protected:
      int yes3 = 0;
     private:
      struct l { int m; };
    };
    struct N { int yes4; };
    })");
  for (const char* name : {"E", "F", "N", "yes1", "yes2", "yes3", "yes4"}) {
    CHECK_MESSAGE(words.contains(name), std::string(name));
  }
  for (const char name : std::string("abcdhijklm")) CHECK_MESSAGE(!words.contains({name}), name);
  CHECK(names_in_cell("`f(x, {.a = Kind::b})`, or `.g`", false) ==
        NameSet{"f", "a", "Kind", "b", "g"});
}

TEST_CASE("every name in docs/api.md is public, in the header that its row gives") {
  NameSet installed;  // umbrella_test.cmake checks that these are the installed ones
  add_headers("heed.hpp", installed);
  const NameSet everything = words_offered_by("heed.hpp");
  std::string header;
  NameSet offered;
  std::size_t checked = 0;
  for (const std::string& row : lines_of(project_file("docs/api.md"))) {
    if (!row.starts_with('|')) header.clear();
    const Tokens cells = cells_of(row);
    if (!row.starts_with('|') || cells.size() < 3) continue;
    if (const std::size_t link = cells[0].find("](../"); link != std::string::npos) {
      header = cells[0].substr(link + 5, cells[0].find(')') - link - 5);
      CHECK_MESSAGE(installed.contains(header), header, " is not installed");
      offered = words_offered_by(header);
    }
    if (header.empty()) continue;
    for (const std::string& name : names_in_cell(cells[1], false)) {
      CHECK_MESSAGE(offered.contains(name), name, " is not public in ", header);
      ++checked;
    }
    for (const std::string& name : names_in_cell(cells[2], true)) {
      CHECK_MESSAGE(everything.contains(name), name, ", in a note on ", header, ", is not public");
    }
  }
  CHECK(checked > 400);
}

TEST_CASE("every flag in a command's help is in that command's part of the manual") {
  std::size_t checked = 0;
  for (Arguments words : listed_commands()) {
    const std::string command = words.front();
    const NameSet documented =
        flags_in(manual_section("What they share") + manual_section(command) +
                 (command == "train" ? project_file("docs/training.md") : ""));
    words.emplace_back("--help");
    for (const std::string& line : lines_of(run_heed(words).out)) {
      const std::size_t start = line.find_first_not_of(' ');
      if (start > 16 || line.compare(start, 2, "--") != 0) continue;  // not in the flags' column
      const std::string flag = line.substr(start, line.find(' ', start) - start);
      CHECK_MESSAGE(documented.contains(flag), "heed ", command, " ", flag, " is not documented");
      ++checked;
    }
  }
  CHECK(checked > 70);
}
