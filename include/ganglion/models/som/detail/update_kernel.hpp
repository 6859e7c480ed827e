// Kohonen's on-line rule for consecutive nodes; see kohonen_rule.hpp. Missing values update nothing.
#pragma once

#include "ganglion/kernel/pack.hpp"

namespace ganglion::kernel {

/// w_i += rate * factors[2 * i] * (x_scale * x - w_i) for i below node_count.
template <class T>
struct KohonenUpdate {
  const T* x;  ///< Must not overlap the weights.
  T x_scale;
  bool is_complete;  ///< Whether x has no NaN.
  Index column_count;
  T* weights;
  T rate;
  Index node_count = 0;
  const T* factors = nullptr;
};

}  // namespace ganglion::kernel

#define GANGLION_KERNEL "ganglion/models/som/detail/update_kernel.inl"
#include "ganglion/kernel/each_target.inl"

namespace ganglion::kernel {

template <class T>
void update_codebook(const KohonenUpdate<T>& update) {
  dispatch<T>([&](auto target) { update_codebook(target, update); });
}

}  // namespace ganglion::kernel
