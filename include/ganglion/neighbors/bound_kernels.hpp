// The best-matching units of many samples. Register tiles give every point a score, which is a lower bound on
// its reduced distance. Only the points that the scores cannot exclude get an exact distance.
#pragma once

#include "ganglion/kernel/product.hpp"
#include "ganglion/neighbors/distance.hpp"

namespace ganglion::kernel {

/// features = scale * x - center for each row x, with 0 for NaN.
template <class T>
struct CenterArguments {
  detail::View<T> rows;            ///< Contiguous.
  detail::Padded<const T> center;  ///< Padded with zeros to whole cache lines.
  bool normalizes;                 ///< Whether scale is the row's inverse norm, and not 1.
  detail::Padded<T> features;
  Index stride;               ///< Whole cache lines.
  T* squares;                 ///< Gets each row's sum of squared features.
  detail::Padded<T> masks{};  ///< If given, laid out like features; gets 0 for NaN and -1 elsewhere.
};

/// The number of features of a projection: one for each axis, and the residual's norm.
inline constexpr Index projected_depth = 32;

/// Replaces centered rows by their coordinates along orthonormal axes and a bound on the residual's norm.
template <class T>
struct ProjectArguments {
  detail::View<T> rows;  ///< Contiguous, and readable up to a multiple of `bound_tile_rows`.
  const T* squares;      ///< The rows' squared norms.
  const T* axes;         ///< In columns, of which the last is zero.
  T tolerance;
  T* features;
  PrefetchQueue* prefetch_queue;
};

/// The terms that a score sums over the features, starting from the point's initial score.
enum class Score { products, squares, absolutes };

/// Scores a block of samples against the points, which are packed in panels of get_panel_size(): a row of
/// initial scores, then one row for each feature.
template <class T>
struct ScoreArguments {
  Score score;
  const T* panels;
  Index point_count, depth;
  const T* features;  ///< Read, and scored, up to a multiple of `bound_tile_rows` rows.
  const T* masks;     ///< For squares and absolutes.
  Index stride, rows;
  T* minima;           ///< For each row and selected panel, the lane-wise minimum of the panel's Packs.
  T* scores;           ///< Receives every score, in whole panels, if the bounds are loose; otherwise null.
  Index score_stride;  ///< Of `minima` and `scores`.
  const int* panel_indices;  ///< The panels that may hold a nearest point.
  Index panel_count;
  PrefetchQueue* prefetch_queue;
};

inline constexpr Index bound_tile_rows = 12, max_bound_rows = 4 * bound_tile_rows;

/// Finds exact matches from scores, given that reduced_distance * (1 + tolerance) >= score + offset.
template <class T>
struct RefineArguments {
  Codebook<T> codebook;
  detail::View<T> rows;  ///< The samples themselves, contiguous.
  const int* present_counts;
  const T* offsets;
  T tolerance;
  bool scores_skip_nan;  ///< Whether the scores hold for rows with NaN too.
  bool finds_second;     ///< Whether to find the second-nearest point too.
  Nearest<T>* matches;
};

/// Pairs of a row and a point whose exact distances are required. Batching them overlaps their latencies.
struct CandidateList {
  static constexpr Index capacity = 512;
  int rows[capacity], point_indices[capacity];
  Index count = 0, evaluated_count = 0;
};

}  // namespace ganglion::kernel

#define GANGLION_KERNEL "ganglion/neighbors/bound_kernels.inl"
#include "ganglion/kernel/each_target.inl"

namespace ganglion::kernel {

template <class T>
Index get_panel_size() {
  return dispatch<T>([](auto target) { return get_panel_size(target, T()); });
}

template <class T>
void center_rows(const CenterArguments<T>& arguments) {
  dispatch<T>([&](auto target) { center_rows(target, arguments); });
}

template <class T>
void project_rows(const ProjectArguments<T>& arguments) {
  dispatch<T>([&](auto target) { project_rows(target, arguments); });
}

/// Writes a lower bound on the reduced distances between each row and each panel to `bounds`.
template <class T>
void compute_panel_bounds(const ScoreArguments<T>& scoring, const RefineArguments<T>& refinement, T* bounds,
                          Index stride) {
  dispatch<T>([&](auto target) { compute_panel_bounds(target, scoring, refinement, bounds, stride); });
}

/// Lists the panels that may hold a row's nearest point, and returns their number. By the triangle
/// inequality, that point is at most twice as far from the row's previous match as the row itself is.
/// `bounds` is the result of compute_panel_bounds() for the codebook, and its stride is whole cache lines.
template <class T>
Index select_panels(const RefineArguments<T>& refinement, const int* previous_matches,
                    detail::PaddedInput<T> bounds, Index stride, int* panel_indices) {
  return dispatch<T>([&](auto target) {
    return select_panels(target, refinement, previous_matches, bounds.get(), stride, panel_indices);
  });
}

/// Finds the rows' matches, exhaustively if there are no panels. Returns the approximate number of exact
/// distances that it computed.
template <class T>
Index search_rows(const ScoreArguments<T>& scoring, const RefineArguments<T>& refinement) {
  return dispatch<T>([&](auto target) { return search_rows(target, scoring, refinement); });
}

}  // namespace ganglion::kernel
