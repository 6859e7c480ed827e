// The epochs of the perceptron rule.
#pragma once

#include "ganglion/models/perceptron/detail/cycle_detector.hpp"
#include "ganglion/models/perceptron/detail/pocket.hpp"
#include "ganglion/models/perceptron/perceptron.hpp"
#include "ganglion/train/loop.hpp"
#include "ganglion/train/training_data.hpp"

#include <numeric>

namespace ganglion::detail {

template <class T>
class PerceptronLearner final : public Learner {
 public:
  PerceptronLearner(PerceptronImpl<T>& model, const TrainingData<T>& data, const PerceptronRule& rule,
                    const TrainOptions& options)
      : model_(model),
        data_(data),
        rule_(rule),
        goal_(options.goal),
        random_(options.seed),
        order_(to_size(options.shuffle.value_or(false) ? data.training.row_count() : 0)),
        set_{.samples = data.training.tables().inputs,
             .targets = *data.training.tables().targets.values,
             .order = order_.empty() ? nullptr : order_.data(),
             .fires_at_zero = model.options.fires_at_zero},
        checkpoint_(model.layer),
        cycle_detector_(model.layer),
        net_inputs_(model.layer.units()) {
    std::ranges::iota(order_, 0);
    if (rule.keep_best) pocket_.emplace(model.layer, data.training, set_.fires_at_zero);
  }

  EpochResult run_epoch(std::int64_t index, std::int64_t) override {
    random_.shuffle(order_);
    const UnitLayer<T>& layer = model_.layer;
    double error_count = 0;
    bool is_bounded = true;
    for (Index sample_index = 0; is_bounded && sample_index < set_.samples.rows; ++sample_index) {
      // Without a trace, the kernel skips the samples that need no update.
      const Index end = rule_.trace ? sample_index + 1 : set_.samples.rows;
      const Index error_index =
          kernel::find_next_error(layer.arguments(), set_, sample_index, end, net_inputs_.data());
      sample_index = std::min(error_index, end - 1);
      if (error_index < end) is_bounded = correct_units(sample_index, error_count);
      if (rule_.trace) call_trace(index, sample_index);
    }
    EpochResult epoch{.loss = compute_loss(error_count, data_.training)};
    if (!is_bounded || !layer.all_finite()) return {.loss = epoch.loss, .stop = Stop::diverged};
    if (pocket_) pocket_->end_epoch(layer);
    if (data_.validation) epoch.validation_loss = measure_loss(*data_.validation);
    has_converged_ = error_count == 0;
    has_reached_goal_ = goal_ && compute_final_loss() <= *goal_;
    if (has_reached_goal_) {
      epoch.stop = Stop::goal;
    } else if (has_converged_) {
      epoch.stop = Stop::converged;
    } else if (order_.empty() && cycle_detector_.detect_cycle(layer, index + 1)) {
      epoch.stop = Stop::cycle;
    }
    return epoch;
  }

  void save_checkpoint() override { checkpoint_ = model_.layer; }
  void restore_checkpoint() override { model_.layer = checkpoint_; }

  /// Gives the model its final weights, and returns their loss.
  double finish_training() {
    if (data_.validation && !has_reached_goal_) return measure_loss(data_.training);
    if (has_converged_) return 0;
    if (pocket_) model_.layer = pocket_->best_weights();
    return compute_final_loss();
  }

 private:
  Index get_row(Index sample_index) const { return set_.order ? set_.order[sample_index] : sample_index; }

  /// Updates the units that misclassify this sample. Returns whether their net inputs were finite.
  bool correct_units(Index sample_index, double& error_count) {
    const Index row = get_row(sample_index);
    const double weight = data_.training.weight(row);
    for (Index unit = 0; unit < model_.layer.units(); ++unit) {
      if (!is_finite(net_inputs_[unit])) return false;
      const T error = set_.targets(row, unit) - model_.activate(net_inputs_[unit]);
      if (error == 0) continue;
      error_count += weight;
      if (pocket_) pocket_->end_run(model_.layer, unit, sample_index);
      model_.update_unit(unit, static_cast<T>(rule_.rate * weight) * error, set_.samples.row(row));
    }
    if (pocket_) pocket_->end_update(model_.layer);
    return true;
  }

  void call_trace(std::int64_t epoch_index, Index sample_index) {
    const auto compute_output = [&](T z) { return static_cast<double>(model_.activate(z)); };
    rule_.trace({.epoch = epoch_index + 1,
                 .row = get_row(sample_index),
                 .outputs = net_inputs_.vector().unaryExpr(compute_output),
                 .weights = model_.layer.weights().template cast<double>(),
                 .thresholds = model_.layer.thresholds().template cast<double>()});
  }

  /// The mean squared error on `data`, where the wrong outputs have a total weight of `error_count`.
  double compute_loss(double error_count, const Dataset<T>& data) const {
    const auto error = static_cast<double>(1 - model_.off_value);
    return error * error * error_count / (data.total_weight() * static_cast<double>(set_.targets.columns));
  }

  double compute_loss(const std::vector<double>& error_counts, const Dataset<T>& data) const {
    return compute_loss(std::ranges::fold_left(error_counts, 0.0, std::plus()), data);
  }

  double measure_loss(const Dataset<T>& data) const {
    return compute_loss(count_errors(model_.layer, data, set_.fires_at_zero), data);
  }

  /// The loss of the weights that the model would keep if training stopped now.
  double compute_final_loss() const {
    return pocket_ ? compute_loss(pocket_->error_counts(), data_.training) : measure_loss(data_.training);
  }

  PerceptronImpl<T>& model_;
  const TrainingData<T>& data_;
  const PerceptronRule& rule_;
  std::optional<double> goal_;
  Random random_;
  std::vector<Index> order_;
  kernel::TrainingSet<T> set_;
  UnitLayer<T> checkpoint_;
  CycleDetector<T> cycle_detector_;
  std::optional<Pocket<T>> pocket_;
  Buffer<T> net_inputs_;
  bool has_converged_ = false, has_reached_goal_ = false;
};

}  // namespace ganglion::detail
