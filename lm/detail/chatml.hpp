// A folder describes its chat format by a program in the Jinja language. heed does not run it, but
// recognises the usual programs for ChatML, however they are spaced and quoted.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace heed::lm::detail {

inline constexpr std::string_view plain_chatml =
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message['role'] + '\\n' + message['content'] + '<|im_end|>\\n' }}"
    "{% endfor %}{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}";

/// The template's default system message, if it has one. A template that might render anything but
/// ChatML is an Error that says what it seems to be.
std::optional<std::string> recognise_chatml(std::string_view source);

}  // namespace heed::lm::detail
