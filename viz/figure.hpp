// Putting pictures together, and on disk.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace heed::viz {

struct PanelOptions {
  std::string title = {};
  int columns = 0;  ///< How many pictures to a row; 0 puts them all side by side.
};

/// One SVG image holding several that heed::viz drew.
std::string panels(const std::vector<std::string>& pictures, const PanelOptions& options = {});

/// Writes a picture or a page, creating its folder if need be.
void save(const std::filesystem::path& file, std::string_view picture);

}  // namespace heed::viz
