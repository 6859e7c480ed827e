// The network's epochs: a pass in batches, or one step of a full-batch solver.
#pragma once

#include "ganglion/models/mlp/detail/evaluator.hpp"
#include "ganglion/models/mlp/optimizer.hpp"
#include "ganglion/train/loop.hpp"

#include <numeric>

namespace ganglion::detail {

/// The network, data and settings of one training run.
template <class T>
struct TrainingRun {
  Network<T>& net;
  const TrainingData<T>& data;
  Evaluator<T>& evaluator;
  const TrainOptions& options;
  double weight_decay;
};

template <class T>
class MlpLearner : public Learner {
 public:
  explicit MlpLearner(const TrainingRun<T>& run) : run_(run), initial_parameters_(run.net.parameters) {}

  void save_checkpoint() override { best_parameters_ = run_.net.parameters; }
  void restore_checkpoint() override { run_.net.parameters = best_parameters_; }

  /// Runs the loop. The report has the exact loss of the final weights, which are replaced if they have
  /// diverged. `patience` applies only with validation rows.
  Report train(std::string method, std::int64_t epochs, std::int64_t patience) {
    LoopDefaults defaults{std::move(method), epochs};
    if (run_.data.validation) defaults.patience = patience;
    Report report = run_loop(*this, defaults, run_.options);
    ObjectiveValue value = run_.evaluator.evaluate(run_.data.training);
    for (const Buffer<T>* fallback : {&best_parameters_, &initial_parameters_}) {
      if (!has_diverged(value)) break;
      run_.net.parameters = *fallback;
      report.stop = Stop::diverged;
      value = run_.evaluator.evaluate(run_.data.training);
    }
    const EpochResult last = make_result(value, true);
    report.loss = last.loss;
    report.validation_loss = last.validation_loss;
    return report;
  }

 protected:
  const TrainingRun<T>& run() const { return run_; }

  /// An epoch's result from its training value, which is exact or else a running mean.
  EpochResult make_result(ObjectiveValue value, bool is_exact) {
    if (has_diverged(value)) return {value.loss, std::nullopt, Stop::diverged};
    const bool must_recompute = !is_exact && run_.options.goal && value.loss <= *run_.options.goal;
    EpochResult result{
        run_.evaluator.measure(run_.data.training, must_recompute ? std::nullopt : std::optional(value))};
    if (run_.data.validation) result.validation_loss = run_.evaluator.measure(*run_.data.validation);
    return result;
  }

 private:
  /// Training has diverged at this multiple of both the initial objective and that of predicting the mean.
  static constexpr double divergence_ratio = 100;

  bool has_diverged(const ObjectiveValue& value) {
    if (!is_finite(value.objective) ||
        !kernel::all_finite(run_.net.parameters.data(), run_.net.parameter_count))
      return true;
    if (value.objective <= divergence_ratio * static_cast<double>(run_.net.outputs())) return false;
    if (!initial_objective_) {
      std::swap(run_.net.parameters, initial_parameters_);
      initial_objective_ = run_.evaluator.evaluate(run_.data.training).objective;
      std::swap(run_.net.parameters, initial_parameters_);
    }
    return value.objective > divergence_ratio * *initial_objective_;
  }

  TrainingRun<T> run_;
  Buffer<T> initial_parameters_, best_parameters_;
  std::optional<double> initial_objective_;
};

template <class T>
class BatchLearner final : public MlpLearner<T> {
 public:
  BatchLearner(const TrainingRun<T>& run, const FirstOrderMethod& method)
      : MlpLearner<T>(run),
        batch_size_(std::min(method.batch, run.data.training.total_row_count())),
        is_fused_(batch_size_ <= BatchDescent<T>::max_fused_rows && run.options.cluster.size() == 1),
        descent_(run.net, method, is_fused_ ? batch_size_ : 0),
        random_(run.options.seed),
        order_(to_size(run.data.training.total_row_count())) {
    descent_.state.weight_decay = run.weight_decay;
    // NOLINTNEXTLINE(modernize-use-ranges): the Cortex-M toolchain has no std::ranges::iota.
    std::iota(order_.begin(), order_.end(), Index{0});
  }

  EpochResult run_epoch(std::int64_t index, std::int64_t count) override {
    const TrainingRun<T>& run = this->run();
    const Index row_count = std::ssize(order_);
    Schedule& schedule = descent_.state.method.schedule;
    const kernel::FlushSubnormals flush;
    if (run.options.shuffle.value_or(true)) random_.shuffle(order_);
    loss_sums_.assign(to_size(run.net.outputs()), 0);
    for (Index first = 0; first < row_count; first += batch_size_) {
      descent_.state.begin_step(schedule.multiplier(
          static_cast<double>(index) + static_cast<double>(first) / static_cast<double>(row_count), count));
      learn_batch(first, std::min(batch_size_, row_count - first));
    }
    // The running mean costs nothing, but says little about the last weights when an epoch has few steps.
    const bool is_exact = row_count <= 1024 || row_count <= 4 * batch_size_;
    EpochResult result = this->make_result(
        is_exact ? run.evaluator.evaluate(run.data.training)
                 : run.evaluator.average_losses(loss_sums_, run.evaluator.loss(), row_count),
        is_exact);
    if (!result.stop && !schedule.observe(result.validation_loss.value_or(result.loss)))
      result.stop = Stop::converged;
    return result;
  }

 private:
  void learn_batch(Index first, Index count) {
    const TrainingRun<T>& run = this->run();
    const Dataset<T>& data = run.data.training;
    const Index prefetch_count = is_fused_ ? std::min(batch_size_, std::ssize(order_) - first - count) : 0,
                local_row_count = data.row_count();
    row_indices_.clear();
    for (Index i = first; i < first + count + prefetch_count; ++i) {
      const Index local_index = order_[to_size(i)] - data.rank_offset();
      if (local_index >= 0 && local_index < local_row_count)
        row_indices_.push_back(data.table_row(local_index));
    }
    LossBatch<T> batch = run.evaluator.make_batch(
        data, row_indices_.data(), std::ssize(row_indices_) - prefetch_count, 1 / static_cast<double>(count));
    batch.prefetch_count = prefetch_count;
    if (is_fused_) {
      descent_.pass.compute_loss(run.net, batch, loss_sums_.data());
      descent_.update_from_pass(run.net);
    } else {
      run.evaluator.sum_rows(data, batch, Derivatives::gradient, loss_sums_);
      descent_.update_from_gradient(run.net, run.evaluator.derivatives());
    }
  }

  Index batch_size_;
  bool is_fused_;
  BatchDescent<T> descent_;
  Random random_;
  std::vector<Index> order_, row_indices_;
  std::vector<double> loss_sums_;
};

/// The loss on the training rows plus the weight decay, as a solver's objective.
template <class T>
class TrainingObjective final : public LeastSquares<T> {
 public:
  explicit TrainingObjective(const TrainingRun<T>& run) : run_(run) {}

  Buffer<T>& parameters() override { return run_.net.parameters; }

  ObjectiveValue evaluate(T* gradient) override {
    ObjectiveValue value =
        run_.evaluator.evaluate(run_.data.training, gradient ? Derivatives::gradient : Derivatives::none);
    if (gradient) std::copy_n(run_.evaluator.derivatives().get(), run_.net.parameter_count, gradient);
    for (const ParameterGroup& group : run_.net.groups) {
      if (!group.has_weight_decay || run_.weight_decay == 0) continue;
      const T* const weights = &run_.net.parameters[group.first];
      value.objective +=
          run_.weight_decay / 2 * static_cast<double>(kernel::dot(weights, weights, group.size));
      if (gradient)
        kernel::add_scaled(gradient + group.first, static_cast<T>(run_.weight_decay), weights, group.size);
    }
    return value;
  }

  View<T> normal_equations() override {
    run_.evaluator.evaluate(run_.data.training, Derivatives::normal_equations);
    return {run_.evaluator.derivatives().get(), run_.net.parameter_count + 1, run_.net.parameter_count + 1,
            run_.evaluator.stride()};
  }

  double row_count() const override { return static_cast<double>(run_.data.training.total_row_count()); }
  double residual_count() const override { return row_count() * static_cast<double>(run_.net.outputs()); }

  /// Removes the weight decay, for a solver that adds it itself. Returns each parameter's, on the scale of
  /// the sum.
  Buffer<T> extract_decay() {
    Buffer<T> decay(run_.net.parameter_count);
    for (const ParameterGroup& group : run_.net.groups) {
      if (group.has_weight_decay)
        std::fill_n(decay.data() + group.first, group.size, static_cast<T>(run_.weight_decay * row_count()));
    }
    run_.weight_decay = 0;
    return decay;
  }

 private:
  TrainingRun<T> run_;
};

template <class T>
class SolverLearner final : public MlpLearner<T> {
 public:
  SolverLearner(const TrainingRun<T>& run, Solver& solver) : MlpLearner<T>(run), solver_(solver) {}

  EpochResult run_epoch(std::int64_t, std::int64_t) override {
    const kernel::FlushSubnormals flush;
    const bool is_improving = solver_.step();
    EpochResult result = this->make_result(solver_.value(), true);
    if (!result.stop && !is_improving) result.stop = Stop::converged;
    return result;
  }

 private:
  Solver& solver_;
};

}  // namespace ganglion::detail
