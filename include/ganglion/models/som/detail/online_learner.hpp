// The on-line rule over a table.
#pragma once

#include "ganglion/models/som/measures.hpp"
#include "ganglion/train/loop.hpp"

namespace ganglion::detail {

/// One step of Kohonen's rule for each sample.
template <class T>
class OnlineSomLearner final : public Learner {
 public:
  OnlineSomLearner(SomImpl<T>& map, const Dataset<T>& data, const OnlineSom& method,
                   const TrainOptions& options)
      : map_(map),
        data_(data),
        method_(method),
        options_(options),
        order_(to_size(data.row_count())),
        block_(std::min(block_rows, data.row_count()), data.input_count()) {}

  EpochResult run_epoch(std::int64_t index, std::int64_t count) override {
    const Index row_count = data_.row_count();
    const bool spans_calls = method_.length > 0;
    const std::int64_t first_step = spans_calls ? map_.state.steps : index * row_count;
    const std::int64_t length =
        spans_calls ? method_.length : std::min(count, max_step_count / row_count) * row_count;
    std::ranges::iota(order_, 0);
    // The seed depends on the step count, so one call and several calls give the same map.
    if (options_.shuffle.value_or(true))
      Random(Random(options_.seed).bits() + static_cast<std::uint64_t>(map_.state.steps)).shuffle(order_);
    for (Index first = 0; first < row_count; first += block_rows) {
      const Index size = std::min(block_rows, row_count - first), *rows = &order_[to_size(first)];
      for (Index i = 0; i < size; ++i)
        kernel::copy_rows(data_.tables().inputs.middle_rows(rows[i], 1), &block_(i, 0), block_.cols());
      for (Index i = 0; i < size; ++i) {
        const std::int64_t step = first_step + first + i;
        map_.learn_sample(&block_(i, 0), apply_row_weight(method_.rate.at(step, length), rows[i]),
                          method_.radius.at(step, length));
      }
    }
    const MapErrors errors = compute_map_errors(map_, data_, options_.threads, false);
    EpochResult epoch{errors.quantization_error()};
    if (errors.max_distance * errors.max_distance < method_.tolerance) epoch.stop = Stop::converged;
    return epoch;
  }

 private:
  static constexpr Index block_rows = 16;  // Copying several rows together overlaps their cache misses.

  /// A row of twice the mean weight moves its best-matching unit as far as two steps would.
  double apply_row_weight(double rate, Index row) const {
    if (!data_.has_weights()) return rate;
    const double repetitions =
        data_.weight(row) * static_cast<double>(data_.row_count()) / data_.total_weight();
    return repetitions == 1 ? rate : 1 - std::pow(1 - rate, repetitions);
  }

  SomImpl<T>& map_;
  const Dataset<T>& data_;
  OnlineSom method_;
  const TrainOptions& options_;
  std::vector<Index> order_;
  Matrix<T> block_;
};

}  // namespace ganglion::detail
