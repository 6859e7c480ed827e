// B-splines of order 2 and 3 stretched over the blocks of a Tiling, multiplied over its axes.
#pragma once

#include "ganglion/models/cmac/detail/tiling.hpp"

namespace ganglion::kernel {

/// The lower bound of a point's depth in its block, so that a spline's derivative over its value is finite.
template <class T>
inline constexpr T min_depth = std::numeric_limits<T>::epsilon();

/// Added to each product of splines, so that their sum is never 0.
template <class T>
inline constexpr T min_strength = std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon();

}  // namespace ganglion::kernel

#define GANGLION_KERNEL "ganglion/models/cmac/detail/spline.inl"
#include "ganglion/kernel/each_target.inl"
