// What suggest_axes() learns of each input without fitting a CMAC: its range, and whether it matters.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "ganglion/core/types.hpp"

namespace ganglion::detail {

struct InputRange {
  double min = 0, max = 1;
  bool is_constant = false;
  Index integer_count = 0;  ///< If the values are a few integers, the number from the lowest to the highest.
};

/// The indices of the first and last of some sorted values that no wide gap separates from the central ones.
inline std::pair<std::size_t, std::size_t> find_connected_values(const std::vector<double>& values) {
  constexpr std::size_t values_per_outlier = 12;  // On each side.
  constexpr double max_gap_ratio = 2;             // To the range so far.
  const std::size_t last_index = values.size() - 1;
  std::size_t first = (last_index + values_per_outlier / 3) / values_per_outlier, last = last_index - first;
  if (values[first] == values[last]) return {0, last_index};  // The others are rare events.
  for (std::size_t previous_count = 0; last - first != previous_count;) {
    previous_count = last - first;
    const double max_gap = max_gap_ratio * (values[last] - values[first]);
    while (first > 0 && values[first] - values[first - 1] <= max_gap) --first;
    while (last < last_index && values[last + 1] - values[last] <= max_gap) ++last;
  }
  return {first, last};
}

/// The range of an input without its outliers and the far end of a long tail. `epsilon` is that of the
/// values' scalar type.
GANGLION_NOINLINE inline InputRange find_input_range(std::vector<double> values, double epsilon) {
  constexpr double max_integer_count = 4096, max_integer = 0x1p40, rounding_steps = 4;
  constexpr std::size_t values_per_tail_value = 200;
  constexpr double max_tail_ratio = 0.25;  // To the range without the tails.
  std::ranges::sort(values);
  const auto [first, last] = find_connected_values(values);
  const double min = values[first], max = values[last], magnitude = std::max(std::abs(min), std::abs(max));
  const auto count = static_cast<double>(last - first + 1);
  const bool are_integers =
      magnitude < max_integer &&
      std::all_of(&values[first], &values[last] + 1, [](double value) { return value == std::round(value); });
  if (are_integers && min < max && max - min < std::min(count, max_integer_count))
    return {.min = min - 0.5, .max = max + 0.5, .integer_count = static_cast<Index>(max - min) + 1};
  if (max - min <= rounding_steps * epsilon * magnitude) {
    const double margin = magnitude > 0 ? magnitude / 2 : 1;
    return {.min = min - margin, .max = max + margin, .is_constant = true};
  }
  const std::size_t tail_count = (last - first) / values_per_tail_value;
  const double low = values[first + tail_count], high = values[last - tail_count];
  const double max_tail = high > low ? max_tail_ratio * (high - low) : max - min;
  const double margin = (high - low) / count;  // The expected distance from a sample's extreme to the bound.
  return {.min = std::max(min, low - max_tail) - margin, .max = std::min(max, high + max_tail) + margin};
}

/// How much of the targets' variance some groups of rows explain.
struct ExplainedVariance {
  /// `targets` are standardized. get_group(row) is below `group_count`.
  ExplainedVariance(const Matrix<double>& targets, Index group_count, const auto& get_group) {
    const Index output_count = targets.cols();
    std::vector<double> counts(to_size(group_count)), sums(to_size(group_count * output_count));
    for (Index row = 0; row < targets.rows(); ++row) {
      const Index group = get_group(to_size(row));
      ++counts[to_size(group)];
      for (Index j = 0; j < output_count; ++j) sums[to_size(group * output_count + j)] += targets(row, j);
    }
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const double count = counts[i / to_size(output_count)];
      if (count == 0) continue;
      sum_of_squares += sums[i] * sums[i] / count;
      ++degrees_of_freedom;
    }
    degrees_of_freedom -= static_cast<double>(output_count);
  }

  /// The standard normal score of the chi-squared statistic, after Wilson and Hilferty (1931).
  double compute_score() const {
    if (degrees_of_freedom <= 0) return 0;
    const double variance = 2 / (9 * degrees_of_freedom);
    return (std::cbrt(std::max(sum_of_squares, 0.0) / degrees_of_freedom) - 1 + variance) /
           std::sqrt(variance);
  }

  double sum_of_squares = 0, degrees_of_freedom = 0;
};

/// For each input, by how many standard errors it explains the standardized targets, alone or together with
/// one other input. positions[i] has input i of each row, as a fraction of its range below 1.
GANGLION_NOINLINE inline std::vector<double> score_inputs(const std::vector<std::vector<double>>& positions,
                                                          const Matrix<double>& targets) {
  constexpr Index coarse_count = 4, fine_count = 32;
  constexpr std::size_t max_partner_count = 64;
  const auto get_bin = [&](std::size_t input, std::size_t row, Index bin_count) {
    return static_cast<Index>(positions[input][row] * static_cast<double>(bin_count));
  };
  std::vector<double> scores;
  std::vector<ExplainedVariance> coarse;
  for (std::size_t i = 0; i < positions.size(); ++i) {
    coarse.emplace_back(targets, coarse_count,
                        [&](std::size_t row) { return get_bin(i, row, coarse_count); });
    const ExplainedVariance fine(targets, fine_count,
                                 [&](std::size_t row) { return get_bin(i, row, fine_count); });
    scores.push_back(std::max(coarse[i].compute_score(), fine.compute_score()));
  }
  // The best of many pairs scores this much by chance.
  const double chance_score =
      std::sqrt(2 * std::log(static_cast<double>(std::min(positions.size(), max_partner_count)))) / 2;
  for (std::size_t i = 0; i < positions.size(); ++i) {
    for (std::size_t k = i + 1; k < std::min(positions.size(), i + max_partner_count); ++k) {
      ExplainedVariance pair(targets, coarse_count * coarse_count, [&](std::size_t row) {
        return get_bin(i, row, coarse_count) * coarse_count + get_bin(k, row, coarse_count);
      });
      pair.sum_of_squares -= coarse[i].sum_of_squares + coarse[k].sum_of_squares;
      pair.degrees_of_freedom -= coarse[i].degrees_of_freedom + coarse[k].degrees_of_freedom;
      for (const std::size_t input : {i, k})
        scores[input] = std::max(scores[input], pair.compute_score() - chance_score);
    }
  }
  return scores;
}

}  // namespace ganglion::detail
