// Clusters of a map's nodes.
#pragma once

#include "ganglion/models/som/detail/agglomeration.hpp"
#include "ganglion/models/som/detail/gap_test.hpp"
#include "ganglion/models/som/som.hpp"

namespace ganglion {

/// Clusters count from 0, in the order of their first nodes.
struct Clusters {
  int count = 0;
  Eigen::VectorXi nodes{};    ///< The cluster of each node.
  Eigen::VectorXi samples{};  ///< The cluster of each row's winner, or -1 if all its values are missing.
};

namespace detail {

/// Up to `count` of the candidate points, each the farthest from those before it, in ascending order.
template <class T>
std::vector<Index> select_spread_points(const ScaledCodebook<T>& points, std::vector<Index> candidates,
                                        Index count) {
  if (std::ssize(candidates) <= count) return candidates;
  std::vector<T> distances(candidates.size(), std::numeric_limits<T>::max());
  std::vector<Index> selected;
  while (std::ssize(selected) < count) {
    const auto farthest = std::ranges::max_element(distances);
    const T* const x = points.row(selected.emplace_back(candidates[to_size(farthest - distances.begin())]));
    *farthest = -1;
    for (std::size_t i = 0; i < candidates.size(); ++i)
      distances[i] = std::min(distances[i], points.compute_distance(x, candidates[i]));
  }
  std::ranges::sort(selected);
  return selected;
}

/// The nodes in a bounded number of small cells, which are what the linkage merges.
template <class T>
struct NodeCells {
  Matrix<T> points;  ///< One a cell, in scaled units.
  Eigen::VectorXi node_cells;
  std::vector<RowGroup> groups;

  /// Makes at least `min_count` cells. A node lies at the mean of its rows, since one at the edge of a
  /// cluster is drawn away from them. A node without rows joins the nearest cell.
  NodeCells(const ScaledCodebook<T>& codebook, const MatchedRows<T>& matched, Index min_count) {
    constexpr Index max_cell_count = 256;
    Matrix<T> means = kernel::copy_to_matrix(codebook.view());
    std::vector<Index> hits(to_size(means.rows())), candidates;
    for (Index row = 0; row < matched.rows.rows(); ++row) {
      const int node = matched.winners[to_size(row)];
      if (hits[to_size(node)]++ == 0) means.row(node) = matched.rows.row(row);
      means.row(node) += (matched.rows.row(row) - means.row(node)) / static_cast<T>(hits[to_size(node)]);
    }
    Index empty_count =
        std::max<Index>(min_count, 1) - std::ranges::count_if(hits, [](Index count) { return count > 0; });
    for (Index node = 0; node < means.rows(); ++node) {
      if (hits[to_size(node)] > 0 || empty_count-- > 0) candidates.push_back(node);
    }
    const std::vector<Index> seeds = select_spread_points<T>(
        {means, codebook.distance, {}}, std::move(candidates), std::max(min_count, max_cell_count));
    points = copy_selected_rows(means, seeds);
    node_cells = find_best_matching_units(make_codebook(points, codebook.distance), make_view(means),
                                          {.thread_limit = 1})
                     .winners;
    for (std::size_t cell = 0; cell < seeds.size(); ++cell) node_cells[seeds[cell]] = static_cast<int>(cell);
    groups.assign(seeds.size(), {.sum = Eigen::RowVectorXd::Zero(means.cols())});
    for (Index row = 0; row < matched.rows.rows(); ++row) {
      RowGroup& group = groups[to_size(node_cells[matched.winners[to_size(row)]])];
      group.row_indices.push_back(row);
      group.sum += matched.rows.row(row).template cast<double>();
    }
  }

  /// Removes the cells that have a parent, whose index is lower, and moves their nodes to it.
  void remove_merged(const std::vector<Index>& parents) {
    std::vector<int> new_indices(parents.size());
    int count = 0;
    for (std::size_t cell = 0; cell < parents.size(); ++cell) {
      new_indices[cell] = parents[cell] < 0 ? count++ : new_indices[to_size(parents[cell])];
      if (parents[cell] >= 0) continue;
      points.row(count - 1) = points.row(static_cast<Index>(cell));
      std::swap(groups[to_size(count - 1)], groups[cell]);
    }
    points.conservativeResize(count, points.cols());
    groups.resize(to_size(count));
    for (int& cell : node_cells) cell = new_indices[to_size(cell)];
  }
};

/// What one round of agglomeration does.
struct MergeRound {
  Linkage linkage;
  Index count;               ///< It stops at this number of cells.
  double max_density_ratio;  ///< Of a valley that separates two groups; see are_separated().
  bool merges_groups;        ///< Whether separate groups merge too, once nothing else can.
};

/// Merges cells. With `grid`, only adjacent cells are parts of one group.
template <class T>
void merge_cells(NodeCells<T>& cells, const MatchedRows<T>& matched, Distance distance,
                 const MergeRound& round, const Grid* grid) {
  const Index cell_count = cells.points.rows();
  if (cell_count <= round.count) return;
  Matrix<double> distances = Matrix<double>::Zero(cell_count, cell_count);
  Eigen::VectorXd sizes(cell_count);
  for (Index a = 0; a < cell_count; ++a) {
    sizes[a] = std::max(cells.groups[to_size(a)].size(), 1.0);
    for (Index b = 0; b < a; ++b)
      distances(a, b) = distances(b, a) = to_length(
          kernel::compute_distance(&cells.points(a, 0), &cells.points(b, 0), cells.points.cols(), distance),
          distance);
  }
  Matrix<bool> is_adjacent = Matrix<bool>::Constant(cell_count, cell_count, grid == nullptr);
  for (Index node = 0; grid && node < grid->nodes(); ++node) {
    for (const Index other : grid->neighbours(node))
      is_adjacent(cells.node_cells[node], cells.node_cells[other]) = true;
  }
  const auto merge_groups = [&](Index target, Index source) {
    RowGroup &first = cells.groups[to_size(target)], &second = cells.groups[to_size(source)];
    first.row_indices.append_range(std::exchange(second.row_indices, {}));
    first.sum += second.sum;
    if (first.size() > 0) cells.points.row(target) = (first.sum / first.size()).template cast<T>();
    for (Index other = 0; other < cell_count; ++other)
      is_adjacent(target, other) = is_adjacent(other, target) =
          is_adjacent(target, other) || is_adjacent(source, other);
    return true;
  };
  Agglomeration agglomeration(std::move(distances), std::move(sizes), round.linkage);
  agglomeration.merge_until(round.count, [&](Index target, Index source) {
    return is_adjacent(target, source) &&
           !are_separated(matched.rows, cells.groups[to_size(target)], cells.groups[to_size(source)],
                          round.max_density_ratio, matched.noise) &&
           merge_groups(target, source);
  });
  if (round.merges_groups) agglomeration.merge_until(round.count, merge_groups);
  cells.remove_merged(agglomeration.parents());
}

template <class T>
Clusters cluster_nodes(const SomImpl<T>& map, const MatchedRows<T>& matched, Index count, Linkage linkage,
                       bool has_hits) {
  constexpr Index pooled_row_count = 50;
  require_between("count", count, 0, map.grid.nodes());
  require_enumerator("linkage", linkage);
  NodeCells<T> cells(map.codebook(), matched, count);
  const auto run_round = [&](const MergeRound& round) {
    merge_cells(cells, matched, map.options.distance, round, has_hits ? nullptr : &map.grid);
  };
  const double valley_ratio = count > 0 ? deep_valley_ratio : shallow_valley_ratio;
  if (linkage == Linkage::automatic) {
    // Average linkage would spend clusters on the few rows of an outlying node.
    run_round({Linkage::ward, std::max({count, Index{1}, matched.rows.rows() / pooled_row_count}),
               valley_ratio, false});
    linkage = Linkage::average;
  }
  run_round({linkage, std::max<Index>(count, 1), valley_ratio, count > 0});
  Clusters clusters{0, std::move(cells.node_cells)};
  std::vector<int> cell_clusters(cells.groups.size(), -1);
  for (int& value : clusters.nodes) {
    int& cluster = cell_clusters[to_size(value)];
    if (cluster < 0) cluster = clusters.count++;
    value = cluster;
  }
  return clusters;
}

template <class T>
Clusters cluster_rows(const SomImpl<T>& map, const View<T>& X, Index count, Linkage linkage, int threads) {
  Matches<T> matches = map.search_rows(X, threads, false, true);
  Clusters clusters = cluster_nodes(
      map, complete_rows(map.codebook(), X, select_typical_rows(matches, X.columns), matches.winners), count,
      linkage, true);
  clusters.samples = std::move(matches.winners);
  for (int& winner : clusters.samples) winner = winner < 0 ? -1 : clusters.nodes[winner];
  return clusters;
}

/// Copies of each node, in proportion to its hits in training, stand for the rows. If the hits are unknown
/// each node is one row, and only the grid tells which of them belong together.
template <class T>
Clusters cluster_codebook(const SomImpl<T>& map, Index count, Linkage linkage) {
  constexpr double max_row_count = 4000, noise_ratio = 1.5;
  const SomPrior& prior = map.prior;
  const bool has_hits = prior.node_fractions.size() > 0;
  std::vector<Index> indices;
  Eigen::VectorXi winners(map.grid.nodes());
  double quota = 0.5;
  for (int node = 0; node < map.grid.nodes(); ++node) {
    winners[node] = node;
    quota += has_hits ? prior.node_fractions[node] * std::min(prior.weight, max_row_count) : 1;
    indices.resize(static_cast<std::size_t>(quota), node);
  }
  const ScaledCodebook<T> codebook = map.codebook();
  MatchedRows<T> matched = complete_rows(codebook, make_view(map.weights), indices, winners);
  // The error of a supervised training is Euclidean or Manhattan, and in scaled units.
  const double error =
      map.outputs.values.size() > 0
          ? prior.mean_distance
          : to_length(prior.mean_distance / static_cast<double>(codebook.distance_unit), codebook.distance);
  matched.noise = has_hits ? noise_ratio * error /
                                 (codebook.distance == Distance::manhattan
                                      ? std::sqrt(static_cast<double>(codebook.column_count))
                                      : 1)
                           : 0;
  return cluster_nodes(map, matched, count, linkage, has_hits);
}

}  // namespace detail

/// Partitions the nodes into `count` clusters of the rows of X. Clusters merge in the order of their linkage,
/// but two with a gap between their rows merge last. With a count of 0, clusters merge until a valley in the
/// rows' density separates every pair, which may leave 1.
template <class T>
Clusters find_clusters(const Som<T>& som, const DenseData auto& X, Index count, Linkage linkage,
                       int threads = 0) {
  return detail::cluster_rows(get_impl(som), detail::SharedView<T>("X", X, som.inputs()), count, linkage,
                              threads);
}

/// The same with Linkage::automatic.
template <class T>
Clusters find_clusters(const Som<T>& som, const DenseData auto& X, Index count = 0, int threads = 0) {
  return find_clusters(som, X, count, Linkage::automatic, threads);
}

/// The same from the nodes alone, without samples.
template <class T>
Clusters find_clusters(const Som<T>& som, Index count = 0, Linkage linkage = Linkage::automatic) {
  return detail::cluster_codebook(get_impl(som), count, linkage);
}

}  // namespace ganglion
