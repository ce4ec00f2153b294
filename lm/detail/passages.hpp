// The files of --text, in passages of about a kilobyte. They are read twice, so that the text need
// never be in memory: first to learn the tokenizer, and then to encode it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lm/detail/training_data.hpp"
#include "lm/settings.hpp"

namespace heed::lm::detail {

struct Passage {
  Index number = 0;  ///< from 0, on through all files
  Index file = 0;
  std::string text;
};

class Passages {
 public:
  /// Reads the files for the first time. The settings must outlive this.
  explicit Passages(const TrainSettings& settings);

  /// As "a.txt and 2 more files".
  std::string name() const;
  Index bytes() const { return bytes_; }
  const HeldOut& held_out() const { return held_out_; }

  /// The training text, or up to `most_bytes` from all over it.
  std::string sample(Index most_bytes) const;
  /// Each character of the files once, if the settings ask for --tokens characters.
  const std::string& characters() const { return characters_; }

  void for_each(const std::function<void(const Passage&)>& visit) const;

  static constexpr Index most_kept_bytes = 16 << 20;

 private:
  void read(const std::function<void(const Passage&)>& visit) const;
  void keep(const Passage& passage);

  const TrainSettings& settings_;
  Index count_ = 0;
  Index bytes_ = 0;
  HeldOut held_out_;
  std::string characters_;
  std::vector<Passage> kept_;  // those whose number is a multiple of stride_
  Index stride_ = 1;
  Index kept_bytes_ = 0;
};

}  // namespace heed::lm::detail
