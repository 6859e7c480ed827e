// Sums of the rows that are nearest to each centroid. Missing values are skipped.
#pragma once

#include "ganglion/neighbors/distance.hpp"

namespace ganglion::kernel {

/// For each centroid w, the sum of weight * (x - w) over rows x. Differences keep their precision when the
/// data are far from the origin.
template <class T>
struct PartialSums {
  Codebook<T> codebook;
  Index stride;  ///< Of sums and column_weights: whole cache lines.
  detail::Padded<T> sums;
  T* point_weights;
  detail::Padded<T> column_weights;  ///< The weight of each column's values; null if no row has NaN.
};

}  // namespace ganglion::kernel

#define GANGLION_KERNEL "ganglion/neighbors/centroid_kernels.inl"
#include "ganglion/kernel/each_target.inl"

namespace ganglion::kernel {

/// Adds each contiguous row, times its scale, to the sums of its nearest centroid.
template <class T>
void accumulate_sums(const PartialSums<T>& sums, const detail::View<T>& rows, const Nearest<T>* matches,
                     const T* weights, const T* scales) {
  dispatch<T>([&](auto target) { accumulate_sums(target, sums, rows, matches, weights, scales); });
}

/// Adds the sums to `totals` and clears them. For each centroid, `totals` has the sum of weight * x, then its
/// weights.
template <class T>
void flush_sums(const PartialSums<T>& sums, double* totals) {
  dispatch<T>([&](auto target) { flush_sums(target, sums, totals); });
}

}  // namespace ganglion::kernel
