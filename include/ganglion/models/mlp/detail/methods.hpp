// One run of each method under the common loop, with its default epochs and patience.
#pragma once

#include "ganglion/models/mlp/detail/learners.hpp"
#include "ganglion/optim/lbfgs.hpp"
#include "ganglion/optim/levenberg_marquardt.hpp"
#include "ganglion/optim/rprop.hpp"

namespace ganglion::detail {

template <class T>
Report run_method(const TrainingRun<T>& run, const FirstOrderMethod& method, std::int64_t epochs = 100,
                  std::int64_t patience = 10) {
  return BatchLearner<T>(run, method).train(method.name(), epochs, patience);
}

template <class T>
Report run_method(const TrainingRun<T>& run, const Rprop& method) {
  TrainingObjective<T> objective(run);
  RpropSolver<T> solver(objective, method);
  return SolverLearner<T>(run, solver).train("iRPROP+", 2000, 100);
}

template <class T>
Report run_method(const TrainingRun<T>& run, const Lbfgs& method) {
  TrainingObjective<T> objective(run);
  LbfgsSolver<T> solver(objective, method);
  return SolverLearner<T>(run, solver).train("L-BFGS", 2000, 100);
}

template <class T>
Report run_method(const TrainingRun<T>& run, const LevenbergMarquardt& method,
                  double min_bayesian_decay = 0) {
  TrainingObjective<T> objective(run);
  LevenbergMarquardtSolver<T> solver(objective, method, objective.extract_decay(), min_bayesian_decay);
  Report report =
      SolverLearner<T>(run, solver)
          .train(method.bayesian ? "Levenberg-Marquardt with Bayesian regularisation" : "Levenberg-Marquardt",
                 500, 30);
  report.effective_parameters = solver.effective_parameters();
  return report;
}

/// Calls run_once() with no seed, and then up to `restart_count` times with a seed for new weights, until it
/// returns no report. Keeps the best weights.
template <class T>
GANGLION_COLD Report run_restarts(const TrainingRun<T>& run, int restart_count, const auto& run_once) {
  Report best = *run_once(std::nullopt);
  Random seeds(run.options.seed);
  for (int restart = 0; restart < restart_count && best.stop != Stop::goal && best.stop != Stop::cancelled;
       ++restart) {
    const Buffer<T> best_parameters = run.net.parameters;
    std::optional<Report> report = run_once(seeds.bits());
    if (!report) break;
    const Stop stop = report->stop;
    if (stop == Stop::goal ||
        report->validation_loss.value_or(report->loss) < best.validation_loss.value_or(best.loss)) {
      best = std::move(*report);
    } else {
      run.net.parameters = best_parameters;
    }
    if (stop == Stop::cancelled) best.stop = stop;
  }
  return best;
}

// Each method's own requirements, which are checked before any work.

inline void check_method(const FirstOrderMethod& method, const Layout& layout, Loss, const TrainOptions&) {
  method.check(std::ssize(layout.groups));
}
inline void check_method(const Rprop& method, const Layout&, Loss, const TrainOptions&) {
  check_method(method);
}
inline void check_method(const Lbfgs& method, const Layout&, Loss, const TrainOptions&) {
  check_method(method);
}

inline void check_method(const LevenbergMarquardt& method, const Layout& layout, Loss loss,
                         const TrainOptions& options) {
  check_method(method);
  require(loss == Loss::squared, "loss: Levenberg-Marquardt expects Loss::squared, got ", loss,
          "; set it, or use Lbfgs");
  require(layout.parameter_count <= max_second_order_parameters,
          "method: Levenberg-Marquardt expects at most ", max_second_order_parameters, " parameters, got ",
          layout.parameter_count, "; use Lbfgs or Adam");
  require(!method.bayesian || !options.weight_decay,
          "weight_decay: expected none, since Bayesian regularization chooses it");
}

}  // namespace ganglion::detail
