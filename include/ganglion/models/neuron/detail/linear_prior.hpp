// What a Neuron or a Perceptron remembers of the rows that it was trained on.
#pragma once

#include "ganglion/core/check.hpp"

namespace ganglion::detail {

/// Changing the net inputs by dz(x) costs weight * curvature / 2 times the mean of dz(x)^2 over the old rows,
/// which are summarized as independent columns.
template <class T>
struct LinearPrior {
  double weight = 0;     ///< The number of rows.
  double curvature = 0;  ///< The mean second derivative of their loss by a net input.
  /// Of each input. Both are empty if the weights come from elsewhere than the default method.
  Vector<T> mean{}, scale{};

  bool has_statistics() const { return mean.size() > 0; }

  void require_valid(Index input_count) const {
    require_non_negative("prior_weight", weight);
    require_non_negative("prior_curvature", curvature);
    require_length("prior_mean", mean, has_statistics() ? input_count : 0);
    require_length("prior_scale", scale, mean.size());
    require_finite_values("prior_mean", mean.data(), mean.size());
    for (const T value : scale)
      require(is_finite(value) && value > 0 && is_finite(1 / value),
              "prior_scale: expected finite values above 0, got ", value);
  }
};

}  // namespace ganglion::detail
