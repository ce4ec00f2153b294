#include "seq2seq/train.hpp"

#include <algorithm>
#include <limits>
#include <optional>

#include "base/files.hpp"
#include "optim/checkpoint.hpp"
#include "seq2seq/detail/advice.hpp"
#include "seq2seq/detail/learner.hpp"
#include "seq2seq/detail/rehearsal.hpp"
#include "seq2seq/detail/run_folder.hpp"
#include "seq2seq/detail/run_record.hpp"
#include "seq2seq/detail/setting_table.hpp"
#include "text/lines.hpp"

namespace heed::seq2seq {
namespace detail {
namespace {

namespace fs = std::filesystem;

/// The record of the run to resume, if there is one. Changed settings are refused before the data
/// is read, which takes longer.
std::optional<RunRecord> earlier_run(const TrainSettings& settings) {
  std::optional<RunRecord> record = read_record(settings.out);
  if (record) check_same_settings(*record, settings);
  return record;
}

void write_lines(const fs::path& file, const std::vector<std::string>& lines) {
  std::string bytes;
  for (const std::string& line : lines) bytes += text::one_line(line) + "\n";
  base::write_file(file, bytes);
}

class Run {
 public:
  /// Everything that can be refused is refused here, before the folder is written to.
  Run(const TrainSettings& settings, const TrainCallbacks& callbacks)
      : settings_(settings),
        callbacks_(callbacks),
        folder_(settings.out, settings.resume),
        earlier_(earlier_run(settings)),
        data_(load_data(settings)),
        batches_(settings, data_),
        interval_(settings.save_every > 0 ? settings.save_every : batches_.steps_per_epoch()) {
    if (earlier_) check_same_data(*earlier_, settings, fingerprints(data_));
    require_training_memory(model_config(settings, data_.tokenizer.size()),
                            batches_.largest_batch());
    if (const std::vector<Index> saved = folder_.checkpoints(); !saved.empty())
      saved_ = saved.back();
    total_steps_ = count_steps();
    learner_.emplace(settings, data_,
                     settings.schedule == "linear"
                         ? optim::linear_schedule(settings.lr, settings.warmup, total_steps_)
                         : optim::inverse_sqrt_schedule(settings.lr, settings.warmup));
    if (saved_ > 0) restore();
  }

  TrainResult to_the_end() {
    begin();
    try {
      while (steps_done() < total_steps_) {
        if (callbacks_.should_stop && callbacks_.should_stop()) return stop();
        const optim::StepResult result = step();
        if (result.step % interval_ == 0 || result.step == total_steps_) validate(result);
      }
      return finish();
    } catch (const Error& error) {
      if (saved_ == 0) throw Error("{}\nNo checkpoint had been saved yet.", error.what());
      throw Error("{}\nThe last good checkpoint is {}.", error.what(),
                  folder_.checkpoint(saved_).string());
    }
  }

 private:
  Index steps_done() { return learner_->trainer().steps(); }
  TimeSpent time_spent() const { return {time_.seconds, time_.wall_seconds + sitting_.seconds()}; }

  void warn(const std::string& warning) const {
    if (callbacks_.on_warning) callbacks_.on_warning(warning);
  }

  Index count_steps() const {
    if (earlier_ && same_length(*earlier_, settings_)) return earlier_->total_steps;
    Index steps = settings_.steps > 0 ? settings_.steps : std::numeric_limits<Index>::max();
    if (settings_.epochs > 0)
      steps = std::min(steps, settings_.epochs * batches_.steps_per_epoch());
    if (earlier_) check_new_length(*earlier_, settings_, steps, saved_);
    if (settings_.minutes == 0) return steps;
    const Pace pace = rehearse(settings_, data_, folder_.scratch());
    const double seconds_left = 60 * settings_.minutes - sitting_.seconds();
    return std::min(steps, steps_within(seconds_left, pace, interval_));
  }

  void restore() {
    const fs::path checkpoint = folder_.checkpoint(saved_);
    try {
      optim::load_checkpoint(checkpoint, learner_->model().transformer, learner_->trainer());
      time_ = read_progress(checkpoint);
      if (steps_done() != saved_) throw Error("it holds step {}", steps_done());
    } catch (const Error& error) {
      throw Error(
          "cannot resume from {}: {}\nIf it is damaged, remove it to go on from the one before.",
          checkpoint.string(), error.what());
    }
    log_ = read_log(folder_.path());
    std::erase_if(log_, [&](const LogRow& row) { return row.step > saved_; });
  }

  void begin() {
    write_record(folder_.path(), {settings_, fingerprints(data_), total_steps_});
    write_log(folder_.path(), log_);
    if (!data_.validation.sources.empty()) {
      write_lines(folder_.path() / "valid-source.txt", data_.validation.sources);
      write_lines(folder_.path() / "valid-target.txt", data_.validation.targets);
    }
    prune();
    const nn::Transformer& transformer = learner_->model().transformer;
    if (callbacks_.on_start) {
      callbacks_.on_start({.training = data_.training.report,
                           .validation = data_.validation.report,
                           .config = transformer.config(),
                           .parameters = transformer.parameter_count(),
                           .steps_per_epoch = batches_.steps_per_epoch(),
                           .total_steps = total_steps_,
                           .steps_done = saved_});
    }
    if (settings_.resume && !earlier_) {
      warn(fmt::format("{} holds no run to resume, so this is a new one", folder_.path().string()));
    }
    for (const std::string& warning : data_.warnings) warn(warning);
    for (const std::string& warning : plan_warnings(settings_, total_steps_, interval_))
      warn(warning);
  }

  optim::StepResult step() {
    const Stopwatch stopwatch;
    const text::Batch batch = batches_.batch(steps_done() + 1);
    const optim::StepResult result = learner_->step(batch);
    const double seconds = stopwatch.seconds();
    time_.seconds += seconds;
    recent_.seconds += seconds;
    recent_.tokens += batch.target_tokens;
    if (callbacks_.on_step) callbacks_.on_step(result);
    return result;
  }

  /// The log is written before the checkpoint: a row too many is dropped on resuming, but a row too
  /// few could not be made up.
  void validate(const optim::StepResult& last) {
    log_.push_back({.step = last.step,
                    .epoch = batches_.epoch_of(last.step),
                    .loss = learner_->trainer().take_mean_loss(),
                    .valid_loss = learner_->validate(),
                    .lr = last.lr,
                    .seconds = time_.seconds,
                    .wall_seconds = time_spent().wall_seconds,
                    .target_tokens_per_second = recent_.tokens / recent_.seconds});
    recent_ = {};
    write_log(folder_.path(), log_);
    save();
    if (callbacks_.on_validation) callbacks_.on_validation(log_.back(), learner_->samples());
    // On a toy task the validation loss jumps about while the rate is high, and then settles.
    if (!settings_.task.empty()) return;
    if (const auto warning = overfitting_warning(log_)) warn(*warning);
  }

  /// A checkpoint, and the same weights as the folder's own model, to try while the run goes on.
  void save() {
    learner_->save(folder_.checkpoint(steps_done()), progress_file(time_spent()));
    saved_ = steps_done();
    prune();
    if (saved_ < total_steps_) save_model(folder_.path(), learner_->model());
  }

  void prune() const { folder_.prune(std::max(settings_.keep, settings_.average), interval_); }

  TrainResult stop() {
    if (steps_done() > saved_) {
      learner_->check_weights();
      save();
    }
    return {.model = learner_->model(), .steps = saved_, .finished = false};
  }

  TrainResult finish() {
    TrainResult result{.model = learner_->model(), .steps = total_steps_, .finished = true};
    const std::vector<Index> last = folder_.last_checkpoints(settings_.average, interval_);
    if (last.size() > 1) {
      learner_.reset();  // Adam's memory is needed for the sums
      std::vector<fs::path> folders(last.size());
      std::ranges::transform(last, folders.begin(),
                             [&](Index step) { return folder_.checkpoint(step); });
      result.model = average_models(folders);
      result.averaged = last;
    }
    save_model(folder_.path(), result.model);
    return result;
  }

  const TrainSettings& settings_;
  const TrainCallbacks& callbacks_;
  const Stopwatch sitting_{};
  const RunFolder folder_;
  const std::optional<RunRecord> earlier_;
  const TrainingData data_;
  BatchStream batches_;
  const Index interval_;  // steps from one validation and checkpoint to the next
  Index total_steps_ = 0;
  Index saved_ = 0;  // the step of the newest checkpoint
  std::optional<Learner> learner_;
  std::vector<LogRow> log_;
  TimeSpent time_;  // its wall_seconds are those before this sitting
  struct {
    double seconds = 0;
    double tokens = 0;
  } recent_;  // since the last row of the log
};

}  // namespace
}  // namespace detail

TrainResult train(const TrainSettings& settings, const TrainCallbacks& callbacks) {
  detail::check_settings(settings);
  try {
    return detail::Run(settings, callbacks).to_the_end();
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error("cannot use {}: {}", error.path1().string(), error.code().message());
  }
}

}  // namespace heed::seq2seq
