// The default method. It decides whether a network is trained as a new one, again, or without regularization.
#pragma once

#include "ganglion/models/mlp/detail/first_training.hpp"
#include "ganglion/models/mlp/detail/retraining.hpp"

namespace ganglion::detail {

struct AutomaticMethod {
  WidthSearch* search = nullptr;  ///< The widths that search_hidden_size() tries, in place of the usual ones.
};

inline void check_method(const AutomaticMethod&, const Layout&, Loss, const TrainOptions&) {}

/// A lower bound on the decay of the evidence rule. With few residuals for each parameter, that rule alone
/// can take a fit to the noise for a clean function, so the bound is then cross-validated.
template <class T>
double find_min_bayesian_decay(const TrainingRun<T>& run, SearchMonitor& monitor) {
  constexpr Index sufficient_residuals = 10;  // For each parameter.
  constexpr double bound_ratio = 0.5;         // Of the cross-validated decay.
  const Dataset<T>& rows = run.data.training;
  if (rows.total_row_count() * run.net.outputs() >= sufficient_residuals * run.net.parameter_count ||
      must_interpolate(run.net, rows))
    return 0;
  const std::vector<DatasetSplit<T>> folds = make_search_folds(run.data, run.options.seed);
  if (folds.empty()) return 0;
  WidthSearch search{list_widths(run.net)};
  return bound_ratio *
         ModelSearch<T>(run.net, folds, Loss::squared, run.options, monitor).run(search).strength;
}

/// One call of the default method.
template <class T>
class MlpDefaultTraining {
 public:
  GANGLION_COLD MlpDefaultTraining(Network<T>& net, const TrainingData<T>& data, Loss loss,
                                   const TrainOptions& options)
      : net_(net), data_(data), problem_{data, loss, options}, new_net_(net.sizes, net.options) {
    if (options.scale.value_or(true)) fit_scaling(new_net_, data.training);
    zero_input_weights(new_net_, new_net_.input_scaling.constant_columns());
    new_net_.mark_modified();
    Random random(net.options.seed);
    normalize_rectifiers(new_net_, random);
    // With a goal or a weight decay the objective is the user's, and every row counts as given.
    if (is_plain()) return;
    const Dataset<T> distinct_rows = data.training.merge_duplicates();
    distinct_count_ = distinct_rows.total_row_count();
    problem_.rows_with_outlying_inputs = remove_outlying_cells(new_net_, distinct_rows, false);
    problem_.assign_rows(remove_outlying_cells(new_net_, problem_.rows_with_outlying_inputs, true));
  }

  /// `requested_search` may be null.
  GANGLION_COLD Report run(WidthSearch* requested_search) {
    if (requested_search) problem_.assign_rows(problem_.data.training);
    WidthSearch usual_search{list_widths(net_)};
    WidthSearch& search = requested_search ? *requested_search : usual_search;
    Report report = net_.weight_state != WeightState::initial ? train_again(search)
                    : requested_search || needs_search()
                        ? train_new(MlpFirstTraining<T>(new_net_, problem_, search), search)
                        : train_plain(true);
    if (const Index count = distinct_count_ - problem_.data.training.total_row_count(); count > 0)
      report.method += text(", without ", count, count == 1 ? " outlier" : " outliers");
    Evaluator<T> evaluator(net_, problem_.loss, problem_.options);
    report.loss = evaluator.measure(data_.training);
    report.validation_loss.reset();
    if (data_.validation) report.validation_loss = evaluator.measure(*data_.validation);
    report.constant_loss = measure_constant(net_, problem_.data.training, problem_.loss, problem_.options);
    return report;
  }

 private:
  bool is_plain() const { return problem_.options.goal || problem_.options.weight_decay; }
  GANGLION_COLD bool needs_search() const {
    const Dataset<T>& rows = problem_.data.training;
    // A search on a large table would end with weights that have not seen the held-out rows.
    if (problem_.options.validation.fraction() == 0 && needs_batches(net_, rows.total_row_count()))
      return false;
    return !problem_.folds.empty() && !must_interpolate(new_net_, rows);
  }

  GANGLION_COLD Report train_new(MlpFirstTraining<T>&& training, WidthSearch& search) {
    if (training.best().fits.empty() && problem_.monitor.is_cancelled())
      return make_report("cross-validation", Stop::cancelled);
    net_ = new_net_;
    net_.prior = make_network_prior(problem_.data.training, 0);
    return training.train(net_, search.best_width);
  }

  /// Fits the rows as closely as the options allow. A small exact problem, such as XOR, is restarted until it
  /// is solved, and any other problem if the result is a constant.
  GANGLION_COLD Report train_plain(bool is_new) {
    constexpr int automatic_restarts = 8, initial_steps = 100;
    constexpr double initial_strength = 0.01;
    constexpr double solved_ratio = 1e-4, constant_ratio = 0.99;  // Of the constant's objective.
    const TrainOptions& options = problem_.options;
    const Dataset<T>& rows = problem_.data.training;
    if (is_new) net_ = new_net_;
    if (net_.prior.weight <= static_cast<double>(rows.total_row_count()))
      net_.prior = make_network_prior(rows, 0);
    Evaluator<T> evaluator(net_, problem_.loss, options);
    const TrainingRun<T> run{net_, problem_.data, evaluator, options, options.weight_decay.value_or(0)};
    const double max_objective = (is_plain() ? constant_ratio : solved_ratio) *
                                 evaluate_constant(net_, rows, problem_.loss, options.huber_delta).objective;
    const bool restarts_automatically =
        is_new && !options.epochs && !needs_batches(net_, rows.total_row_count());
    return run_restarts(
        run, options.restarts.value_or(restarts_automatically ? automatic_restarts : 0),
        [&](std::optional<std::uint64_t> seed) -> std::optional<Report> {
          if (seed && !options.restarts && evaluator.evaluate(rows).objective <= max_objective)
            return std::nullopt;
          if (seed) draw_start(net_, *seed ^ net_.options.seed);
          // A weak decay at first keeps units from saturating in a local minimum.
          if (seed && !is_plain())
            PenalizedFit<T>(
                net_, evaluator, rows,
                make_decays<T>(net_, initial_strength / static_cast<double>(rows.total_row_count()), {}))
                .minimize(initial_steps, problem_.monitor);
          if (problem_.monitor.is_cancelled())
            return make_report("preconditioned L-BFGS", Stop::cancelled, std::numeric_limits<double>::max());
          return fit_without_search(run);
        });
  }

  GANGLION_COLD Report train_again(WidthSearch& search) {
    constexpr double unrelated_shift = 10, unrelated_fraction = 0.9, solved_fraction = 1e-3;
    const TrainOptions& options = problem_.options;
    const Dataset<T>& data = problem_.data.training;
    const NetworkPrior rows = make_network_prior(data, 0), prior = complete_prior(net_, rows);
    const bool is_elsewhere = compare_ranges(prior, rows).shift > unrelated_shift && rows.weight > 2;
    const bool has_history = net_.has_scaling() || net_.prior.weight > 0;
    Network<T> old_net = net_;
    if (!net_.has_scaling() && options.scale.value_or(true)) fit_scaling(net_, data);
    if (is_plain()) return train_plain(is_elsewhere);

    problem_.assign_rows(remove_misfits(net_, data, options.threads));
    MlpRetraining<T> retraining(net_, problem_, prior, rows);
    const double unexplained = retraining.unexplained_fraction();
    if (!needs_search()) {
      // No rows can be held out to test a new model, so it replaces only one that plainly does not apply.
      if (is_lookup_table(new_net_, data)
              ? unexplained > solved_fraction
              : unexplained >= unrelated_fraction && (is_elsewhere || !has_history))
        return train_plain(true);
    } else if (retraining.may_be_replaced() && !problem_.monitor.is_cancelled()) {
      MlpFirstTraining<T> training(new_net_, problem_, search);
      const double constant = evaluate_constant(new_net_, data, problem_.loss, options.huber_delta).objective;
      if (!problem_.monitor.is_cancelled() &&
          (training.best().fits.empty()
               ? unexplained >= unrelated_fraction &&
                     (is_elsewhere || needs_batches(net_, data.total_row_count()))
               : retraining.is_worse_than(training.best_network(),
                                          training.best().held_out.objective / constant)))
        return train_new(std::move(training), search);
    }
    if (!problem_.monitor.is_cancelled()) return retraining.train();
    net_ = std::move(old_net);
    return make_report("cross-validation", Stop::cancelled);
  }

  Network<T>& net_;
  const TrainingData<T>& data_;
  MlpProblem<T> problem_;
  Index distinct_count_ = 0;
  Network<T> new_net_;  ///< With the constructor's weights, and a scaling for these data.
};

}  // namespace ganglion::detail
