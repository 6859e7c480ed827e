// Logic gates as McCulloch-Pitts units: threshold neurons over inputs of 0 and 1.
#pragma once

#include "ganglion/models/neuron/neuron.hpp"

namespace ganglion {

/// Fires when at least `min_active_count` of its inputs are 1; with `inverted`, when fewer are.
template <class T>
Neuron<T> counting_gate(Index inputs, Index min_active_count, bool inverted = false) {
  Neuron<T> gate(inputs, {.fires_at_zero = true});
  detail::require_between("min_active_count", min_active_count, 1, inputs);
  gate.set_weights(Vector<T>::Constant(inputs, inverted ? T(-1) : T(1)));
  gate.set_threshold(static_cast<T>(inverted ? 1 - min_active_count : min_active_count));
  return gate;
}

template <class T>
Neuron<T> and_gate(Index inputs = 2) {
  return counting_gate<T>(inputs, inputs);
}

template <class T>
Neuron<T> or_gate(Index inputs = 2) {
  return counting_gate<T>(inputs, 1);
}

template <class T>
Neuron<T> nand_gate(Index inputs = 2) {
  return counting_gate<T>(inputs, inputs, true);
}

template <class T>
Neuron<T> nor_gate(Index inputs = 2) {
  return counting_gate<T>(inputs, 1, true);
}

template <class T>
Neuron<T> not_gate() {
  return nor_gate<T>(1);
}

}  // namespace ganglion
