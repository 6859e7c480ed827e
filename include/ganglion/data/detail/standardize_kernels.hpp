// Column moments, and the standardization of gathered rows.
#pragma once

#include "ganglion/core/view.hpp"
#include "ganglion/kernel/pack.hpp"

namespace ganglion::kernel {

/// z = (x - mean) * factor for each column.
template <class T>
struct Standardization {
  detail::Padded<const T> mean, factor;
};

/// For each column, the weighted sums of (value - shift) and of its square.
struct Moments {
  const double* shifts;
  double* sums;
  double* squares;
};

}  // namespace ganglion::kernel

#define GANGLION_KERNEL "ganglion/data/detail/standardize_kernels.inl"
#include "ganglion/kernel/each_target.inl"

namespace ganglion::kernel {

/// Writes `count` standardized rows of a row-major table to contiguous memory: those at `row_indices`, or the
/// first ones if that is null. Returns whether they were finite.
template <class T>
bool standardize(const Standardization<T>& columns, const detail::View<T>& table, const Index* row_indices,
                 Index count, detail::Padded<T> destination) {
  return dispatch<T>([&](auto target) {
    return standardize(target, columns, table, row_indices, count, destination.get());
  });
}

/// Adds one contiguous row to the moments.
template <class T>
void add_moments(const Moments& moments, const T* values, Index count, double weight) {
  dispatch<double>([&](auto target) { add_moments(target, moments, values, count, weight); });
}

}  // namespace ganglion::kernel
