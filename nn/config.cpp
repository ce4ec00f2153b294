#include "nn/config.hpp"

#include "nn/detail/checks.hpp"

namespace heed::nn {

double parameter_count(const TransformerConfig& config) {
  const double d = detail::checked(config).d_model;
  const double norm = config.norm == Norm::none ? 0 : 2 * d;
  const double attention = 4 * (d * d + d) + norm;
  const double feed_forward = 2 * d * config.d_ff + config.d_ff + d + norm;
  return d * config.vocab_size +
         (config.positions == Positions::learned ? d * config.max_positions : 0) +
         config.encoder_layers * (attention + feed_forward) +
         config.decoder_layers * (2 * attention + feed_forward) +
         (config.norm == Norm::pre ? 2 * norm : 0);
}

}  // namespace heed::nn
