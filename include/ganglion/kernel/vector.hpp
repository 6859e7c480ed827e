// Arithmetic on plain arrays, which need no padding. A result may overwrite an operand.
#pragma once

#include "ganglion/kernel/pack.hpp"

#define GANGLION_KERNEL "ganglion/kernel/vector.inl"
#include "ganglion/kernel/each_target.inl"

namespace ganglion::kernel {

template <class T>
GANGLION_NOINLINE T dot(const T* a, const T* b, Index count) {
  return dispatch<T>([&](auto target) { return dot(target, a, b, count); });
}

/// to = a * x + b * y.
template <class T>
GANGLION_NOINLINE void combine(T* to, std::type_identity_t<T> a, const T* x, std::type_identity_t<T> b,
                               const T* y, Index count) {
  dispatch<T>([&](auto target) { combine(target, to, a, x, b, y, count); });
}

/// to += factor * x.
template <class T>
void add_scaled(T* to, std::type_identity_t<T> factor, const T* x, Index count) {
  combine(to, factor, x, 1, to, count);
}

/// values *= factor.
template <class T>
void scale(T* values, std::type_identity_t<T> factor, Index count) {
  combine(values, factor, values, 0, values, count);
}

/// to = from * factors + shifts, for each of `rows` contiguous rows of `columns` values. `shifts` may be
/// null.
template <class T>
GANGLION_NOINLINE void scale_columns(T* to, const T* from, const T* factors,
                                     std::type_identity_t<const T*> shifts, Index rows, Index columns) {
  dispatch<T>([&](auto target) { scale_columns(target, to, from, factors, shifts, rows, columns); });
}

}  // namespace ganglion::kernel
