// Back-propagation as the textbook states it, in plain Eigen. Mlp::learn and the training methods compute the
// same on tuned kernels, and the tests compare them with this.
#pragma once

#include "ganglion/core/types.hpp"

#include <vector>

namespace ganglion::textbook {

/// A layer of sigmoid units.
template <class T>
struct SigmoidLayer {
  Matrix<T> weights;  ///< One row a unit.
  Vector<T> thresholds;
};

/// The forward pass. Returns the input x, and then each layer's outputs:
///
///     y = sigmoid(W x - threshold),   sigmoid(z) = 1 / (1 + exp(-z))
template <class T>
std::vector<Vector<T>> compute_activations(const std::vector<SigmoidLayer<T>>& layers, const Vector<T>& x) {
  std::vector<Vector<T>> activations{x};
  for (const SigmoidLayer<T>& layer : layers) {
    const Vector<T> z = layer.weights * activations.back() - layer.thresholds;
    activations.emplace_back(1 / (1 + (-z.array()).exp()));
  }
  return activations;
}

/// The backward pass for the error E = sum of (t - y)^2 / 2. Returns each layer's deltas, -dE/dz:
///
///     output layer:   delta = (t - y) y (1 - y)
///     hidden layer:   delta = y (1 - y) * the sum, over the next layer's units, of their delta * weight
template <class T>
std::vector<Vector<T>> compute_deltas(const std::vector<SigmoidLayer<T>>& layers,
                                      const std::vector<Vector<T>>& activations, const Vector<T>& target) {
  std::vector<Vector<T>> deltas(layers.size());
  Vector<T> error = target - activations.back();
  for (std::size_t layer = layers.size(); layer-- > 0;) {
    const auto y = activations[layer + 1].array();
    deltas[layer] = error.array() * y * (1 - y);
    error = layers[layer].weights.transpose() * deltas[layer];
  }
  return deltas;
}

/// The delta rule for one sample. A threshold is the weight of a constant input of -1.
///
///     W += rate * delta * transpose(input),   threshold -= rate * delta
template <class T>
void apply_delta_rule(std::vector<SigmoidLayer<T>>& layers, const Vector<T>& x, const Vector<T>& target,
                      T rate) {
  const std::vector<Vector<T>> activations = compute_activations(layers, x);
  const std::vector<Vector<T>> deltas = compute_deltas(layers, activations, target);
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    layers[layer].weights += rate * deltas[layer] * activations[layer].transpose();
    layers[layer].thresholds -= rate * deltas[layer];
  }
}

}  // namespace ganglion::textbook
