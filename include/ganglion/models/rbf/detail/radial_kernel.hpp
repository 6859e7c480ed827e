// Radial basis functions of many centers at once.
#pragma once

#include "ganglion/core/arguments.hpp"
#include "ganglion/core/buffer.hpp"
#include "ganglion/kernel/math.hpp"

namespace ganglion::kernel {

/// Units in a panel, which holds for each input their centers and then their inverse widths.
template <class T>
inline constexpr Index radial_panel_size = 2 * detail::cache_line_size<T>;

/// With u the sum of ((x - center) / width)^2, a unit gives (1 - wavelet_factor * u) * exp(-u).
template <class T>
struct RadialBasis {
  detail::Padded<const T> panels;
  Index units;
  T wavelet_factor;
};

/// From this u on a unit gives 0, which keeps subnormal numbers out of later sums.
template <class T>
inline constexpr T radial_cutoff = sizeof(T) == 4 ? 24 : 44;

}  // namespace ganglion::kernel

#define GANGLION_KERNEL "ganglion/models/rbf/detail/radial_kernel.inl"
#include "ganglion/kernel/each_target.inl"

namespace ganglion::kernel {

/// Writes the units' values for each row of X, in any storage order, to rows that hold whole panels.
template <class T>
void compute_radial_values(const RadialBasis<T>& basis, const detail::View<T>& X, detail::Padded<T> values,
                           Index stride) {
  dispatch<T>([&](auto target) { compute_radial_values(target, basis, X, values.get(), stride); });
}

/// to = factor * from.
template <class T>
void scale_to_double(double* to, double factor, const T* from, Index count) {
  dispatch<T>([&](auto target) { scale_to_double(target, to, factor, from, count); });
}

}  // namespace ganglion::kernel
