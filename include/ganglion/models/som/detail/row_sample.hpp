// A sample of the training rows, on which a map's settings are chosen, and its robust statistics.
#pragma once

#include <string_view>
#include <unordered_set>

#include "ganglion/models/som/detail/som_impl.hpp"
#include "ganglion/neighbors/k_means.hpp"

namespace ganglion::detail {

/// Up to `max_count` rows with a weight above 0, one from each of as many equal intervals, in random order.
/// Every rank gets the same rows. Infinite values become NaN; the search of the whole table reports them.
template <class T>
Matrix<T> draw_rows(const Dataset<T>& data, Index max_count) {
  const Index count = std::min(max_count, count_weighted_rows(data).second);
  Matrix<T> rows = sample_weighted_rows(data, count, 0);
  std::replace_if(
      rows.data(), rows.data() + rows.size(), [](T value) { return !is_finite(value); },
      std::numeric_limits<T>::quiet_NaN());
  return rows;
}

template <class T>
GANGLION_NOINLINE Matrix<T> copy_selected_rows(const Matrix<T>& rows, const std::vector<Index>& indices) {
  Matrix<T> selected(std::ssize(indices), rows.cols());
  for (Index i = 0; i < selected.rows(); ++i)
    std::copy_n(&rows(indices[to_size(i)], 0), rows.cols(), &selected(i, 0));
  return selected;
}

/// The rows whose index satisfies `is_selected`.
template <class T>
Matrix<T> select_rows_if(const Matrix<T>& rows, const auto& is_selected) {
  std::vector<Index> indices;
  indices.reserve(to_size(rows.rows()));
  for (Index row = 0; row < rows.rows(); ++row) {
    if (is_selected(row)) indices.push_back(row);
  }
  return copy_selected_rows(rows, indices);
}

/// The first copy of each row that has a value.
template <class T>
Matrix<T> select_distinct_rows(const Matrix<T>& rows) {
  std::unordered_set<std::string_view> seen_rows;
  return select_rows_if(rows, [&](Index row) {
    const T* const x = &rows(row, 0);
    return !std::all_of(x, x + rows.cols(), [](T value) { return is_nan(value); }) &&
           seen_rows.emplace(reinterpret_cast<const char*>(x), to_size(rows.cols()) * sizeof(T)).second;
  });
}

/// The value below which this fraction of the values lie, or 0 if there are none.
inline double compute_quantile(std::vector<double> values, double fraction) {
  if (values.empty()) return 0;
  const auto quantile =
      values.begin() + static_cast<Index>(fraction * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), quantile, values.end());
  return *quantile;
}

/// The values of a column that are not NaN, among its first `max_row_count`.
template <class T>
std::vector<double> gather_present_values(const View<T>& rows, Index column, Index max_row_count) {
  std::vector<double> values;
  values.reserve(to_size(std::min(rows.rows, max_row_count)));
  for (Index row = 0; row < std::min(rows.rows, max_row_count); ++row) {
    if (!is_nan(rows(row, column))) values.push_back(static_cast<double>(rows(row, column)));
  }
  return values;
}

/// Whether a row's values are within the range that `scaling` allows.
template <class T>
bool is_within_range(const T* x, Index column_count, const MapScaling<T>& scaling) {
  for (Index j = 0; j < column_count; ++j) {
    if (!is_nan(x[j]) && std::abs(x[j]) * scaling.get_factor(j) >= kernel::max_magnitude<T>) return false;
  }
  return true;
}

template <class T>
bool is_within_range(const Matrix<T>& rows, const MapScaling<T>& scaling) {
  for (Index row = 0; row < rows.rows(); ++row) {
    if (!is_within_range(&rows(row, 0), rows.cols(), scaling)) return false;
  }
  return true;
}

template <class T>
Matrix<T> select_rows_within_range(const Matrix<T>& rows, const MapScaling<T>& scaling) {
  return select_rows_if(rows,
                        [&](Index row) { return is_within_range(&rows(row, 0), rows.cols(), scaling); });
}

/// The matches of sampled rows, which may have NaN whatever the map's options.
template <class T>
Matches<T> match_sampled_rows(const ScaledCodebook<T>& codebook, const Matrix<T>& rows) {
  const bool has_nan =
      std::any_of(rows.data(), rows.data() + rows.size(), [](T value) { return is_nan(value); });
  return find_best_matching_units<T>(codebook, make_view(rows),
                                     {.allows_missing = has_nan, .thread_limit = 1}, true);
}

/// Rows that stand for the data, in scaled units and without NaN, with their winners.
template <class T>
struct MatchedRows {
  Matrix<T> rows;
  std::vector<int> winners;
  double noise = 0;  ///< The standard deviation, in any direction, of the data around these rows.
};

/// Writes one row to x in scaled units, normalized under cosine distance. Its winner supplies missing values.
template <class T>
void complete_row(const ScaledCodebook<T>& codebook, const View<T>& row, Index winner, T* x) {
  copy_scaled_rows(row, codebook.column_factors, x);
  const auto present_count = std::count_if(x, x + row.columns, [](T value) { return !is_nan(value); });
  const T scale = kernel::compute_sample_scale(x, row.columns, present_count, codebook.distance);
  for (Index j = 0; j < row.columns; ++j) x[j] = is_nan(x[j]) ? codebook.row(winner)[j] : scale * x[j];
}

/// The same for the rows of `table` at `indices`.
template <class T>
MatchedRows<T> complete_rows(const ScaledCodebook<T>& codebook, const View<T>& table,
                             const std::vector<Index>& indices, const Eigen::VectorXi& winners) {
  MatchedRows<T> matched{Matrix<T>(std::ssize(indices), table.columns), {}};
  for (const Index index : indices) {
    complete_row(codebook, table.middle_rows(index, 1), winners[index],
                 &matched.rows(std::ssize(matched.winners), 0));
    matched.winners.push_back(winners[index]);
  }
  return matched;
}

/// The indices of a bounded number of rows, without those that have no winner or are much farther from theirs
/// than the others.
template <class T>
std::vector<Index> select_typical_rows(const Matches<T>& matches, Index column_count) {
  constexpr Index max_value_count = Index{1} << 21, min_row_limit = 4000, max_row_limit = 20000;
  constexpr double typical_fraction = 0.95, max_distance_ratio = 10;
  const Index row_count = matches.winners.size(),
              count = std::min(row_count,
                               std::clamp(max_value_count / column_count, min_row_limit, max_row_limit));
  const double typical_distance =
      compute_quantile(gather_present_values(make_view(matches.distances), 0, row_count), typical_fraction);
  Random random;
  std::vector<Index> indices;
  for (Index i = 0; i < count; ++i) {
    const Index first = i * row_count / count,
                row = first + random.below((i + 1) * row_count / count - first);
    if (matches.winners[row] < 0) continue;
    if (typical_distance == 0 ||
        static_cast<double>(matches.distances[row]) <= max_distance_ratio * typical_distance)
      indices.push_back(row);
  }
  return indices;
}

/// Where rows lie and how far they extend, whatever a few extreme ones do.
template <class T>
struct RowExtent {
  Matrix<T> center;          ///< The columns' medians, as one row.
  double median_radius = 0;  ///< The median distance from the center.
  double outer_radius = 0;   ///< The distance from the center that nine rows in ten are within.
  double extreme_distance =
      OutlierRule::no_limit;  ///< Rows beyond this distance from the others are extreme.

  /// `sample` must be in random order.
  RowExtent(const Matrix<T>& sample, Distance distance, const MapScaling<T>& scaling)
      : center(1, sample.cols()) {
    constexpr Index max_median_rows = 63;
    constexpr double outer_fraction = 0.9, extreme_ratio = 5;
    std::optional<Matrix<T>> valid_rows;
    if (!is_within_range(sample, scaling)) valid_rows = select_rows_within_range(sample, scaling);
    const Matrix<T>& rows = valid_rows ? *valid_rows : sample;
    for (Index j = 0; j < rows.cols(); ++j)
      center(j) =
          static_cast<T>(compute_quantile(gather_present_values(make_view(rows), j, max_median_rows), 0.5));
    const Vector<T> distances = match_sampled_rows<T>({center, distance, scaling}, rows).distances;
    const std::vector<double> radii = gather_present_values(make_view(distances), 0, rows.rows());
    median_radius = compute_quantile(radii, 0.5);
    outer_radius = compute_quantile(radii, outer_fraction);
    if (outer_radius > 0 && distance != Distance::cosine) extreme_distance = extreme_ratio * outer_radius;
  }
};

/// The rows that have a value and are not extreme.
template <class T>
Matrix<T> select_ordinary_rows(const Matrix<T>& rows, const RowExtent<T>& extent, Distance distance,
                               const MapScaling<T>& scaling) {
  const Vector<T> radii = match_sampled_rows<T>({extent.center, distance, scaling}, rows).distances;
  return select_rows_if(rows, [&](Index row) {
    return !is_nan(radii[row]) && static_cast<double>(radii[row]) <= extent.extreme_distance;
  });
}

/// The largest group of like rows that counts as outliers, and not as a cluster, among `row_count` rows.
inline double compute_max_outlier_count(double row_count) {
  constexpr double rows_per_outlier = 25;
  return std::floor(std::min(row_count / rows_per_outlier, std::sqrt(row_count) / 2));
}

}  // namespace ganglion::detail
