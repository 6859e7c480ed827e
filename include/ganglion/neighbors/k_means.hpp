// The initialization of k-means and of a map from samples, on a Dataset that is not a subset.
#pragma once

#include "ganglion/neighbors/centroid_sums.hpp"

namespace ganglion::detail {

/// The weighted mean of each column, or 0 for a column without values. Fails on an invalid value. With
/// `column_factors`, the results here are in scaled units.
template <class T>
Matrix<T> compute_column_means(const Dataset<T>& data, Distance distance, const SearchOptions& options,
                               const T* column_factors = nullptr) {
  Matrix<T> means = Matrix<T>::Zero(1, data.input_count());
  CentroidSums<T> sums(data, 1, options);
  sums.assign_rows(make_codebook(means, distance, column_factors));
  sums.write_means(sums.totals(), means);
  return means;
}

/// The number of rows with a weight above 0 on the lower ranks, and on all ranks.
template <class T>
std::pair<Index, Index> count_weighted_rows(const Dataset<T>& data) {
  Index count = 0;
  for (Index row = 0; row < data.row_count(); ++row) count += get_row_weight(data, row) > 0;
  return {data.cluster().offset(count), data.cluster().total(count)};
}

/// `count` random rows with a weight above 0, in random order, and all different if there are enough.
template <class T>
Matrix<T> sample_weighted_rows(const Dataset<T>& data, Index count, std::uint64_t seed) {
  auto [weighted_index, weighted_count] = count_weighted_rows(data);
  Random random(seed);
  std::vector<Index> order(to_size(count));
  std::ranges::iota(order, 0);
  random.shuffle(order);

  Matrix<T> rows = Matrix<T>::Zero(count, data.input_count());
  for (Index i = 0, row = 0; i < count; ++i) {
    // Stratified sampling: one row from each of `count` equal intervals.
    const Index first = i * weighted_count / count,
                selected = first + random.below((i + 1) * weighted_count / count - first);
    for (; row < data.row_count() && (weighted_index < selected || get_row_weight(data, row) == 0); ++row)
      weighted_index += get_row_weight(data, row) > 0;
    if (row == data.row_count() || weighted_index != selected) continue;
    kernel::copy_rows(data.tables().inputs.middle_rows(row, 1), &rows(order[to_size(i)], 0), rows.cols());
  }
  data.cluster().sum(rows.data(), rows.size());
  return rows;
}

/// The same as centroids. Column means replace their missing values.
template <class T>
Matrix<T> sample_centroids(const Dataset<T>& data, Index count, std::uint64_t seed, Distance distance,
                           const SearchOptions& options, const T* column_factors = nullptr) {
  const Matrix<T> means = compute_column_means(data, distance, options, column_factors);
  const Index column_count = data.input_count();
  Matrix<T> centroids = sample_weighted_rows(data, count, seed);
  if (column_factors)
    kernel::scale_columns(centroids.data(), centroids.data(), column_factors, nullptr, count, column_count);
  for (Index i = 0; i < count; ++i) {
    T* const centroid = &centroids(i, 0);
    const T scale = kernel::compute_sample_scale(centroid, column_count, column_count, distance);
    for (Index j = 0; j < column_count; ++j)
      centroid[j] = is_nan(centroid[j]) ? means(0, j) : scale * centroid[j];
  }
  return centroids;
}

}  // namespace ganglion::detail
