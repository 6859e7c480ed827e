// How the default method of a Neuron or a Perceptron chooses its penalty: by cross-validation among a new
// model and, if the model has been trained, several strengths of its prior.
#pragma once

#include "ganglion/models/neuron/detail/linear_prior.hpp"
#include "ganglion/models/neuron/detail/linear_solver.hpp"
#include "ganglion/train/loop.hpp"

namespace ganglion::detail {

/// The parts of a Neuron or a Perceptron that the default method trains.
template <class T>
struct LinearModel {
  UnitLayer<T>& layer;
  LinearPrior<T>& prior;
  UnitResponse<T> response;
  bool is_untrained;
  std::function<double(const Dataset<T>&)> compute_loss;  ///< The reported loss of the present weights.
};

template <class T>
class LinearSearch {
 public:
  /// Every row of `data` has a weight above 0.
  LinearSearch(const LinearModel<T>& model, const Dataset<T>& data, const TrainOptions& options)
      : model_(model),
        options_(options),
        row_count_(static_cast<double>(data.row_count())),
        sample_(data),
        coordinates_(fit_coordinates(data)) {
    const double sample_size =
        std::max(min_sample_size, rows_per_input * static_cast<double>(data.input_count()));
    if (row_count_ > 2 * sample_size) sample_ = draw_sample(data, sample_size);
    // A truth table gives every possible row, so there is nothing to generalize to or to remember.
    const bool is_complete = is_truth_table(data);
    if (!model.is_untrained && !is_complete) add_prior_candidates();
    const bool has_prior = !candidates_.empty(), has_few_rows = data.row_count() <= max_interpolated_rows;
    add_new_candidates(!is_complete && !has_few_rows);
    if (has_prior ? data.row_count() >= min_validated_rows : !is_complete && !has_few_rows) {
      cross_validate();
    } else if (has_prior && model.prior.weight == 0) {
      choice_ = prior_candidate_count - 1;
    }
    start_from_sample(candidates_[choice_], data);
  }

  const LinearCandidate<T>& choice() const { return candidates_[choice_]; }
  const std::optional<double>& held_out_loss() const { return held_out_loss_; }
  /// The coordinates of the new rows alone.
  const LinearCoordinates<T>& coordinates() const { return coordinates_; }

 private:
  static constexpr double min_sample_size = 1000, rows_per_input = 3;
  static constexpr Index max_interpolated_rows = 10, min_validated_rows = 4;
  static constexpr std::size_t prior_candidate_count = 4;

  LinearCoordinates<T> fit_coordinates(const Dataset<T>& data) const {
    using enum Activation;
    const UnitResponse<T>& response = model_.response;
    LinearCoordinates<T> coordinates{Standardizer<T>(data.input_count()), response.gain};
    if (!options_.scale.value_or(true)) return coordinates;
    coordinates.inputs = Standardizer<T>::fit_inputs(data, response.has_thresholds);
    // An unbounded activation is close to the identity over most of its range.
    const Activation kind = response.activation.kind;
    if (response.function || is_step_function(kind) || kind == saturating || kind == tanh ||
        kind == sigmoid || kind == gaussian)
      return coordinates;
    const auto targets = Standardizer<T>::fit_targets(data);
    coordinates.output_mean = targets.mean(0);
    coordinates.output_scale = targets.scale(0);
    return coordinates;
  }

  /// One random row from each of about `size` equal intervals.
  Dataset<T> draw_sample(const Dataset<T>& data, double size) const {
    const auto stride = static_cast<Index>(row_count_ / size);
    Random random(options_.seed);
    std::vector<Index> indices(to_size(data.row_count() / stride));
    for (Index first = 0; Index& index : indices)
      index = std::exchange(first, first + stride) + random.below(stride);
    return data.select_rows(std::move(indices));
  }

  /// Whether the inputs take two values each, in every combination once.
  static bool is_truth_table(const Dataset<T>& data) {
    constexpr Index max_inputs = 20;
    if (data.input_count() > max_inputs || data.row_count() != Index{1} << data.input_count()) return false;
    const View<T>& X = data.tables().inputs;
    std::vector<Index> codes(to_size(data.row_count()));
    for (Index j = 0; j < X.columns; ++j) {
      const T first = X(data.table_row(0), j);
      T second = first;
      for (Index i = 0; i < data.row_count(); ++i) {
        const T value = X(data.table_row(i), j);
        if (second == first) second = value;
        if (value != first && value != second) return false;
        codes[to_size(i)] = 2 * codes[to_size(i)] + (value == first ? 0 : 1);
      }
    }
    std::vector<bool> is_present(codes.size());
    for (const Index code : codes) is_present[to_size(code)] = true;
    return std::ranges::count(is_present, false) == 0;
  }

  /// From the strongest to the weakest. All but the first leave the thresholds free to follow a drift.
  void add_prior_candidates() {
    constexpr double typical_curvature = 0.1, weakest_fraction = 0.03;
    const LinearPrior<T>& prior = model_.prior;
    const bool is_classifier = model_.response.is_classifier();
    LinearCoordinates<T> coordinates = coordinates_;
    for (Index j = 0; j < prior.mean.size(); ++j)
      coordinates.inputs.set_column(j, prior.mean[j], prior.scale[j], 1 / prior.scale[j]);
    Buffer<T> start = coordinates.read_parameters(model_.layer);
    if (is_classifier && !prior.has_statistics()) normalize_units(start);
    if (!kernel::all_finite(start.data(), start.size())) return;

    const double weight = prior.weight > 0 ? prior.weight : row_count_,
                 equal_weight = std::min(weight, row_count_),
                 curvature = prior.has_statistics() ? prior.curvature : typical_curvature;
    // Old rows that outnumber the new ones are not given up to separate these.
    const LinearPhase* const phases = !is_classifier               ? one_phase
                                      : row_count_ >= prior.weight ? all_phases
                                                                   : cautious_phases;
    const double kept_weights[prior_candidate_count] = {weight, weight, equal_weight / 2,
                                                        weakest_fraction * equal_weight};
    for (const double kept_weight : kept_weights) {
      candidates_.push_back({coordinates,
                             start,
                             {.strength = kept_weight * curvature, .includes_biases = candidates_.empty()},
                             phases,
                             kept_weight});
    }
  }

  /// A common factor of threshold units' parameters changes no output, but the loss needs a plausible one.
  static void normalize_units(Buffer<T>& parameters) {
    constexpr T typical_norm = 5;
    const T norm = std::sqrt(dot(parameters, parameters));
    if (norm > 0) kernel::scale(parameters.data(), typical_norm / norm, parameters.size());
  }

  void add_new_candidates(bool regularizes) {
    const Index size = model_.layer.units() * (model_.layer.inputs() + 1);
    if (model_.response.is_classifier())
      return candidates_.push_back(
          {coordinates_, Buffer<T>(size), {.strength = 1, .is_heavy_tailed = true}, all_phases});
    LinearCandidate<T> candidate{coordinates_, Buffer<T>(size), {}, one_phase};
    if (model_.response.function || model_.response.activation.kind != Activation::linear)
      search_start(candidate);
    candidates_.push_back(candidate);
    for (const double decay : {0.01, 0.1, 1.0}) {
      candidate.penalty.strength = decay * static_cast<double>(size);
      if (regularizes) candidates_.push_back(candidate);
    }
  }

  /// The squared error of a nonlinear unit has plateaus and local minima, so this keeps the best of several
  /// starts.
  void search_start(LinearCandidate<T>& candidate) const {
    constexpr int start_count = 8;
    const LinearRows<T> rows(sample_, coordinates_, model_.response);
    const double deviation = 1 / std::sqrt(static_cast<double>(rows.column_count));
    Random random(options_.seed);
    Buffer<T> best_start = candidate.start;
    double min_error = std::numeric_limits<double>::max();
    for (int trial = 0; trial < start_count && !is_cancelled(options_); ++trial) {
      auto solvers = candidate.make_solvers(rows, model_.response, row_count_);
      solvers[0].run();
      if (solvers[0].error() < min_error) {
        min_error = solvers[0].error();
        best_start = candidate.start;
      }
      for (Index i = 0; i < candidate.start.size(); ++i)
        candidate.start[i] = static_cast<T>(deviation * random.normal());
    }
    candidate.start = best_start;
  }

  /// A candidate's weighted sums over held-out rows.
  struct Score {
    double loss = 0, error = 0;
  };

  void add_fold(const LinearCandidate<T>& candidate, const DatasetSplit<T>& fold, Score& score) const {
    constexpr double label_noise = 0.1;  // Bounds the evidence of one wrong label.
    const LinearRows<T> training(fold.training, candidate.coordinates, model_.response),
        validation(fold.validation, candidate.coordinates, model_.response);
    auto solvers = candidate.make_solvers(training, model_.response, row_count_);
    for (LinearSolver<T>& solver : solvers) {
      solver.run();
      const ObjectiveValue value =
          LinearObjective<T>(validation, model_.response, solver.objective().parameters(),
                             solver.objective().first_unit(),
                             {.uses_softmax = model_.response.is_multiclass, .label_noise = label_noise})
              .evaluate(nullptr);
      score.loss += fold.validation.total_weight() * value.objective;
      score.error += fold.validation.total_weight() * value.loss / static_cast<double>(solvers.size());
    }
  }

  /// The evidence, in nats, that is needed to give up part of the prior.
  double get_required_evidence(const LinearCandidate<T>& candidate) const {
    constexpr double drift_evidence = 2;
    const double weight = model_.prior.weight;
    if (weight == 0 || candidate.penalty.includes_biases) return 0;
    // The more rows are at stake, the rarer a false alarm must be.
    return drift_evidence +
           std::max(std::log1p(weight / row_count_), std::log((1 + weight) / (1 + candidate.prior_weight)));
  }

  /// What is added to a squared loss before it estimates the noise. On targets that are labels, a few rows
  /// often have almost no error by chance.
  double compute_loss_floor() const {
    constexpr auto rounding_error = 10 * static_cast<double>(std::numeric_limits<T>::epsilon());
    constexpr double label_loss = 0.15;
    for (Index i = 0; i < sample_.row_count(); ++i) {
      const T target = (*sample_.tables().targets.values)(sample_.table_row(i), 0);
      if (target != 0 && std::abs(target) != 1) return rounding_error * rounding_error;
    }
    return label_loss / static_cast<double>(coordinates_.output_scale * coordinates_.output_scale);
  }

  /// Chooses the candidate under which the held-out rows are most likely, less the evidence that it needs.
  void cross_validate() {
    constexpr Index max_fold_count = 5;
    constexpr double max_scored_rows = 400;
    const double loss_floor = compute_loss_floor();
    std::vector<Score> scores(candidates_.size());
    double total_weight = 0, scored_rows = 0, min_cost = std::numeric_limits<double>::max();
    for (const auto& fold :
         sample_.make_folds(std::min(max_fold_count, sample_.row_count()), options_.seed)) {
      if (fold.validation.row_count() == 0 || fold.training.row_count() == 0) continue;
      if (scored_rows >= max_scored_rows || is_cancelled(options_)) break;
      for (std::size_t i = 0; i < scores.size(); ++i) add_fold(candidates_[i], fold, scores[i]);
      total_weight += fold.validation.total_weight();
      scored_rows += static_cast<double>(fold.validation.row_count());
    }
    for (std::size_t i = 0; i < scores.size() && total_weight > 0; ++i) {
      const double loss = scores[i].loss / total_weight,
                   nats = model_.response.is_classifier() ? loss : std::log(loss + loss_floor) / 2,
                   cost = scored_rows * nats + get_required_evidence(candidates_[i]);
      if (!is_finite(cost) || cost >= min_cost) continue;
      min_cost = cost;
      choice_ = i;
      held_out_loss_ = scores[i].error / total_weight * coordinates_.get_loss_factor(model_.response);
    }
  }

  /// On many rows, a new model starts from its fit to a sample. Rows are not separable if a sample of them is
  /// not.
  void start_from_sample(LinearCandidate<T>& candidate, const Dataset<T>& data) const {
    constexpr double min_rows = 10000, rows_per_parameter = 10, max_fraction = 0.25;
    const double size = std::max(min_rows, rows_per_parameter * static_cast<double>(candidate.start.size()));
    if (size > max_fraction * row_count_ || candidate.prior_weight > 0 || is_cancelled(options_)) return;
    const LinearRows<T> rows(draw_sample(data, size), candidate.coordinates, model_.response);
    bool has_separated_units = false;
    for (LinearSolver<T>& solver : candidate.make_solvers(rows, model_.response, size)) {
      solver.run();
      const Buffer<T>& parameters = solver.objective().parameters();
      std::copy_n(parameters.data(), parameters.size(),
                  &candidate.start[solver.objective().first_unit() * rows.column_count]);
      has_separated_units |= solver.error() == 0;
    }
    if (model_.response.is_classifier() && !has_separated_units) candidate.phases = robust_phase;
  }

  const LinearModel<T>& model_;
  const TrainOptions& options_;
  double row_count_;
  Dataset<T> sample_;
  LinearCoordinates<T> coordinates_;
  std::vector<LinearCandidate<T>> candidates_;
  std::size_t choice_ = 0;
  std::optional<double> held_out_loss_;
};

}  // namespace ganglion::detail
