// The one definition of each loss and of its derivative.
#pragma once

#include "ganglion/core/loss.hpp"
#include "ganglion/kernel/activation.hpp"

namespace ganglion::kernel {

/// Contiguous matrices of rows x columns values.
template <class T>
struct LossArguments {
  Loss loss;
  Index rows, columns;
  detail::Padded<const T>
      outputs;  ///< For the two cross-entropies, the net inputs, which cannot overflow a logarithm.
  detail::Padded<const T> targets;
  detail::Padded<const T> huber_limits;  ///< Huber's delta for each value.
  T gradient_scale;
  detail::Padded<T>
      losses;  ///< Gets each value's loss: e * e / 2 if squared, and Huber's divided by min(delta, 1).
  detail::Padded<T> gradient;  ///< Gets the derivatives by `outputs`, times gradient_scale.
};

}  // namespace ganglion::kernel

#define GANGLION_KERNEL "ganglion/models/mlp/detail/loss_kernels.inl"
#include "ganglion/kernel/each_target.inl"

namespace ganglion::kernel {

constexpr bool is_cross_entropy(Loss loss) {
  return loss == Loss::cross_entropy || loss == Loss::binary_cross_entropy;
}

template <class T>
void compute_losses(const LossArguments<T>& arguments) {
  dispatch<T>([&](auto target) { compute_losses(target, arguments); });
}

}  // namespace ganglion::kernel
