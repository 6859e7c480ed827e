// The network's definition in plain Eigen, and random networks.
#pragma once

#include "ganglion/rbf.hpp"
#include "support/catch.hpp"

namespace rbf_oracle {

/// The hidden values by their formula, in double.
template <class T>
Eigen::MatrixXd compute_hidden_values(const gn::Rbf<T>& net, const gn::Matrix<T>& X) {
  const double wavelet_factor =
      net.options().basis == gn::Basis::wavelet ? 2 / static_cast<double>(X.cols()) : 0;
  Eigen::MatrixXd values(X.rows(), net.units());
  for (gn::Index row = 0; row < X.rows(); ++row) {
    for (gn::Index unit = 0; unit < net.units(); ++unit) {
      const double u =
          (X.row(row) - net.centres().row(unit)).cwiseQuotient(net.widths().row(unit)).squaredNorm();
      values(row, unit) = (1 - wavelet_factor * u) * std::exp(-u);
    }
  }
  return values;
}

template <class T>
gn::Rbf<T> make_random_network(gn::Index inputs, gn::Index units, gn::Index outputs, gn::Basis basis,
                               gn::Random& random) {
  gn::Rbf<T> net(inputs, units, outputs, {.basis = basis});
  const gn::Matrix<T> centers = random.uniform_matrix<T>(units, inputs);
  net.set_widths(random.uniform_matrix<T>(units, inputs, 0.3, 1 + static_cast<double>(inputs) / 4));
  net.set_centres(centers);  // After the widths, so that no default widths are computed.
  net.set_weights(random.uniform_matrix<T>(outputs, units));
  net.set_thresholds(random.uniform_matrix<T>(outputs, 1));
  return net;
}

/// The outputs by their formula, in double.
template <class T>
Eigen::MatrixXd compute_outputs(const gn::Rbf<T>& net, const gn::Matrix<T>& X) {
  const Eigen::MatrixXd sums =
      compute_hidden_values(net, X).lazyProduct(net.weights().template cast<double>().transpose());
  return sums.rowwise() - net.thresholds().template cast<double>().transpose();
}

}  // namespace rbf_oracle
