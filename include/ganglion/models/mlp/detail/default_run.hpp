// The data of one call of the default method, and the runs whose epochs the user sees.
#pragma once

#include "ganglion/models/mlp/detail/methods.hpp"
#include "ganglion/models/mlp/detail/model_search.hpp"

namespace ganglion::detail {

/// Rows without copies and outliers, their folds, and the call's settings.
template <class T>
struct MlpProblem {
  GANGLION_COLD void assign_rows(Dataset<T> rows) {
    data.training = std::move(rows);
    folds = make_search_folds(data, options.seed);
  }

  TrainingData<T> data;
  Loss loss;
  const TrainOptions& options;
  Dataset<T> rows_with_outlying_inputs = data.training;
  SearchMonitor monitor{options};
  std::vector<DatasetSplit<T>> folds{};
};

/// The steps of a full-batch run that fit in `operations`, up to `max_steps`.
inline std::int64_t count_affordable_steps(const Layout& layout, Index row_count, double operations,
                                           std::int64_t max_steps = SearchMonitor::max_epochs) {
  constexpr double min_steps = 30;
  return static_cast<std::int64_t>(
      std::min(std::max(operations / count_gradient_operations(layout, row_count), min_steps),
               static_cast<double>(max_steps)));
}

/// Whether a full-batch run on all these rows would take too long.
inline bool needs_batches(const Layout& layout, Index row_count) {
  constexpr double max_step_operations = 4e8;
  return count_gradient_operations(layout, row_count) > max_step_operations;
}

/// Minimizes a PenalizedFit of the run's network, and keeps `wide`, if there is one, equal to that network.
template <class T>
class PenalizedLearner final : public MlpLearner<T> {
 public:
  GANGLION_COLD PenalizedLearner(const TrainingRun<T>& run, PenalizedFit<T>& fit, Network<T>* wide = nullptr)
      : MlpLearner<T>(run), solver_(fit), has_other_rows_(&fit.data() != &run.data.training), wide_(wide) {}

  GANGLION_COLD Report train() {
    constexpr double max_operations = 1e11;
    constexpr std::int64_t patience = 100;
    const TrainingRun<T>& run = this->run();
    Report report = MlpLearner<T>::train(
        "preconditioned L-BFGS",
        count_affordable_steps(run.net, run.data.training.total_row_count(), max_operations), patience);
    if (wide_) embed_parameters(run.net, run.net.parameters, *wide_);
    return report;
  }

  double objective() const { return solver_.value().objective; }

  GANGLION_COLD EpochResult run_epoch(std::int64_t, std::int64_t) override {
    const kernel::FlushSubnormals flush;
    const TrainingRun<T>& run = this->run();
    const bool is_improving = solver_.step();
    if (wide_) embed_parameters(run.net, run.net.parameters, *wide_);
    EpochResult result = this->make_result(
        has_other_rows_ ? run.evaluator.evaluate(run.data.training) : solver_.value(), true);
    if (!result.stop && !is_improving) result.stop = Stop::converged;
    return result;
  }

 private:
  PreconditionedLbfgsSolver<T> solver_;
  bool has_other_rows_;
  Network<T>* wide_;
};

/// Adam, halving its rate on each plateau of the validation loss, or of the training loss if there is none.
template <class T>
GANGLION_COLD Report run_default_adam(const TrainingRun<T>& run) {
  constexpr Index plateau_steps = 2000;
  const Index row_count = run.data.training.total_row_count();
  Adam adam{.rate = run.net.parameter_count > 50000 ? 1e-3 : 3e-3,
            .batch = row_count > 200000  ? 256
                     : row_count > 20000 ? 64
                                         : 32};
  const Index plateau_epochs =
      std::clamp<Index>(ceil_div(plateau_steps, ceil_div(row_count, adam.batch)), 2, 20);
  adam.schedule = Schedule::plateau(plateau_epochs);
  return run_method<T>(run, adam, 100 * plateau_epochs, 5 * plateau_epochs);
}

/// The report of a call that ends before its first epoch.
inline Report make_report(const char* method, Stop stop, double loss = 0) {
  return {.stop = stop, .loss = loss, .method = method};
}

}  // namespace ganglion::detail
