// Moves the borders between the nodes of a supervised map to where its targets change, as learning vector
// quantization does.
#pragma once

#include "ganglion/models/som/detail/supervised.hpp"

namespace ganglion::detail {

/// One batch step. A row near the border between its two best nodes attracts the one whose outputs fit it
/// better, and repels the other. This descends the error of a prediction that blends the two nodes across the
/// border.
template <class T>
void refine_borders(SomImpl<T>& map, const Dataset<T>& data, const Standardizer<T>& target_statistics,
                    double rate, int threads) {
  // A row's influence ends this far from the border, in halves of the distance between the two nodes.
  constexpr double border_width = 0.5;
  // A row this much farther from the nodes than they are apart, in squares, has none.
  constexpr double max_distance_ratio = 25;
  // Each node is held in place by as much error as this many typical rows have.
  constexpr double damping_rows = 3;
  const ScaledCodebook<T> codebook = map.codebook();
  const View<T>&X = data.tables().inputs, &Y = *data.tables().targets.values;
  const Matrix<T>& outputs = map.outputs.values;
  Matrix<double> sums =
      Matrix<double>::Zero(map.grid.nodes(), X.columns + 1);  // Then each node's total influence.
  double total_error = 0;
  data.cluster().run_collectively([&] {
    const Matches<T> matches = map.search_rows(X, threads, true, false);
    Matrix<T> x(1, X.columns);
    for (Index row = 0; row < X.rows; ++row) {
      const int first = matches.winners[row], second = matches.seconds[row];
      if (first < 0 || has_outlier(target_statistics, Y.row(row))) continue;
      double advantage = 0;  // Of the first node over the second.
      for (Index j = 0; j < Y.columns; ++j) {
        const auto get_error = [&](int node) {
          return std::pow(static_cast<double>((Y(row, j) - outputs(node, j)) * map.outputs.factors[j]), 2);
        };
        advantage += get_error(second) - get_error(first);
      }
      total_error += data.weight(row) * std::abs(advantage);
      complete_row(codebook, X.middle_rows(row, 1), first, x.data());
      const double first_square =
                       std::pow(to_length(codebook.compute_distance(x.data(), first), codebook.distance), 2),
                   second_square =
                       std::pow(to_length(codebook.compute_distance(x.data(), second), codebook.distance), 2);
      const double separation =
          std::pow(to_length(codebook.compute_distance(codebook.row(first), second), codebook.distance), 2);
      if (second_square - first_square >= border_width * separation ||
          first_square > max_distance_ratio * separation)
        continue;
      const double influence =
          data.weight(row) * advantage * (1 - (second_square - first_square) / (border_width * separation));
      for (const auto& [node, sign] : {std::pair(first, 1.0), std::pair(second, -1.0)}) {
        for (Index j = 0; j < X.columns; ++j)
          sums(node, j) += sign * influence * static_cast<double>(x(j) - codebook.row(node)[j]);
        sums(node, X.columns) += std::abs(influence);
      }
    }
  });
  data.cluster().sum(sums.data(), sums.size());
  const double damping = damping_rows * data.cluster().total(total_error) /
                         static_cast<double>(count_weighted_rows(data).second);
  if (damping == 0) return;
  Matrix<T> nodes = kernel::copy_to_matrix(codebook.view());
  for (Index node = 0; node < nodes.rows(); ++node)
    nodes.row(node) +=
        (sums.row(node).head(X.columns) * (rate / (sums(node, X.columns) + damping))).template cast<T>();
  map.assign_scaled_weights(nodes);
}

/// Runs another learner for the first half of the epochs, and refines the borders in the second.
template <class T>
class RefiningLearner final : public Learner {
 public:
  RefiningLearner(SomImpl<T>& map, Learner& first_learner, const Dataset<T>& data,
                  const Standardizer<T>& target_statistics, int threads)
      : map_(map),
        first_learner_(first_learner),
        data_(data),
        target_statistics_(target_statistics),
        threads_(threads) {}

  EpochResult run_epoch(std::int64_t index, std::int64_t count) override {
    const std::int64_t first_count = count - count / 2;
    if (index < first_count) return first_learner_.run_epoch(index, first_count);
    refine_borders(map_, data_, target_statistics_,
                   Ramp(0.3, 0.05).at(index - first_count, count - first_count), threads_);
    ++map_.state.epochs;
    const MatchedTargets<T> targets(map_, data_, threads_);
    targets.fit_outputs(map_, Eigen::VectorXd::Zero(map_.grid.nodes()), target_statistics_);
    return {targets.compute_loss(map_.outputs.values)};
  }

 private:
  SomImpl<T>& map_;
  Learner& first_learner_;
  const Dataset<T>& data_;
  const Standardizer<T>& target_statistics_;
  int threads_;
};

}  // namespace ganglion::detail
