// Kohonen's learning rules in plain Eigen, for study. Som computes the same results with vectorized kernels.
//
// The codebook W has one row of weights w_i for each node i. H(c, i) is the neighborhood function h_ci.
#pragma once

#include "ganglion/core/types.hpp"

namespace ganglion::textbook {

/// The best-matching unit, or winner, of the sample x. Ties go to the lowest index.
///
///     c = argmin_i |x - w_i|
template <class T>
Index find_best_matching_unit(const Matrix<T>& W, const Vector<T>& x) {
  Index c = 0;
  (W.rowwise() - x.transpose()).rowwise().squaredNorm().minCoeff(&c);
  return c;
}

/// The Gaussian neighborhood, where D(c, i) is the distance d_ci between two nodes on the grid.
///
///     h_ci = exp(-d_ci^2 / (2 radius^2))
template <class T>
Matrix<T> compute_gaussian_neighborhood(const Matrix<T>& D, T radius) {
  return (-D.array().square() / (2 * radius * radius)).exp();
}

/// The on-line rule: every node moves toward x, by more the closer it is to c on the grid. Returns c.
///
///     w_i += rate h_ci (x - w_i)
template <class T>
Index apply_kohonen_rule(Matrix<T>& W, const Vector<T>& x, const Matrix<T>& H, T rate) {
  const Index c = find_best_matching_unit(W, x);
  for (Index i = 0; i < W.rows(); ++i) W.row(i) += rate * H(c, i) * (x.transpose() - W.row(i));
  return c;
}

/// The batch rule: every node becomes a weighted mean of the rows x of X, where c is each row's
/// best-matching unit. A node outside every row's neighborhood is unchanged.
///
///     w_i = sum_x h_ci x / sum_x h_ci
template <class T>
void apply_batch_kohonen_rule(Matrix<T>& W, const Matrix<T>& X, const Matrix<T>& H) {
  Matrix<T> numerators = Matrix<T>::Zero(W.rows(), W.cols());
  Vector<T> denominators = Vector<T>::Zero(W.rows());
  for (Index row = 0; row < X.rows(); ++row) {
    const Index c = find_best_matching_unit<T>(W, X.row(row));
    numerators += H.row(c).transpose() * X.row(row);
    denominators += H.row(c).transpose();
  }
  for (Index i = 0; i < W.rows(); ++i) {
    if (denominators[i] > 0) W.row(i) = numerators.row(i) / denominators[i];
  }
}

}  // namespace ganglion::textbook
