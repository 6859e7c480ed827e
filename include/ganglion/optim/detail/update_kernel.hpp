// The one definition of each first-order update rule.
#pragma once

#include "ganglion/core/buffer.hpp"
#include "ganglion/core/enumeration.hpp"
#include "ganglion/kernel/pack.hpp"

namespace ganglion::kernel {

enum class UpdateRule { plain, momentum, nesterov, adam };

constexpr auto enumerator_names(UpdateRule) { return std::array{"plain", "momentum", "nesterov", "adam"}; }

/// One step's coefficients.
template <class T>
struct Update {
  UpdateRule rule = UpdateRule::plain;
  T rate = 0;
  T decay = 0;   ///< Adds this multiple of each parameter to its gradient.
  T shrink = 1;  ///< Multiplies each parameter, as AdamW does.
  T beta1 = 0, beta2 = 0, epsilon = 0;
};

}  // namespace ganglion::kernel

#define GANGLION_KERNEL "ganglion/optim/detail/update_kernel.inl"
#include "ganglion/kernel/each_target.inl"

namespace ganglion::kernel {

/// Moves `count` parameters against their gradient. A rule ignores moments that it lacks.
template <class T>
void update(const Update<T>& step, detail::PaddedInput<T> gradient, detail::Padded<T> parameters,
            detail::Padded<T> first_moment, detail::Padded<T> second_moment, Index count) {
  dispatch<T>([&](auto target) {
    update(target, step, gradient.get(), parameters.get(), first_moment.get(), second_moment.get(), count);
  });
}

}  // namespace ganglion::kernel
