// The matrix product, on register tiles that read their operands in place.
#pragma once

#include "ganglion/core/view.hpp"
#include "ganglion/kernel/pack.hpp"
#include "ganglion/kernel/prefetch_queue.hpp"

namespace ganglion::kernel {

/// c = initial + a * b, where b, c and initial are row-major. Only c's own values are written, but a deep
/// product reads c back in whole vectors.
template <class T>
struct Product {
  detail::View<T> a;          ///< In any storage order.
  detail::Padded<const T> b;  ///< a.columns rows.
  Index b_stride;
  detail::Padded<T> c;  ///< a.rows rows.
  Index c_stride;
  Index columns;                      ///< Of b and c.
  detail::Padded<const T> initial{};  ///< None, one row for all (stride 0), or c itself.
  Index initial_stride = 0;
  PrefetchQueue* prefetch_queue = nullptr;
};

}  // namespace ganglion::kernel

#define GANGLION_KERNEL "ganglion/kernel/product.inl"
#include "ganglion/kernel/each_target.inl"

namespace ganglion::kernel {

template <class T>
void multiply(const Product<T>& product) {
  dispatch<T>([&](auto target) { multiply(target, product); });
}

/// c += a * b; `initial` is ignored.
template <class T>
void multiply_add(Product<T> product) {
  product.initial = product.c;
  product.initial_stride = product.c_stride;
  multiply(product);
}

/// c[i] = initial + the dot product of row i of a, which is row-major, with b.
template <class T>
void dot_rows(const detail::View<T>& a, const T* b, T initial, T* c) {
  dispatch<T>([&](auto target) { dot_rows(target, a, b, initial, c); });
}

}  // namespace ganglion::kernel
