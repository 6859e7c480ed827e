// The synthetic data of the SOM benchmarks. The peers draw theirs from the same distributions.
#pragma once

#include <ganglion/som.hpp>

namespace bench {

/// Samples 20 Gaussian clusters of standard deviation 1, whose centers have standard deviation 4.
inline ganglion::Matrix<float> make_clusters(ganglion::Index row_count, ganglion::Index column_count) {
  ganglion::Random random(1);
  ganglion::Matrix<float> centers(20, column_count), X(row_count, column_count);
  for (float& value : centers.reshaped()) value = static_cast<float>(4 * random.normal());
  for (ganglion::Index row = 0; row < row_count; ++row) {
    X.row(row) = centers.row(random.below(20));
    for (float& value : X.row(row)) value += static_cast<float>(random.normal());
  }
  return X;
}

}  // namespace bench
