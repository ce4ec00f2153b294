#include "base/error.hpp"

namespace heed {
namespace {

thread_local std::string_view current_path;

}  // namespace

Error::Error(const std::string& message)
    : std::runtime_error(current_path.empty() ? message
                                              : fmt::format("{}\n  in {}", message, current_path)) {
}

Scope::Scope(std::string_view path) : outer_(std::exchange(current_path, path)) {}

Scope::~Scope() { current_path = outer_; }

std::string_view Scope::current() { return current_path; }

}  // namespace heed
