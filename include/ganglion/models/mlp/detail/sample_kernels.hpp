// One sample through the network and back, in a single kernel call that does not allocate.
#pragma once

#include "ganglion/kernel/activation.hpp"
#include "ganglion/kernel/product.hpp"
#include "ganglion/models/mlp/detail/network.hpp"

#define GANGLION_KERNEL "ganglion/models/mlp/detail/sample_kernels.inl"
#include "ganglion/kernel/each_target.inl"

namespace ganglion::detail {

/// Writes the outputs for x to y, which may overlap it.
template <class T>
GANGLION_INLINE void evaluate_sample(const Network<T>& net, const T* x, T* y) {
  kernel::dispatch<T>([&](auto target) { evaluate_sample(target, net, x, y); });
}

/// Calls store(output, derivatives) for each row of the Jacobian at x.
template <class T, class Store>
void differentiate_sample(const Network<T>& net, const T* x, const Store& store) {
  kernel::dispatch<T>([&](auto target) { differentiate_sample(target, net, x, store); });
}

/// One step of gradient descent on half the squared error, or else on the cross-entropy of the last layer.
template <class T>
GANGLION_INLINE void learn_sample(Network<T>& net, const T* x, const T* targets, T rate,
                                  bool uses_cross_entropy) {
  require_non_negative("rate", rate);
  net.require_differentiable();
  kernel::dispatch<T>([&](auto target) { learn_sample(target, net, x, targets, rate, uses_cross_entropy); });
  net.mark_modified();
}

}  // namespace ganglion::detail
