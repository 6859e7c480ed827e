// Normal equations on the product kernel: several times Eigen's speed at plain -O2, and quick to compile.
#pragma once

#include <cmath>

#include "ganglion/core/buffer.hpp"
#include "ganglion/kernel/product.hpp"
#include "ganglion/kernel/vector.hpp"

namespace ganglion::kernel {

/// A row stride of whole cache lines, and an odd number of them, so that a column maps to all cache sets.
template <class T>
constexpr Index padded_stride(Index columns) {
  return (detail::ceil_div(columns, detail::cache_line_size<T>) | 1) * detail::cache_line_size<T>;
}

/// Adds transpose(a) * a to the upper triangle of `gram`, and to some values below it.
template <class T>
void add_gram(const detail::PaddedView<T>& a, detail::Padded<T> gram, Index stride) {
  constexpr Index panel_columns = 4 * detail::cache_line_size<T>;
  for (Index column = 0; column < a.columns; column += panel_columns) {
    const Index end = std::min(column + panel_columns, a.columns);
    multiply_add<T>({.a = a.transposed().middle_rows(0, end),
                     .b = a.padded + column,
                     .b_stride = a.row_stride,
                     .c = gram + column,
                     .c_stride = stride,
                     .columns = end - column});
  }
}

/// The factor U of a positive definite matrix transpose(U) * U.
template <class T>
class Cholesky {
 public:
  /// Factors the upper triangle of `matrix`, with `shift` and any `shifts` added to its diagonal. Returns
  /// false if that is not positive definite to working precision. `invert` also prepares inverse_trace(), at
  /// three times the cost.
  bool factor(const detail::View<T>& matrix, T shift, const T* shifts = nullptr, bool invert = false) {
    size_ = matrix.rows;
    // An identity to the right of the matrix turns into the inverse of transpose(U).
    stride_ = padded_stride<T>(invert ? 2 * size_ : size_);
    rows_.reserve(size_ * stride_);
    negated_.reserve(size_ * block_size);
    for (Index first = 0; first < size_; first += block_size) {
      const Index last = std::min(first + block_size, size_), end = invert ? size_ + last : size_;
      for (Index i = first; i < last; ++i) {
        std::copy_n(matrix.row(i) + first, size_ - first, &at(i, first));
        at(i, i) += shift + (shifts ? shifts[i] : 0);
        if (!invert) continue;
        std::fill_n(&at(i, size_), size_, T(0));
        at(i, size_ + i) = 1;
      }
      eliminate(0, first, last, first, end);
      for (Index i = first; i < last; ++i) {
        eliminate(first, i, i + 1, first, end);
        const T pivot = at(i, i);
        if (!detail::is_finite(pivot) || pivot <= 0) return false;
        scale(&at(i, first), 1 / std::sqrt(pivot), end - first);
      }
    }
    return true;
  }

  /// Replaces a right-hand side by the solution.
  void solve(T* x) {
    for (Index i = 0; i < size_; ++i) {
      x[i] /= at(i, i);
      add_scaled(x + i + 1, -x[i], &at(i, i + 1), size_ - i - 1);
    }
    for (Index i = size_ - 1; i >= 0; --i)
      x[i] = (x[i] - dot(&at(i, i + 1), x + i + 1, size_ - i - 1)) / at(i, i);
  }

  /// The logarithm of the matrix's determinant.
  double log_determinant() {
    double sum = 0;
    for (Index i = 0; i < size_; ++i) sum += 2 * std::log(static_cast<double>(at(i, i)));
    return sum;
  }

  /// The trace of the matrix's inverse.
  double inverse_trace() {
    double trace = 0;
    for (Index i = 0; i < size_; ++i) trace += static_cast<double>(dot(&at(i, size_), &at(i, size_), i + 1));
    return trace;
  }

 private:
  static constexpr Index block_size = 16;

  T& at(Index row, Index column) { return rows_[row * stride_ + column]; }

  /// Eliminates the finished rows [first_finished, first) from the rows [first, last), in the columns
  /// [column, end).
  void eliminate(Index first_finished, Index first, Index last, Index column, Index end) {
    const Index depth = first - first_finished, rows = last - first;
    if (depth == 0) return;
    for (Index k = 0; k < depth; ++k) {
      if (rows == 1) {
        negated_[k] = -at(first_finished + k, first);
      } else {
        combine(&negated_[k * rows], -1, &at(first_finished + k, first), 0, &at(first_finished + k, first),
                rows);
      }
    }
    multiply_add<T>({.a = {negated_.data(), rows, depth, 1, rows},
                     .b = rows_.padded() + first_finished * stride_ + column,
                     .b_stride = stride_,
                     .c = rows_.padded() + first * stride_ + column,
                     .c_stride = stride_,
                     .columns = end - column});
  }

  Index size_ = 0, stride_ = 0;
  detail::Buffer<T> rows_, negated_;
};

}  // namespace ganglion::kernel
