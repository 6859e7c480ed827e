// The synthetic data that the network's benchmarks share. problems.py has the same for the peers.
#pragma once

#include <cmath>

#include "examples/support/peaks.hpp"

namespace bench {

using example::RegressionData;

/// Generates inputs uniform in [-1, 1], and smooth targets.
template <class T>
RegressionData<T> make_smooth_data(ganglion::Index row_count, ganglion::Index input_count,
                                   ganglion::Index output_count) {
  RegressionData<T> data{ganglion::Random(1).uniform_matrix<T>(row_count, input_count),
                         ganglion::Matrix<T>(row_count, output_count)};
  for (ganglion::Index i = 0; i < row_count; ++i) {
    for (ganglion::Index j = 0; j < output_count; ++j)
      data.Y(i, j) = std::sin(data.X.row(i).sum() / 2 + static_cast<T>(j));
  }
  return data;
}

}  // namespace bench
