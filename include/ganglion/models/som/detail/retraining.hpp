// Compares new rows with what a map has learned, to decide how much of it stays.
#pragma once

#include "ganglion/models/som/detail/candidates.hpp"
#include "ganglion/models/som/detail/drift.hpp"

namespace ganglion::detail {

enum class Continuation {
  reinitialize,  ///< The map is new, or the rows do not resemble the old ones.
  restart,       ///< The weights are only a start.
  merge,         ///< The map reorganizes over the old and the new rows.
  update         ///< The nodes keep their layout, and move by the new rows' share of the evidence.
};

/// The geometry of a codebook, as lengths in the map's metric.
struct CodebookGeometry {
  double spacing = 0;            ///< The median distance between adjacent nodes.
  double radius = 0;             ///< The typical distance of the old rows from their center.
  double max_like_distance = 0;  ///< Most rows like the old ones are within this distance of a node.
  bool is_ordered = true;        ///< Whether adjacent nodes are closer than random pairs.

  template <class T>
  explicit CodebookGeometry(const SomImpl<T>& map) {
    constexpr double max_ordered_ratio = 0.75, max_like_ratio = 1.75;
    constexpr Index min_judged_nodes = 16;
    const ScaledCodebook<T> codebook = map.codebook();
    const Index node_count = map.grid.nodes();
    const auto measure = [&](Index a, Index b) {
      return to_length(codebook.compute_distance(codebook.row(a), b), codebook.distance);
    };
    Random random;
    std::vector<double> adjacent_distances;
    double pair_distance = 0, adjacent_distance = 0;
    for (Index node = 0; node < node_count && node_count > 1; ++node) {
      const Index below = node + map.grid.columns();
      const bool steps_right = (node + 1) % map.grid.columns() > 0 && (node % 2 == 0 || below >= node_count);
      if (!steps_right && below >= node_count) continue;
      adjacent_distance += adjacent_distances.emplace_back(measure(node, steps_right ? node + 1 : below));
      pair_distance += measure(node, (node + 1 + random.below(node_count - 1)) % node_count);
    }
    const double error = to_length(map.prior.mean_distance, codebook.distance);
    spacing = compute_quantile(adjacent_distances, 0.5);
    radius = std::hypot(
        pair_distance / std::numbers::sqrt2 / std::max(1.0, static_cast<double>(adjacent_distances.size())),
        error);
    // Without the old rows' error, the spacing stands for it. It is no guide on a grid of a few nodes.
    max_like_distance =
        max_like_ratio * std::max(error, error > 0 && node_count < min_judged_nodes ? 0 : spacing / 2);
    is_ordered = node_count < min_judged_nodes || adjacent_distance < max_ordered_ratio * pair_distance;
  }
};

/// How many times larger the map's error on held-out rows is than that of a new map.
template <class T>
double compare_with_new_map(const SomImpl<T>& map, const Matrix<T>& rows) {
  constexpr double max_ratio = 1e6;
  const Index held_out_count = rows.rows() / 3;
  const Matrix<T> held_out = rows.bottomRows(held_out_count);
  SomImpl<T> candidate = map;
  train_candidate<T>(candidate, rows.topRows(rows.rows() - held_out_count));
  const double error = measure_lengths(map, held_out).mean();
  return error > 0 ? error / std::max(measure_lengths(candidate, held_out).mean(), error / max_ratio) : 0;
}

/// Fewer distinct rows than this are no evidence against a prior that outweighs them.
inline constexpr Index min_assessed_rows = 8;

/// The distinct rows on which training again is judged. A mere start needs few.
template <class T>
Matrix<T> draw_evidence(const Dataset<T>& data, const SomPrior& prior) {
  constexpr Index max_row_count = 1536, max_start_row_count = 64;
  return select_distinct_rows(draw_rows(data, prior.is_provisional ? max_start_row_count : max_row_count));
}

/// How new rows compare with a trained map. Distances are lengths.
struct RowComparison {
  double row_count, prior_weight, node_count;
  bool is_prior_known;
  CodebookGeometry geometry;
  double radius;     ///< The rows' median distance from their own center.
  double error = 0;  ///< Their median distance from the map.

  static constexpr double narrow_ratio = 0.55, wide_ratio = 1.6, max_overlap_ratio = 3;
  /// One set of rows dominates another that it outnumbers by this factor.
  static constexpr double dominant_ratio = 4;

  double weight_ratio() const { return row_count / prior_weight; }
  bool is_narrow() const { return radius < narrow_ratio * geometry.radius; }
  bool is_wide() const { return radius > wide_ratio * geometry.radius; }
  bool is_far() const { return error > max_overlap_ratio * geometry.radius; }

  /// For rows like the old ones. A map of few rows for its nodes has no layout worth keeping.
  Continuation continue_with_like_rows() const {
    const double min_weight =
        node_count * std::clamp(dominant_ratio * weight_ratio(), 1 / dominant_ratio, 1.0);
    return prior_weight < std::max<double>(min_weight, min_assessed_rows) || weight_ratio() >= dominant_ratio
               ? Continuation::merge
               : Continuation::update;
  }

  /// `gain` is the result of compare_with_new_map().
  Continuation choose_continuation(double gain) const {
    constexpr double min_gain = 1.2, min_narrow_gain = 3, certain_gain = 1e4;
    constexpr double min_merged_fraction = 0.1, min_cluster_ratio = 0.03;
    if (error > geometry.max_like_distance && gain > min_gain) {
      // Narrow rows near the map are a new cluster among the old ones, unless they are far finer than those.
      const bool is_cluster = is_narrow() && radius > min_cluster_ratio * geometry.max_like_distance;
      return is_cluster ? Continuation::merge : Continuation::reinitialize;
    }
    // Rows that the map cannot resolve have another scale, if they are too many to be a part of the old
    // range.
    const bool is_finer =
        gain > certain_gain || (row_count >= std::min(node_count, prior_weight / 2) &&
                                gain * std::sqrt(std::min(weight_ratio(), 1.0)) > min_narrow_gain);
    if (is_finer || (is_wide() && gain > 1)) return Continuation::reinitialize;
    if (!is_prior_known && !is_narrow() && gain > 1 && row_count >= node_count) return Continuation::restart;
    return gain > min_gain && weight_ratio() >= min_merged_fraction ? Continuation::merge
                                                                    : continue_with_like_rows();
  }
};

/// Decides how an initialized map continues on `row_count` rows, of which `evidence` is a sample. It
/// translates the map if they show a drift, and fills in what is unknown of the prior.
template <class T>
Continuation assess_rows(SomImpl<T>& map, const Matrix<T>& evidence, double row_count) {
  constexpr double assumed_rows_per_node = 10;
  const Distance distance = map.options.distance;
  Matrix<T> rows = select_rows_within_range(evidence, map.scaling);
  // Values beyond the map's range have another magnitude, or else are an error that the search reports.
  if ((evidence.rows() >= min_assessed_rows || (map.prior.weight > 0 && row_count >= map.prior.weight)) &&
      2 * rows.rows() < evidence.rows())
    return Continuation::reinitialize;
  if (rows.rows() == 0)
    return map.prior.node_fractions.size() > 0 ? Continuation::update : Continuation::restart;
  const RowExtent<T> extent(rows, distance, map.scaling);
  rows = select_ordinary_rows(rows, extent, distance, map.scaling);
  const double radius = to_length(extent.median_radius, distance);
  const CodebookGeometry geometry(map);

  SomPrior& prior = map.prior;
  const bool is_prior_known = prior.weight > 0, was_trained = map.state.epochs > 0 || map.state.steps > 0;
  if (prior.is_provisional || (!is_prior_known && !was_trained && !geometry.is_ordered)) {
    // From a start that is no closer to the rows than their own center, all nodes would collapse to one
    // point.
    return compute_median(measure_lengths(map, rows)) < radius ? Continuation::restart
                                                               : Continuation::reinitialize;
  }
  const auto node_count = static_cast<double>(map.grid.nodes());
  if (!is_prior_known) prior.weight = assumed_rows_per_node * node_count;
  if (prior.node_fractions.sum() == 0) prior.node_fractions.setConstant(map.grid.nodes(), 1 / node_count);

  RowComparison comparison{row_count, prior.weight, node_count, is_prior_known, geometry, radius};
  if (prior.weight < node_count && comparison.weight_ratio() >= RowComparison::dominant_ratio)
    return Continuation::reinitialize;
  const bool has_evidence = rows.rows() >= min_assessed_rows;
  if (has_evidence && !comparison.is_narrow() && !comparison.is_wide() && distance != Distance::cosine)
    correct_drift(map, rows, geometry.max_like_distance);
  comparison.error = compute_median(measure_lengths(map, rows));
  if (comparison.is_far() && (has_evidence || (rows.rows() > 1 && row_count >= prior.weight)))
    return Continuation::reinitialize;
  return has_evidence ? comparison.choose_continuation(compare_with_new_map(map, rows))
                      : comparison.continue_with_like_rows();
}

/// Whether the scaling is chosen again, which it is unless the old rows are much of the evidence.
inline bool refits_scaling(Continuation continuation, const SomPrior& prior, double row_count) {
  return continuation != Continuation::update &&
         (continuation != Continuation::merge || row_count >= 2 * prior.weight);
}

/// Whether the map has more nodes than it has learned rows, so that the nodes with hits stand for those rows.
template <class T>
bool is_sparse_merge(const SomImpl<T>& map, Continuation continuation) {
  return continuation == Continuation::merge && map.prior.weight < static_cast<double>(map.grid.nodes());
}

/// The sampled rows and the nodes that have hits, in random order.
template <class T>
Matrix<T> append_hit_nodes(const SomImpl<T>& map, const Matrix<T>& sample) {
  const Matrix<T> nodes = select_rows_if(map.weights,
                                         [&](Index node) { return map.prior.node_fractions[node] > 0; }),
                  new_rows = select_rows_within_range(sample, map.scaling);
  Matrix<T> rows(nodes.rows() + new_rows.rows(), nodes.cols());
  rows.topRows(nodes.rows()) = nodes;
  rows.bottomRows(new_rows.rows()) = new_rows;
  return draw_rows(borrow_data<T>(rows), rows.rows());
}

/// Initializes the map if `continuation` says so, and returns the plan of its epochs.
template <class T>
BatchPlan begin_continuation(SomImpl<T>& map, Continuation continuation, const Dataset<T>& data,
                             const Matrix<T>& sample, int threads) {
  constexpr double extreme_like_ratio = 3;
  const RowExtent<T> extent(sample, map.options.distance, map.scaling);
  BatchPlan plan = make_default_plan(map, extent);
  if (continuation == Continuation::reinitialize) initialize_codebook(map, data, extent, threads);
  if (continuation == Continuation::reinitialize && map.grid.is_wrapped()) {
    constexpr double unfolded_side_fraction = 0.125;
    unfold_wrapped_grid(map, sample);
    plan.method.radius =
        resolve_radius({}, map.grid, map.options.neighbourhood, unfolded_side_fraction, Decay::inverse);
  }
  if (continuation == Continuation::restart && !CodebookGeometry(map).is_ordered)
    plan.method = resolve_defaults(BatchSom{}, map.grid,
                                   {.neighbourhood = map.options.neighbourhood, .start = SomStart::samples});
  if (is_sparse_merge(map, continuation)) {
    // The nodes of a few rows may coincide or lie on a line, and would then stay so.
    const Matrix<T> rows = append_hit_nodes(map, sample);
    const RowExtent<T> joint_extent(rows, map.options.distance, map.scaling);
    SomImpl<T> start = map;
    start.options.missing = true;  // The search of all rows reports a NaN that is not allowed.
    initialize_codebook(start, borrow_data<T>(rows), joint_extent, 1);
    plan = make_default_plan(map, joint_extent);
    plan.start = start.weights.template cast<double>();
  }
  if (continuation == Continuation::merge) plan.prior_use = PriorUse::rows;
  if (continuation != Continuation::update) return plan;
  const CodebookGeometry geometry(map);
  const double last_radius = plan.method.radius.end(),
               max_length = std::max(geometry.radius, extreme_like_ratio * geometry.max_like_distance);
  return {.method = {.radius = map.prior.radius > 0 ? map.prior.radius : last_radius},
          .prior_use = PriorUse::anchors,
          .extreme_distance =
              map.options.distance == Distance::cosine ? max_length * max_length / 2 : max_length};
}

}  // namespace ganglion::detail
