// Chooses the number of hidden units and the weight decay by cross-validation. The search doubles the units
// while that pays, so it takes the same steps for a wide network as for a narrow one, and then perhaps more.
#pragma once

#include "ganglion/models/mlp/detail/constant_fit.hpp"
#include "ganglion/models/mlp/detail/penalized_fit.hpp"
#include "ganglion/models/mlp/detail/subnetwork.hpp"

namespace ganglion::detail {

/// The user's validation rows, or up to five folds that each hold out a fifth. A large table needs fewer
/// folds, and holds out less.
template <class T>
GANGLION_COLD std::vector<DatasetSplit<T>> make_search_folds(const TrainingData<T>& data,
                                                             std::uint64_t seed) {
  constexpr Index max_fold_count = 5, sufficient_rows = 1000, max_validation_rows = 5000;
  std::vector<DatasetSplit<T>> folds;
  const Index row_count = data.training.total_row_count();
  seed = Random(seed).bits();  // The user may have drawn the rows from the same seed.
  if (data.validation) {
    folds.push_back({data.training, *data.validation});
  } else if (row_count > max_fold_count * max_validation_rows) {
    folds.push_back(data.training.split(max_validation_rows / static_cast<double>(row_count), seed));
  } else if (row_count > 1) {
    folds = data.training.make_folds(std::min(max_fold_count, row_count), seed);
  }
  std::vector<DatasetSplit<T>> selected;
  Index covered_rows = 0;
  for (DatasetSplit<T>& fold : folds) {
    if (covered_rows >= sufficient_rows || fold.training.total_weight() == 0 ||
        fold.validation.total_weight() == 0)
      continue;
    covered_rows += fold.validation.total_row_count();
    selected.push_back(std::move(fold));
  }
  return selected;
}

/// The widths that a search tries, and what it found.
struct WidthSearch {
  std::vector<Index> widths{};     ///< Ascending.
  double min_improvement = 0.002;  ///< The fraction of the held-out loss that a greater width must gain.
  int max_rejected = 2;            ///< The search ends after this many in a row that do not.
  bool prefers_wider = true;       ///< Whether a greater width wins a tie.
  std::vector<double> losses{};    ///< The held-out loss of each width that was tried.
  Index best_width = 0;
};

/// Settings, and their fit to each fold.
template <class T>
struct SearchCandidate {
  Index width = 0;
  /// The decay times the number of rows: the weight of the penalty relative to that of one row.
  double strength = 0;
  InputPenalty input_penalty{};
  ObjectiveValue held_out{std::numeric_limits<double>::max(), 0};
  /// The rows' share of the held-out objective that it must gain beyond others, since its fits vary more.
  double penalty_rows = 0;
  std::vector<Buffer<T>> fits{};
  std::vector<std::vector<double>> input_factors{};  ///< Those of each fit; empty for an equal decay.
  std::vector<double> objectives{};                  ///< What each fit reached on its training rows.
  std::size_t best_fold = 0;  ///< The fit that is best on its training and validation rows together.
};

/// Where the fits of one width start.
enum class FitStart {
  random,       ///< From random weights and a strong decay.
  equal_decay,  ///< The same with one decay for all inputs, which suits many weak ones.
  extended,     ///< From the best fit so far, with further units.
  pruned,       ///< From the best fit so far, with the inputs that it hardly uses removed.
  steep,  ///< From large random weights and a weak decay, to find detail that a smooth fit takes for noise.
};

template <class T>
class ModelSearch {
 public:
  ModelSearch(const Network<T>& net, const std::vector<DatasetSplit<T>>& folds, Loss loss,
              const TrainOptions& options, SearchMonitor& monitor)
      : net_(net),
        folds_(folds),
        loss_(loss),
        options_(options),
        monitor_(monitor),
        seeds_(options.seed ^ Random(net.options.seed).bits()),
        constant_objective_(evaluate_constant(net, folds[0].training, loss, options.huber_delta).objective) {}

  /// The result has no fits if even the first width is too large for a search.
  GANGLION_COLD SearchCandidate<T> run(WidthSearch& search) {
    constexpr double max_operations = 3e11;
    constexpr Index min_patternless_width = 32;  // Narrower networks may fail to find any pattern.
    const Index row_count = folds_[0].training.total_row_count();
    const double max_count = monitor_.operation_count() + max_operations;
    int rejected_count = 0;
    for (const Index width : search.widths) {
      Network<T> net = make_subnetwork(net_, width);
      const Index max_rows = get_max_rows(net);
      const bool is_too_large =
          monitor_.operation_count() > max_count || max_rows < std::min(row_count, net.parameter_count);
      if (is_too_large || max_rows < std::min(row_count, rows_per_parameter * net.parameter_count))
        is_truncated_ = true;
      if (is_too_large) break;

      SearchCandidate<T> candidate = search_width(net, rejected_count > 0);
      if (!is_wider_better(candidate, search) || !has_pattern(candidate.held_out.objective))
        search_strength(net, FitStart::steep, candidate);
      if (candidate.fits.empty()) break;

      search.losses.push_back(candidate.held_out.loss);
      rejected_count = is_wider_better(candidate, search) ? 0 : rejected_count + 1;
      // Within one row's share of the loss, more units under a decay give the smoother function.
      if (rejected_count == 0 || (search.prefers_wider && improves(candidate, best_, -1)))
        best_ = std::move(candidate);
      if ((rejected_count >= search.max_rejected &&
           (has_pattern(best_.held_out.objective) || width >= min_patternless_width)) ||
          monitor_.is_cancelled() || is_exact(best_) ||
          (options_.goal && best_.held_out.loss <= *options_.goal))
        break;
    }
    if (best_.input_penalty.max_factor > 1 && net_.inputs() > 1 && has_pattern(best_.held_out.objective)) {
      Network<T> net = make_subnetwork(net_, best_.width);
      SearchCandidate<T> pruned = best_;
      search_strength(net, FitStart::pruned, pruned);
      // A small gain does not justify ignoring inputs that rare rows may need.
      constexpr double max_pruned_ratio = 0.9;
      if (pruned.held_out.objective < max_pruned_ratio * best_.held_out.objective) return pruned;
    }
    return std::move(best_);
  }

  /// Whether the limits on time kept rows or units out of the search.
  bool is_truncated() const { return is_truncated_; }

 private:
  static constexpr Index rows_per_parameter = 50;  // More would hardly change the choice.

  static Index get_max_rows(const Layout& layout) {
    constexpr Index max_size = 20'000'000, min_rows = 4000;  // The size is rows times parameters.
    return std::min(max_size / layout.parameter_count,
                    min_rows + rows_per_parameter * std::min(layout.parameter_count, max_size));
  }

  /// Whether `candidate` lowers the held-out objective by more than the share of `row_count` rows, as chance
  /// would.
  bool improves(const SearchCandidate<T>& candidate, const SearchCandidate<T>& other,
                double row_count) const {
    double validation_count = 0;
    for (const DatasetSplit<T>& fold : folds_)
      validation_count += static_cast<double>(fold.validation.total_row_count());
    return candidate.held_out.objective / (1 + other.penalty_rows / validation_count) *
               (1 + (row_count + candidate.penalty_rows) / validation_count) <
           other.held_out.objective;
  }

  bool has_pattern(double objective) const {
    constexpr double max_ratio = 0.9;
    return objective < max_ratio * constant_objective_;
  }

  /// Whether the error is at the limit of the normal equations in the scalar type.
  bool is_exact(const SearchCandidate<T>& candidate) const {
    return candidate.held_out.objective <=
           static_cast<double>(std::numeric_limits<T>::epsilon()) / 16 * constant_objective_;
  }

  bool is_wider_better(const SearchCandidate<T>& candidate, const WidthSearch& search) const {
    constexpr double min_gain_rows = 3;
    return candidate.held_out.objective < (1 - search.min_improvement) * best_.held_out.objective &&
           improves(candidate, best_, min_gain_rows);
  }

  /// The best candidate of one width. `is_stalled` says that the last width was no better than those before
  /// it.
  GANGLION_COLD SearchCandidate<T> search_width(Network<T>& net, bool is_stalled) {
    constexpr double max_comparison_operations = 2e10, decisive_ratio = 0.8;
    const bool is_first = best_.fits.empty();
    SearchCandidate<T> candidate, equal;
    if (is_first || (!is_stalled && has_pattern(best_.held_out.objective)))
      search_strength(net, is_first ? FitStart::random : FitStart::extended, candidate);
    for (int i = 0; i < options_.restarts.value_or(0); ++i) search_strength(net, FitStart::random, candidate);
    if (is_first || (!has_irrelevant_inputs_ && monitor_.operation_count() < max_comparison_operations)) {
      search_strength(net, FitStart::equal_decay, equal);
      has_irrelevant_inputs_ = candidate.held_out.objective < decisive_ratio * equal.held_out.objective;
      if (!improves(candidate, equal, 1)) return equal;
    }
    return candidate;
  }

  /// Lowers the strength until the held-out loss clearly rises, or the penalty no longer matters. Each trial
  /// that is better than `result` replaces it.
  GANGLION_COLD void search_strength(Network<T>& net, FitStart start, SearchCandidate<T>& result) {
    constexpr double initial_strength = 64, strength_ratio = 4;
    // A clear rise, as a multiple of the least held-out objective, or without a pattern of the constant's.
    constexpr double worse_ratio = 1.03, patternless_worse_ratio = 1.3;
    // The best strength is about the variance of the noise over that of the weights. These are multiples of
    // the held-out objective of one output.
    constexpr double max_relative_strength = 60, initial_relative_strength = 2, steep_relative_strength = 0.1,
                     min_relative_strength = 0.005;
    // Noise moves an irrelevant input's weights unless their decay exceeds about this many standard errors.
    constexpr double noise_threshold = 10;
    constexpr double steep_penalty_rows = 10;
    constexpr InputPenalty pruning_penalty{.max_factor = 1e8, .exponent = 2};
    constexpr int max_trials = 16;
    const auto output_count = static_cast<double>(loss_ == Loss::cross_entropy ? 1 : net.outputs()),
               row_count =
                   static_cast<double>(std::min(folds_[0].training.total_row_count(), get_max_rows(net)));
    double objective = std::min(best_.held_out.objective, constant_objective_),
           least_objective = std::numeric_limits<double>::max();
    SearchCandidate<T> trial{
        get_max_width(net),
        std::min(initial_strength, best_.fits.empty()
                                       ? initial_strength
                                       : std::max(strength_ratio * best_.strength,
                                                  initial_relative_strength * objective / output_count))};
    if (start == FitStart::steep) {
      trial.strength = std::min(trial.strength, steep_relative_strength * objective / output_count);
      trial.penalty_rows = steep_penalty_rows;
    }
    trial.fits.resize(folds_.size());
    trial.input_factors.resize(folds_.size());
    trial.objectives.assign(folds_.size(), constant_objective_);
    if (start == FitStart::pruned) {
      trial = best_;
      trial.input_penalty = pruning_penalty;
    }
    for (int index = 0; index < max_trials && !monitor_.is_cancelled(); ++index) {
      const double error =
          constant_objective_ > 0 ? std::sqrt(std::min(objective / constant_objective_, 1.0)) : 1;
      if (start != FitStart::equal_decay && start != FitStart::pruned && trial.strength > 0)
        trial.input_penalty.max_factor =
            std::max(1.0, noise_threshold * error * std::sqrt(row_count) / trial.strength);
      fit_folds(net, start, error, trial);
      objective = trial.held_out.objective;
      if (monitor_.is_cancelled()) return;
      if (improves(trial, result, 1)) result = trial;
      least_objective = std::min(least_objective, objective);
      // Without a pattern, a rise may be chance, and a weaker decay may still find one.
      if (has_pattern(least_objective)
              ? objective > worse_ratio * least_objective
              : start != FitStart::steep && objective > patternless_worse_ratio * constant_objective_)
        return;
      trial.strength =
          std::min(trial.strength / strength_ratio, max_relative_strength * objective / output_count);
      if (options_.weight_decay || trial.strength < min_relative_strength * objective / output_count ||
          is_exact(trial))
        return;
    }
  }

  /// Fits the trial's settings to each fold. `error` is the last held-out error, relative to a constant's.
  GANGLION_COLD void fit_folds(Network<T>& net, FitStart start, double error, SearchCandidate<T>& trial) {
    // Multiples of `error`: of random weights added to the last fit to revive decayed units, and of the
    // weights from new units.
    constexpr double revival_fraction = 0.02, coupling = 0.1;
    constexpr std::int64_t max_steps = 100;
    const Network<T> narrow = make_subnetwork(net_, std::max<Index>(best_.width, 1));
    Evaluator<T> evaluator(net, loss_, options_);
    double least_objective = std::numeric_limits<double>::max();
    trial.held_out = {};
    for (std::size_t i = 0; i < folds_.size(); ++i) {
      const auto& [training, validation] = folds_[i];
      const Dataset<T> rows = select_spaced_rows(training, get_max_rows(net));
      // A fit that found no pattern has weights near 0, which are a worse start than random ones.
      const bool continues = has_pattern(trial.objectives[i]),
                 has_best = has_pattern(best_.held_out.objective);
      // Pruning is applied once, since repeating it would remove relevant inputs too.
      const std::vector<double>& factors = trial.input_factors[i] =
          continues && start != FitStart::pruned
              ? compute_input_factors(net, trial.fits[i], trial.input_penalty)
          : has_best ? compute_input_factors(narrow, best_.fits[i], trial.input_penalty)
                     : std::vector<double>();
      draw_start(net, seeds_.bits(), factors, start == FitStart::steep && !continues);
      if (continues) {
        assign_step(net.parameters, trial.fits[i], static_cast<T>(revival_fraction * error), net.parameters);
      } else if (start == FitStart::extended) {
        embed_parameters(narrow, best_.fits[i], net, static_cast<T>(coupling * error));
      }
      const double decay =
          options_.weight_decay.value_or(trial.strength / static_cast<double>(rows.total_row_count()));
      trial.objectives[i] = PenalizedFit<T>(net, evaluator, rows, make_decays<T>(net, decay, factors))
                                .minimize(std::min(options_.epochs.value_or(max_steps), max_steps), monitor_);
      trial.fits[i] = net.parameters;
      const ObjectiveValue value = evaluator.evaluate(validation);
      trial.held_out.objective += value.objective / static_cast<double>(folds_.size());
      trial.held_out.loss += value.loss / static_cast<double>(folds_.size());
      const double objective =
          trial.objectives[i] * training.total_weight() + value.objective * validation.total_weight();
      if (objective < least_objective) trial.best_fold = i;
      least_objective = std::min(least_objective, objective);
    }
  }

  const Network<T>& net_;
  const std::vector<DatasetSplit<T>>& folds_;
  Loss loss_;
  const TrainOptions& options_;
  SearchMonitor& monitor_;
  Random seeds_;
  double constant_objective_;
  SearchCandidate<T> best_;
  bool is_truncated_ = false;
  bool has_irrelevant_inputs_ = false;  ///< Whether an equal decay for all inputs was clearly worse.
};

}  // namespace ganglion::detail
