// The one definition of each activation and of its derivative.
#pragma once

#include "ganglion/core/activation.hpp"
#include "ganglion/core/buffer.hpp"
#include "ganglion/kernel/math.hpp"

#define GANGLION_KERNEL "ganglion/kernel/activation.inl"
#include "ganglion/kernel/each_target.inl"

namespace ganglion::kernel {

/// y = f(z) for `rows` contiguous rows of `columns` values; y may be z. The padding of y is overwritten.
template <class T>
void activate(const detail::ActivationFunction& f, detail::PaddedInput<T> z, detail::Padded<T> y, Index rows,
              Index columns) {
  dispatch<T>([&](auto target) { activate(target, f, z.get(), y.get(), rows, columns); });
}

/// Turns a gradient by y = f(z) into one by z, in place, with the same layout.
template <class T>
void backpropagate_activation(const detail::ActivationFunction& f, detail::PaddedInput<T> z,
                              detail::PaddedInput<T> y, detail::Padded<T> gradient, Index rows,
                              Index columns) {
  dispatch<T>([&](auto target) {
    backpropagate_activation(target, f, z.get(), y.get(), gradient.get(), rows, columns);
  });
}

}  // namespace ganglion::kernel
