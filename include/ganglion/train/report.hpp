#pragma once

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "ganglion/core/enumeration.hpp"

namespace ganglion {

/// Why training stopped.
enum class Stop {
  goal,        ///< The loss reached TrainOptions::goal.
  converged,   ///< The loss stopped decreasing.
  epochs,      ///< The last epoch ran.
  validation,  ///< The validation loss stopped decreasing; the best weights were restored.
  diverged,    ///< The loss diverged; the last good weights were restored.
  cycle,       ///< Threshold units do not separate the rows, so their rule would go on for ever.
  cancelled    ///< The callback or the stop token cancelled training.
};

constexpr auto enumerator_names(Stop) {
  return std::array{"goal", "converged", "epochs", "validation", "diverged", "cycle", "cancelled"};
}

/// What a call to train() did.
struct Report {
  Stop stop = Stop::epochs;
  std::int64_t epochs = 0;                       ///< Epochs that ran to their end.
  double loss = 0;                               ///< The training loss of the weights that the model now has.
  std::vector<double> history{};                 ///< The training loss of each epoch.
  std::optional<double> validation_loss{};       ///< Of the weights that the model now has.
  std::vector<double> validation_history{};      ///< The validation loss after each epoch.
  std::string method{};                          ///< The method, and what was chosen for it.
  std::optional<double> effective_parameters{};  ///< From Bayesian regularization.
  /// The loss on rows that were held out while the settings were chosen; the final weights may have seen
  /// them.
  std::optional<double> held_out_loss{};
  std::optional<double> constant_loss{};  ///< The loss of the best constant prediction.

  /// False if the model found no pattern: its loss on unseen rows, or else its training loss, is less than 1%
  /// below constant_loss.
  bool beats_constant() const {
    constexpr double max_loss_ratio = 0.99;
    return constant_loss.value_or(0) == 0 ||
           held_out_loss.value_or(validation_loss.value_or(loss)) < max_loss_ratio * *constant_loss;
  }
};

/// Prints a one-line summary.
inline std::ostream& operator<<(std::ostream& stream, const Report& report) {
  stream << report.method << ": loss " << report.loss;
  if (report.validation_loss) stream << ", validation loss " << *report.validation_loss;
  if (report.held_out_loss) stream << ", held-out loss " << *report.held_out_loss;
  return stream << " after " << report.epochs << (report.epochs == 1 ? " epoch" : " epochs")
                << " (stop: " << report.stop << ")"
                << (report.beats_constant() ? "" : "; no better than a constant");
}

/// What a callback sees after each epoch, and at intervals before the first.
struct Progress {
  std::int64_t epoch = 0;   ///< Epochs done, from 1; 0 while settings are being chosen.
  std::int64_t epochs = 0;  ///< The maximum number of epochs.
  double loss = 0;
  std::optional<double> validation_loss{};
  bool last = false;  ///< Training stops after this epoch.
};

}  // namespace ganglion

#if __has_include(<format>)
template <>
struct std::formatter<ganglion::Report> : std::formatter<std::string_view> {
  auto format(const ganglion::Report& report, auto& context) const {
    return std::formatter<std::string_view>::format(ganglion::detail::text(report), context);
  }
};
#endif
