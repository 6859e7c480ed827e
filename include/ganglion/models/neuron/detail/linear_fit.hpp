// The default method of a Neuron and a Perceptron.
#pragma once

#include "ganglion/models/neuron/detail/linear_search.hpp"
#include "ganglion/train/constant_loss.hpp"
#include "ganglion/train/training_data.hpp"

namespace ganglion::detail {

struct LinearFit {};

/// An epoch is one step of each solver.
template <class T>
class LinearLearner final : public Learner {
 public:
  LinearLearner(const LinearModel<T>& model, const LinearCandidate<T>& candidate, const TrainingData<T>& data)
      : model_(model),
        candidate_(candidate),
        validation_(data.validation),
        rows_(data.training, candidate.coordinates, model.response),
        solvers_(candidate.make_solvers(rows_, model.response, get_row_count())),
        checkpoint_(model.layer) {}

  EpochResult run_epoch(std::int64_t, std::int64_t) override {
    EpochResult epoch{.stop = Stop::converged};
    for (LinearSolver<T>& solver : solvers_) {
      if (!solver.is_finished()) solver.step();
      if (!solver.is_finished()) epoch.stop.reset();
      write_units(solver);
      epoch.loss += solver.error() * candidate_.coordinates.get_loss_factor(model_.response) /
                    static_cast<double>(solvers_.size());
    }
    if (!model_.layer.all_finite()) return {.loss = epoch.loss, .stop = Stop::diverged};
    if (validation_) epoch.validation_loss = model_.compute_loss(*validation_);
    return epoch;
  }

  void save_checkpoint() override { checkpoint_ = model_.layer; }
  void restore_checkpoint() override { model_.layer = checkpoint_; }

  /// The multiclass rule fixes only the differences between units. This makes each unit fire for its own
  /// class, as far as that is possible without changing a label.
  void align_units(bool is_separated) {
    LinearObjective<T> objective =
        candidate_.make_objective(rows_, model_.response, get_row_count(), 0, model_.layer.units());
    objective.parameters() = candidate_.coordinates.read_parameters(model_.layer);
    objective.settings.uses_softmax = false;
    LinearSolver<T> separation(objective, separation_phase);
    if (is_separated && candidate_.phases == all_phases) {
      separation.run();
      if (separation.error() == 0) return write_units(separation);
    }
    objective.settings.moves_units_together = true;
    LinearSolver<T> alignment(std::move(objective), one_phase);
    alignment.run();
    write_units(alignment);
  }

  /// The old rows that still count, together with the new ones, whose statistics are `inputs`.
  LinearPrior<T> make_prior(const Standardizer<T>& inputs) {
    const LinearPrior<T>& old = model_.prior;
    const double old_weight = std::min(candidate_.prior_weight, old.weight);
    LinearPrior<T> prior{
        .weight = old_weight + get_row_count(), .mean = inputs.mean(), .scale = inputs.scale()};
    if (!old.has_statistics() && old_weight > get_row_count()) return {.weight = prior.weight};
    for (LinearSolver<T>& solver : solvers_) {
      solver.objective().evaluate(nullptr);
      prior.curvature += solver.objective().statistics().curvature / static_cast<double>(solvers_.size());
    }
    if (!old.has_statistics() || old_weight == 0) return prior;
    const double fraction = old_weight / prior.weight;
    prior.curvature = std::lerp(prior.curvature, old.curvature, fraction);
    for (const Index j : inputs.constant_columns()) prior.scale[j] = 0;
    for (Index j = 0; j < inputs.column_count(); ++j) {
      const auto old_fraction = static_cast<T>(fraction), new_fraction = static_cast<T>(1 - fraction),
                 shift = old.mean[j] - prior.mean[j];
      prior.mean[j] += old_fraction * shift;
      prior.scale[j] =
          std::hypot(std::sqrt(old_fraction) * old.scale[j], std::sqrt(new_fraction) * prior.scale[j],
                     std::sqrt(old_fraction * new_fraction) * shift);
    }
    return prior;
  }

 private:
  double get_row_count() const { return static_cast<double>(rows_.row_count()); }

  void write_units(LinearSolver<T>& solver) {
    candidate_.coordinates.write_parameters(solver.objective().parameters(), model_.layer,
                                            solver.objective().first_unit());
  }

  const LinearModel<T>& model_;
  const LinearCandidate<T>& candidate_;
  const std::optional<Dataset<T>>& validation_;
  LinearRows<T> rows_;
  std::vector<LinearSolver<T>> solvers_;
  UnitLayer<T> checkpoint_;
};

/// The rows with a weight above 0 whose table row satisfies `is_selected`.
template <class T>
Dataset<T> filter_rows(const Dataset<T>& data, const std::function<bool(Index)>& is_selected) {
  std::vector<Index> indices;
  for (Index i = 0; i < data.row_count(); ++i) {
    if (data.weight(data.table_row(i)) > 0 && is_selected(data.table_row(i))) indices.push_back(i);
  }
  return std::ssize(indices) == data.row_count() ? data : data.select_rows(std::move(indices));
}

/// The rows without those that hold an outlier and that contradict a linear fit to the others. One such row
/// would dominate a squared error.
template <class T>
Dataset<T> remove_outliers(const LinearModel<T>& model, const Dataset<T>& data) {
  constexpr double max_standard_errors = 5;
  const View<T>&X = data.tables().inputs, &Y = *data.tables().targets.values;
  const auto inputs = Standardizer<T>::fit_inputs(data), targets = Standardizer<T>::fit_targets(data);
  if (!inputs.has_outliers() && !targets.has_outliers()) return data;
  const auto is_inlier = [&](Index row) {
    for (Index j = 0; j < X.columns; ++j) {
      if (inputs.is_outlier(X(row, j), j)) return false;
    }
    return !targets.is_outlier(Y(row, 0), 0);
  };
  const Dataset<T> inliers = filter_rows<T>(data, is_inlier);
  if (2 * inliers.row_count() < data.row_count()) return data;
  LinearPrior<T> no_prior;
  const LinearModel<T> new_model{model.layer, no_prior, model.response, true, {}};
  const TrainOptions options;
  const LinearSearch<T> search(new_model, inliers, options);
  const LinearCandidate<T>& candidate = search.choice();
  const LinearRows<T> rows(inliers, candidate.coordinates, model.response);
  const auto row_count = static_cast<double>(rows.row_count());
  auto solvers = candidate.make_solvers(rows, model.response, row_count);
  solvers[0].run();
  const Dataset<T> table(data.tables());
  return filter_rows<T>(data, [&](Index row) {
    if (is_inlier(row)) return true;
    const LinearRows<T> outlier(table.select_rows({row}), candidate.coordinates, model.response);
    const double leverage = static_cast<double>(dot(outlier.inputs, outlier.inputs)) / row_count,
                 error =
                     LinearObjective<T>(outlier, model.response, solvers[0].objective().parameters(), 0, {})
                         .evaluate(nullptr)
                         .loss;
    return is_finite(error) &&
           error < max_standard_errors * max_standard_errors * solvers[0].error() * (1 + leverage);
  });
}

/// The loss of always giving the most frequent output or label, or else the mean target.
template <class T>
double compute_constant_loss(const Dataset<T>& data, const UnitResponse<T>& response) {
  if (!response.is_classifier()) return compute_constant_loss(data);
  const View<T>& Y = *data.tables().targets.values;
  std::vector<double> frequencies(to_size(Y.columns));
  for (Index i = 0; i < data.row_count(); ++i) {
    for (Index j = 0, row = data.table_row(i); j < Y.columns; ++j)
      frequencies[to_size(j)] += Y(row, j) > 0 ? data.weight(row) : 0;
  }
  if (response.is_multiclass) return 1 - std::ranges::max(frequencies) / data.total_weight();
  double error_weight = 0;
  for (const double frequency : frequencies)
    error_weight += std::min(frequency, data.total_weight() - frequency);
  return response.get_error_weight() * error_weight / data.total_weight() / static_cast<double>(Y.columns);
}

/// The checked data of a Neuron's or a Perceptron's training. Validation rows have tables of their own.
template <class T>
TrainingData<T> prepare_linear_data(const Dataset<T>& dataset, const char* method, Index input_count,
                                    const LabelEncoding<T>& encoding, bool is_classifier,
                                    const TrainOptions& options) {
  TrainingData<T> data = prepare_data<T>(
      dataset,
      {.method = method,
       .supported_options = {.squared_loss = true, .sample_weights = true, .validation = true},
       .input_count = input_count,
       .outputs = encoding,
       .reads_subsets = true},
      options);
  if (data.validation) data.validation = Dataset<T>(data.validation->copy_tables());
  if (!is_classifier || dataset.has_labels()) return data;
  require_binary_targets<T>("Y", *data.training.tables().targets.values, encoding.off_value);
  if (data.validation)
    require_binary_targets<T>("validation targets", *data.validation->tables().targets.values,
                              encoding.off_value);
  return data;
}

template <class T>
Report fit_linear_model(const LinearModel<T>& model, TrainingData<T> data, TrainOptions options) {
  constexpr std::int64_t default_epochs = 1000, default_patience = 20;
  const bool is_classifier = model.response.is_classifier();
  const Dataset<T> all_rows = filter_rows<T>(data.training, [](Index) { return true; });
  data.training = is_classifier ? all_rows : remove_outliers(model, all_rows);
  const LinearSearch<T> search(model, data.training, options);
  const LinearCandidate<T>& candidate = search.choice();
  std::string method = !is_classifier                 ? "least squares"
                       : model.response.is_multiclass ? "smooth multiclass perceptron rule"
                                                      : "smooth perceptron rule";
  if (candidate.prior_weight > 0) method += text(" with a prior of ", candidate.prior_weight, " rows");
  if (const Index count = all_rows.row_count() - data.training.row_count(); count > 0)
    method += text(" without ", count, count == 1 ? " outlier" : " outliers");

  // The training error is not what the solvers minimize, so it is no reason to stop.
  options.patience = data.validation ? options.patience.value_or(default_patience)
                                     : std::numeric_limits<std::int64_t>::max();
  const UnitLayer<T> initial_layer = model.layer;
  LinearLearner<T> learner(model, candidate, data);
  Report report = run_loop(learner, {.method = method, .epochs = default_epochs}, options);
  if (report.stop == Stop::diverged || (report.stop == Stop::cancelled && !model.is_untrained)) {
    model.layer = initial_layer;
    if (data.validation) report.validation_loss = model.compute_loss(*data.validation);
  } else {
    if (model.response.is_multiclass && report.stop != Stop::cancelled) learner.align_units(report.loss == 0);
    model.prior = learner.make_prior(search.coordinates().inputs);
    report.held_out_loss = search.held_out_loss();
  }
  report.loss = model.compute_loss(data.training);
  report.constant_loss = compute_constant_loss(data.training, model.response);
  if (report.stop == Stop::converged && report.loss > 0 && is_classifier &&
      candidate.phases != cautious_phases)
    report.stop = data.validation && report.history.back() == 0 ? Stop::validation : Stop::cycle;
  return report;
}

}  // namespace ganglion::detail
