// The assignment and update steps of k-means, over the rows of all ranks.
#pragma once

#include <array>

#include "ganglion/data/dataset.hpp"
#include "ganglion/neighbors/centroid_kernels.hpp"
#include "ganglion/neighbors/search.hpp"

namespace ganglion::detail {

/// A table row's weight, as the kernels round it.
template <class T>
T get_row_weight(const Dataset<T>& data, Index row) {
  return static_cast<T>(data.weight(row));
}

/// Which rows are outliers, and so are left out of the sums.
struct OutlierRule {
  static constexpr double no_limit = std::numeric_limits<double>::max();
  /// If more of the rows than this are far, none of them is an outlier.
  static constexpr double max_far_fraction = 0.1;

  /// Rows beyond these distances from their centroid are far or extreme. An extreme row is not also far.
  double far_distance = no_limit, extreme_distance = no_limit;
  /// A centroid's far rows are outliers if their total weight is at most this, and so are its extreme rows.
  double max_group_weight = 0;

  bool has_group_limit() const { return max_group_weight > 0 && max_group_weight < no_limit; }
};

/// Weighted sums of distances.
struct DistanceMoments {
  double weight = 0, sum = 0, squares = 0;

  double mean() const { return weight > 0 ? sum / weight : 0; }
  double standard_deviation() const {
    return weight > 0 ? std::sqrt(std::max(squares / weight - mean() * mean(), 0.0)) : 0;
  }
};

/// For each centroid, the weighted sum of the rows nearest to it and then their total weight, which with
/// missing values is one for each column. The Dataset must not be a subset.
template <class T>
class CentroidSums {
 public:
  CentroidSums(const Dataset<T>& data, Index centroid_count, const SearchOptions& options)
      : data_(data),
        options_(options),
        centroid_count_(centroid_count),
        values_per_centroid_(data.input_count() + (options.allows_missing ? data.input_count() : 1)),
        stride_(round_up(data.input_count(), cache_line_size<T>)),
        totals_(centroid_count * values_per_centroid_ + statistic_count) {}

  /// Assigns each row to its nearest centroid and sums the rows. Returns their weighted mean distance,
  /// outliers included.
  double assign_rows(const kernel::Codebook<T>& codebook, const OutlierRule& rule = {}) {
    totals_.fill(0);
    rule_ = rule.max_group_weight > 0 ? rule : OutlierRule{};
    data_.cluster().run_collectively([&] {
      row_kinds_.assign(rule.has_group_limit() ? to_size(data_.row_count()) : 0, RowKind::inlier);
      const NeighborSearch<T> search(codebook, data_.tables().inputs, options_, &cache_);
      const Index size = centroid_count_ * stride_;
      while (std::ssize(thread_sums_) < search.thread_count())
        thread_sums_.push_back({Buffer<T>(size), Buffer<T>(centroid_count_),
                                options_.allows_missing ? Buffer<T>(size) : Buffer<T>()});
      search.run([&](const SearchBlock<T>& block) { add_block(block, codebook); },
                 [&](int thread) { merge_sums(thread_sums_[to_size(thread)], codebook); });
    });
    if (rule.has_group_limit()) add_large_groups(codebook);
    data_.cluster().sum(totals_.data(), totals_.size());
    const double* const statistics = &totals_[totals_.size() - statistic_count];
    require(statistics[total_weight] > 0,
            "X: expected a value that is not missing in a row with weight, got none");
    return statistics[total_distance] / statistics[total_weight];
  }

  Index values_per_centroid() const { return values_per_centroid_; }
  const Buffer<double>& totals() const { return totals_; }

  /// The distances of the rows that are not extreme.
  DistanceMoments inlier_moments() const {
    const double* const statistics = &totals_[totals_.size() - statistic_count];
    return {statistics[inlier_weight], statistics[inlier_distance], statistics[inlier_squares]};
  }

  /// The weight of each centroid's rows; with missing values, that of their most complete column.
  Eigen::VectorXd compute_centroid_weights() const {
    const Eigen::Map<const Matrix<double>> table(totals_.data(), centroid_count_, values_per_centroid_);
    return table.rightCols(values_per_centroid_ - data_.input_count()).rowwise().maxCoeff();
  }

  /// Sets each centroid to its mean in `sums`, which has the layout of totals(). A value without weight is
  /// unchanged.
  void write_means(const Buffer<double>& sums, Matrix<T>& centroids) const {
    constexpr double min_weight = 1e-200;
    const Index column_count = centroids.cols();
    for (Index i = 0; i < centroid_count_; ++i) {
      const Eigen::Map<const Eigen::RowVectorXd> sum(&sums[i * values_per_centroid_], column_count);
      const double* weights = sum.data() + column_count;
      if (!options_.allows_missing && weights[0] > min_weight)
        centroids.row(i) = (sum / weights[0]).template cast<T>();
      for (Index j = 0; options_.allows_missing && j < column_count; ++j) {
        if (weights[j] > min_weight) centroids(i, j) = static_cast<T>(sum[j] / weights[j]);
      }
    }
  }

 private:
  enum class RowKind : char { inlier, distant, extreme };

  /// The values that follow the centroids' sums in totals_.
  enum Statistic : Index {
    total_weight,
    total_distance,
    inlier_weight,
    inlier_distance,
    inlier_squares,
    statistic_count
  };

  /// One thread's sums over one task, which has few enough rows to accumulate in T.
  struct alignas(cache_line_bytes) ThreadSums {
    Buffer<T> differences, weights, column_weights;
    std::array<double, statistic_count> statistics{};

    kernel::PartialSums<T> make_arguments(const kernel::Codebook<T>& codebook, Index stride) {
      return {.codebook = codebook,
              .stride = stride,
              .sums = differences.padded(),
              .point_weights = weights.data(),
              .column_weights = column_weights.padded()};
    }
  };

  void add_block(const SearchBlock<T>& block, const kernel::Codebook<T>& codebook) {
    ThreadSums& sums = thread_sums_[to_size(block.thread_index)];
    GANGLION_UNINITIALIZED T weights[kernel::max_bound_rows], scales[kernel::max_bound_rows];
    const double max_inlier_distance = std::min(rule_.far_distance, rule_.extreme_distance);
    std::array statistics = sums.statistics;
    for (Index i = 0; i < block.rows.rows; ++i) {
      const int present_count = block.present_counts[i];
      weights[i] = present_count > 0 ? get_row_weight(data_, block.row_indices[i]) : 0;
      scales[i] = kernel::compute_sample_scale(block.rows.row(i), block.rows.columns, present_count,
                                               codebook.distance);
      const double weight = weights[i],
                   distance = codebook.to_distance(block.matches[i].reduced_distance, present_count);
      statistics[total_weight] += weight;
      statistics[total_distance] += weight * distance;
      if (distance > max_inlier_distance) [[unlikely]] {
        if (rule_.has_group_limit())
          row_kinds_[to_size(block.row_indices[i])] =
              distance > rule_.extreme_distance ? RowKind::extreme : RowKind::distant;
        weights[i] = 0;
      }
      if (distance <= rule_.extreme_distance) [[likely]] {
        statistics[inlier_weight] += weight;
        statistics[inlier_distance] += weight * distance;
        statistics[inlier_squares] += weight * distance * distance;
      }
    }
    sums.statistics = statistics;
    kernel::accumulate_sums(sums.make_arguments(codebook, stride_), block.rows, block.matches, weights,
                            scales);
  }

  void merge_sums(ThreadSums& sums, const kernel::Codebook<T>& codebook) {
    kernel::flush_sums(sums.make_arguments(codebook, stride_), totals_.data());
    for (Index i = 0; i < statistic_count; ++i)
      totals_[totals_.size() - statistic_count + i] += std::exchange(sums.statistics[to_size(i)], 0);
  }

  /// Adds the far and extreme rows that are too many to be outliers.
  void add_large_groups(const kernel::Codebook<T>& codebook) {
    const Index column_count = data_.input_count();
    std::vector<double> group_weights(to_size(2 * centroid_count_));
    std::vector<std::pair<Index, int>> row_groups;  // A group is 2 * centroid, plus 1 for extreme rows.
    Matrix<T> x(1, column_count);
    for (Index row = 0; row < data_.row_count(); ++row) {
      const RowKind kind = row_kinds_[to_size(row)];
      if (kind == RowKind::inlier) continue;
      // The search caches no matches if there are few points or rows.
      const bool is_cached = !cache_.best_matches.empty();
      if (!is_cached)
        copy_scaled_rows(data_.tables().inputs.middle_rows(row, 1), codebook.column_factors, x.data());
      const int centroid = is_cached ? cache_.best_matches[to_size(row)]
                                     : kernel::find_nearest(codebook, x.data(), false).first;
      const int group = 2 * centroid + (kind == RowKind::extreme ? 1 : 0);
      row_groups.emplace_back(row, group);
      group_weights[to_size(group)] += data_.weight(row);
    }
    data_.cluster().sum(group_weights.data(), std::ssize(group_weights));
    double far_weight = 0;
    for (std::size_t group = 0; group < group_weights.size(); group += 2) far_weight += group_weights[group];
    const bool adds_all_far_rows = far_weight > OutlierRule::max_far_fraction * data_.total_weight();
    for (const auto& [row, group] : row_groups) {
      if (group_weights[to_size(group)] <= rule_.max_group_weight && !(adds_all_far_rows && group % 2 == 0))
        continue;
      copy_scaled_rows(data_.tables().inputs.middle_rows(row, 1), codebook.column_factors, x.data());
      int present_count = 0;
      kernel::count_present(make_view(x), &present_count);
      const double weight = data_.weight(row), scale = kernel::compute_sample_scale(
                                                   x.data(), column_count, present_count, codebook.distance);
      double* const sums = &totals_[group / 2 * values_per_centroid_];
      for (Index j = 0; j < column_count; ++j) {
        if (is_nan(x(j))) continue;
        sums[j] += weight * scale * static_cast<double>(x(j));
        if (options_.allows_missing || j == 0) sums[column_count + j] += weight;
      }
    }
  }

  const Dataset<T>& data_;
  SearchOptions options_;
  Index centroid_count_, values_per_centroid_, stride_;
  Buffer<double> totals_;
  std::vector<ThreadSums> thread_sums_;
  SearchCache<T> cache_;
  OutlierRule rule_;
  std::vector<RowKind> row_kinds_;
};

}  // namespace ganglion::detail
