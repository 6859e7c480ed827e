// Training a CMAC on a data set.
#pragma once

#include <optional>
#include <vector>

#include "ganglion/models/cmac/detail/ridge_learner.hpp"
#include "ganglion/optim/schedule.hpp"
#include "ganglion/train/constant_loss.hpp"

namespace ganglion {

/// Least mean squares (Widrow and Hoff, 1960), with one step for each sample; see lms_rule.hpp. It continues
/// from the current weights, and leaves the intercept as it is.
///
///     gn::train(cmac, X, Y, gn::Lms{.rate = 0.05});
struct Lms {
  /// The fraction of the error that a step removes, below 2. By default it decays from 1 to 0.02 over the
  /// epochs.
  std::optional<double> rate{};
};

namespace detail {

/// The default method: ridge regression toward what was learned, with the penalty chosen by cross-validation.
struct CmacRidge {};

template <class T>
class LmsLearner final : public CmacLearner<T> {
 public:
  LmsLearner(CmacImpl<T>& impl, const TrainingData<T>& data, const Lms& method, const TrainOptions& options)
      : CmacLearner<T>(impl, data, options),
        rate_(method.rate.value_or(1)),
        multiplier_(1, method.rate ? 1 : default_final_rate),
        random_(options.seed),
        row_order_(list_weighted_rows(data.training)),
        typical_weight_(WeightScale(data.training).typical) {}

  EpochResult run_epoch(std::int64_t index, std::int64_t count) override {
    if (options_.shuffle.value_or(true)) random_.shuffle(row_order_);
    learn_rows(index, count);
    return this->compute_losses();
  }

 private:
  using CmacLearner<T>::impl_, CmacLearner<T>::data_, CmacLearner<T>::options_;
  static constexpr double default_final_rate = 0.02;

  /// The rate of one step that equals `repeat_count` steps on the same row. It adds no overshoot.
  static double compound_rate(double rate, double repeat_count) {
    if (repeat_count == 1) return rate;
    return rate < 1 ? 1 - std::pow(1 - rate, repeat_count) : rate * std::min(repeat_count, 1.0);
  }

  /// One step for each row.
  void learn_rows(std::int64_t epoch_index, std::int64_t epoch_count) {
    constexpr Index prefetch_distance = 8;
    const kernel::FlushSubnormals flush;
    const View<T> X = data_.training.tables().inputs, Y = *data_.training.tables().targets.values;
    const Index row_count = std::ssize(row_order_);
    const double epoch_fraction = 1 / static_cast<double>(epoch_count);
    const double decay = multiplier_.interpolate(epoch_fraction / static_cast<double>(row_count));
    double rate = rate_ * multiplier_.interpolate(epoch_fraction * static_cast<double>(epoch_index));
    const auto y = GANGLION_SCRATCH(Y.columns, nullptr);
    for (Index i = 0; i < row_count; ++i, rate *= decay) {
      const Index row = row_order_[to_size(i)];
      const Index prefetch_row = row_order_[to_size(std::min(i + prefetch_distance, row_count - 1))];
      __builtin_prefetch(X.row(prefetch_row));
      __builtin_prefetch(Y.row(prefetch_row));
      const auto row_rate = static_cast<T>(compound_rate(rate, data_.training.weight(row) / typical_weight_));
      require(kernel::dispatch<T>([&](auto target) {
                return cmac_learn(target, impl_, X.row(row), Y.row(row), row_rate, y.data());
              }),
              "Y: expected errors below ", max_cmac_step<T>, ", got a larger one in row ", row);
    }
  }

  double rate_;
  Ramp multiplier_;
  Random random_;
  std::vector<Index> row_order_;
  double typical_weight_;
};

template <class T>
struct Trainer<Cmac<T>> {
  static constexpr bool is_supervised = true;
  using DefaultMethod = CmacRidge;

  static Report train(Cmac<T>& cmac, const Dataset<T>& data, const Lms& method, const TrainOptions& options) {
    CmacImpl<T>& impl = get_impl(cmac);
    require_positive("rate", method.rate.value_or(1));
    require_stable_rate(method.rate.value_or(1), static_cast<double>(impl.max_rate));
    return run_method(impl, data, options, [&](const TrainingData<T>& rows) {
      LmsLearner<T> learner(impl, rows, method, options);
      return run_loop(learner,
                      method.rate ? LoopDefaults{.method = text("LMS at rate ", *method.rate), .epochs = 100}
                                  : LoopDefaults{.method = "LMS at a falling rate", .epochs = 30},
                      options);
    });
  }

  static Report train(Cmac<T>& cmac, const Dataset<T>& data, const CmacRidge&, const TrainOptions& options) {
    CmacImpl<T>& impl = get_impl(cmac);
    return run_method(impl, data, options, [&](const TrainingData<T>& rows) {
      return RidgeLearner<T>(impl, rows, options).run();
    });
  }

 private:
  /// Checks the data, calls run(rows), and completes its report.
  static Report run_method(const CmacImpl<T>& impl, const Dataset<T>& data, const TrainOptions& options,
                           const auto& run) {
    const TrainingData<T> rows = prepare_data<T>(
        data,
        {.method = "a CMAC",
         .supported_options = {.squared_loss = true, .sample_weights = true, .validation = true},
         .input_count = impl.layout.tiling.inputs,
         .outputs = impl.label_encoding(),
         .reads_subsets = true},
        options);
    require_rows_in_range(impl, rows.training);
    const std::int64_t initial_dropped = impl.dropped;
    Report report = run(rows);
    report.constant_loss = compute_constant_loss(rows.training);
    if (impl.dropped > initial_dropped)
      report.method += " (the checked table is full, and some cells could not learn)";
    return report;
  }
};

}  // namespace detail
}  // namespace ganglion
