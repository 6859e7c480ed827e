// Gram-Schmidt on the array kernels.
#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include "ganglion/kernel/vector.hpp"

namespace ganglion::kernel {

/// Makes the rows orthonormal. A row that depends on the earlier ones becomes zero.
template <class T>
void orthonormalize(Matrix<T>& rows) {
  constexpr double min_magnitude = 1e-300;  // Below this, a row's reciprocal overflows.
  constexpr double min_length = 1e-10;      // Below this, what is left of a row is rounding error.
  const Index columns = rows.cols();
  std::vector<const T*> basis;
  for (Index i = 0; i < rows.rows(); ++i) {
    T* const row = &rows(i, 0);
    T largest = 0;
    for (Index j = 0; j < columns; ++j) largest = std::max(largest, std::abs(row[j]));
    if (largest > min_magnitude) scale(row, 1 / largest, columns);
    // A row that loses much of its length is left with rounding errors, which a further sweep removes.
    T length = std::sqrt(dot(row, row, columns));
    for (T previous_length = std::numeric_limits<T>::max();
         length < previous_length / 2 && length > min_length;) {
      for (const T* earlier : basis) add_scaled(row, -dot(row, earlier, columns), earlier, columns);
      previous_length = std::exchange(length, std::sqrt(dot(row, row, columns)));
    }
    scale(row, length > min_length ? 1 / length : 0, columns);
    if (length > min_length) basis.push_back(row);
  }
}

}  // namespace ganglion::kernel
