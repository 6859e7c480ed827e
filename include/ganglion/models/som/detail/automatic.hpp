// The default method, AutomaticSom, with and without targets.
#pragma once

#include "ganglion/models/som/detail/refinement.hpp"

namespace ganglion::detail {

inline constexpr std::int64_t default_batch_epochs = 20;

/// The report's name of a training of `map`.
template <class T>
std::string describe_training(const SomImpl<T>& map, const char* rule, const std::string& settings) {
  return text(map.outputs.values.size() > 0 ? "supervised " : "", rule,
              map.scaling.is_standardized ? " on standardized columns, " : ", ", settings);
}

/// One call of the default method.
template <class T>
class AutomaticTraining {
 public:
  AutomaticTraining(SomImpl<T>& map, const Dataset<T>& data, const TrainOptions& options)
      : map_(map),
        data_(data),
        options_(options),
        row_count_(static_cast<double>(count_weighted_rows(data).second)),
        sample_(draw_rows(data, get_sample_size(data.input_count()))) {
    if (map.state.initialized && !map.prior.is_provisional) previous_map_ = map;
  }

  Report run_unsupervised() {
    // The distances of a supervised training included the targets.
    if (map_.outputs.values.size() > 0) map_.prior.mean_distance = 0;
    const bool is_rescaled = apply_requested_scaling();
    if (map_.state.initialized)
      set_continuation(assess_rows(map_, draw_evidence(data_, map_.prior), row_count_), is_rescaled);
    if (!refit_scaling() && is_sparse_merge(map_, continuation_)) refit_scaling_with_nodes();
    if (continuation_ != Continuation::update) map_.outputs = {};
    const BatchPlan plan = begin_continuation(map_, continuation_, data_, sample_, options_.threads);
    BatchSomLearner<T> learner(map_, data_, plan, options_.threads, &sample_);
    Report report = run_epochs(learner, learner, plan);
    if (map_.outputs.values.size() > 0 && continuation_ == Continuation::update) map_.prior.mean_distance = 0;
    if (restores_previous_map(report)) {
      CentroidSums<T> sums(data_, map_.grid.nodes(), map_.make_search_options(options_.threads));
      report.loss = sums.assign_rows(map_.codebook());
    }
    return report;
  }

  Report run_supervised() {
    const Standardizer<T> target_statistics = fit_target_statistics(data_);
    const bool had_outputs = adapt_outputs(map_, data_);
    const bool is_rescaled = apply_requested_scaling();
    if (map_.state.initialized) assess_supervised_rows(target_statistics, had_outputs, is_rescaled);
    const bool is_refitted = refit_scaling();
    const Dataset<T> joint_data = make_joint_data(map_, data_);
    std::optional<double> held_out_loss;
    if (is_refitted) {
      constexpr Index max_validated_rows = 6000;
      const Matrix<T> rows = select_distinct_rows(draw_rows(joint_data, max_validated_rows));
      map_.outputs.factors = balance_targets(map_, rows, target_statistics);
      held_out_loss = choose_target_weight(map_, rows, target_statistics, options_);
    }

    SomImpl<T> joint = make_joint_map(map_);
    const Matrix<T> joint_sample = draw_rows(joint_data, sample_.rows());
    BatchPlan plan = begin_continuation(joint, continuation_, joint_data, joint_sample, options_.threads);
    plan.min_far_distance = OutlierRule::no_limit;  // A rare class is far from the others, and is no outlier.
    const Matrix<T> old_outputs = map_.outputs.values;
    BatchSomLearner<T> joint_learner(joint, joint_data, plan, options_.threads, &joint_sample);
    SupervisedLearner<T> learner(
        map_, joint, joint_learner, data_, options_.threads, [&](const MatchedTargets<T>& targets) {
          if (continuation_ == Continuation::update) map_.outputs.values = old_outputs;
          targets.fit_outputs(map_, add_count_floor(joint_learner.prior_counts()), target_statistics);
        });
    RefiningLearner<T> refining_learner(map_, learner, data_, target_statistics, options_.threads);
    Report report = plan.prior_use == PriorUse::none
                        ? run_epochs(refining_learner, joint_learner, plan, 2 * default_batch_epochs)
                        : run_epochs(learner, joint_learner, plan);
    report.held_out_loss = held_out_loss;
    if (plan.prior_use == PriorUse::none && report.stop != Stop::cancelled) {
      // Refining has moved the nodes, and later rows are compared with them as they are now.
      joint = make_joint_map(map_);
      const double radius = map_.prior.radius;
      map_.prior = BatchSomLearner<T>(joint, joint_data, plan, options_.threads).compute_posterior();
      map_.prior.radius = radius;
    }
    const Index output_count = map_.outputs.values.cols();
    // A previous map with other outputs has no loss on these targets.
    if (restores_previous_map(report) && map_.outputs.values.cols() == output_count)
      report.loss = MatchedTargets<T>(map_, data_, options_.threads).compute_loss(map_.outputs.values);
    return report;
  }

 private:
  bool apply_requested_scaling() {
    if (!map_.state.initialized || !contradicts_scaling(map_, options_.scale)) return false;
    replace_scaling(map_, choose_scaling(data_, sample_, map_.options, options_.scale));
    return true;
  }

  /// The layout of a map does not suit another metric.
  void set_continuation(Continuation continuation, bool is_rescaled) {
    continuation_ = is_rescaled && continuation == Continuation::update ? Continuation::merge : continuation;
  }

  bool refit_scaling() {
    if (!refits_scaling(continuation_, map_.prior, row_count_)) return false;
    map_.state.initialized = continuation_ != Continuation::reinitialize;
    replace_scaling(map_, choose_scaling(data_, sample_, map_.options, get_kept_scale()));
    if (!map_.state.initialized) continuation_ = Continuation::reinitialize;
    return true;
  }

  /// The first few rows say little about the units, so the choice is repeated as more arrive.
  void refit_scaling_with_nodes() {
    const Matrix<T> rows = append_hit_nodes(map_, sample_);
    SomOptions options = map_.options;
    options.missing = true;  // The search of all rows reports a NaN that is not allowed.
    replace_scaling(map_, choose_scaling(borrow_data<T>(rows), rows, options, get_kept_scale()));
    if (map_.state.initialized) return;
    continuation_ = Continuation::reinitialize;
    refit_scaling();
  }

  /// A map that was standardized stays so while it keeps its weights.
  std::optional<bool> get_kept_scale() const {
    const bool stays_standardized =
        continuation_ != Continuation::reinitialize && map_.scaling.is_standardized;
    return !options_.scale && stays_standardized ? true : options_.scale;
  }

  void assess_supervised_rows(const Standardizer<T>& target_statistics, bool had_outputs, bool is_rescaled) {
    const Index input_count = map_.weights.cols();
    const Matrix<T> evidence = draw_evidence(make_joint_data(map_, data_), map_.prior);
    if (is_rescaled || !had_outputs)
      map_.outputs.factors = balance_targets(map_, evidence, target_statistics) / 2;
    SomImpl<T> joint = make_joint_map(map_);
    // A map without outputs has learned only the inputs, so only those are compared.
    if (!had_outputs) {
      set_continuation(assess_rows(map_, draw_evidence(data_, map_.prior), row_count_), is_rescaled);
      if (continuation_ == Continuation::reinitialize) return;
      MatchedTargets<T>(map_, data_, options_.threads)
          .fit_outputs(map_, Eigen::VectorXd::Zero(map_.grid.nodes()), target_statistics);
      map_.prior.mean_distance = 0;
      if (row_count_ >= map_.prior.weight) continuation_ = Continuation::restart;
      return;
    }
    const Matrix<T> rows = select_rows_within_range(evidence, joint.scaling);
    const auto measure_error = [&] {
      return rows.rows() < min_assessed_rows
                 ? 1
                 : compute_relative_error(map_, split_joint_rows(rows, input_count), target_statistics);
    };
    set_continuation(assess_rows(joint, evidence, row_count_), is_rescaled);
    if (continuation_ == Continuation::reinitialize) {
      // Distances that include targets vary widely, so a few rows do not replace a map that predicts them.
      constexpr double max_predictive_error = 0.9;
      if (map_.prior.weight >= RowComparison::dominant_ratio * row_count_ &&
          measure_error() < max_predictive_error)
        set_continuation(Continuation::update, is_rescaled);
      return;
    }
    assign_joint_map(map_, joint);
    map_.prior = joint.prior;
    if (contradicts_outputs(measure_error(), static_cast<double>(rows.rows()), map_.prior.weight))
      continuation_ = Continuation::reinitialize;
  }

  Report run_epochs(Learner& learner, const BatchSomLearner<T>& batch_learner, const BatchPlan& plan,
                    std::int64_t epochs = default_batch_epochs) {
    constexpr std::int64_t update_epochs = 8;
    Report report =
        run_loop(learner, {"", continuation_ == Continuation::update ? update_epochs : epochs}, options_);
    const SomPrior posterior = batch_learner.compute_posterior();
    std::string settings = text("radius ", plan.method.radius.start(), " to ", posterior.radius);
    if (plan.prior_use != PriorUse::none) settings += text(", with a prior of ", map_.prior.weight, " rows");
    report.method = describe_training(map_, "batch map", settings);
    const bool is_complete = report.stop != Stop::cancelled || continuation_ == Continuation::update;
    map_.prior = is_complete ? posterior : SomPrior{.is_provisional = true};
    return report;
  }

  /// A map that was cancelled while it reorganized is worse than the trained one that it replaces.
  bool restores_previous_map(const Report& report) {
    if (report.stop != Stop::cancelled || continuation_ == Continuation::update || !previous_map_)
      return false;
    map_.restore(*previous_map_);
    return true;
  }

  SomImpl<T>& map_;
  const Dataset<T>& data_;
  const TrainOptions& options_;
  double row_count_;
  Matrix<T> sample_;
  std::optional<SomImpl<T>> previous_map_;
  Continuation continuation_ = Continuation::reinitialize;
};

}  // namespace ganglion::detail
