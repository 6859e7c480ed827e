// Net inputs of a few units by dot products. A sample's sums are rounded in the same way alone and in
// a batch, so a threshold unit that is correct in training is correct in every later call.
#pragma once

#include "ganglion/core/view.hpp"
#include "ganglion/kernel/activation.hpp"

namespace ganglion::kernel {

/// One row of weights for each unit, padded with zeros to whole cache lines.
template <class T>
struct Units {
  detail::PaddedView<T> weights;
  const T* thresholds;
};

/// Samples with contiguous rows, and whether each unit should fire (a target above 0) on each.
template <class T>
struct TrainingSet {
  detail::View<T> samples, targets;
  const Index* order;  ///< The row of each sample, or null for the stored order.
  bool fires_at_zero;
};

template <class T>
GANGLION_INLINE bool fires(T net_input, bool at_zero) {
  return at_zero ? net_input >= 0 : net_input > 0;
}

}  // namespace ganglion::kernel

#define GANGLION_KERNEL "ganglion/kernel/units.inl"
#include "ganglion/kernel/each_target.inl"

namespace ganglion::kernel {

/// z = w . x - threshold for each sample (contiguous rows) and unit, row by row.
template <class T>
void compute_net_inputs(const Units<T>& units, const detail::View<T>& samples, T* z) {
  dispatch<T>([&](auto target) { compute_net_inputs(target, units, samples, z); });
}

/// The first sample index from `first` on at which a unit is wrong or its net input is not finite, or `end`
/// if there is none. Leaves in z the net inputs of the last sample that it evaluated.
template <class T>
Index find_next_error(const Units<T>& units, const TrainingSet<T>& training_set, Index first, Index end,
                      T* z) {
  return dispatch<T>(
      [&](auto target) { return find_next_error(target, units, training_set, first, end, z); });
}

/// f(z) for one value, as activate() gives it.
template <class T>
T activate_one(const detail::ActivationFunction& f, T z) {
  return dispatch<T>([&](auto target) { return activate_one(target, f, z); });
}

/// row += factor * x, where the row is padded as in Units.
template <class T>
void add_to_row(detail::Padded<T> row, T factor, const T* x, Index count) {
  dispatch<T>([&](auto target) { add_to_row(target, row.get(), factor, x, count); });
}

}  // namespace ganglion::kernel
