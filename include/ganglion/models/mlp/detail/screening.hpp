// What the default method reads from a table before it fits: outliers, and tables that cannot hold noise.
#pragma once

#include "ganglion/models/mlp/detail/constant_fit.hpp"
#include "ganglion/models/mlp/detail/predict.hpp"

namespace ganglion::detail {

/// A table row's input, or for a column after the inputs its target, standardized.
template <class T>
GANGLION_NOINLINE double read_standardized(const Network<T>& net, const Dataset<T>& data, Index row,
                                           Index column) {
  if (column >= net.inputs()) return read_target(net, data, row, column - net.inputs());
  return static_cast<double>(net.input_scaling.transform(data.tables().inputs(row, column), column));
}

/// Whether a row-major table of two-valued columns defines a function that no row says anything about another
/// row of: a complete truth table, or one whose inputs or targets are one-hot.
GANGLION_COLD inline bool is_lookup_table(const std::vector<double>& cells, Index row_count,
                                          Index input_count) {
  const Index column_count = std::ssize(cells) / row_count;
  std::vector<Index> codes(to_size(row_count));
  Index combination_count = 1;
  std::array<Index, 2> one_hot_counts{};  // Among the inputs, and among the targets.
  for (Index j = 0; j < column_count; ++j) {
    const double first = cells[to_size(j)];
    double second = first;
    Index second_count = 0;
    for (Index i = 0; i < row_count; ++i) {
      const double value = cells[to_size(i * column_count + j)];
      if (value == first) continue;
      if (second_count++ > 0 && value != second) return false;
      second = value;
      if (j < input_count && combination_count <= row_count) codes[to_size(i)] += combination_count;
    }
    if (j < input_count && second_count > 0 && combination_count <= row_count) combination_count *= 2;
    if (second_count == 1 || second_count == row_count - 1) ++one_hot_counts[j < input_count ? 0 : 1];
  }
  if (one_hot_counts[0] == input_count || one_hot_counts[1] >= row_count) return true;
  if (combination_count != row_count) return false;
  std::vector<char> is_seen(codes.size());
  for (const Index code : codes) {
    if (std::exchange(is_seen[to_size(code)], 1) != 0) return false;
  }
  return true;
}

template <class T>
GANGLION_COLD bool is_lookup_table(const Network<T>& net, const Dataset<T>& data) {
  constexpr Index max_cell_count = 1 << 20;
  const Index row_count = data.total_row_count(), column_count = net.inputs() + net.outputs();
  if (row_count < 2 || row_count > max_cell_count / column_count) return false;
  std::vector<double> cells(to_size(data.row_count() * column_count));
  for (Index i = 0; i < std::ssize(cells); ++i)
    cells[to_size(i)] = read_standardized(net, data, data.table_row(i / column_count), i % column_count);
  return is_lookup_table(concatenate_ranks(cells, data.cluster()), row_count, net.inputs());
}

/// The data without the rows whose flag is set, unless those are a rare event: at least three rows that also
/// stand out together in one of the columns [first, last), which are the other side of the table.
template <class T>
GANGLION_COLD Dataset<T> remove_flagged_rows(const Network<T>& net, const Dataset<T>& data,
                                             const std::vector<char>& flags, Index first, Index last) {
  constexpr Index min_event_rows = 3;
  constexpr double min_standard_score = 4;
  std::vector<Index> inliers;
  for (Index i = 0; i < data.row_count(); ++i) {
    if (flags[to_size(i)] == 0) inliers.push_back(i);
  }
  Dataset<T> rest = data.select_rows(std::move(inliers));
  const Index outlier_count = data.total_row_count() - rest.total_row_count();
  if (outlier_count == 0 || rest.total_weight() == 0) return data;
  for (Index j = first; j < last && outlier_count >= min_event_rows; ++j) {
    std::array<double, 3> sums{};  // Of the outliers, of the rest, and of the rest's squares.
    for (Index i = 0; i < data.row_count(); ++i) {
      const double value = read_standardized(net, data, data.table_row(i), j);
      sums[flags[to_size(i)] != 0 ? 0 : 1] += value;
      if (flags[to_size(i)] == 0) sums[2] += value * value;
    }
    data.cluster().sum(sums.data(), 3);
    const auto count = static_cast<double>(outlier_count),
               rest_count = static_cast<double>(rest.total_row_count());
    const double mean = sums[1] / rest_count, variance = sums[2] / rest_count - mean * mean,
                 difference = sums[0] / count - mean;
    // A difference of one standard deviation keeps a single rare value in a sparse column from deciding.
    if (difference * difference >
        std::max(min_standard_score * min_standard_score / count, 1.0) * variance + 1e-12)
      return data;
  }
  return rest;
}

/// Sets the flags of the few `magnitudes` that are at least `threshold`, and that a gap separates from all
/// others.
GANGLION_COLD inline void flag_beyond_gap(const std::vector<double>& magnitudes, double threshold,
                                          const Cluster& cluster, std::vector<char>& flags) {
  constexpr double gap_ratio = 2.5, max_fraction = 0.05;
  const double max_count =
      std::max(1.0, max_fraction * static_cast<double>(cluster.total(std::ssize(flags))));
  for (;; threshold *= std::numbers::sqrt2) {
    std::array<double, 2> counts{};  // Above the gap, and in it.
    for (const double magnitude : magnitudes) {
      if (magnitude * gap_ratio >= threshold) ++counts[magnitude >= threshold ? 0 : 1];
    }
    cluster.sum(counts.data(), 2);
    if (counts[0] == 0 || !is_finite(threshold) || (counts[1] == 0 && counts[0] <= max_count)) break;
  }
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (magnitudes[i] >= threshold) flags[i] = 1;
  }
}

/// The data without the rows that hold an input, or else a target, far from the others of its column. The
/// network's scaling was fitted on these data.
template <class T>
GANGLION_COLD Dataset<T> remove_outlying_cells(const Network<T>& net, const Dataset<T>& data, bool is_input) {
  constexpr double min_score = 4.5;  // In standard deviations.
  constexpr Index max_one_sided_ratio =
      10;  // In a sparse column nearly all values are on one side of the mean.
  const Index input_count = net.inputs();
  if (!net.has_scaling() || (!is_input && !data.has_targets())) return data;
  const View<T>& table = is_input ? data.tables().inputs : *data.tables().targets.values;
  const Standardizer<T>& scaling = is_input ? net.input_scaling : net.output_scaling;
  std::vector<double> counts(
      to_size(2 * table.columns));  // For each column, of large and of positive scores.
  for (Index i = 0; i < data.row_count(); ++i) {
    for (Index j = 0, row = data.table_row(i); j < table.columns; ++j) {
      const auto score = static_cast<double>(scaling.transform(table(row, j), j));
      counts[to_size(2 * j)] += static_cast<double>(std::abs(score) >= min_score);
      counts[to_size(2 * j + 1)] += static_cast<double>(score > 0);
    }
  }
  data.cluster().sum(counts.data(), std::ssize(counts));
  std::vector<char> flags(to_size(data.row_count()));
  std::vector<double> scores(flags.size());
  for (Index j = 0; j < table.columns; ++j) {
    const auto positive_count = static_cast<Index>(counts[to_size(2 * j + 1)]),
               row_count = data.total_row_count();
    if (counts[to_size(2 * j)] == 0 ||
        max_one_sided_ratio * std::min(positive_count, row_count - positive_count) < row_count)
      continue;
    for (Index i = 0; i < data.row_count(); ++i)
      scores[to_size(i)] = std::abs(static_cast<double>(scaling.transform(table(data.table_row(i), j), j)));
    flag_beyond_gap(scores, min_score, data.cluster(), flags);
  }
  return remove_flagged_rows(net, data, flags, is_input ? input_count : 0,
                             is_input ? input_count + net.outputs() : input_count);
}

/// The outputs for all table rows.
template <class T>
GANGLION_COLD Buffer<T> predict_table(const Network<T>& net, const Dataset<T>& data, int threads) {
  Buffer<T> outputs(data.tables().inputs.rows * net.outputs());
  predict_rows<T>(net, data.tables().inputs, threads, outputs.data(), nullptr);
  return outputs;
}

/// The data without the rows that a regression misses by far more than all others, and by more than the
/// targets' standard deviation.
template <class T>
GANGLION_COLD Dataset<T> remove_misfits(const Network<T>& net, const Dataset<T>& data, int threads) {
  constexpr double min_variance_ratio =
      1e-9;  // If the other targets are constant, these rows are the signal.
  if (!data.has_targets() || net.output_activation() != Activation::linear || !net.has_scaling()) return data;
  const Buffer<T> outputs = predict_table(net, data, threads);
  std::vector<double> errors(to_size(data.row_count()));
  for (Index i = 0; i < data.row_count(); ++i) {
    for (Index j = 0, row = data.table_row(i); j < net.outputs() && data.weight(row) > 0; ++j) {
      const auto output =
          static_cast<double>(net.output_scaling.transform(outputs[row * net.outputs() + j], j));
      errors[to_size(i)] = std::max(errors[to_size(i)], std::abs(output - read_target(net, data, row, j)));
    }
  }
  std::vector<char> flags(errors.size());
  flag_beyond_gap(errors, 1, data.cluster(), flags);
  Dataset<T> rest = remove_flagged_rows(net, data, flags, 0, net.inputs());
  return rest.total_row_count() < data.total_row_count() &&
                 evaluate_constant(net, rest, Loss::squared, 1).objective > min_variance_ratio
             ? rest
             : data;
}

}  // namespace ganglion::detail
