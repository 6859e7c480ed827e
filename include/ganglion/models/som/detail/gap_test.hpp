// Whether two sets of rows are separate groups, or parts of one.
#pragma once

#include "ganglion/models/som/detail/row_sample.hpp"

namespace ganglion::detail {

/// The density in a valley, over that of the lower peak beside it, below which the peaks are two clusters.
inline constexpr double shallow_valley_ratio = 0.55;
/// The same for a gap, across which clusters merge last whatever their linkage.
inline constexpr double deep_valley_ratio = 0.1;

/// The likelihood-ratio statistic G for a lower density in a valley than in a peak, each a count in an
/// interval of some width. It is 0 unless the valley's density is below max_density_ratio times the peak's.
inline double compute_valley_statistic(double valley_count, double valley_width, double peak_count,
                                       double peak_width, double max_density_ratio) {
  if (valley_count * peak_width >= max_density_ratio * peak_count * valley_width) return 0;
  const double density = (valley_count + peak_count) / (valley_width + peak_width);
  const auto compute_term = [&](double count, double width) {
    return count > 0 ? 2 * count * std::log(count / (density * width)) : 0;
  };
  return compute_term(valley_count, valley_width) + compute_term(peak_count, peak_width);
}

/// Whether the density of all values is significantly lower somewhere between the two sets than within each,
/// without `tail_fraction` of it at either end. `lower` must be the set with the lower mean.
inline bool has_density_valley(std::vector<double>& lower, std::vector<double>& upper, double tail_fraction,
                               double max_density_ratio) {
  // The threshold is high because clustering has put the border where chance made the density lowest.
  constexpr double min_statistic = 13, min_width_fraction = 0.01;
  constexpr std::size_t bin_count = 24;
  const auto find_inner_range = [&](std::vector<double>& values) {
    const auto tail_count = static_cast<Index>(tail_fraction * static_cast<double>(values.size()));
    const auto first = values.begin() + tail_count, last = values.end() - 1 - tail_count;
    std::nth_element(values.begin(), first, values.end());
    std::nth_element(first + 1, last, values.end());
    return std::pair(*first, *last);
  };
  const auto [lower_start, start] = find_inner_range(lower);
  const auto [end, upper_end] = find_inner_range(upper);
  if (end <= start) return false;
  const double bin_width = (end - start) / bin_count, min_width = min_width_fraction * (end - start);
  std::array<double, bin_count + 1> cumulative_counts{};
  double lower_count = 0, upper_count = 0;
  for (const std::vector<double>* values : {&lower, &upper}) {
    for (const double value : *values) {
      if (value <= start) {
        lower_count += value > lower_start - min_width ? 1 : 0;
      } else if (value >= end) {
        upper_count += value < upper_end + min_width ? 1 : 0;
      } else {
        ++cumulative_counts[1 +
                            std::min(static_cast<std::size_t>((value - start) / bin_width), bin_count - 1)];
      }
    }
  }
  std::partial_sum(cumulative_counts.begin(), cumulative_counts.end(), cumulative_counts.begin());
  // An interval that ends on two values holds one value more than its density gives.
  for (const std::size_t size : {bin_count, 3 * bin_count / 4, bin_count / 2, bin_count / 4}) {
    for (std::size_t first = 0; first + size <= bin_count; ++first) {
      const double count = cumulative_counts[first + size] - cumulative_counts[first],
                   width = static_cast<double>(size) * bin_width;
      if (std::min(compute_valley_statistic(count, width, lower_count - 1, start - lower_start + min_width,
                                            max_density_ratio),
                   compute_valley_statistic(count, width, upper_count - 1, upper_end - end + min_width,
                                            max_density_ratio)) > min_statistic)
        return true;
    }
  }
  return false;
}

/// Whether the sets' means are significantly more standard deviations apart than those of two parts of one
/// unimodal distribution can be. The uniform distribution reaches that bound, which is sqrt(12).
inline bool has_distant_means(const std::vector<double>& lower, const std::vector<double>& upper) {
  constexpr double margin = 3;  // Divided by the root of the smaller size.
  const auto compute_moments = [](const std::vector<double>& values) {
    const Eigen::Map<const Eigen::ArrayXd> x(values.data(), std::ssize(values));
    return std::pair(x.mean(), std::sqrt((x - x.mean()).square().sum() / static_cast<double>(x.size() - 1)));
  };
  const auto [lower_mean, lower_deviation] = compute_moments(lower);
  const auto [upper_mean, upper_deviation] = compute_moments(upper);
  const double min_separation =
      2 * std::numbers::sqrt3 + margin / std::sqrt(static_cast<double>(std::min(lower.size(), upper.size())));
  return upper_mean - lower_mean > min_separation * (lower_deviation + upper_deviation) / 2;
}

/// Rows that belong to one cluster.
struct RowGroup {
  std::vector<Index> row_indices{};
  Eigen::RowVectorXd sum{};

  double size() const { return static_cast<double>(row_indices.size()); }
};

/// Whether a valley separates two groups along the line between their means. Each row is projected on the
/// line that the other rows give, since in many dimensions any small set is separate along its own mean.
/// Normal noise of standard deviation `noise` is added to the projections.
template <class T>
bool are_separated(const Matrix<T>& rows, const RowGroup& first, const RowGroup& second,
                   double max_density_ratio = shallow_valley_ratio, double noise = 0) {
  constexpr double min_row_count = 4, min_moment_count = 30;
  if (std::min(first.size(), second.size()) < min_row_count) return false;
  const Eigen::RowVectorXd axis = second.sum / second.size() - first.sum / first.size();
  const double squared_length = axis.squaredNorm();
  Random random;
  const auto project_rows = [&](const RowGroup& group, double sign) {
    const Eigen::RowVectorXd mean = group.sum / group.size();
    std::vector<double> coordinates;
    coordinates.reserve(group.row_indices.size());
    const double n = group.size();
    for (const Index row : group.row_indices) {
      double outward = 0, squares = 0;
      for (Index j = 0; j < rows.cols(); ++j) {
        const double offset = static_cast<double>(rows(row, j)) - mean[j];
        outward += sign * offset * axis[j];
        squares += offset * offset;
      }
      // Without the row, its group's mean moves by -offset / (n - 1). The origin is midway between the means.
      coordinates.push_back(sign *
                            (squared_length / 2 + outward - (2 * n - 1) * squares / (2 * (n - 1) * (n - 1))));
      if (noise > 0) coordinates.back() += noise * std::sqrt(squared_length) * random.normal();
    }
    return coordinates;
  };
  std::vector<double> lower = project_rows(first, -1), upper = project_rows(second, 1);
  // The moments show a shallow valley from fewer rows than the density does.
  if (max_density_ratio >= shallow_valley_ratio &&
      std::min(first.size(), second.size()) >= min_moment_count && has_distant_means(lower, upper))
    return true;
  // The quartiles find a shallow valley between large groups, and the whole ranges a gap between small ones.
  return has_density_valley(lower, upper, 0.25, max_density_ratio) ||
         has_density_valley(lower, upper, 0.05, max_density_ratio);
}

}  // namespace ganglion::detail
