// The CMAC's mathematics in plain Eigen, for reading: binary fields on axes that are not periodic, with dense
// matrices C and H. gn::Cmac computes the same values from the active cells alone, and the tests compare
// them, and adds an intercept, which is 0 in the textbook.
#pragma once

#include <cmath>

#include "ganglion/core/types.hpp"

namespace ganglion::textbook {

/// The level of a value in a range of `level_count` equal levels, clamped to that range:
///
///     q = floor(level_count (x - min) / (max - min))
template <class T>
int quantize_value(T x, T min, T max, int level_count) {
  const T level = std::floor(static_cast<T>(level_count) * (x - min) / (max - min));
  return static_cast<int>(std::clamp(level, T(0), static_cast<T>(level_count - 1)));
}

/// An input's row c of the activation matrix C: 1 for the active cell of each layer, and 0 for the other
/// cells. With L layers, a block is L levels wide. Layer k shifts axis i by s(k, i), and puts level q(i) in
/// block
///
///     b(k, i) = floor((q(i) + s(k, i)) / L)
///
/// A cell is a layer and one block on each axis. Its index has the digits k, b(k, 0), b(k, 1), and so on.
template <class T>
Eigen::RowVectorX<T> compute_activation_row(const Eigen::VectorXi& levels,
                                            const Eigen::VectorXi& level_counts,
                                            const Eigen::MatrixXi& shifts) {
  const auto layer_count = static_cast<int>(shifts.rows());
  // The highest level under the largest shift is in the last block.
  const Eigen::VectorXi block_counts = (level_counts.array() - 1 + layer_count - 1) / layer_count + 1;
  Eigen::RowVectorX<T> c = Eigen::RowVectorX<T>::Zero(Index{layer_count} * block_counts.prod());
  for (Index layer = 0; layer < layer_count; ++layer) {
    Index cell = layer;
    for (Index i = 0; i < levels.size(); ++i) {
      const int block = (levels[i] + shifts(layer, i)) / layer_count;
      cell = cell * block_counts[i] + block;
    }
    c[cell] = 1;
  }
  return c;
}

/// The outputs, with one row for each row of C. H is cells x slots, and has a 1 at each cell's slot; without
/// hashing it is the identity. W is slots x outputs.
///
///     Y = C H W
template <class T>
Matrix<T> compute_cmac_outputs(const Matrix<T>& C, const Matrix<T>& H, const Matrix<T>& W) {
  return C * H * W;
}

/// One least-mean-squares step toward the target d, which removes the fraction `rate` of the error:
///
///     g = c H,    W += rate g' (d - g W) / (g g')
///
/// If no two active cells share a slot, g g' is L, and each active weight changes by rate (d - y) / L.
template <class T>
void apply_lms_step(Matrix<T>& W, const Eigen::RowVectorX<T>& c, const Matrix<T>& H,
                    const Eigen::RowVectorX<T>& target, T rate) {
  const Eigen::RowVectorX<T> g = c * H;
  const Eigen::RowVectorX<T> error = target - g * W;
  W += rate / g.squaredNorm() * g.transpose() * error;
}

}  // namespace ganglion::textbook
