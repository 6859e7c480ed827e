// Networks that use every feature that an export must preserve.
#pragma once

#include "ganglion/models/mlp/mlp.hpp"

namespace test {

inline const std::string special_characters = "<b>&\"*/=1+1?\?/\\\n$@T\xC3\xA4";

/// A 5-7-6-3 network with the activation in its hidden layers, or at its output if it normalizes the layer.
/// Activations with an odd index get gains, and those with an index not divisible by 3 get a scaling.
template <class T>
ganglion::Mlp<T> make_network(ganglion::Activation activation) {
  namespace gn = ganglion;
  const int index = static_cast<int>(activation);
  const bool is_output = gn::detail::normalizes_layer(activation);
  gn::Mlp<T> net({5, 7, 6, 3}, {.hidden = is_output ? gn::Activation::relu : activation,
                                .output = is_output ? activation : gn::Activation::linear,
                                .gains = index % 2 == 1,
                                .alphas = {1.3, -0.2, 0}});
  net.randomize(-1, 1, 5);
  gn::Random random(6);
  gn::Scaling<T> scaling = net.scaling();
  scaling.input_mean = random.uniform_matrix<T>(5, 1);
  scaling.input_factor = random.uniform_matrix<T>(5, 1, 0.5, 2);
  if (!is_output) scaling.output_mean = random.uniform_matrix<T>(3, 1);
  if (!is_output) scaling.output_spread = random.uniform_matrix<T>(3, 1, 0.5, 2);
  if (index % 3 != 0) net.set_scaling(scaling);
  net.set_names({{special_characters, "b", "c", "d", "e"}, {"kind"}, {"ash", "elm", "oak"}});
  return net;
}

}  // namespace test
