// The "peaks" test surface.
#pragma once

#include <cmath>

#include <ganglion/rbf.hpp>

namespace example {

template <class T>
T evaluate_peaks(T x, T y) {
  const auto gaussian = [](T a, T b) { return std::exp(-a * a - b * b); };
  return 3 * (1 - x) * (1 - x) * gaussian(x, y + 1) -
         10 * (x / 5 - x * x * x - y * y * y * y * y) * gaussian(x, y) - gaussian(x + 1, y) / 3;
}

template <class T>
struct RegressionData {
  ganglion::Matrix<T> X, Y;
};

/// Samples the surface at `row_count` points drawn uniformly from [-3, 3] x [-3, 3].
template <class T>
RegressionData<T> sample_peaks(ganglion::Index row_count, std::uint64_t seed) {
  RegressionData<T> data{ganglion::Random(seed).uniform_matrix<T>(row_count, 2, -3, 3),
                         ganglion::Matrix<T>(row_count, 1)};
  for (ganglion::Index i = 0; i < row_count; ++i) data.Y(i, 0) = evaluate_peaks(data.X(i, 0), data.X(i, 1));
  return data;
}

}  // namespace example
