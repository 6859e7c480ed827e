// The perceptron's mathematics in plain Eigen. gn::Perceptron computes the same with vectorized kernels, and
// the tests compare the two.
//
//     gn::textbook::ThresholdLayer<double> layer{gn::Matrix<double>::Zero(1, 2),
//     gn::Vector<double>::Zero(1)}; gn::textbook::apply_perceptron_rule(layer, x, target, 1.0);
#pragma once

#include "ganglion/core/types.hpp"

namespace ganglion::textbook {

/// A layer of threshold units.
template <class T>
struct ThresholdLayer {
  Matrix<T> weights;           ///< W, with one row for each unit.
  Vector<T> thresholds;        ///< theta, with one value for each unit.
  T off_value = 0;             ///< The output of a unit that does not fire: 0 or -1.
  bool fires_at_zero = false;  ///< Whether a unit fires at a net input of exactly 0.
  bool learns_thresholds = true;
};

/// The outputs y for the sample x:
///
///     z = W x - theta
///     y_j = 1 if z_j > 0, else off_value
template <class T>
Vector<T> compute_perceptron_outputs(const ThresholdLayer<T>& layer,
                                     const Vector<std::type_identity_t<T>>& x) {
  const Vector<T> net_inputs = layer.weights * x - layer.thresholds;
  return net_inputs.unaryExpr(
      [&](T z) { return z > 0 || (z == 0 && layer.fires_at_zero) ? T(1) : layer.off_value; });
}

/// One step of the perceptron rule for the sample x and its target d. Returns whether any output was wrong.
///
///     W     += rate (d - y) x'
///     theta -= rate (d - y)
///
/// A unit whose output is correct has d - y = 0, and does not change. The threshold is the weight of a
/// constant input of -1, which explains its sign.
template <class T>
bool apply_perceptron_rule(ThresholdLayer<T>& layer, const Vector<std::type_identity_t<T>>& x,
                           const Vector<std::type_identity_t<T>>& target, std::type_identity_t<T> rate) {
  const Vector<T> error = target - compute_perceptron_outputs(layer, x);
  layer.weights += rate * error * x.transpose();
  if (layer.learns_thresholds) layer.thresholds -= rate * error;
  return !error.isZero();
}

}  // namespace ganglion::textbook
