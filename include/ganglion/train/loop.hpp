// The one training loop. A model supplies a Learner; the loop decides when to stop and which weights are
// kept.
#pragma once

#include "ganglion/train/options.hpp"

#include <limits>
#include <string>

namespace ganglion::detail {

struct EpochResult {
  double loss = 0;
  std::optional<double> validation_loss{};
  std::optional<Stop> stop{};  ///< The learner's own reason to stop, if it has one.
};

/// A model with its data and method.
class Learner {
 public:
  virtual ~Learner() = default;

  /// Runs epoch `index`, from 0, of at most `count`.
  virtual EpochResult run_epoch(std::int64_t index, std::int64_t count) = 0;

  /// Saves the current weights: first the initial ones, then those of each best epoch so far. A method that
  /// never makes the model worse needs no checkpoints.
  virtual void save_checkpoint() {}
  virtual void restore_checkpoint() {}
};

/// A method's name, and its defaults for TrainOptions.
struct LoopDefaults {
  std::string method;
  std::int64_t epochs = 0;
  std::int64_t patience = std::numeric_limits<std::int64_t>::max();
};

/// Whether the stop token, or `is_cancelled_here`, cancels training on any rank.
inline bool is_cancelled(const TrainOptions& options, bool is_cancelled_here = false) {
  return options.cluster.total(is_cancelled_here || options.stop_token.stop_requested() ? 1 : 0) > 0;
}

GANGLION_NOINLINE inline Report run_loop(Learner& learner, const LoopDefaults& defaults,
                                         const TrainOptions& options) {
  const std::int64_t epochs = options.epochs.value_or(defaults.epochs);
  const std::int64_t patience = options.patience.value_or(defaults.patience);
  const auto get_score = [](const EpochResult& epoch) { return epoch.validation_loss.value_or(epoch.loss); };

  Report report{.method = defaults.method};
  EpochResult current, best;
  std::int64_t best_index = 0;
  std::optional<Stop> stop;
  learner.save_checkpoint();
  for (std::int64_t index = 0; !stop; ++index) {
    current = learner.run_epoch(index, epochs);
    if (current.stop == Stop::diverged || !is_finite(current.loss) || !is_finite(get_score(current))) {
      stop = Stop::diverged;
      if (index == 0) best = current;
    } else {
      report.history.push_back(current.loss);
      if (current.validation_loss) report.validation_history.push_back(*current.validation_loss);
      if (index == 0 || get_score(current) <= get_score(best)) {
        if (index == 0 || get_score(current) < get_score(best)) best_index = index;
        best = current;
        learner.save_checkpoint();
      }
      if (options.goal && current.loss <= *options.goal) {
        stop = Stop::goal;
      } else if (current.stop) {
        stop = current.stop;
      } else if (index - best_index >= patience) {
        stop = current.validation_loss ? Stop::validation : Stop::converged;
      } else if (index + 1 == epochs) {
        stop = Stop::epochs;
      }
    }
    // Every rank takes part, since perhaps only one has a callback.
    bool should_continue = true;
    options.cluster.run_collectively([&] {
      if (options.callback)
        should_continue =
            options.callback({index + 1, epochs, current.loss, current.validation_loss, stop.has_value()});
    });
    if (is_cancelled(options, !should_continue) && !stop) stop = Stop::cancelled;
  }

  if (stop == Stop::diverged || (stop != Stop::goal && current.validation_loss)) {
    learner.restore_checkpoint();
    current = best;
  }
  report.stop = *stop;
  report.epochs = std::ssize(report.history);
  report.loss = current.loss;
  report.validation_loss = current.validation_loss;
  return report;
}

}  // namespace ganglion::detail
