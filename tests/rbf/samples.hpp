// Data for the tests of default training.
#pragma once

#include "ganglion/rbf.hpp"
#include "support/catch.hpp"

namespace rbf_samples {

/// Rows with a smooth target of their first two inputs, whose standard deviation is 1.
template <class T>
struct Samples {
  gn::Matrix<T> X, Y;

  /// Inputs in [low, high), and uniform noise of at most `noise` on the targets.
  Samples(gn::Random& random, gn::Index row_count, double noise = 0, double low = -1, double high = 1)
      : X(random.uniform_matrix<T>(row_count, 2, low, high)),
        Y((2 * X.col(0).array()).sin() + (X.col(0).array() + 1) * X.col(1).array()) {
    Y += static_cast<T>(noise) * random.uniform_matrix<T>(row_count, 1);
  }

  gn::Rbf<T> train_network(gn::Rbf<T> net = {2, 30}) const {
    gn::train(net, X, Y);
    return net;
  }

  double compute_rmse(const gn::Rbf<T>& net) const { return gn::rmse(Y, net.predict(X)); }
};

}  // namespace rbf_samples
