#pragma once

#include "ganglion/data/dataset.hpp"
#include "ganglion/data/detail/column_statistics.hpp"
#include "ganglion/data/detail/standardize_kernels.hpp"
#include "ganglion/kernel/finite.hpp"
#include "ganglion/kernel/vector.hpp"

namespace ganglion {

/// The transformation z = (x - mean) / scale of each column, where scale is its standard deviation. A few
/// outliers that a wide gap separates from the other values are left out of both.
///
///     const auto standardizer = gn::Standardizer<float>::fit(X);
///     const gn::Matrix<float> Z = standardizer.transform(X);  // inverse_transform(Z) gives X again
template <class T>
class Standardizer {
 public:
  using Scalar = T;

  /// The identity on `column_count` columns.
  explicit Standardizer(Index column_count) : mean_(check_count(column_count)), scale_(mean_) {
    scale_.fill(1);
    factor_ = scale_;
  }

  /// The statistics of the columns of X.
  static Standardizer fit(const DenseData auto& X) {
    return fit_inputs(Dataset<T>(detail::DataTables<T>{detail::SharedView<T>(X)}));
  }

  /// The weighted statistics of the inputs. Without `center`, each mean is 0 and each scale the root mean
  /// square. With `allows_missing`, NaN is skipped.
  static Standardizer fit_inputs(const Dataset<T>& data, bool center = true, bool allows_missing = false) {
    return fit_columns("X", data.tables().inputs, data, center, allows_missing);
  }

  /// The same for the targets.
  static Standardizer fit_targets(const Dataset<T>& data, bool center = true) {
    detail::require(data.has_targets(), "data: expected targets, got none");
    return fit_columns("Y", *data.tables().targets.values, data, center, false);
  }

  Index column_count() const { return mean_.size(); }
  Vector<T> mean() const { return mean_.vector(); }
  Vector<T> scale() const { return scale_.vector(); }
  /// The reciprocal of each scale, which is what transform() multiplies by.
  Vector<T> factor() const { return factor_.vector(); }
  /// The columns that held one value, up to rounding, when they were fitted. Their scale is that value's
  /// magnitude, or 1.
  const std::vector<Index>& constant_columns() const { return constant_columns_; }

  /// The standardized rows of X. NaN stays NaN.
  Matrix<T> transform(const DenseData auto& X) const {
    return map_values(detail::SharedView<T>("X", X, column_count()),
                      [&](T x, Index j) { return transform(x, j); });
  }

  /// Standardized rows in their original units.
  Matrix<T> inverse_transform(const DenseData auto& Z) const {
    return map_values(detail::SharedView<T>("Z", Z, column_count()),
                      [&](T z, Index j) { return inverse_transform(z, j); });
  }

  // The rest is the interface for models. It does not check `column`.

  T mean(Index column) const { return mean_[column]; }
  T scale(Index column) const { return scale_[column]; }
  T factor(Index column) const { return factor_[column]; }
  T transform(T x, Index column) const { return (x - mean_[column]) * factor_[column]; }
  T inverse_transform(T z, Index column) const { return z * scale_[column] + mean_[column]; }
  /// Whether fitting left out this value of its data.
  bool is_outlier(T x, Index column) const {
    return has_outliers() && std::abs(static_cast<double>(x) - static_cast<double>(mean_[column])) >
                                 max_distances_[detail::to_size(column)];
  }
  bool has_outliers() const { return !max_distances_.empty(); }
  kernel::Standardization<T> kernel_arguments() const { return {mean_.padded(), factor_.padded()}; }

  /// inverse_transform() of contiguous rows.
  void inverse_transform(const T* Z, T* X, Index row_count) const {
    kernel::scale_columns(X, Z, scale_.data(), mean_.data(), row_count, column_count());
  }

  /// Sets a column. The factor is passed too, since a reciprocal's reciprocal may differ in its last bit.
  void set_column(Index column, T column_mean, T column_scale, T column_factor) {
    mean_[column] = column_mean;
    scale_[column] = column_scale;
    factor_[column] = column_factor;
  }

 private:
  /// A column is constant if its standard deviation is below this fraction of its mean, or below min_scale.
  static constexpr double min_relative_scale =
      std::max(1e-14, 2 * static_cast<double>(std::numeric_limits<T>::epsilon()));
  static constexpr double min_scale = sizeof(T) == 4 ? 1e-36 : 1e-150;

  static Index check_count(Index column_count) {
    detail::require_at_least("column_count", column_count, 0);
    return column_count;
  }

  static Standardizer fit_columns(const char* name, const detail::SharedView<T>& columns,
                                  const Dataset<T>& data, bool center, bool allows_missing);
  static detail::WeightedColumn gather_column(const detail::View<T>& table, const Dataset<T>& data,
                                              Index column, Index max_count);
  static detail::ColumnStatistics exclude_outliers(const detail::View<T>& table, const Dataset<T>& data,
                                                   Index column, const detail::ColumnStatistics& statistics);

  static Matrix<T> map_values(const detail::View<T>& table, const auto& map_value) {
    Matrix<T> result = kernel::copy_to_matrix(table);
    for (Index row = 0; row < table.rows; ++row) {
      for (Index j = 0; j < table.columns; ++j) result(row, j) = map_value(result(row, j), j);
    }
    return result;
  }

  detail::Buffer<T> mean_, scale_, factor_;
  std::vector<Index> constant_columns_;
  std::vector<double> max_distances_;  ///< Of an inlier from the mean. Empty if there were no outliers.
};

template <class T>
Standardizer<T> Standardizer<T>::fit_columns(const char* name, const detail::SharedView<T>& columns,
                                             const Dataset<T>& data, bool center, bool allows_missing) {
  const detail::SharedView<T> table = detail::make_row_major(columns);
  const Index count = table.columns;
  const double total_weight = data.total_weight();
  detail::require(total_weight > 0, name, ": expected at least one row with a weight above 0, got none");
  std::vector<double> scratch(detail::to_size(4 * count));
  double *const shifts = scratch.data(), *const sums = shifts + count, *const squares = sums + count,
                *const means = squares + count;
  double local_weight = 0;
  for (Index i = 0; i < data.row_count(); ++i) {
    const Index row = data.table_row(i);
    // Sums relative to the first weighted row cannot cancel, and are exactly 0 for a constant column.
    if (local_weight == 0) std::copy_n(table.row(row), count, shifts);
    kernel::add_moments({shifts, sums, squares}, table.row(row), count, data.weight(row));
    local_weight += data.weight(row);
  }
  for (Index j = 0; j < count; ++j)
    means[j] = shifts[j] * (local_weight / total_weight) + sums[j] / total_weight;
  data.cluster().sum(means, count);
  for (Index j = 0; j < count; ++j)
    squares[j] += (shifts[j] - means[j]) * (2 * sums[j] + local_weight * (shifts[j] - means[j]));
  data.cluster().sum(squares, count);

  Standardizer standardizer(count);
  for (Index j = 0; j < count; ++j) {
    detail::ColumnStatistics statistics{means[j], std::sqrt(std::max(squares[j], 0.0) / total_weight)};
    if (!detail::is_finite(squares[j])) {
      if (!allows_missing) kernel::require_finite(name, table);
      statistics = detail::compute_statistics(gather_column(table, data, j, data.total_row_count()));
      detail::require(detail::is_finite(statistics.standard_deviation), name,
                      ": expected values whose squares are finite, got larger ones in column ", j);
    }
    auto [mean, deviation, max_distance] = exclude_outliers(table, data, j, statistics);
    if (!center) {
      max_distance += std::abs(mean);
      deviation = std::hypot(deviation, std::exchange(mean, 0));
    }
    if (max_distance < std::numeric_limits<double>::max()) {
      standardizer.max_distances_.resize(detail::to_size(count), std::numeric_limits<double>::max());
      standardizer.max_distances_[detail::to_size(j)] = max_distance;
    }
    if (deviation <= std::max(min_relative_scale * std::abs(mean), min_scale)) {
      deviation = std::abs(mean) > min_scale ? std::abs(mean) : 1;
      standardizer.constant_columns_.push_back(j);
    }
    standardizer.set_column(j, static_cast<T>(mean), static_cast<T>(deviation),
                            1 / static_cast<T>(deviation));
  }
  return standardizer;
}

// A sample of at most `max_count` values from all ranks, without NaN and without rows of weight 0.
template <class T>
detail::WeightedColumn Standardizer<T>::gather_column(const detail::View<T>& table, const Dataset<T>& data,
                                                      Index column, Index max_count) {
  const Index stride = detail::ceil_div(data.total_row_count(), max_count),
              count = detail::ceil_div(data.total_row_count(), stride);
  detail::WeightedColumn result;
  auto& [values, weights] = result;
  values.resize(detail::to_size(count));
  weights.resize(detail::to_size(count));
  Random random(0);
  for (Index i = 0; i < count; ++i) {
    // Random offsets, since outliers may recur with the period of the stride.
    const Index index = i * stride + (stride > 1 ? random.below(stride) : 0) - data.rank_offset();
    if (index < 0 || index >= data.row_count()) continue;
    const Index row = data.table_row(index);
    values[detail::to_size(i)] = static_cast<double>(table(row, column));
    weights[detail::to_size(i)] = data.weight(row);
  }
  data.cluster().sum(values.data(), count);
  data.cluster().sum(weights.data(), count);
  std::size_t size = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (weights[i] == 0 || detail::is_nan(values[i])) continue;
    values[size] = values[i];
    weights[size++] = weights[i];
  }
  values.resize(size);
  weights.resize(size);
  return result;
}

// Outliers matter only if they inflate the standard deviation beyond the inliers' whole range. A sample rules
// that out for nearly all columns.
template <class T>
detail::ColumnStatistics Standardizer<T>::exclude_outliers(const detail::View<T>& table,
                                                           const Dataset<T>& data, Index column,
                                                           const detail::ColumnStatistics& statistics) {
  constexpr Index small_sample_size = 32, large_sample_size = 512;
  constexpr double fence_ratio = 3;  // Of the inliers' radius; it lies in the gap.
  if (statistics.standard_deviation <= min_relative_scale * std::abs(statistics.mean)) return statistics;
  detail::WeightedColumn values;
  detail::InlierRange range;
  for (const Index max_count : {small_sample_size, large_sample_size, data.total_row_count()}) {
    values = gather_column(table, data, column, max_count);
    range = detail::find_inlier_range(values.values, 2 * min_relative_scale);
    if (statistics.standard_deviation <= range.radius) return statistics;
  }
  detail::ColumnStatistics inliers = detail::compute_statistics(values, range);
  inliers.max_distance = fence_ratio * range.radius;
  return range.radius > 0 ? inliers : statistics;
}

}  // namespace ganglion
