#pragma once

#include "ganglion/core/view.hpp"
#include "ganglion/kernel/pack.hpp"

#define GANGLION_KERNEL "ganglion/models/mlp/detail/outer_product.inl"
#include "ganglion/kernel/each_target.inl"

namespace ganglion::kernel {

/// Writes the outer product of row i of a and row i of b, flattened, to row i of `products`. Up to a cache
/// line after each product is overwritten.
template <class T>
void write_outer_products(const detail::PaddedView<T>& a, const detail::PaddedView<T>& b,
                          detail::Padded<T> products, Index stride) {
  dispatch<T>([&](auto target) { write_outer_products<T>(target, a, b, products.get(), stride); });
}

}  // namespace ganglion::kernel
