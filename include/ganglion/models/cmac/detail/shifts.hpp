#pragma once

#include <numeric>
#include <utility>
#include <vector>

#include "ganglion/models/cmac/detail/resolution.hpp"

namespace ganglion::detail {

/// The squared distance around a ring of `layers` levels from layer 0's corner to that of `layer`.
inline Index compute_squared_distance(Index layer, Index multiple, Index layers) {
  const Index shift = layer * multiple % layers, distance = std::min(shift, layers - shift);
  return distance * distance;
}

/// Axis by axis, the odd multiple that keeps the layers' corners farthest apart. It has no factor in common
/// with the number of layers, so that each level starts a new block in exactly one layer.
inline std::vector<Index> choose_odd_multiples(Index inputs, Index layers) {
  std::vector<Index> multiples, distances(to_size(layers / 2 + 1));
  for (Index axis = 0; axis < inputs; ++axis) {
    Index best_multiple = 1;
    std::pair<Index, Index> best_separation{
        -1, 0};  // The minimum squared distance, and minus how often it occurs.
    for (Index multiple = 2 * axis + 1; multiple <= 2 * axis + 1 + layers; multiple += 2) {
      if (std::gcd(multiple, layers) != 1) continue;
      std::pair<Index, Index> separation{inputs * layers * layers, 0};
      for (Index layer = 1; layer <= layers / 2 && separation >= best_separation; ++layer) {
        const Index distance = distances[to_size(layer)] + compute_squared_distance(layer, multiple, layers);
        if (distance < separation.first) separation = {distance, 0};
        if (distance == separation.first) --separation.second;
      }
      if (separation > best_separation) {
        best_separation = separation;
        best_multiple = multiple;
      }
    }
    for (Index layer = 1; layer <= layers / 2; ++layer)
      distances[to_size(layer)] += compute_squared_distance(layer, best_multiple, layers);
    multiples.push_back(best_multiple);
  }
  return multiples;
}

/// The shift of each layer (row) on each axis (column): level q is in block (q + shift) / layers.
/// It is 0 on an axis that is not continuous.
inline Eigen::MatrixXi make_layer_shifts(const std::vector<Axis>& axes, const CmacOptions& options) {
  const Index inputs = std::ssize(axes), layers = options.layers;
  const Eigen::MatrixXi& custom_shifts = options.custom_shifts;
  if (custom_shifts.size() > 0) {
    require(options.shifts == Shifts::odd, "shifts: expected either this or custom_shifts, got both");
    require_shape("custom_shifts", custom_shifts.rows(), custom_shifts.cols(), layers, inputs);
    for (Index i = 0; i < custom_shifts.size(); ++i) {
      require_between("custom_shifts", custom_shifts.data()[i], 0,
                      is_continuous(axes[to_size(i / layers)]) ? layers - 1 : 0);
    }
    return custom_shifts;
  }
  const std::vector<Index> multiples =
      options.shifts == Shifts::odd ? choose_odd_multiples(std::ranges::count_if(axes, is_continuous), layers)
                                    : std::vector<Index>(to_size(inputs), 1);
  Eigen::MatrixXi shifts(layers, inputs);
  auto next_multiple = multiples.begin();
  for (Index axis = 0; axis < inputs; ++axis) {
    const Index multiple = is_continuous(axes[to_size(axis)]) ? *next_multiple++ : 0;
    for (Index layer = 0; layer < layers; ++layer)
      shifts(layer, axis) = static_cast<int>((layers - layer) * multiple % layers);
  }
  return shifts;
}

}  // namespace ganglion::detail
