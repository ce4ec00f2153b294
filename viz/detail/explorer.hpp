// How the explorer's data gets into its page, whose sources are in viz/explorer/.
#pragma once

#include <string>
#include <string_view>

#include "tensor/tensor.hpp"

namespace heed::viz::detail {

/// Each page.html with its styles and scripts inside it, which the build puts together.
extern const std::string_view translator_template;
extern const std::string_view language_model_template;

/// The whole page. `json` has the form of PageData in viz/explorer/data.d.ts.
std::string explorer_page(std::string_view page_template, std::string_view json);

/// A tensor's values as the page reads them: little-endian float32, in base64.
std::string packed(const Tensor& tensor);

}  // namespace heed::viz::detail
