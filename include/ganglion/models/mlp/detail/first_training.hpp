// The default method for a network that has learned nothing.
#pragma once

#include "ganglion/models/mlp/detail/default_run.hpp"
#include "ganglion/models/mlp/detail/screening.hpp"

namespace ganglion::detail {

/// Powers of 2 from the number of outputs, or 4, and then the network's own width.
inline std::vector<Index> list_widths(const Layout& layout) {
  constexpr Index min_width = 4;
  std::vector<Index> widths;
  for (Index width = min_width; width < get_max_width(layout); width *= 2) {
    if (width >= layout.outputs()) widths.push_back(width);
  }
  widths.push_back(get_max_width(layout));
  return widths;
}

/// Whether the rows are too few to separate noise from signal, or define a function row by row.
template <class T>
bool must_interpolate(const Network<T>& net, const Dataset<T>& data) {
  constexpr Index max_interpolated_rows = 10;
  return data.total_row_count() <= max_interpolated_rows || is_lookup_table(net, data);
}

/// Minimizes the loss plus the user's weight decay, if any, from the present weights.
template <class T>
GANGLION_COLD Report fit_without_search(const TrainingRun<T>& run) {
  if (needs_batches(run.net, run.data.training.total_row_count())) return run_default_adam(run);
  Buffer<T> decays(run.net.parameter_count);
  for (const ParameterGroup& group : run.net.groups) {
    if (group.has_weight_decay)
      std::fill_n(&decays[group.first], group.size, static_cast<T>(run.weight_decay));
  }
  PenalizedFit<T> fit(run.net, run.evaluator, run.data.training, std::move(decays));
  return PenalizedLearner<T>(run, fit).train();
}

/// A search for settings, and the training that follows from it.
template <class T>
class MlpFirstTraining {
 public:
  /// `net` has its scaling. Removes from `problem` the rows that the best fit shows to be outliers.
  GANGLION_COLD MlpFirstTraining(const Network<T>& net, MlpProblem<T>& problem, WidthSearch& search)
      : problem_(problem), narrow_(make_subnetwork(net, 1)) {
    constexpr int max_pass_count = 3;
    for (int pass = 1;; ++pass) {
      ModelSearch<T> model_search(net, problem.folds, problem.loss, problem.options, problem.monitor);
      search.losses.clear();
      best_ = model_search.run(search);
      is_truncated_ = model_search.is_truncated();
      if (best_.fits.empty()) return;
      narrow_ = make_subnetwork(net, best_.width);
      narrow_.parameters = best_.fits[best_.best_fold];
      if (pass == max_pass_count || problem.monitor.is_cancelled()) return;
      Dataset<T> inliers = pass == 1 && tolerates_outlying_inputs()
                               ? problem.rows_with_outlying_inputs
                               : remove_misfits(narrow_, problem.data.training, problem.options.threads);
      if (inliers.total_row_count() == problem.data.training.total_row_count()) return;
      problem.assign_rows(std::move(inliers));
    }
  }

  const SearchCandidate<T>& best() const { return best_; }
  const Network<T>& best_network() const { return narrow_; }

  /// Trains `net`, and sets its prior's loss. Sets `width` to the number of units that the search chose.
  GANGLION_COLD Report train(Network<T>& net, Index& width) {
    const TrainOptions& options = problem_.options;
    Report report = make_report("cross-validation", Stop::cancelled);
    bool is_cancelled = problem_.monitor.is_cancelled();
    // Where time cut the search short, Adam on all units and rows competes with its result.
    if (is_truncated_ && !is_cancelled) {
      Report adam_report = train_by_adam(net);
      if (net.prior.loss < best_.held_out.objective) {
        width = get_max_width(net);
        return adam_report;
      }
      is_cancelled = adam_report.stop == Stop::cancelled;
    }
    if (best_.fits.empty()) return report;

    width = best_.width;
    net.prior.loss = best_.held_out.objective;
    draw_start(net, options.seed, best_.input_factors[best_.best_fold]);
    embed_parameters(narrow_, narrow_.parameters, net);
    if (!is_cancelled) report = train_on_all_rows(net);
    if (options.measure == Measure::loss) report.held_out_loss = best_.held_out.loss;
    return report;
  }

 private:
  /// Whether to train on the rows with outlying inputs after all. If they recur, new rows will have them too,
  /// and on noisy data they cost saturating units little.
  GANGLION_COLD bool tolerates_outlying_inputs() const {
    constexpr Index min_count = 3;
    constexpr double min_noise_fraction = 0.15;
    const Activation kind = narrow_.layer(0).activation.kind;
    const Dataset<T>& rows = problem_.data.training;
    return (kind == Activation::tanh || kind == Activation::sigmoid) &&
           problem_.rows_with_outlying_inputs.total_row_count() >= rows.total_row_count() + min_count &&
           best_.held_out.objective >
               min_noise_fraction *
                   evaluate_constant(narrow_, rows, problem_.loss, problem_.options.huber_delta).objective;
  }

  double get_decay(const Dataset<T>& rows) const {
    return problem_.options.weight_decay.value_or(best_.strength /
                                                  static_cast<double>(rows.total_row_count()));
  }

  GANGLION_COLD Buffer<T> get_decays(const Dataset<T>& rows, std::size_t fold) const {
    return make_decays<T>(narrow_, get_decay(rows), best_.input_factors[fold]);
  }

  /// Continues a fold's fit in narrow_ on more rows, as a part of the search. Returns the objective.
  GANGLION_COLD double refit(Evaluator<T>& evaluator, const Dataset<T>& rows, std::size_t fold) {
    constexpr double max_operations = 3e10;
    narrow_.parameters = best_.fits[fold];
    return PenalizedFit<T>(narrow_, evaluator, rows, get_decays(rows, fold))
        .minimize(count_affordable_steps(narrow_, rows.total_row_count(), max_operations,
                                         problem_.options.epochs.value_or(SearchMonitor::max_epochs)),
                  problem_.monitor);
  }

  /// Trains `net` on the first fold, and gives the best candidate the same rows.
  GANGLION_COLD Report train_by_adam(Network<T>& net) {
    const TrainOptions& options = problem_.options;
    const TrainingData<T> fold{problem_.folds[0].training, problem_.folds[0].validation};
    if (!best_.fits.empty()) {
      Evaluator<T> evaluator(narrow_, problem_.loss, options);
      refit(evaluator, fold.training, 0);
      best_.held_out = evaluator.evaluate(*fold.validation);
    }
    Evaluator<T> evaluator(net, problem_.loss, options);
    Report report =
        problem_.monitor.is_cancelled()
            ? make_report("cross-validation", Stop::cancelled)
            : run_default_adam<T>({net, fold, evaluator, options, options.weight_decay.value_or(0)});
    net.prior.loss = evaluator.evaluate(*fold.validation).objective;
    report.held_out_loss = report.validation_loss;
    report.method += text(", stopping on ", fold.validation->total_row_count(), " held-out rows");
    return report;
  }

  /// Continues the best fold's fit on all rows. The other folds' fits lie in other local minima, so their
  /// mean is better than any one; they go into the spare units.
  GANGLION_COLD Report train_on_all_rows(Network<T>& net) {
    constexpr double max_objective_ratio = 1.5;  // Of a fit in the mean, to the first.
    const TrainOptions& options = problem_.options;
    const Dataset<T>& rows = problem_.data.training;
    Evaluator<T> evaluator(narrow_, problem_.loss, options);
    PenalizedFit<T> fit(narrow_, evaluator, rows, get_decays(rows, best_.best_fold));
    const bool has_slots = count_slots(narrow_, net) > 1 && best_.fits.size() > 1 && !options.goal;
    std::vector<Buffer<T>> fits;
    std::vector<double> objectives;
    const Buffer<T> start = narrow_.parameters;
    for (std::size_t i = 0; has_slots && i < best_.fits.size(); ++i) {
      if (i == best_.best_fold) continue;
      objectives.push_back(refit(evaluator, rows, i));
      fits.push_back(narrow_.parameters);
    }
    if (problem_.monitor.is_cancelled()) return make_report("cross-validation", Stop::cancelled);
    narrow_.parameters = start;
    PenalizedLearner<T> learner({narrow_, problem_.data, evaluator, options, 0}, fit, &net);
    Report report = learner.train();
    Index count = 1;
    for (std::size_t i = 0; i < fits.size() && count < count_slots(narrow_, net); ++i) {
      narrow_.parameters = fits[i];
      if (objectives[i] <= max_objective_ratio * learner.objective()) add_to_average(narrow_, count++, net);
    }
    report.method += text(" with ", count * best_.width, " of ", get_max_width(net),
                          " units and a weight decay of ", get_decay(rows));
    return report;
  }

  MlpProblem<T>& problem_;
  SearchCandidate<T> best_;
  Network<T> narrow_;
  bool is_truncated_ = false;
};

}  // namespace ganglion::detail
