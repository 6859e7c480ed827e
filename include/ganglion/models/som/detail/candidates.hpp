// Maps that are trained on a sample of the rows, to choose a setting or a start.
#pragma once

#include "ganglion/models/som/detail/batch_learner.hpp"
#include "ganglion/models/som/initialize.hpp"

namespace ganglion::detail {

/// The default plan for rows of this extent, without a prior.
template <class T>
BatchPlan make_default_plan(const SomImpl<T>& map, const RowExtent<T>& extent) {
  constexpr double min_far_fraction = 0.25;
  return {.method = resolve_defaults(BatchSom{}, map.grid, map.options),
          .extreme_distance = extent.extreme_distance,
          .min_far_distance = min_far_fraction * extent.outer_radius};
}

/// Trains a map from a new start on sampled rows, in its present scaling, to judge a setting.
template <class T>
void train_candidate(SomImpl<T>& map, const Matrix<T>& rows, std::int64_t epoch_count = 10) {
  const Dataset<T> data = borrow_data<T>(rows);
  const RowExtent<T> extent(rows, map.options.distance, map.scaling);
  map.options.missing = !kernel::all_finite(make_view(rows));
  initialize_codebook(map, data, extent, 1);
  BatchSomLearner<T> learner(map, data, make_default_plan(map, extent), 1, &rows);
  for (std::int64_t epoch = 0; epoch < epoch_count; ++epoch) learner.run_epoch(epoch, epoch_count);
  map.prior = learner.compute_posterior();
}

/// The mean squared distance from a row to its winner and, by the neighborhood function, to the adjacent
/// nodes. A twist or a fold increases it. The map's prior stands for the rows.
template <class T>
double estimate_distortion(const SomImpl<T>& map) {
  constexpr double neighbor_weight = 0.1;
  const ScaledCodebook<T> codebook = map.codebook();
  const auto get_square = [&](double distance) {
    return std::pow(to_length(distance, codebook.distance), 2);
  };
  double distortion = get_square(map.prior.mean_distance);
  for (Index node = 0; node < map.prior.node_fractions.size(); ++node) {
    for (const Index other : map.grid.neighbours(node))
      distortion += neighbor_weight * map.prior.node_fractions[node] *
                    get_square(codebook.compute_distance(codebook.row(node), other));
  }
  return distortion;
}

/// A wrapped grid can settle with a twist that no later epoch removes. Replaces the start of such a map by
/// the best of several maps of the sampled rows.
template <class T>
void unfold_wrapped_grid(SomImpl<T>& map, const Matrix<T>& sample) {
  constexpr std::int64_t epoch_count = 40;
  constexpr std::uint64_t candidate_count = 6;
  constexpr double min_relative_gain = 0.02;
  const Matrix<T> rows = select_rows_within_range(sample, map.scaling);
  const Distance distance = map.options.distance;
  const Matrix<T> typical_rows =
      select_ordinary_rows(rows, RowExtent<T>(rows, distance, map.scaling), distance, map.scaling);
  double best_score = std::numeric_limits<double>::max();
  for (std::uint64_t index = 0; index < candidate_count && typical_rows.rows() > 0; ++index) {
    SomImpl<T> candidate = map;
    if (index > 0) candidate.options.start = SomStart::samples;
    candidate.options.seed += index;
    train_candidate(candidate, typical_rows, epoch_count);
    const double score = estimate_distortion(candidate);
    if (score >= (1 - min_relative_gain) * best_score) continue;
    best_score = score;
    map.weights = candidate.weights;
  }
}

}  // namespace ganglion::detail
