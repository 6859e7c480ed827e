// Leaves a local optimum of a small map, in which one node lies between two groups and another is nearly
// idle.
#pragma once

#include "ganglion/models/som/detail/gap_test.hpp"

namespace ganglion::detail {

/// Two groups of the rows at `indices` by k-means, from the row farthest from their mean.
template <class T>
std::array<RowGroup, 2> split_in_two(const Matrix<T>& rows, const std::vector<Index>& indices) {
  constexpr int iteration_count = 4;
  const auto get_row = [&](Index row) { return rows.row(row).template cast<double>(); };
  std::array<Eigen::RowVectorXd, 2> means{Eigen::RowVectorXd::Zero(rows.cols())};
  for (const Index row : indices) means[0] += get_row(row) / static_cast<double>(indices.size());
  means[1] = get_row(
      std::ranges::max(indices, {}, [&](Index row) { return (get_row(row) - means[0]).squaredNorm(); }));
  std::array<RowGroup, 2> groups;
  for (int iteration = 0; iteration < iteration_count; ++iteration) {
    groups.fill({.sum = Eigen::RowVectorXd::Zero(rows.cols())});
    for (const Index row : indices) {
      RowGroup& group =
          groups[(get_row(row) - means[1]).squaredNorm() < (get_row(row) - means[0]).squaredNorm() ? 1 : 0];
      group.row_indices.push_back(row);
      group.sum += get_row(row);
    }
    for (std::size_t i = 0; i < 2; ++i) means[i] = groups[i].sum / std::max(groups[i].size(), 1.0);
  }
  return groups;
}

/// If the node with the largest error holds two separate groups of `rows`, and another node's rows would lose
/// much less by moving to their second-best nodes than the groups gain, puts the two nodes on the groups.
/// Rows and nodes are in scaled units. Returns whether it did.
template <class T>
bool relocate_node(Matrix<T>& nodes, const Grid& grid, const Matrix<T>& rows) {
  constexpr double max_cost_fraction = 0.5;
  const Matches<T> matches = find_best_matching_units(make_codebook(nodes), make_view(rows),
                                                      {.finds_second = true, .thread_limit = 1}, true);
  Eigen::VectorXd errors = Eigen::VectorXd::Zero(nodes.rows()), removal_costs = errors;
  for (Index row = 0; row < rows.rows(); ++row) {
    const double error = std::pow(static_cast<double>(matches.distances[row]), 2);
    errors[matches.winners[row]] += error;
    removal_costs[matches.winners[row]] +=
        static_cast<double>((rows.row(row) - nodes.row(matches.seconds[row])).squaredNorm()) - error;
  }
  Index overloaded_node = 0;
  if (errors.maxCoeff(&overloaded_node) == 0) return false;
  std::vector<Index> indices;
  for (Index row = 0; row < rows.rows(); ++row) {
    if (matches.winners[row] == overloaded_node) indices.push_back(row);
  }
  const auto [first, second] = split_in_two(rows, indices);
  if (std::min(first.size(), second.size()) <= compute_max_outlier_count(static_cast<double>(rows.rows())) ||
      !are_separated(rows, first, second))
    return false;
  const Eigen::RowVectorXd first_mean = first.sum / first.size(), second_mean = second.sum / second.size();
  const double gain = (first_mean - second_mean).squaredNorm() / (1 / first.size() + 1 / second.size());
  Index idle_node = -1;  // Of those that qualify, the nearest on the grid.
  for (Index node = 0; node < nodes.rows(); ++node) {
    if (node == overloaded_node || removal_costs[node] > max_cost_fraction * gain) continue;
    const auto get_penalty = [&](Index other) {
      return (removal_costs[other] / gain + 1.0 / static_cast<double>(nodes.rows())) *
             grid.distance(other, overloaded_node);
    };
    if (idle_node < 0 || get_penalty(node) < get_penalty(idle_node)) idle_node = node;
  }
  if (idle_node < 0) return false;
  const Eigen::RowVectorXd origin = nodes.row(idle_node).template cast<double>();
  const bool is_first_nearer = (first_mean - origin).squaredNorm() < (second_mean - origin).squaredNorm();
  nodes.row(idle_node) = (is_first_nearer ? first_mean : second_mean).template cast<T>();
  nodes.row(overloaded_node) = (is_first_nearer ? second_mean : first_mean).template cast<T>();
  return true;
}

/// Relocates nodes of the map for as long as that helps the sampled rows. Returns whether it moved any.
template <class T>
bool relocate_nodes(SomImpl<T>& map, const Matrix<T>& sample) {
  const ScaledCodebook<T> codebook = map.codebook();
  const Matrix<T> valid_rows = select_rows_within_range(sample, map.scaling);
  const Matches<T> matches = match_sampled_rows(codebook, valid_rows);
  const Matrix<T> rows = complete_rows(codebook, make_view(valid_rows),
                                       select_typical_rows(matches, sample.cols()), matches.winners)
                             .rows;
  Matrix<T> nodes = kernel::copy_to_matrix(codebook.view());
  Index move_count = 0;
  while (move_count < nodes.rows() && relocate_node(nodes, map.grid, rows)) ++move_count;
  if (move_count > 0) map.assign_scaled_weights(nodes);
  return move_count > 0;
}

}  // namespace ganglion::detail
