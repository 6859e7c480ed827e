// The weights and thresholds behind a Neuron, a Perceptron, an Rbf and a Hopfield network.
#pragma once

#include "ganglion/kernel/copy.hpp"
#include "ganglion/kernel/finite.hpp"
#include "ganglion/kernel/parallel.hpp"
#include "ganglion/kernel/units.hpp"

#include <vector>

namespace ganglion::detail {

/// Fails unless every target is `off_value` or 1.
template <class T>
GANGLION_INLINE void require_binary_targets(const char* name, const View<T>& targets, T off_value) {
  for (Index row = 0; row < targets.rows; ++row) {
    for (Index unit = 0; unit < targets.columns; ++unit) {
      const T value = targets(row, unit);  // Compared without a branch, which would be mispredicted.
      require(is_finite(value) && (value - 1) * (value - off_value) == 0, name, ": expected ", off_value,
              " or 1, got ", value, " in row ", row, ", column ", unit);
    }
  }
}

template <class T>
class UnitLayer {
 public:
  static constexpr Index max_weights = Index{1} << 28;

  /// All weights and thresholds are zero.
  UnitLayer(Index inputs, Index units) : inputs_(inputs), units_(units) {
    require_between("inputs", inputs, 1, max_weights);
    require_between("outputs", units, 1, max_weights);
    stride_ = round_up(inputs, cache_line_size<T>);
    require(stride_ <= max_weights / units, "size: expected at most ", max_weights, " weights, got ", units,
            " rows of ", stride_);
    weights_ = Buffer<T>(units * stride_);
    thresholds_ = Buffer<T>(units);
  }

  Index inputs() const { return inputs_; }
  Index units() const { return units_; }
  T* row(Index unit) { return weights_.data() + unit * stride_; }
  const T* row(Index unit) const { return weights_.data() + unit * stride_; }
  Padded<T> padded_row(Index unit) { return weights_.padded() + unit * stride_; }
  T& threshold(Index unit) { return thresholds_[unit]; }
  T threshold(Index unit) const { return thresholds_[unit]; }
  Vector<T> thresholds() const { return thresholds_.vector(); }
  PaddedView<T> view() const { return {weights_.padded(), units_, inputs_, stride_}; }
  kernel::Units<T> arguments() const { return {view(), thresholds_.data()}; }

  Matrix<T> weights() const { return kernel::copy_to_matrix(view()); }

  void set_weights(const View<T>& table) {
    require_shape("weights", table.rows, table.columns, units_, inputs_);
    kernel::require_finite("weights", table);
    kernel::copy_rows(table, weights_.data(), stride_);
  }

  void set_thresholds(const T* values) {
    require_finite_values("thresholds", values, units_);
    for (Index unit = 0; unit < units_; ++unit) thresholds_[unit] = values[unit];
  }

  bool all_finite() const {
    return kernel::all_finite(view()) && kernel::all_finite(thresholds_.data(), units_);
  }

  bool has_equal_unit(const UnitLayer& other, Index unit) const {
    return threshold(unit) == other.threshold(unit) &&
           std::memcmp(row(unit), other.row(unit), to_size(inputs_) * sizeof(T)) == 0;
  }

  void copy_unit(const UnitLayer& other, Index unit) {
    std::memcpy(row(unit), other.row(unit), to_size(inputs_) * sizeof(T));
    threshold(unit) = other.threshold(unit);
  }

  /// Fails if adding factor * x to the unit's weights, or subtracting `shift` from its threshold, would
  /// overflow.
  void require_safe_step(Index unit, T factor, const T* x, T shift) const {
    bool finite = is_finite(threshold(unit) - shift);
    for (Index i = 0; i < inputs_; ++i) finite &= is_finite(row(unit)[i] + factor * x[i]);
    require(finite, "rate: expected a step that keeps the weights finite, got one of ", factor, " times x");
  }

  /// The net inputs of one sample. An input that is not finite makes
  /// every sum non-finite, which saves a pass over the inputs.
  void net_inputs(const T* x, T* z) const {
    kernel::compute_net_inputs<T>(arguments(), {x, 1, inputs_}, z);
    for (Index unit = 0; unit < units_; ++unit) {
      if (is_finite(z[unit])) continue;
      require_finite_values("x", x, inputs_);
      fail("x: expected values whose weighted sum is finite, got a sum of ", z[unit]);
    }
  }

  /// Calls use(first_row, row_count, z) for each block of rows, on any thread, with their net inputs z as a
  /// Padded<T>. Returns whether every net input was finite.
  template <class Use>
  bool for_each_block(const View<T>& X, int threads, const Use& use) const {
    constexpr Index block_values = 32768;
    const Index block_rows =
        std::min(std::max<Index>(round_up(block_values / std::max(inputs_, units_), 16), 16),
                 std::max<Index>(X.rows, 1));
    const Index task_count = ceil_div(X.rows, block_rows);
    const int thread_count = choose_thread_count(
        threads, task_count, 2.0 * static_cast<double>(X.rows) * static_cast<double>(weights_.size()));
    std::vector<Buffer<T>> sums(to_size(thread_count), Buffer<T>(block_rows * units_));
    std::vector<Buffer<T>> copies(to_size(thread_count), Buffer<T>(X.row_major() ? 0 : block_rows * inputs_));
    std::vector<char> finite(to_size(task_count));
    parallel_for(task_count, thread_count, [&](Index task, int thread) {
      View<T> block = X.middle_rows(task * block_rows, std::min(block_rows, X.rows - task * block_rows));
      T *z = sums[to_size(thread)].data(), *copy = copies[to_size(thread)].data();
      if (!block.row_major()) {
        kernel::copy_rows(block, copy, inputs_);
        block = {copy, block.rows, inputs_, inputs_, 1};
      }
      kernel::compute_net_inputs(arguments(), block, z);
      finite[to_size(task)] = kernel::all_finite(z, block.rows * units_);
      use(task * block_rows, block.rows, sums[to_size(thread)].padded());
    });
    return std::ranges::count(finite, 0) == 0;
  }

  /// As for_each_block(), but fails unless every net input is finite.
  template <class Use>
  void predict_blocks(const View<T>& X, int threads, const Use& use) const {
    require_at_least("threads", threads, 0);
    if (for_each_block(X, threads, use)) return;
    kernel::require_finite("X", X);
    fail("X: expected values whose weighted sums are finite, got an overflow");
  }

 private:
  Index inputs_, units_, stride_ = 0;
  Buffer<T> weights_, thresholds_;
};

}  // namespace ganglion::detail
