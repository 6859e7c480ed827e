// train() for a Hopfield network. It adds patterns of -1 and 1, one row each, in one epoch. The loss is
// unstable_share() of all stored patterns.
#pragma once

#include "ganglion/kernel/orthonormal.hpp"
#include "ganglion/models/hopfield/hopfield.hpp"
#include "ganglion/models/neuron/hebb.hpp"
#include "ganglion/train/train.hpp"

namespace ganglion {

/// Sets the weights to the projection onto all stored patterns, old and new, times the number of units.
/// Every pattern is then a fixed point, even if the patterns are correlated.
struct PseudoInverse {};

namespace detail {

template <class T>
void set_projection(const Matrix<T>& patterns, UnitLayer<T>& layer) {
  // A smaller weight is the rounding error of 0, which must not decide a unit's sign.
  constexpr double min_weight = 1e-9;
  const Index unit_count = layer.units();
  Matrix<double> basis = patterns.template cast<double>();
  kernel::orthonormalize(basis);
  UnitLayer<double> projection(unit_count, unit_count);
  add_pair_products(make_view(basis), 1.0, projection);
  for (Index i = 0; i < unit_count; ++i) {
    for (Index j = 0; j < unit_count; ++j) {
      const double weight = projection.row(i)[j] * static_cast<double>(unit_count);
      layer.row(i)[j] = static_cast<T>(std::abs(weight) < min_weight ? 0 : weight);
    }
  }
}

/// Whether a field could overflow after each weight's magnitude has grown by `max_increment`.
template <class T>
bool can_overflow(const UnitLayer<T>& layer, T max_increment) {
  T max_weight = 0;
  for (Index i = 0; i < layer.units(); ++i) {
    for (Index j = 0; j < i; ++j) max_weight = std::max(max_weight, std::abs(layer.row(i)[j]));
  }
  return !is_finite(max_increment) ||
         max_increment > std::numeric_limits<T>::max() / static_cast<T>(2 * layer.units()) - max_weight;
}

/// Stores patterns by Hebb's rule if there is a rate, and else by the pseudo-inverse rule.
template <class T>
class HopfieldLearner final : public Learner {
 public:
  static Report train(HopfieldImpl<T>& model, const Dataset<T>& data, std::optional<T> hebb_rate,
                      const TrainOptions& options) {
    const DataRequirements<T> requirements{
        .method = "Hopfield", .input_count = model.layer.units(), .input_name = "patterns"};
    const SharedView<T> patterns = prepare_data(data, requirements, options).training.tables().inputs;
    require_states("patterns", patterns, false);
    require(options.epochs.value_or(1) == 1, "epochs: expected 1, since Hopfield stores in one epoch, got ",
            options.epochs.value_or(1));
    require_positive("rate", hebb_rate.value_or(1));
    HopfieldLearner learner(model, patterns, hebb_rate);
    Report report = run_loop(
        learner, {.method = hebb_rate ? "Hebb's rule" : "pseudo-inverse rule", .epochs = 1}, options);
    learner.previous_patterns_.reset();
    return report;
  }

  /// After an exception, returns the previous patterns to the model, so that views of them stay valid.
  ~HopfieldLearner() override {
    if (previous_patterns_) model_.patterns.swap(*previous_patterns_);
  }

  EpochResult run_epoch(std::int64_t, std::int64_t) override {
    if (hebb_rate_ && can_overflow(model_.layer, *hebb_rate_ * static_cast<T>(patterns_.rows)))
      return {.loss = std::numeric_limits<double>::infinity(), .stop = Stop::diverged};
    Matrix<T> all_patterns(model_.patterns.rows() + patterns_.rows, patterns_.columns);
    T* const new_rows = std::copy_n(model_.patterns.data(), model_.patterns.size(), all_patterns.data());
    kernel::copy_rows(patterns_, new_rows, patterns_.columns);
    model_.patterns.swap(previous_patterns_.emplace(std::move(all_patterns)));
    if (hebb_rate_) {
      add_pair_products(patterns_, *hebb_rate_, model_.layer);
    } else {
      set_projection(model_.patterns, model_.layer);
    }
    return {.loss = model_.compute_unstable_fraction(make_view(model_.patterns), 1), .stop = Stop::converged};
  }

 private:
  HopfieldLearner(HopfieldImpl<T>& model, const View<T>& patterns, std::optional<T> hebb_rate)
      : model_(model), patterns_(patterns), hebb_rate_(hebb_rate) {}

  HopfieldImpl<T>& model_;
  View<T> patterns_;
  std::optional<T> hebb_rate_;
  std::optional<Matrix<T>> previous_patterns_;
};

template <class T>
struct Trainer<Hopfield<T>> {
  static constexpr bool is_supervised = false;
  using DefaultMethod = PseudoInverse;

  static Report train(Hopfield<T>& model, const Dataset<T>& data, const Hebb& rule,
                      const TrainOptions& options) {
    return HopfieldLearner<T>::train(get_impl(model), data, static_cast<T>(rule.rate), options);
  }

  static Report train(Hopfield<T>& model, const Dataset<T>& data, PseudoInverse,
                      const TrainOptions& options) {
    return HopfieldLearner<T>::train(get_impl(model), data, std::nullopt, options);
  }
};

}  // namespace detail
}  // namespace ganglion
