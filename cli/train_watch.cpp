#include "cli/train_watch.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <map>

#include <unistd.h>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/train_report.hpp"
#include "viz/figure.hpp"

namespace heed::cli {
namespace {

// Atomics, because any thread may be the one that handles a signal.
std::atomic<bool> training_began = false;
std::atomic<bool> stop_requested = false;

void request_stop(int /*signal*/) {
  if (!training_began) _exit(exit_interrupted);  // there is nothing to save yet
  stop_requested = true;
}

/// While it lives, Ctrl-C, SIGTERM and a closed terminal ask the run to stop.
class StopSignals {
 public:
  StopSignals() {
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
      before_[number] = std::signal(number, request_stop);
    }
    if (before_[SIGHUP] == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // under nohup
  }
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals() {
    if (stop_requested) return;  // a second Ctrl-C must not cut the parting words short
    for (const auto& [number, handler] : before_) std::signal(number, handler);
  }

 private:
  std::map<int, void (*)(int)> before_;
};

class Watcher {
 public:
  Watcher(const seq2seq::TrainSettings& settings, std::size_t samples)
      : settings_(settings), samples_(samples) {}

  seq2seq::TrainCallbacks callbacks() {
    return {.on_start = [this](const auto& plan) { start(plan); },
            .on_step = [this](const auto& result) { step(result); },
            .on_validation = [this](const auto& row, const auto& all) { validation(row, all); },
            .on_warning = [this](const auto& text) { warning(text); },
            .should_stop = [] { return stop_requested.load(); }};
  }

 private:
  void start(const seq2seq::TrainPlan& plan) {
    training_began = true;
    steps_per_epoch_ = plan.steps_per_epoch;
    say(plan_report(settings_, plan, progress_.width()));
    if (plan.steps_done > 0) draw_curves();  // a killed run may have left them behind its log
    progress_.start(plan.steps_done, plan.total_steps);
  }

  /// One batch's loss jumps about too much to read, so the bar shows a running mean.
  void step(const optim::StepResult& result) {
    loss_ += (result.loss - loss_) / std::min<Index>(++steps_seen_, 20);
    progress_.update(result.step, fmt::format("epoch {}  loss {:.3f}",
                                              (result.step - 1) / steps_per_epoch_ + 1, loss_));
  }

  void validation(const seq2seq::LogRow& row, std::vector<seq2seq::Sample> samples) {
    draw_curves();
    samples.resize(std::min(samples.size(), samples_));
    say(validation_report(row, samples, progress_.width()));
  }

  void warning(const std::string& text) {
    progress_.erase();
    warn(text);
  }

  void say(const std::vector<std::string>& lines) {
    for (const std::string& line : lines) progress_.say(line);
  }

  void draw_curves() {
    try {
      const std::vector<seq2seq::LogRow> log = seq2seq::read_log(settings_.out);
      if (!log.empty()) viz::save(settings_.out / "curves.svg", curves(log));
    } catch (const Error& error) {
      warning(error.what());  // a picture is not worth ending the run for
    }
  }

  const seq2seq::TrainSettings& settings_;
  std::size_t samples_;
  Progress progress_;
  Index steps_per_epoch_ = 1;
  Index steps_seen_ = 0;
  double loss_ = 0;
};

}  // namespace

seq2seq::TrainResult watch_training(const seq2seq::TrainSettings& settings, std::size_t samples) {
  const StopSignals signals;
  seq2seq::TrainResult result = seq2seq::train(settings, Watcher(settings, samples).callbacks());
  if (!result.finished) {
    report(fmt::format(
        "stopped after step {}, with nothing lost. To go on:\n  heed train --resume --out {}",
        result.steps, shell_word(settings.out.string())));
  }
  return result;
}

}  // namespace heed::cli
