#include "viz/text.hpp"

#include "base/printable.hpp"

namespace heed::viz {

std::string printable(std::string_view text) { return base::printable(text); }

int display_width(std::string_view text) { return base::display_width(text); }

}  // namespace heed::viz
