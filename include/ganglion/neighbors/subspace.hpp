// The principal axes of a set of rows, by subspace iteration.
#pragma once

#include "ganglion/core/buffer.hpp"
#include "ganglion/core/random.hpp"
#include "ganglion/kernel/orthonormal.hpp"
#include "ganglion/kernel/product.hpp"

namespace ganglion::detail {

/// Orthonormal axes, with a transposed copy for the product kernel.
template <class T>
class OrthonormalBasis {
 public:
  OrthonormalBasis() = default;
  explicit OrthonormalBasis(Matrix<double> directions)
      : rows_(std::move(directions)),
        stride_(round_up(axis_count(), cache_line_size<T>)),
        columns_(rows_.cols() * stride_) {
    kernel::orthonormalize(rows_);
    for (Index j = 0; j < rows_.cols(); ++j) {
      for (Index i = 0; i < axis_count(); ++i) columns_[j * stride_ + i] = static_cast<T>(rows_(i, j));
    }
  }

  Index axis_count() const { return rows_.rows(); }
  const Matrix<double>& rows() const { return rows_; }

  /// One row for each input, padded with zeros.
  const T* columns() const { return columns_.data(); }

  /// The stride of those rows, and of the rows of coordinates.
  Index stride() const { return stride_; }

  void project(const View<T>& centered, Padded<T> coordinates) const {
    kernel::multiply<T>({.a = centered,
                         .b = columns_.padded(),
                         .b_stride = stride_,
                         .c = coordinates,
                         .c_stride = stride_,
                         .columns = axis_count()});
  }

  /// Adds transpose(coordinates) * centered to `scatter_products`, which has the stride of `centered`. After
  /// project(), that is the product of each axis with the rows' scatter matrix: one step of power iteration.
  void add_scatter_products(const PaddedView<T>& centered, const T* coordinates,
                            Padded<T> scatter_products) const {
    kernel::multiply_add<T>({.a = {coordinates, axis_count(), centered.rows, 1, stride_},
                             .b = centered.padded,
                             .b_stride = centered.row_stride,
                             .c = scatter_products,
                             .c_stride = centered.row_stride,
                             .columns = centered.columns});
  }

 private:
  Matrix<double> rows_;
  Index stride_ = 0;
  Buffer<T> columns_;
};

/// The first `column_count` values of `row_count` rows with the given stride, in double.
template <class T>
Matrix<double> copy_as_double(const T* values, Index row_count, Index column_count, Index stride) {
  return Eigen::Map<const Matrix<T>>(values, row_count, stride)
      .leftCols(column_count)
      .template cast<double>();
}

}  // namespace ganglion::detail
