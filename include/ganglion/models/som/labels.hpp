// A map as a classifier.
#pragma once

#include "ganglion/models/som/som.hpp"

namespace ganglion {
namespace detail {

inline Eigen::VectorXi count_majority_votes(const Eigen::VectorXi& winners, const Eigen::VectorXi& labels,
                                            Index nodes) {
  require_rows("labels", labels.size(), winners.size());
  std::vector<std::int64_t> votes;  // The node in the high half, the label in the low one.
  votes.reserve(to_size(labels.size()));
  for (Index row = 0; row < labels.size(); ++row) {
    require(labels[row] >= 0, "labels: expected classes from 0, got ", labels[row], " in row ", row);
    if (winners[row] >= 0) votes.push_back(std::int64_t{winners[row]} << 32 | labels[row]);
  }
  std::ranges::sort(votes);
  Eigen::VectorXi majority = Eigen::VectorXi::Constant(nodes, -1);
  std::vector<Index> max_votes(to_size(nodes));
  for (auto run = votes.begin(); run != votes.end();) {
    const auto end = std::upper_bound(run, votes.end(), *run);
    const auto node = static_cast<Index>(*run >> 32);
    if (end - run > max_votes[to_size(node)]) {
      max_votes[to_size(node)] = end - run;
      majority[node] = static_cast<int>(*run & 0x7FFFFFFF);
    }
    run = end;
  }
  return majority;
}

}  // namespace detail

/// For each node, the most frequent label among the rows that it matches best (the lowest on a tie), or -1 if
/// there are no such rows.
template <class T>
Eigen::VectorXi majority_labels(const Som<T>& som, const DenseData auto& X, const DenseData auto& labels,
                                int threads = 0) {
  return detail::count_majority_votes(som.winners(X, threads), detail::copy_labels("labels", labels),
                                      som.nodes());
}

/// The same as som.classify().
template <class T>
Eigen::VectorXi classify(const Som<T>& som, const DenseData auto& X, const DenseData auto& node_labels,
                         int threads = 0) {
  return som.classify(X, node_labels, threads);
}

}  // namespace ganglion
