// Elementary functions on a Pack, accurate to a few units in the last place.
#pragma once

#include <numbers>

#include "ganglion/kernel/pack.hpp"

namespace ganglion::kernel {

constexpr double inverse_factorial(int n) { return n < 2 ? 1 : inverse_factorial(n - 1) / n; }

/// With t = 4 / (4 + |z|), the normal distribution's tail beyond |z| is t exp(-z^2 / 2) P(2 t - 1). These are
/// the coefficients of a Chebyshev interpolant P, from the highest power down.
inline constexpr double normal_tail_float[] = {4.06540789e-5, 3.23350308e-5, -3.9393802e-4, -8.69049115e-4,
                                               1.88031388e-3, 1.50988284e-2, 4.66310461e-2, 9.67843899e-2,
                                               1.51974149e-1, 1.88821282e-1};
inline constexpr double normal_tail_double[] = {
    3.734119877608489e-11,  -4.2146204843264186e-10, 1.0443709630427384e-10, 4.0129856285741566e-9,
    -4.3547812948491315e-9, -1.9686736076185089e-8,  3.9791098479466184e-8,  6.6171140316186114e-8,
    -2.5605922471411724e-7, -1.5622854202252457e-7,  1.4803223555287473e-6,  1.7864506480483164e-7,
    -8.7862470329008555e-6, -4.7691712833005498e-7,  5.7773746687137116e-5,  3.3336051887884282e-5,
    -4.077046156947422e-4,  -8.6992308911269442e-4,  1.8850472417491558e-3,  1.509914372258702e-2,
    4.6630464489912943e-2,  9.678435018555673e-2,    1.5197416049297303e-1,  1.8882128260393786e-1};

}  // namespace ganglion::kernel

#define GANGLION_KERNEL "ganglion/kernel/math.inl"
#include "ganglion/kernel/each_target.inl"
