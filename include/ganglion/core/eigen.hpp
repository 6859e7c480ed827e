// Eigen, with one correction for version 3.4.0.
#pragma once

#include "ganglion/core/config.hpp"

#include <Eigen/Core>

static_assert(EIGEN_VERSION_AT_LEAST(3, 4, 0), "ganglion requires Eigen 3.4 or later");

#if !EIGEN_VERSION_AT_LEAST(3, 4, 1)
/// Eigen 3.4.0 leaves the inner stride out of a reshaped view's outer stride. For a column of a row-major
/// Matrix, `X.col(1).reshaped(3, 4)` then has wrong values, and so has its copy in another Matrix, which no
/// call of ours could detect. This applies only to the affected types, and does not change their layout.
template <class Nested, int Rows, int Columns, int Order>
  requires(Eigen::internal::traits<Eigen::Reshaped<Nested, Rows, Columns, Order>>::HasDirectAccess != 0 &&
           Nested::InnerStrideAtCompileTime != 1 && Rows != 1 && Columns != 1)
class Eigen::ReshapedImpl<Nested, Rows, Columns, Order, Eigen::Dense>
    : public Eigen::internal::ReshapedImpl_dense<Nested, Rows, Columns, Order, true> {
  using Base = Eigen::internal::ReshapedImpl_dense<Nested, Rows, Columns, Order, true>;

 public:
  using Base::Base;
  using Base::operator=;

  // NOLINTNEXTLINE(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)
  Eigen::Index outerStride() const { return Base::outerStride() * this->innerStride(); }
};
#endif
