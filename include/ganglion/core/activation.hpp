#pragma once

#include "ganglion/core/enumeration.hpp"

namespace ganglion {

/// A unit's output as a function of its net input z.
enum class Activation {
  linear,      ///< z
  threshold,   ///< 1 if z > 0, else 0
  sign,        ///< 1 if z > 0, else -1
  saturating,  ///< z, clamped to [-1, 1]
  tanh,        ///< tanh z
  sigmoid,     ///< 1 / (1 + exp(-z))
  gaussian,    ///< exp(-z * z)
  relu,        ///< z if z > 0, else 0
  leaky_relu,  ///< z if z > 0, else alpha * z; alpha is 0.01 by default
  softplus,    ///< log(1 + exp(z))
  silu,        ///< z * sigmoid(z)
  softmax,     ///< exp(z), divided by its sum over the layer; for the output layer only
  elu,         ///< z if z > 0, else alpha * (exp(z) - 1); alpha is 1 by default
  gelu,        ///< z * Phi(z), where Phi is the standard normal distribution function
  gelu_tanh,   ///< z / 2 * (1 + tanh(sqrt(2 / pi) * (z + 0.044715 z^3))), which approximates gelu
  log_softmax  ///< The logarithm of softmax; for the output layer only
};

constexpr auto enumerator_names(Activation) {
  return std::array{"linear",   "threshold", "sign",       "saturating", "tanh", "sigmoid",
                    "gaussian", "relu",      "leaky_relu", "softplus",   "silu", "softmax",
                    "elu",      "gelu",      "gelu_tanh",  "log_softmax"};
}

/// The number of activations; they count from 0.
inline constexpr int activation_count = enumerator_count<Activation>;

namespace detail {

/// Whether each output depends on all net inputs of the layer.
constexpr bool normalizes_layer(Activation kind) {
  return kind == Activation::softmax || kind == Activation::log_softmax;
}

constexpr bool is_step_function(Activation kind) {
  return kind == Activation::threshold || kind == Activation::sign;
}

constexpr bool has_alpha(Activation kind) {
  return kind == Activation::leaky_relu || kind == Activation::elu;
}

constexpr double get_default_alpha(Activation kind) {
  return kind == Activation::leaky_relu ? 0.01 : kind == Activation::elu ? 1 : 0;
}

/// An activation with its parameter, which only leaky_relu and elu have.
struct ActivationFunction {
  Activation kind = Activation::linear;
  double alpha = get_default_alpha(kind);

  /// Whether the derivative cannot be computed from the output alone.
  constexpr bool derivative_needs_net_input() const {
    using enum Activation;
    return kind == gaussian || kind == silu || kind == softplus || kind == gelu || kind == gelu_tanh ||
           alpha < 0;
  }

  bool operator==(const ActivationFunction&) const = default;
};

}  // namespace detail
}  // namespace ganglion
