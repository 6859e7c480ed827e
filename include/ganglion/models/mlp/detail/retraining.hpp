// The default method for a trained network. It fits the new rows together with pseudo rows that stand for the
// old ones, and lowers the weight of those only as far as the new rows give evidence against them.
#pragma once

#include "ganglion/models/mlp/detail/default_run.hpp"
#include "ganglion/models/mlp/detail/prior.hpp"

namespace ganglion::detail {

template <class T>
class MlpRetraining {
 public:
  /// Corrects the network's outputs for drift, and chooses the weight of the prior. `rows` summarizes the
  /// data.
  GANGLION_COLD MlpRetraining(Network<T>& net, MlpProblem<T>& problem, NetworkPrior prior,
                              const NetworkPrior& rows)
      : net_(net),
        problem_(problem),
        evaluator_(net, problem.loss, problem.options),
        prior_(std::move(prior)),
        rows_(rows),
        range_(compare_ranges(prior_, rows)),
        constant_objective_(
            evaluate_constant(net, problem.data.training, problem.loss, problem.options.huber_delta)
                .objective),
        pseudo_rows_(problem.data.training),
        center_(net.parameters),
        weight_(prior_.weight) {
    correct_drift();
    pseudo_rows_ = draw_pseudo_rows(net, prior_, problem.data.training, problem.loss, problem.options);
    held_out_ = initial_ = evaluator_.evaluate(problem.data.training);
    if (!problem.folds.empty() && !needs_batches(net, problem.data.training.total_row_count()))
      choose_weight();
  }

  /// The fraction of the new targets' variance that the network does not explain, apart from an offset.
  double unexplained_fraction() const { return unexplained_fraction_; }

  /// Whether a new model has a chance: the rows are many, or the network misses much of their pattern.
  bool may_be_replaced() const {
    constexpr double min_row_ratio = 0.25;
    return unexplained_fraction_ > min_new_pattern || rows_.weight >= min_row_ratio * prior_.weight;
  }

  /// Whether to prefer a new model, whose held-out objective is `fraction` of a constant's.
  GANGLION_COLD bool is_worse_than(const Network<T>& model, double fraction) const {
    const double objective = fraction * constant_objective_;
    const double old_objective = std::min(initial_.objective, held_out_.objective);
    // To discard the old function takes more evidence unless the rows are plainly unlike the old ones.
    constexpr double unlike_loss_ratio = 4, strong_evidence = 3 * min_evidence_nats;
    const bool is_unlike = range_.shift > std::numbers::sqrt3 ||
                           (prior_.loss > 0 && initial_.objective > unlike_loss_ratio * prior_.loss);
    if (unexplained_fraction_ - fraction > min_new_pattern &&
        has_evidence(old_objective, objective, is_unlike ? get_required_evidence() : strong_evidence))
      return true;
    return has_evidence(old_objective, objective, covers_prior() ? 0 : get_required_evidence()) &&
           keeps_old_function(model);
  }

  GANGLION_COLD Report train() {
    const TrainOptions& options = problem_.options;
    const TrainingData<T>& data = problem_.data;
    Report report;
    if (needs_batches(net_, data.training.total_row_count()) && !problem_.folds.empty()) {
      if (prior_.loss > 0) weight_ *= std::min(prior_.loss / initial_.objective, 1.0);
      const TrainingData<T> fold{
          join_rows(net_, problem_.folds[0].training, pseudo_rows_, covers_prior() ? 0 : weight_),
          problem_.folds[0].validation};
      const ObjectiveValue before = evaluator_.evaluate(*fold.validation);
      report = run_default_adam<T>({net_, fold, evaluator_, options, 0});
      held_out_ = evaluator_.evaluate(*fold.validation);
      if (before.objective < held_out_.objective) {
        net_.parameters = center_;
        held_out_ = before;
      }
    } else {
      const Dataset<T> rows = join_rows(net_, data.training, pseudo_rows_, weight_);
      PenalizedFit<T> fit(net_, evaluator_, rows, make_anchor(rows_.weight + weight_), &center_);
      report = PenalizedLearner<T>({net_, data, evaluator_, options, 0}, fit).train();
      if (has_seen_rows_) net_.parameters = center_;
    }
    report.method += text(" with a prior of ", weight_, " rows", has_drifted_ ? ", corrected for drift" : "");
    if (options.measure == Measure::loss) report.held_out_loss = held_out_.loss;
    net_.prior = prior_;
    if (has_seen_rows_) return report;
    rows_.loss = held_out_.objective;
    net_.prior = merge_priors(prior_, rows_);
    net_.prior.weight = weight_ + rows_.weight;
    return report;
  }

 private:
  /// The fraction of the new targets' variance that a new model must explain beyond the old one to be
  /// unrelated.
  static constexpr double min_new_pattern = 0.1;

  GANGLION_COLD void correct_drift() {
    const Dataset<T>& data = problem_.data.training;
    // Outside the old range, an error says nothing about the function inside it.
    const bool can_drift = data.has_targets() && net_.output_activation() == Activation::linear &&
                           net_.has_scaling() && net_.last_layer().has_bias &&
                           range_.shift < std::numbers::sqrt3;
    const Buffer<T> outputs = predict_table(net_, data, problem_.options.threads);
    for (Index j = 0; j < net_.outputs(); ++j) {
      const OutputMoments moments = compute_output_moments(net_, data, outputs, j);
      const auto [offset, gain] =
          can_drift ? estimate_output_drift(moments, rows_.weight,
                                            2 * prior_.loss / static_cast<double>(net_.outputs()))
                    : OutputDrift();
      const double slope = gain - 1, bias = moments.error_mean - offset - slope * moments.output_mean,
                   variance = moments.error_variance - slope * moments.covariance,
                   target_variance =
                       moments.output_variance + 2 * moments.covariance + moments.error_variance;
      squared_error_ += (variance + bias * bias) / (gain * gain);
      if (target_variance > 0)
        unexplained_fraction_ +=
            std::min(variance / target_variance, 1.0) / static_cast<double>(net_.outputs());
      const T scale = net_.output_scaling.scale(j) * static_cast<T>(gain);
      if ((offset == 0 && gain == 1) || !is_finite(scale) || !is_finite(1 / scale)) continue;
      net_.output_scaling.set_column(j, net_.output_scaling.inverse_transform(static_cast<T>(offset), j),
                                     scale, 1 / scale);
      has_drifted_ = true;
    }
    constant_objective_ =
        evaluate_constant(net_, data, problem_.loss, problem_.options.huber_delta).objective;
    if (kernel::is_cross_entropy(problem_.loss) && constant_objective_ > 0)
      unexplained_fraction_ = std::min(evaluator_.evaluate(data).objective / constant_objective_, 1.0);
  }

  /// Whether the new rows are about as many as the old ones, over the same range.
  bool covers_prior() const {
    return range_.shift < 0.5 && range_.coverage > 0.7 && rows_.weight >= 0.9 * prior_.weight;
  }

  /// The nats that it takes to give up the prior. The more rows are at stake, the rarer a false alarm must
  /// be.
  double get_required_evidence() const {
    return min_evidence_nats + std::log1p(prior_.weight / rows_.weight);
  }

  /// Whether the held-out objective fell from `before` to `after` by more than `evidence` nats.
  bool has_evidence(double before, double after, double evidence) const {
    const double gain =
        kernel::is_cross_entropy(problem_.loss) ? before - after : std::log(before / after) / 2;
    return gain * rows_.weight > evidence;
  }

  /// Whether `model` differs from the old function, over the old range, by little more than that function's
  /// error on the new rows.
  GANGLION_COLD bool keeps_old_function(const Network<T>& model) const {
    constexpr double max_change_ratio = 4;
    if (covers_prior()) return true;
    const Buffer<T> outputs = predict_table(model, pseudo_rows_, problem_.options.threads);
    double change = 0;
    for (Index j = 0; j < net_.outputs(); ++j) {
      const OutputMoments moments = compute_output_moments(net_, pseudo_rows_, outputs, j);
      change += moments.error_variance + moments.error_mean * moments.error_mean;
    }
    return change <= max_change_ratio * squared_error_;
  }

  /// A decay toward the old weights, in proportion to the noise.
  GANGLION_COLD Buffer<T> make_anchor(double total_weight) const {
    constexpr double relative_strength = 3, max_input_factor = 100;
    const double decay =
        relative_strength * held_out_.objective / static_cast<double>(net_.outputs()) / total_weight;
    Buffer<T> decays = make_decays<T>(net_, decay, compute_input_factors(net_, center_, {max_input_factor}));
    if (const Layer& last = net_.last_layer(); last.has_bias)
      std::fill_n(&decays[last.bias_offset], last.unit_count, static_cast<T>(decay));
    return decays;
  }

  GANGLION_COLD void choose_weight() {
    constexpr double weight_ratio = 16, max_fit_operations = 5e9;
    constexpr int max_trials = 4;
    constexpr std::int64_t max_steps = 150;
    double weight = weight_, last_objective = 0;
    for (int trial = 0; trial < max_trials && !problem_.monitor.is_cancelled(); ++trial) {
      ObjectiveValue before, after;
      const auto fold_count = static_cast<double>(problem_.folds.size());
      for (const auto& [training, validation] : problem_.folds) {
        const Dataset<T> rows = join_rows(net_, training, pseudo_rows_, weight);
        net_.parameters = center_;
        before.objective += evaluator_.evaluate(validation).objective / fold_count;
        PenalizedFit<T>(net_, evaluator_, rows,
                        make_anchor(weight + static_cast<double>(training.total_row_count())), &center_)
            .minimize(
                count_affordable_steps(net_, rows.total_row_count(), max_fit_operations,
                                       std::min(max_steps, problem_.options.epochs.value_or(max_steps))),
                problem_.monitor);
        const ObjectiveValue value = evaluator_.evaluate(validation);
        after.objective += value.objective / fold_count;
        after.loss += value.loss / fold_count;
      }
      // Rows that the network has seen make it worse on each other, since their errors already cancel.
      if (trial == 0)
        has_seen_rows_ = has_evidence(after.objective, before.objective, covers_prior() ? 0 : 1);
      if (trial == 0 || (has_evidence(held_out_.objective, after.objective, get_required_evidence()) &&
                         keeps_old_function(net_))) {
        held_out_ = after;
        weight_ = weight;
      }
      if (has_seen_rows_ || after.objective <= prior_.loss ||
          (trial > 0 && after.objective >= last_objective))
        break;
      last_objective = after.objective;
      weight = std::min(weight / weight_ratio, rows_.weight);
    }
    net_.parameters = center_;
  }

  Network<T>& net_;
  MlpProblem<T>& problem_;
  Evaluator<T> evaluator_;
  NetworkPrior prior_, rows_;
  RangeComparison range_;
  double constant_objective_;
  Dataset<T> pseudo_rows_;
  Buffer<T> center_;
  double weight_;  ///< Of the pseudo rows together.
  ObjectiveValue initial_, held_out_;
  /// The mean over the new rows, summed over the standardized outputs.
  double squared_error_ = 0, unexplained_fraction_ = 0;
  bool has_drifted_ = false, has_seen_rows_ = false;
};

}  // namespace ganglion::detail
