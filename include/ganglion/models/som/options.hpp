// The options of a self-organizing map and of its two training methods.
#pragma once

#include "ganglion/models/som/grid.hpp"
#include "ganglion/optim/schedule.hpp"

namespace ganglion {

/// The factor h by which a node at grid distance d from the best-matching unit learns, for a radius r.
enum class Neighbourhood {
  gaussian,      ///< exp(-d^2 / (2 r^2))
  cut_gaussian,  ///< The same up to d = r, and 0 beyond.
  bubble         ///< 1 up to d = r, and 0 beyond.
};

constexpr auto enumerator_names(Neighbourhood) { return std::array{"gaussian", "cut_gaussian", "bubble"}; }

/// How the first training initializes the codebook, unless set_weights() has set it.
enum class SomStart {
  pca,     ///< Evenly along the data's first principal components: on a plane, a ring or a torus.
  samples  ///< On rows drawn at random.
};

constexpr auto enumerator_names(SomStart) { return std::array{"pca", "samples"}; }

struct SomOptions {
  Distance distance = Distance::euclidean;
  Neighbourhood neighbourhood = Neighbourhood::gaussian;
  SomStart start = SomStart::pca;
  bool missing = false;    ///< Whether NaN in a sample means a missing value, and is no error.
  std::uint64_t seed = 0;  ///< For SomStart::samples.
};

/// The progress of a map's training.
struct SomState {
  bool initialized = false;  ///< If false, train() first initializes the codebook by SomOptions::start.
  std::int64_t steps = 0;    ///< On-line steps so far.
  std::int64_t epochs = 0;   ///< Batch epochs so far.
};

/// The default method: the batch rule, with standardization if the columns differ in units, without outliers,
/// and with what the map has already learned as a prior.
struct AutomaticSom {};

/// Batch training: each epoch sets every node to the mean of the samples, weighted by the neighborhood.
struct BatchSom {
  Ramp radius{};
  /// The epochs that the schedule spans, counted by the map over all calls; 0 spans just this call.
  std::int64_t length = 0;
};

/// On-line training: each sample moves its best-matching unit and that unit's neighbors toward it.
struct OnlineSom {
  Ramp rate{};
  Ramp radius{};
  /// The steps that the schedules span, counted by the map over all calls; 0 spans just this call.
  std::int64_t length = 0;
  double tolerance = 0;  ///< Stop once every sample's squared distance from its winner is below this.
};

namespace detail {

inline constexpr double max_radius = 1e9;
inline constexpr std::int64_t max_step_count = std::int64_t{1} << 62;

/// `radius`, checked, or if it is not set a default that starts at `side_fraction` of the grid's longer side.
inline Ramp resolve_radius(const Ramp& radius, const Grid& grid, Neighbourhood neighbourhood,
                           double side_fraction, Decay decay) {
  radius.check("radius", max_radius);
  if (radius.is_set()) return radius;
  const auto side = static_cast<double>(std::max(grid.rows(), grid.columns()));
  // A neighborhood that covers the whole grid would collapse all nodes to one point.
  const double max_fraction = grid.is_wrapped() ? 0.35 : 0.75;
  // On a small grid adjacent nodes are far apart in the data, so they must end up nearly independent.
  constexpr double last_side_fraction = 0.1, min_last_radius = 0.3, max_last_radius = 0.64;
  const double last_radius = std::clamp(last_side_fraction * side, min_last_radius, max_last_radius);
  if (neighbourhood == Neighbourhood::gaussian)
    return {std::max(std::min(side_fraction, max_fraction) * side, 1.0), last_radius, decay};
  return {std::max(std::min(2 * side_fraction, max_fraction) * side, 1.5),
          last_radius < max_last_radius ? 2 * min_last_radius : 1, decay};
}

/// The checked method with its defaults. A topologically ordered codebook needs no ordering phase.
inline BatchSom resolve_defaults(BatchSom method, const Grid& grid, const SomOptions& options) {
  const bool is_ordered = options.start == SomStart::pca;
  method.radius = resolve_radius(method.radius, grid, options.neighbourhood, is_ordered ? 0.25 : 0.75,
                                 is_ordered ? Decay::inverse : Decay::geometric);
  require_at_least("length", method.length, 0);
  return method;
}

inline OnlineSom resolve_defaults(OnlineSom method, const Grid& grid, const SomOptions& options) {
  if (!method.rate.is_set()) method.rate = {0.5, 0.01};
  method.rate.check("rate", 1);
  method.radius = resolve_radius(method.radius, grid, options.neighbourhood, 0.5, Decay::inverse);
  require_at_least("length", method.length, 0);
  require_non_negative("tolerance", method.tolerance);
  return method;
}

}  // namespace detail
}  // namespace ganglion
