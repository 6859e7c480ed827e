// Decides whether a map standardizes its columns.
#pragma once

#include "ganglion/data/standardizer.hpp"
#include "ganglion/models/som/detail/row_sample.hpp"

namespace ganglion::detail {

/// The number of rows on which the scaling and the extent of the data are judged.
inline Index get_sample_size(Index column_count) {
  constexpr Index max_value_count = Index{1} << 13, min_row_count = 256, max_row_count = 1024;
  return std::clamp(max_value_count / column_count, min_row_count, max_row_count);
}

/// The range of the widest group of values, without a few at either end. A gap separates two groups if it is
/// wider than the nearest few distinct values on each side span.
inline double measure_widest_group(std::vector<double> values) {
  constexpr Index window = 8;
  constexpr double min_gap_ratio = 2;
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  const auto tail_count = static_cast<Index>(compute_max_outlier_count(static_cast<double>(values.size())));
  const double* const x = values.data() + tail_count;
  const Index count = std::ssize(values) - 2 * tail_count;
  double width = 0, start = x[0];
  for (Index i = window; i + 1 + window < count; ++i) {
    if (x[i + 1] - x[i] <= min_gap_ratio * std::max(x[i] - x[i - window], x[i + 1 + window] - x[i + 1]))
      continue;
    width = std::max(width, x[i] - start);
    start = x[i + 1];
  }
  return std::max(width, x[count - 1] - start);
}

/// Whether the columns are plainly in different units: one ranges over ten times as much as the narrowest
/// tenth of them do. Ranges tell this where variances do not, since an image's border pixels vary little but
/// span the same range. A column that is wide only because it separates clusters does not count.
template <class T>
bool has_mixed_units(const Matrix<T>& sample) {
  constexpr double min_range_ratio = 10, narrow_fraction = 0.1, chance_row_count = 7;
  constexpr double rounding_tolerance = 4 * static_cast<double>(std::numeric_limits<T>::epsilon());
  std::vector<double> values;
  const auto gather_inliers = [&](Index column) {
    values.clear();
    for (const T value : sample.col(column)) {
      if (!is_nan(value)) values.push_back(static_cast<double>(value));
    }
    const InlierRange range = find_inlier_range(values, rounding_tolerance);
    std::erase_if(values, [&](double value) { return std::abs(value - range.center) > range.radius; });
  };
  std::vector<double> ranges;
  std::vector<Index> columns;
  for (Index j = 0; j < sample.cols(); ++j) {
    gather_inliers(j);
    if (values.empty()) continue;
    const auto [low, high] = std::ranges::minmax(values);
    if (high == low) continue;
    ranges.push_back(high - low);
    columns.push_back(j);
  }
  // The ranges of a few rows differ widely by chance.
  const double chance_ratio =
      1 + std::pow(chance_row_count / static_cast<double>(std::max<Index>(sample.rows() - 1, 1)), 3);
  const double max_range = chance_ratio * min_range_ratio * compute_quantile(ranges, narrow_fraction);
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (ranges[i] <= max_range) continue;
    gather_inliers(columns[i]);
    if (measure_widest_group(values) > max_range) return true;
  }
  return false;
}

/// No scaling, or a power of 2 if the squares of typical values would leave the range of T.
template <class T>
MapScaling<T> choose_uniform_scaling(const Matrix<T>& sample) {
  constexpr int max_exponent = sizeof(T) == 4 ? 24 : 240,
                max_shift = std::numeric_limits<T>::max_exponent - 4;
  constexpr double typical_fraction = 0.9;
  std::vector<double> magnitudes;
  for (Index row = 0; row < sample.rows(); ++row) {
    T magnitude = 0;
    for (const T value : sample.row(row))
      magnitude = is_nan(value) ? magnitude : std::max(magnitude, std::abs(value));
    if (magnitude > 0) magnitudes.push_back(static_cast<double>(magnitude));
  }
  const int exponent = magnitudes.empty() ? 0 : std::ilogb(compute_quantile(magnitudes, typical_fraction));
  if (std::abs(exponent) <= max_exponent) return {};
  return {Vector<T>::Constant(sample.cols(), std::ldexp(T(1), -std::clamp(exponent, -max_shift, max_shift)))};
}

/// `scale` decides if it is set. Cosine distance compares directions, so its columns are never taken to be in
/// different units.
template <class T>
MapScaling<T> choose_scaling(const Dataset<T>& data, const Matrix<T>& sample, const SomOptions& options,
                             std::optional<bool> scale) {
  if (!(scale ? *scale : options.distance != Distance::cosine && has_mixed_units(sample)))
    return choose_uniform_scaling(sample);
  data.cluster().run_collectively([&] {
    const View<T>& X = data.tables().inputs;
    const Vector<T> no_limits = Vector<T>::Zero(X.columns);
    if (!kernel::all_finite(X)) fail_on_invalid_value("X", X, options.missing, no_limits.data());
  });
  return {Standardizer<T>::fit_inputs(data, true, options.missing).factor(), true};
}

}  // namespace ganglion::detail
