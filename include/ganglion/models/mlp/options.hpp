#pragma once

#include "ganglion/core/activation.hpp"

#include <vector>

namespace ganglion {

/// The structure of an Mlp.
struct MlpOptions {
  Activation hidden = Activation::tanh;
  Activation output = Activation::linear;
  std::vector<Activation> activations{};  ///< One for each layer, in place of the two above.
  bool hidden_thresholds = true;
  bool output_thresholds = true;
  bool gains = false;      ///< Gives each hidden unit a trainable gain: y = f(gain * (w . x - threshold)).
  std::uint64_t seed = 0;  ///< For the initial weights.
  /// The alpha of leaky_relu and elu: none for their defaults, one for all layers, or one for each layer.
  std::vector<double> alphas{};
};

/// The standardization around an Mlp's layers: they get (x - input_mean) * input_factor, and their
/// result y becomes y * output_spread + output_mean.
template <class T>
struct Scaling {
  Vector<T> input_mean{}, input_factor{}, output_mean{}, output_spread{};
};

}  // namespace ganglion
