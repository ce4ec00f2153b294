#include "text/detail/formats.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "text/detail/encoding.hpp"
#include "text/detail/gzip.hpp"

namespace heed::text::detail {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view start;
  std::string_view what;
  std::string_view remedy;
  std::size_t offset = 0;
};

constexpr std::string_view as_text = "save it as UTF-8 text or CSV";
constexpr std::string_view as_table = "export its sentences as CSV or JSON Lines";
constexpr std::string_view as_tmx = "export it as TMX or CSV";
constexpr std::string_view as_sheet = "save the sheet as CSV in UTF-8";

constexpr std::array binary_signatures = {
    Signature{gzip_signature, "compressed with gzip", "unpack it with gunzip"},
    Signature{"1AY&SY", "compressed with bzip2", "unpack it with bunzip2", 4},
    Signature{"\xFD\x37zXZ", "compressed with xz", "unpack it with unxz"},
    Signature{"\x5D\0\0"sv, "compressed with LZMA", "unpack it with unlzma"},
    Signature{"\x28\xB5\x2F\xFD", "compressed with zstd", "unpack it with unzstd"},
    Signature{"\x04\x22\x4D\x18", "compressed with LZ4", "unpack it with unlz4"},
    Signature{"\x1F\x9D", "compressed with compress", "unpack it with gunzip"},
    Signature{"7z\xBC\xAF", "compressed with 7-Zip", "unpack it first"},
    Signature{"Rar!\x1A\x07", "a RAR archive", "unpack it first"},
    Signature{"PK\x03\x04", "a compressed zip archive, or a spreadsheet such as .xlsx",
              "unzip it, or save the sheet as CSV in UTF-8"},
    Signature{"\0ustar"sv, "a tar archive", "unpack it with tar -xf", 256},
    Signature{"\xD0\xCF\x11\xE0", "a binary Excel or Word file", as_text},
    Signature{"%PDF-1.", "a PDF document", as_text},
    Signature{"%PDF-2.", "a PDF document", as_text},
    Signature{"{\\rtf1", "a rich-text (RTF) document", as_text},
    Signature{"PAR1\x15", "a binary Parquet table", as_table},
    Signature{"ARROW1\0"sv, "a binary Arrow table", as_table},
    Signature{"\xFF\xFF\xFF\xFF", "a binary Arrow table", as_table},
    Signature{"Obj\x01", "a binary Avro table", as_table},
    Signature{"SQLite format 3\0"sv, "an SQLite database", as_table},
    Signature{"\x89HDF", "a binary HDF5 file", as_table},
    Signature{"\x93NUMPY", "a binary NumPy array", as_table},
    Signature{"\x80\x02", "a Python pickle", as_table},
    Signature{"\x80\x03", "a Python pickle", as_table},
    Signature{"\x80\x04\x95", "a Python pickle", as_table},
    Signature{"\x80\x05\x95", "a Python pickle", as_table},
    Signature{"\xDE\x12\x04\x95", "a binary gettext (MO) catalogue", as_tmx},
    Signature{"\x89PNG", "a binary PNG picture", "give a text file"},
    Signature{"\xFF\xD8\xFF", "a binary JPEG picture", "give a text file"},
    Signature{"\x7F\x45LF", "a binary program", "give a text file"},
    Signature{"version https://git-lfs.", "a Git LFS pointer, and not the file that it stands for",
              "fetch that with `git lfs pull`"},
};

constexpr std::array markup_roots = {
    Signature{"html", "an HTML page",
              "if you downloaded it, get the raw file and not the page that shows it"},
    Signature{"xliff", "an XLIFF file", as_tmx},
    Signature{"ts", "a Qt Linguist (TS) file", as_tmx},
    Signature{"martif", "a TBX term base", as_tmx},
    Signature{"tbx", "a TBX term base", as_tmx},
    Signature{"resources", "an Android string resource", as_tmx},
    Signature{"cesalign", "an XCES alignment, which holds no sentences",
              "get the corpus as TMX or as two text files"},
    Signature{"workbook", "an Excel XML spreadsheet", as_sheet},
    Signature{"office:document", "an OpenDocument file", as_sheet},
};

[[noreturn]] void refuse_as(std::string_view origin, std::string_view what,
                            std::string_view remedy) {
  throw Error("{} is {}; {}", origin, what, remedy);
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// An array, or an object that is spread over lines. A table's row may start with a bracket too.
bool starts_json_document(std::span<const std::string> lines) {
  std::string_view first = trim(lines[0]);
  if (first == "{" || first == "[") {
    return lines.size() > 1 && trim(lines[1]).find_first_of("{[\"") == 0;
  }
  if (contains(first, "\t") || contains(first, " ||| ")) return false;
  if (first.starts_with("{\"")) return first.ends_with('[') || first.ends_with('{');
  if (!first.starts_with('[')) return false;
  // An array on each line can be the target of a task that turns text into lists.
  if (first.ends_with(']') && lines.size() > 1 && !trim(lines[1]).empty()) return false;
  first = trim(first.substr(1));
  return first == "{" || first.starts_with("{\"") || first.starts_with("[\"") ||
         (first.starts_with('"') && (contains(first, "\",\"") || contains(first, "\", \"")));
}

}  // namespace

void refuse_binary_formats(std::string_view start, std::string_view origin) {
  for (const Signature& signature : binary_signatures) {
    if (start.substr(std::min(signature.offset, start.size())).starts_with(signature.start)) {
      refuse_as(origin, signature.what, signature.remedy);
    }
  }
}

void refuse_text_formats(std::span<const std::string> lines, std::string_view origin) {
  if (lines.empty()) return;
  if (starts_json_document(lines)) {
    refuse_as(origin, trim(lines[0]).starts_with('[') ? "a JSON array" : "one JSON document",
              "write it as JSON Lines, an object a line, as `jq -c '.[]'` does for an array");
  }
  const std::string_view second = lines.size() > 1 ? trim(lines[1]) : "";
  if (trim(lines[0]) == "WEBVTT" || (second.find(" --> ") == 12 && second[2] == ':')) {
    refuse_as(origin, "a subtitle file (SRT or WebVTT)", "align its sentences first");
  }
  if (second.starts_with('|') && contains(second, "--") &&
      second.find_first_not_of("|-: ") == std::string_view::npos) {
    refuse_as(origin, "a Markdown table", as_text);
  }
  for (const std::string& line : lines.first(std::min<std::size_t>(lines.size(), 100))) {
    if (line.starts_with("msgid \"") || line.starts_with("msgctxt \"")) {
      refuse_as(origin, "a gettext (PO) catalogue", as_tmx);
    }
    if (!trim(line).empty() && !line.starts_with('#')) break;
  }
}

void refuse_markup_formats(std::string_view root, std::string_view origin) {
  for (const Signature& signature : markup_roots) {
    if (root == signature.start) refuse_as(origin, signature.what, signature.remedy);
  }
}

bool starts_markup(std::string_view line) {
  line = trim(line);
  if (!line.starts_with('<')) return false;
  const std::string lower = lower_ascii(line);
  const std::string name = tag_name(lower);
  if (name == "seg") return lower.starts_with("<seg id") || lower.ends_with("</seg>");
  if (name == "doc") return !attribute(lower, "docid").empty();
  if (name == "url") return lower.starts_with("<url>http") && lower.ends_with("</url>");
  if (name == "dataset") return lower == "<dataset>" || !attribute(lower, "id").empty();
  if (name == "html") return lower.find('>') == lower.size() - 1 || contains(lower, "<title>");
  constexpr std::array names = {"?xml"sv,   "!doctype"sv, "srcset"sv, "refset"sv,
                                "tstset"sv, "mteval"sv,   "tmx"sv,    "xliff"sv};
  return std::ranges::find(names, name) != names.end();
}

std::string tag_name(std::string_view tag) {
  tag.remove_prefix(1);
  return lower_ascii(tag.substr(0, tag.find_first_of(" \t/>", 1)));
}

std::string_view attribute(std::string_view tag, std::string_view name) {
  const std::string lower = lower_ascii(tag);
  for (std::size_t at = 0; (at = lower.find(name, at + 1)) != std::string::npos;) {
    std::string_view value = trim(tag.substr(at + name.size()));
    if ((tag[at - 1] != ' ' && tag[at - 1] != '\t') || !value.starts_with('=')) continue;
    value = trim(value.substr(1));
    if (!value.starts_with('"') && !value.starts_with('\'')) {
      return value.substr(0, value.find_first_of(" \t>"));
    }
    return value.substr(1, value.find(value.front(), 1) - 1);
  }
  return "";
}

std::string lower_ascii(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

}  // namespace heed::text::detail
