#include "viz/figure.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>

#include "base/files.hpp"
#include "tensor/error.hpp"
#include "viz/detail/canvas.hpp"

namespace heed::viz {
namespace {

/// The "width" or "height" that Canvas::finish wrote.
int size_of(std::string_view picture, std::string_view name) {
  const std::string_view tag = picture.substr(0, picture.find('>'));
  const std::string key = fmt::format(" {}=\"", name);
  const auto place = tag.find(key);
  int pixels = 0;
  if (tag.starts_with("<svg ") && place != tag.npos) {
    std::from_chars(tag.data() + place + key.size(), tag.data() + tag.size(), pixels);
  }
  if (pixels <= 0) throw Error("panels: every picture must be an SVG image that heed::viz drew");
  return pixels;
}

}  // namespace

std::string panels(const std::vector<std::string>& pictures, const PanelOptions& options) {
  if (options.columns < 0) {
    throw Error("panels: columns is {}, but must be 0 or more", options.columns);
  }
  const std::size_t columns = options.columns > 0 ? options.columns : pictures.size();
  // Entry i + 1 holds the size of column or row i, so that running sums give where each starts.
  std::vector<double> left(pictures.size() + 1);
  std::vector<double> top(pictures.size() + 1);
  for (std::size_t i = 0; i < pictures.size(); ++i) {
    left[i % columns + 1] = std::max<double>(left[i % columns + 1], size_of(pictures[i], "width"));
    top[i / columns + 1] = std::max<double>(top[i / columns + 1], size_of(pictures[i], "height"));
  }
  std::partial_sum(left.begin(), left.end(), left.begin());
  std::partial_sum(top.begin(), top.end(), top.begin());

  detail::Canvas canvas;
  for (std::size_t i = 0; i < pictures.size(); ++i) {
    const double x = left[i % columns];
    const double y = top[i / columns];
    canvas.markup(fmt::format("<g transform=\"translate({} {})\">\n{}</g>\n", x, y, pictures[i]));
    // Each picture brings a margin of its own.
    canvas.include({x + 12, y + 8, size_of(pictures[i], "width") - 24.0,
                    size_of(pictures[i], "height") - 20.0});
  }
  return std::move(canvas).finish(options.title);
}

void save(const std::filesystem::path& file, std::string_view picture) {
  const auto folder = file.parent_path();
  std::error_code failure;
  if (!folder.empty()) std::filesystem::create_directories(folder, failure);
  if (failure) throw Error("cannot create the folder {}: {}", folder.string(), failure.message());
  base::write_file(file, picture);
}

}  // namespace heed::viz
