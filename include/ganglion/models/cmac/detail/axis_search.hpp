// The search of suggest_axes(): a coordinate descent on the held-out error, over each input's number of
// blocks.
#pragma once

#include <map>

#include "ganglion/kernel/subnormals.hpp"
#include "ganglion/models/cmac/detail/input_survey.hpp"
#include "ganglion/models/cmac/detail/regression.hpp"

namespace ganglion::detail {

template <class T>
class AxisSearch {
 public:
  /// `data` has finite, row-major inputs and targets.
  explicit AxisSearch(const Dataset<T>& data) : rows_(data) {
    const View<T>& X = rows_.data.tables().inputs;
    for (Index i = 0; i < X.columns; ++i) {
      std::vector<double> values;
      values.reserve(rows_.indices.size());
      for (const Index row : rows_.indices) values.push_back(static_cast<double>(X(row, i)));
      ranges_.push_back(
          find_input_range(std::move(values), static_cast<double>(std::numeric_limits<T>::epsilon())));
    }
    row_count_ = std::ssize(rows_.indices);
    take_sample();
    standardize_targets();
    rank_inputs();
  }

  std::vector<Axis> run() {
    constexpr int max_sweep_count = 3;
    constexpr double max_useful_error = 0.9;  // Of the targets' variance.
    const BlockCountList fallback = choose_fallback();
    if (folds_.empty()) return make_axes(fallback);
    scan_common_block_count();
    for (int sweep = 0; sweep < max_sweep_count; ++sweep) {
      const BlockCountList previous = best_;
      for (const std::size_t input : candidates_) tune_input(input);
      for (const double factor : {std::numbers::sqrt2, 1 / std::numbers::sqrt2}) {
        while (try_blocks(scale_blocks(best_, factor))) {
        }
      }
      if (best_ == previous) break;
    }
    return make_axes(best_error_ < max_useful_error ? refine_for_all_rows() : fallback);
  }

 private:
  /// The blocks across each input's range; 0 ignores the input, and one for each integer makes it discrete.
  using BlockCountList = std::vector<double>;

  static constexpr std::size_t max_sample_size = 4000, initial_input_count = 6;
  static constexpr double min_block_count = 0.25, max_block_count = 512;
  /// A change must reduce the error to this fraction, so that chance does not drive the search.
  static constexpr double max_error_ratio = 0.99;

  void take_sample() {
    std::vector<std::size_t> order = make_permutation(rows_.indices.size(), 0);
    order.resize(std::min(order.size(), max_sample_size));
    for (const std::size_t i : order) {
      sample_.push_back(rows_.indices[i]);
      weights_.push_back(rows_.evidence[i]);
    }
    folds_ = choose_folds(std::ssize(sample_), 0);
  }

  /// Clamps outliers, too. Many outputs are mixed into a few, with random signs.
  void standardize_targets() {
    constexpr Index max_output_count = 8;
    const View<T>& Y = *rows_.data.tables().targets.values;
    targets_ = Matrix<double>::Zero(std::ssize(sample_), std::min(Y.columns, max_output_count));
    Random random;
    for (Index output = 0; output < Y.columns; ++output) {
      WeightedColumn column{{}, weights_};
      for (const Index row : sample_) column.values.push_back(static_cast<double>(Y(row, output)));
      const InlierRange range = find_inlier_range(column.values, 0);
      for (double& value : column.values)
        value = std::clamp(value - range.center, -range.radius, range.radius);
      const ColumnStatistics statistics = compute_statistics(column);
      for (Index j = 0; j < targets_.cols() && statistics.standard_deviation > 0; ++j) {
        const double factor = Y.columns <= max_output_count ? (j == output ? 1 : 0)
                                                            : (random.below(2) == 0 ? 1 : -1) /
                                                                  std::sqrt(static_cast<double>(Y.columns));
        for (Index row = 0; row < targets_.rows(); ++row)
          targets_(row, j) +=
              factor * (column.values[to_size(row)] - statistics.mean) / statistics.standard_deviation;
      }
    }
  }

  /// Lists the inputs that are worth trying, the most relevant first.
  void rank_inputs() {
    constexpr std::size_t min_candidate_count = 10, max_candidate_count = 24;
    constexpr double min_score = 3, max_position = 0.999;
    std::vector<std::vector<double>> positions(ranges_.size());
    for (std::size_t i = 0; i < ranges_.size(); ++i) {
      const InputRange& range = ranges_[i];
      if (!range.is_constant) candidates_.push_back(i);
      for (const Index row : sample_) {
        const auto value = static_cast<double>(rows_.data.tables().inputs(row, static_cast<Index>(i)));
        positions[i].push_back(std::clamp((value - range.min) / (range.max - range.min), 0.0, max_position));
      }
    }
    const std::vector<double> scores = score_inputs(positions, targets_);
    std::ranges::sort(candidates_, [&](std::size_t a, std::size_t b) {
      return std::pair(-scores[a], a) < std::pair(-scores[b], b);
    });
    while (candidates_.size() > max_candidate_count ||
           (candidates_.size() > min_candidate_count && scores[candidates_.back()] < min_score))
      candidates_.pop_back();
  }

  double get_max_blocks(std::size_t input) const {
    return ranges_[input].integer_count > 0 ? static_cast<double>(ranges_[input].integer_count)
                                            : max_block_count;
  }

  BlockCountList scale_blocks(BlockCountList blocks, double factor) const {
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      if (blocks[i] > 0 && blocks[i] < get_max_blocks(i))
        blocks[i] = std::clamp(factor * blocks[i], min_block_count, get_max_blocks(i));
    }
    return blocks;
  }

  BlockCountList make_common_blocks(std::size_t input_count, double block_count) const {
    BlockCountList blocks(ranges_.size());
    for (std::size_t k = 0; k < std::min(input_count, candidates_.size()); ++k)
      blocks[candidates_[k]] = std::min(block_count, get_max_blocks(candidates_[k]));
    return blocks;
  }

  /// For rows that show no pattern: the default resolution, on as many inputs as fit a table.
  BlockCountList choose_fallback() const {
    for (std::size_t input_count = candidates_.size();; --input_count) {
      BlockCountList blocks =
          make_common_blocks(input_count, BlockCounts(static_cast<Index>(input_count)).typical);
      if (fits_plain_table(blocks)) return blocks;
    }
  }

  std::vector<Axis> make_axes(const BlockCountList& blocks) const {
    const double layer_count = candidates_.size() <= 4 ? 32 : 64;
    std::vector<Axis> axes;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      const InputRange& range = ranges_[i];
      const double levels = std::round(blocks[i] * layer_count);
      if (blocks[i] == 0) {
        axes.push_back({.min = range.min, .max = range.max, .levels = 1, .ignored = true});
      } else if (range.integer_count > 0 && blocks[i] == get_max_blocks(i)) {
        axes.push_back({.min = range.min + 0.5,
                        .max = range.max - 0.5,
                        .levels = range.integer_count,
                        .discrete = true});
      } else {
        axes.push_back({.min = range.min,
                        .max = range.max,
                        .levels = static_cast<Index>(levels),
                        .blocks = levels / layer_count});
      }
    }
    return axes;
  }

  double count_cells(const BlockCountList& blocks) const {
    return CmacLayout<T>(make_axes(blocks), {.hash_size = 1}).cell_count;
  }

  bool fits_plain_table(const BlockCountList& blocks) const {
    constexpr double max_weight_count = 1 << 23;
    return count_cells(blocks) * static_cast<double>(rows_.data.tables().targets.values->columns) <=
           max_weight_count;
  }

  /// The mean squared held-out error of the standardized targets.
  double estimate_error(const BlockCountList& blocks) const {
    constexpr Index max_slot_count = 1 << 18, max_iteration_count = 28;
    CmacImpl<T> impl(CmacLayout<T>(make_axes(blocks),
                                   {.hash_size = count_cells(blocks) > max_slot_count ? max_slot_count : 0}));
    const DesignMatrix design = make_design_matrix(impl, rows_.data.tables().inputs, sample_);
    const std::vector<double> scales(design.slots.size(), 1);
    const kernel::FlushSubnormals flush;
    double total = 0;
    for (Index j = 0; j < targets_.cols(); ++j) {
      RidgeRows rows{{}, weights_, weights_};
      for (Index row = 0; row < targets_.rows(); ++row) rows.targets.push_back(targets_(row, j));
      CrossValidatedRidge fit(design, scales, std::move(rows), PenaltyGrid::make_initial(design.layer_count),
                              folds_);
      for (Index iteration = 0; iteration < max_iteration_count && !fit.run_iteration();) ++iteration;
      total += std::pow(fit.held_out_error().value_or(1), 2);
    }
    return total / static_cast<double>(targets_.cols());
  }

  /// Makes `blocks` the best so far, if their error is below `max_ratio` times the best.
  bool try_blocks(const BlockCountList& blocks, double max_ratio = max_error_ratio) {
    if (blocks == best_ || !fits_plain_table(blocks)) return false;
    const auto [entry, is_new] = errors_.try_emplace(blocks);
    if (is_new) entry->second = estimate_error(blocks);
    if (entry->second >= max_ratio * best_error_) return false;
    best_ = blocks;
    best_error_ = entry->second;
    return true;
  }

  bool try_input(std::size_t input, double block_count, double max_ratio = max_error_ratio) {
    BlockCountList blocks = best_;
    blocks[input] = block_count == 0 ? 0 : std::clamp(block_count, min_block_count, get_max_blocks(input));
    return try_blocks(blocks, max_ratio);
  }

  /// Narrows the blocks until the error rises. While much is unexplained it goes on, since only narrow blocks
  /// reveal a fine pattern.
  void scan_common_block_count() {
    constexpr double max_explained_error = 0.5;
    for (int exponent = -1; std::exp2(exponent) <= max_block_count; ++exponent) {
      if (!try_blocks(make_common_blocks(initial_input_count, std::exp2(exponent))) &&
          best_error_ < max_explained_error)
        return;
    }
  }

  void tune_input(std::size_t input) {
    constexpr double max_explained_error = 0.1;
    if (best_[input] > 0 && try_input(input, 0, 1)) return;
    if (ranges_[input].integer_count > 0) try_input(input, get_max_blocks(input));
    // A fine pattern along this input does not show in a step of 2.
    if (best_error_ > max_explained_error) try_input(input, 8 * std::max(best_[input], 1.0));
    if (best_[input] == 0 && !try_input(input, 0.5) && !try_input(input, 2)) return;
    for (const double factor : {2.0, 0.5}) {
      while (try_input(input, factor * best_[input])) {
      }
    }
  }

  /// More rows than the sample's support narrower blocks, at the usual rate of a local average.
  BlockCountList refine_for_all_rows() const {
    const auto input_count = std::ranges::count_if(best_, [](double count) { return count > 0; });
    const double ratio = static_cast<double>(row_count_) / static_cast<double>(sample_.size());
    const BlockCountList blocks =
        scale_blocks(best_, std::pow(ratio, 1 / static_cast<double>(input_count + 2)));
    return fits_plain_table(blocks) ? blocks : best_;
  }

  DistinctRows<T> rows_;
  Index row_count_ = 0;
  std::vector<InputRange> ranges_;
  std::vector<Index> sample_;  ///< Table rows.
  std::vector<double> weights_;
  Matrix<double> targets_;
  std::vector<std::vector<std::size_t>> folds_;
  std::vector<std::size_t> candidates_;
  std::map<BlockCountList, double> errors_;
  BlockCountList best_;
  double best_error_ = std::numeric_limits<double>::max();
};

template <class T>
GANGLION_NOINLINE std::vector<Axis> search_axes(const Dataset<T>& data) {
  require_between("X, in columns", data.input_count(), 1, CmacLimits::inputs);
  Index output_count = data.has_targets() ? data.tables().targets.values->columns : 1;
  for (Index i = 0; data.has_labels() && i < data.tables().targets.labels->rows; ++i) {
    if (data.tables().targets.labels->columns == 1 && data.label(i) > 1)
      output_count = std::max(output_count, Index{data.label(i)} + 1);
  }
  require_between(data.has_labels() ? "labels, in classes" : "Y, in columns", output_count, 1,
                  CmacLimits::outputs);
  return AxisSearch<T>(prepare_data<T>(data,
                                       {.method = "suggest_axes",
                                        .supported_options = {.sample_weights = true},
                                        .input_count = data.input_count(),
                                        .outputs = LabelEncoding<T>{.output_count = output_count},
                                        .reads_subsets = true},
                                       {})
                           .training)
      .run();
}

}  // namespace ganglion::detail
