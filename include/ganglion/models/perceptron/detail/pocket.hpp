// Gallant's pocket algorithm, for PerceptronRule::keep_best.
#pragma once

#include "ganglion/data/dataset.hpp"
#include "ganglion/kernel/unit_layer.hpp"

namespace ganglion::detail {

/// The total weight of the rows that each unit misclassifies. `data` is no subset.
template <class T>
std::vector<double> count_errors(const UnitLayer<T>& layer, const Dataset<T>& data, bool fires_at_zero) {
  const View<T>& targets = *data.tables().targets.values;
  std::vector<double> error_counts(to_size(layer.units()));
  layer.for_each_block(data.tables().inputs, 1, [&](Index first_row, Index row_count, Padded<T> net_inputs) {
    const T* z = net_inputs.get();
    for (Index row = first_row; row < first_row + row_count; ++row) {
      const double costs[] = {0, data.weight(row)};  // A lookup, because errors defeat a branch.
      for (Index unit = 0; unit < layer.units(); ++unit)
        error_counts[to_size(unit)] +=
            costs[kernel::fires(*z++, fires_at_zero) != (targets(row, unit) > 0) ? 1 : 0];
    }
  });
  return error_counts;
}

/// Each unit's best weights so far. Scoring costs a pass over the data, so above max_exhaustive_rows only
/// three candidates are scored in each epoch: its last weights, those with the longest error-free run, and
/// its mean.
template <class T>
class Pocket {
 public:
  static constexpr Index max_exhaustive_rows = 128;

  Pocket(const UnitLayer<T>& initial, const Dataset<T>& data, bool fires_at_zero)
      : data_(data),
        fires_at_zero_(fires_at_zero),
        best_(initial),
        longest_run_weights_(initial),
        mean_(initial.inputs(), initial.units()),
        error_counts_(count_errors(initial, data, fires_at_zero)),
        runs_(to_size(initial.units())) {}

  /// Call before a unit's weights change at this sample of the epoch.
  void end_run(const UnitLayer<T>& layer, Index unit, Index sample_index) {
    if (is_exhaustive()) return;
    Run& run = runs_[to_size(unit)];
    const Index length = sample_index - std::exchange(run.start, sample_index);
    if (length > run.max_length) {
      run.max_length = length;
      longest_run_weights_.copy_unit(layer, unit);
    }
    const T fraction = static_cast<T>(length) / static_cast<T>(data_.row_count());
    kernel::add_to_row(mean_.padded_row(unit), fraction, layer.row(unit), layer.inputs());
    mean_.threshold(unit) += fraction * layer.threshold(unit);
  }

  /// Call after a sample has changed any weights.
  void end_update(const UnitLayer<T>& layer) {
    if (is_exhaustive()) score_candidate(layer);
  }

  void end_epoch(const UnitLayer<T>& layer) {
    if (is_exhaustive()) return;
    for (Index unit = 0; unit < layer.units(); ++unit) end_run(layer, unit, data_.row_count());
    score_candidate(layer);
    score_candidate(longest_run_weights_);
    score_candidate(mean_);
    mean_ = UnitLayer<T>(layer.inputs(), layer.units());
    std::ranges::fill(runs_, Run{});
  }

  const UnitLayer<T>& best_weights() const { return best_; }
  const std::vector<double>& error_counts() const { return error_counts_; }

 private:
  struct Run {
    Index start = 0, max_length = 0;
  };

  bool is_exhaustive() const { return data_.row_count() <= max_exhaustive_rows; }

  void score_candidate(const UnitLayer<T>& candidate) {
    if (!candidate.all_finite()) return;
    const std::vector<double> counts = count_errors(candidate, data_, fires_at_zero_);
    for (std::size_t unit = 0; unit < counts.size(); ++unit) {
      if (counts[unit] >= error_counts_[unit]) continue;
      error_counts_[unit] = counts[unit];
      best_.copy_unit(candidate, static_cast<Index>(unit));
    }
  }

  const Dataset<T>& data_;
  bool fires_at_zero_;
  UnitLayer<T> best_, longest_run_weights_, mean_;
  std::vector<double> error_counts_;
  std::vector<Run> runs_;
};

}  // namespace ganglion::detail
