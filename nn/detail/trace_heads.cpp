#include "nn/detail/trace_heads.hpp"

namespace heed::detail {

void trace_heads(const std::string& path, const Variable& queries, const nn::KeysValues& memory,
                 const nn::Mask& visible, const nn::Attended& heads, nn::Context context) {
  if (context.trace == nullptr) return;
  const auto add = [&](const char* name, const Variable& value) {
    context.trace->add(path + (path.empty() ? "" : ".") + name, value);
  };
  add("query", queries);
  add("key", memory.keys);
  add("value", memory.values);
  add("scores", heads.scores);
  add("mask",
      broadcast_to(visible.defined() ? visible : ones({}, DType::boolean), heads.scores.shape()));
  add("weights", heads.weights);
  add("context", heads.context);
}

}  // namespace heed::detail
