#include "nn/context.hpp"

#include <algorithm>
#include <ranges>

namespace heed::nn {
namespace {

thread_local int plain_guards = 0;  // how many are alive on this thread

}  // namespace

PlainForms::PlainForms() { ++plain_guards; }
PlainForms::~PlainForms() { --plain_guards; }
bool is_plain(Context context) { return plain_guards > 0 || context.trace != nullptr; }

const Variable& Trace::operator[](std::string_view name) const {
  for (const auto& entry : entries_ | std::views::reverse) {
    if (entry.first == name) return entry.second;
  }
  if (entries_.empty()) {
    throw Error("the trace is empty, so it has no \"{}\". Run the model with {{.trace = &trace}}",
                name);
  }
  throw Error("the trace has no \"{}\". Its entries() run from \"{}\" to \"{}\"", name,
              entries_.front().first, entries_.back().first);
}

bool Trace::contains(std::string_view name) const {
  return std::ranges::any_of(entries_, [&](const auto& entry) { return entry.first == name; });
}

void Trace::add(std::string name, const Variable& value) {
  if (value.requires_grad()) value.retain_grad();
  entries_.emplace_back(std::move(name), value);
}

}  // namespace heed::nn
