// One pass over a table that finds each row's best-matching unit in a codebook.
#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>

#include "ganglion/kernel/parallel.hpp"
#include "ganglion/neighbors/bound_selection.hpp"

namespace ganglion {

/// For each sample, its two nearest nodes and the distance to the nearest. A sample whose values are all
/// missing has the nodes -1 and the distance NaN.
template <class T>
struct Matches {
  Eigen::VectorXi winners{};  ///< The best-matching units.
  Eigen::VectorXi seconds{};  ///< The second-nearest nodes; on a map of one node, that node.
  Vector<T> distances{};
};

namespace detail {

/// A block of the table's rows, with their matches.
template <class T>
struct SearchBlock {
  const Index* row_indices;  ///< Of the rows in the table.
  View<T> rows;              ///< Contiguous.
  const int* present_counts;
  const kernel::Nearest<T>* matches;
  int thread_index;
};

/// The results of one search that accelerate the next, after a small change of the codebook.
template <class T>
struct SearchCache {
  std::vector<int> best_matches;
  std::optional<DistanceBounds<T>> bounds;  ///< The bounds whose axes gave the projections.
  Buffer<T> projections;
};

template <class T>
class NeighborSearch {
 public:
  /// `cache` must be null if options.finds_second is set.
  NeighborSearch(const kernel::Codebook<T>& codebook, const View<T>& X, const SearchOptions& options,
                 SearchCache<T>* cache = nullptr)
      : codebook_(codebook),
        table_(X),
        options_(options),
        bounds_(choose_bounds(codebook, X, options, cache && cache->bounds ? &*cache->bounds : nullptr)) {
    require_at_least("threads", options.thread_limit, 0);
    if (cache && bounds_.kind() != BoundKind::none) attach_cache(*cache);
    const double row_operations =
        2 * static_cast<double>((codebook.point_count + 16) * (codebook.column_count + 4));
    thread_count_ =
        choose_thread_count(options.thread_limit, task_count(), static_cast<double>(X.rows) * row_operations);
  }

  int thread_count() const { return thread_count_; }

  /// Calls visit() for every block, on any thread, or fails on an invalid value. Calls merge(thread_index),
  /// if it is set, after each task, in task order.
  void run(const std::function<void(const SearchBlock<T>&)>& visit,
           const std::function<void(int)>& merge = {}) const {
    const Index chunk = std::min(get_chunk_rows(), table_.rows);
    std::vector<ThreadState> thread_states(to_size(thread_count_));
    for (ThreadState& state : thread_states) {
      state.workspace = bounds_.make_workspace();
      state.order.resize(to_size(chunk));
      if (copies_chunks()) state.chunk = Buffer<T>(chunk * table_.columns);
      if (previous_matches_)
        state.gathered_rows = Buffer<T>(std::min(bounds_.block_rows(), chunk) * gathered_stride());
      if (previous_matches_) state.bucket_offsets.resize(to_size(codebook_.point_count + 1));
    }
    const auto run_task = [&](Index task, int thread) {
      const kernel::FlushSubnormals flush;
      const Index end = std::min((task + 1) * task_rows, table_.rows);
      for (Index start = task * task_rows; start < end; start += chunk) {
        search_chunk(start, std::min(chunk, end - start), thread, thread_states[to_size(thread)], visit);
      }
    };
    if (merge) {
      parallel_reduce(task_count(), thread_count_, run_task, merge);
    } else {
      parallel_for(task_count(), thread_count_, run_task);
    }
    for (const ThreadState& state : thread_states) {
      if (state.has_invalid_value)
        fail_on_invalid_value("X", table_, options_.allows_missing, codebook_.column_factors);
    }
  }

 private:
  struct alignas(cache_line_bytes) ThreadState {
    typename DistanceBounds<T>::Workspace workspace;
    Buffer<T> chunk, gathered_rows;
    std::vector<Index> order, bucket_offsets;
    bool has_invalid_value = false;
  };

  static constexpr Index task_rows = 80 * kernel::max_bound_rows, max_unprefetched_columns = 64;

  void attach_cache(SearchCache<T>& cache) {
    if (!cache.best_matches.empty() && bounds_.enable_panel_pruning(table_.rows))
      previous_matches_ = cache.best_matches.data();
    cache.best_matches.resize(to_size(table_.rows));
    best_matches_ = cache.best_matches.data();
    // Projections are cached if they take at most a fifth of the table's memory.
    if (bounds_.kind() != BoundKind::projected || table_.columns < 5 * DistanceBounds<T>::projection_stride)
      return;
    cache.projections.reserve((table_.rows + kernel::bound_tile_rows) * DistanceBounds<T>::projection_stride);
    projections_ = cache.projections.data();
    if (!bounds_.reuses_axes()) cache.bounds = bounds_;
  }

  bool copies_chunks() const { return !table_.row_major() || codebook_.column_factors; }
  Index task_count() const { return ceil_div(table_.rows, task_rows); }
  Index gathered_stride() const { return round_up(table_.columns, cache_line_size<T>); }

  /// The number of rows that are made contiguous and sorted at a time.
  Index get_chunk_rows() const {
    constexpr Index max_chunk_columns = 4096;  // Summed over a chunk's blocks, to keep it in cache.
    if (!copies_chunks()) return task_rows;
    return kernel::max_bound_rows *
           std::clamp<Index>(max_chunk_columns / table_.columns, 1, task_rows / kernel::max_bound_rows);
  }

  /// A counting sort by previous match, or the identity if there are none.
  void sort_rows(Index start, Index count, ThreadState& state) const {
    Index *const order = state.order.data(), *const bucket_offsets = state.bucket_offsets.data();
    if (!previous_matches_) return std::iota(order, order + count, 0);
    std::fill_n(bucket_offsets, codebook_.point_count + 1, 0);
    for (Index i = 0; i < count; ++i) ++bucket_offsets[previous_matches_[start + i] + 1];
    std::partial_sum(bucket_offsets, bucket_offsets + codebook_.point_count, bucket_offsets);
    for (Index i = 0; i < count; ++i) order[bucket_offsets[previous_matches_[start + i]]++] = i;
  }

  void search_chunk(Index start, Index count, int thread_index, ThreadState& state,
                    const std::function<void(const SearchBlock<T>&)>& visit) const {
    View<T> chunk = table_.middle_rows(start, count);
    if (copies_chunks()) {
      copy_scaled_rows(chunk, codebook_.column_factors, state.chunk.data());
      chunk = {state.chunk.data(), count, chunk.columns, chunk.columns, 1};
    }
    sort_rows(start, count, state);
    Index row_indices[kernel::max_bound_rows];
    int present_counts[kernel::max_bound_rows], previous_matches[kernel::max_bound_rows];
    kernel::Nearest<T> matches[kernel::max_bound_rows];
    for (Index first = 0; first < count && !state.has_invalid_value; first += bounds_.block_rows()) {
      View<T> rows = chunk.middle_rows(first, std::min(bounds_.block_rows(), count - first));
      const Index* chunk_indices = state.order.data() + first;
      for (Index i = 0; i < rows.rows; ++i) row_indices[i] = start + chunk_indices[i];
      if (previous_matches_) {
        for (Index i = 0; i < rows.rows; ++i) previous_matches[i] = previous_matches_[row_indices[i]];
        kernel::gather_rows(chunk, chunk_indices, rows.rows, state.gathered_rows.padded(), gathered_stride());
        rows = {state.gathered_rows.data(), rows.rows, rows.columns, gathered_stride(), 1};
      }
      if (bounds_.reuses_axes() && !options_.allows_missing) {
        // The previous search has validated these rows.
        std::fill_n(present_counts, rows.rows, static_cast<int>(rows.columns));
      } else if (!scan_rows(rows, options_.allows_missing, present_counts)) {
        state.has_invalid_value = true;
        return;
      }
      constexpr Index bytes = sizeof(T);
      kernel::PrefetchQueue prefetch_queue{.base = chunk.data,
                                           .range_count = std::min(rows.rows, count - first - rows.rows),
                                           .range_bytes = chunk.columns * bytes,
                                           .stride = chunk.row_stride * bytes,
                                           .range_indices = chunk_indices + rows.rows};
      T* const projections =
          projections_ ? projections_ + row_indices[0] * DistanceBounds<T>::projection_stride : nullptr;
      bounds_.find_matches(
          rows, present_counts, options_.finds_second, state.workspace, matches,
          {.previous_matches = previous_matches,
           .projections = projections,
           .has_projections = bounds_.reuses_axes(),
           .prefetch_queue =
               previous_matches_ || chunk.columns > max_unprefetched_columns ? &prefetch_queue : nullptr});
      for (Index i = 0; best_matches_ && i < rows.rows; ++i) best_matches_[row_indices[i]] = matches[i].first;
      visit({row_indices, rows, present_counts, matches, thread_index});
    }
  }

  kernel::Codebook<T> codebook_;
  View<T> table_;
  SearchOptions options_;
  DistanceBounds<T> bounds_;
  int* best_matches_ = nullptr;
  /// If set, rows are sorted by these, so that each block needs only a few panels.
  const int* previous_matches_ = nullptr;
  T* projections_ = nullptr;
  int thread_count_ = 1;
};

/// The rows of `points` as a codebook.
template <class T>
kernel::Codebook<T> make_codebook(const Matrix<T>& points, Distance distance = Distance::euclidean,
                                  const T* column_factors = nullptr) {
  return {.data = points.data(),
          .point_count = points.rows(),
          .column_count = points.cols(),
          .distance = distance,
          .column_factors = column_factors};
}

/// The best-matching unit of each row of X, with the second best and the distance only if they are requested.
template <class T>
Matches<T> find_best_matching_units(const kernel::Codebook<T>& codebook, const View<T>& X,
                                    const SearchOptions& options, bool computes_distances = false) {
  Matches<T> result{Eigen::VectorXi(X.rows), Eigen::VectorXi(options.finds_second ? X.rows : 0),
                    Vector<T>(computes_distances ? X.rows : 0)};
  NeighborSearch<T>(codebook, X, options).run([&](const SearchBlock<T>& block) {
    for (Index i = 0; i < block.rows.rows; ++i) {
      const Index row = block.row_indices[i];
      const bool has_values = block.present_counts[i] > 0;
      result.winners[row] = has_values ? block.matches[i].first : -1;
      if (options.finds_second) result.seconds[row] = has_values ? block.matches[i].second : -1;
      if (computes_distances)
        result.distances[row] =
            has_values ? codebook.to_distance(block.matches[i].reduced_distance, block.present_counts[i])
                       : std::numeric_limits<T>::quiet_NaN();
    }
  });
  return result;
}

}  // namespace detail
}  // namespace ganglion
