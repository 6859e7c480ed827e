// Fits the encoding of one column to its values.
#pragma once

#include "ganglion/data/detail/column_statistics.hpp"
#include "ganglion/io/table_model/detail/column_kind.hpp"

namespace ganglion::detail {

/// A missing value gets an input of its own if training has this many, and this fraction of the rows.
inline bool is_often_missing(Index missing_count, Index row_count) {
  constexpr Index min_count = 10, max_rows_per_missing = 200;
  return missing_count >= min_count && max_rows_per_missing * missing_count >= row_count;
}

/// `values` must not be empty.
inline double find_quantile(std::vector<double> values, double probability) {
  const auto quantile =
      values.begin() + static_cast<Index>(probability * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, quantile);
  return *quantile;
}

/// The distances of the values from `center`, without those of 0.
inline std::vector<double> compute_distances(const std::vector<double>& values, double center) {
  std::vector<double> distances;
  for (const double value : values) {
    if (value != center) distances.push_back(std::abs(value - center));
  }
  return distances;
}

/// Rounds to a multiple of the largest power of ten that is at most `resolution`, for a short formula.
inline double round_to_resolution(double value, double resolution) {
  const double exponent = std::floor(std::log10(resolution)), power = std::pow(10.0, std::abs(exponent));
  const double rounded = exponent < 0 ? std::round(value * power) / power : std::round(value / power) * power;
  return is_finite(rounded) ? rounded : value;
}

/// Chooses an offset if a float would lose digits of the values' differences, and with `may_compress`, an
/// asinh if their tail is heavy. `values` must not be empty.
inline NumberTransform fit_transform(const std::vector<double>& values, bool may_compress) {
  constexpr double max_center_per_deviation = 1000;
  // The ratio of the 95th to the 50th percentile of the deviations is 3 for a normal distribution, and 14 for
  // a log-normal one with a sigma of 1.5.
  constexpr double tail_probability = 0.95, min_heavy_tail_ratio = 12, max_positive_center = 10;
  constexpr std::size_t min_tail_sample_size = 30;
  const double median = find_quantile(values, 0.5);
  const std::vector<double> deviations = compute_distances(values, median);
  if (deviations.empty()) return {};
  const double deviation = find_quantile(deviations, 0.5);
  const double center = round_to_resolution(median, deviation);
  if (!may_compress || deviations.size() < min_tail_sample_size ||
      find_quantile(deviations, tail_probability) < min_heavy_tail_ratio * deviation)
    return {std::abs(median) > max_center_per_deviation * deviation ? center : 0};

  // For positive values, a small scale makes the transform a logarithm over nearly all of them.
  const bool is_positive = std::ranges::min(values) >= 0 && median < max_positive_center * deviation;
  const double scale =
      is_positive ? find_quantile(compute_distances(values, 0), 1 - tail_probability) : deviation;
  return {is_positive ? 0 : center, round_to_resolution(scale, scale)};
}

/// Sets the transform, the range and the fill value of numbers or dates, of which at least one is not
/// missing.
inline void fit_values(ColumnEncoding& column, std::vector<double> values, bool may_compress) {
  column.transform = fit_transform(values, may_compress);
  if (column.transform.scale == 0) {
    const InlierRange range = find_inlier_range(values, 0);
    std::erase_if(values, [&](double value) { return std::abs(value - range.center) > range.radius; });
  }
  double mean = 0;
  for (const double value : values)
    mean += column.transform.encode(value) / static_cast<double>(values.size());
  column.fill_value = column.transform.decode(mean);
  column.min = std::ranges::min(values);
  column.max = std::ranges::max(values);
}

/// The cycles, of a day, a week and a year, that the dates cover more than once and sample finely enough.
inline std::vector<double> choose_periods(std::vector<double> days) {
  constexpr double min_cycle_count = 1.5, min_samples_per_cycle = 2;
  std::ranges::sort(days);
  std::vector<double> steps, periods;
  for (std::size_t i = 1; i < days.size(); ++i) {
    if (days[i] > days[i - 1]) steps.push_back(days[i] - days[i - 1]);
  }
  for (const double period : {1.0, 7.0, 365.2425}) {
    if (days.back() - days.front() >= min_cycle_count * period &&
        min_samples_per_cycle * find_quantile(steps, 0.1) <= period)
      periods.push_back(period);
  }
  return periods;
}

/// The categories that get inputs, in sorted order: all of a few, or else the most frequent of those that
/// recur.
inline std::vector<Category> fit_categories(const Table<double>& table, Index c) {
  constexpr Index max_category_count = 1000, max_cell_count = 100'000'000;
  ColumnVariants texts = table.read_variants(c);
  // As an input, an NA that may be a class loses nothing by being one.
  if (LabelVariant* marker = table.find_ambiguous_marker(texts)) marker->is_missing = false;
  std::vector<std::string> names = table.assign_classes(texts, c);
  std::vector<Index> counts(names.size());
  Index missing_count = 0;
  for (const LabelVariant& variant : texts.variants)
    (variant.label < 0 ? missing_count : counts[to_size(variant.label)]) += variant.count;

  Index min_count = 1;
  if (std::ssize(names) > max_small_category_count) {
    const Index limit =
        std::clamp(max_cell_count / table.rows(), max_small_category_count, max_category_count);
    for (min_count = 2;
         std::ranges::count_if(counts, [&](Index count) { return count >= min_count; }) > limit;)
      ++min_count;
  }
  std::vector<Category> categories;
  const auto row_count = static_cast<double>(table.rows());
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (counts[i] >= min_count) categories.push_back({names[i], static_cast<double>(counts[i]) / row_count});
  }
  if (is_often_missing(missing_count, table.rows()))
    categories.push_back({"", static_cast<double>(missing_count) / row_count});
  return categories;
}

inline ColumnEncoding fit_column(const Table<double>& table, Index c, ColumnKind kind, bool may_compress) {
  ColumnEncoding column{.name = table.name(c), .kind = kind};
  if (kind == ColumnKind::category) {
    column.categories = fit_categories(table, c);
    return column;
  }
  if (kind == ColumnKind::number) {
    fit_values(column, gather_finite(table.values().col(c)), may_compress);
  } else {
    const auto [days, order] = DateColumn(table, c).read_dates(DateOrder::automatic);
    fit_values(column, gather_finite(days), false);
    column.periods = choose_periods(gather_finite(days));
    column.date_order = order;
  }
  column.has_missing_input = is_often_missing(table.counts(c).missing, table.rows());
  return column;
}

}  // namespace ganglion::detail
