// The data members of a Som, and the parts of its calls that are independent of the arguments' types.
#pragma once

#include "ganglion/core/model.hpp"
#include "ganglion/models/som/detail/metric.hpp"
#include "ganglion/models/som/detail/neighborhood.hpp"

namespace ganglion::detail {

/// What a map remembers of the rows that it has learned.
struct SomPrior {
  double weight = 0;                 ///< The number of rows, or 0 if it is unknown.
  Eigen::VectorXd node_fractions{};  ///< The fraction of them that each node won; empty if unknown.
  double mean_distance = 0;          ///< Their quantization error without outliers, or 0 if it is unknown.
  double radius = 0;                 ///< The last radius of their training, or 0 if it is unknown.
  bool is_provisional = false;       ///< The codebook is only a start, since no training has finished on it.
};

/// The output layer of a supervised map.
template <class T>
struct SomOutputs {
  Matrix<T> values{};       ///< One row a node; empty if the map is unsupervised.
  Vector<T> factors{};      ///< Multiply the targets in the distance that training uses.
  bool has_labels = false;  ///< Whether the values are class probabilities.
};

template <class T>
struct SomImpl {
  static constexpr Index max_weights = Index{1} << 30;

  Grid grid;
  SomOptions options;
  SomState state;
  Matrix<T> weights;  ///< The codebook. It is updated in place, so that views of it stay valid.
  MapScaling<T> scaling;
  SomPrior prior;
  SomOutputs<T> outputs;
  Buffer<T> neighborhood_factors, sample_copy;

  SomImpl(Index inputs, const Grid& map_grid, const SomOptions& map_options)
      : grid(map_grid), options(map_options) {
    require_between("inputs", inputs, 1, kernel::max_columns);
    require(inputs <= max_weights / grid.nodes(), "grid: expected at most ", max_weights, " weights, got ",
            grid.nodes(), " nodes of ", inputs, " inputs");
    require_enumerator("distance", options.distance);
    require_enumerator("neighbourhood", options.neighbourhood);
    require_enumerator("start", options.start);
    weights = Random(options.seed).uniform_matrix<T>(grid.nodes(), inputs, 0, 1);
    neighborhood_factors.reserve(count_neighborhood_factors(grid));
    sample_copy.reserve(inputs);
  }

  ScaledCodebook<T> codebook() const { return {weights, options.distance, scaling}; }
  bool exposes(const T* address) const { return points_into(address, weights.data(), weights.size()); }

  /// Takes the state of `backup`, and keeps the codebook's memory.
  void restore(SomImpl& backup) noexcept {
    weights = backup.weights;  // Equal sizes, so nothing is allocated.
    weights.swap(backup.weights);
    *this = std::move(backup);
  }

  SearchOptions make_search_options(int threads, bool finds_second = false) const {
    return {.allows_missing = options.missing, .finds_second = finds_second, .thread_limit = threads};
  }

  /// Checks one sample, and finds its best-matching unit.
  GANGLION_INLINE SampleMatch match_sample(const T* x) const {
    const kernel::Codebook<T> points = make_codebook(weights, options.distance);
    if (scaling.factors.size() > 0)
      return match_scaled_sample(points, scaling.factors.data(), x, options.missing);
    const int node = kernel::find_nearest_if_complete(points, x);
    return node >= 0 ? SampleMatch{node, static_cast<int>(points.column_count)}
                     : match_incomplete_sample(points, x, options.missing);
  }

  /// One step of Kohonen's on-line rule. Returns the best-matching unit.
  int learn_sample(const T* x, double rate, double radius) {
    // A Gaussian is cut off where it falls below the machine epsilon of T.
    constexpr double cutoff_exponent = sizeof(T) == 4 ? 16 : 36;
    const Index column_count = weights.cols();
    if (exposes(x)) x = std::copy_n(x, column_count, sample_copy.data()) - column_count;
    const kernel::FlushSubnormals flush;
    const auto [best_matching_unit, present_count] = match_sample(x);
    ++state.steps;
    if (best_matching_unit < 0) return best_matching_unit;
    // The rule is linear in each column, so it needs no scaling.
    update_neighborhood<T>(
        grid, {options.neighbourhood, radius, cutoff_exponent}, best_matching_unit,
        {.x = x,
         .x_scale = options.distance == Distance::cosine ? scaling.compute_cosine_scale(x, column_count) : 1,
         .is_complete = present_count == column_count,
         .column_count = column_count,
         .weights = weights.data(),
         .rate = static_cast<T>(rate)},
        neighborhood_factors.data());
    state.initialized = true;
    prior.is_provisional = false;
    return best_matching_unit;
  }

  /// Checks the weights and stores them. The map forgets its prior, and keeps its scaling and outputs.
  void set_weights(const View<T>& table) {
    require_shape("weights", table.rows, table.columns, weights.rows(), weights.cols());
    fail_on_invalid_value("weights", table, false, scaling.get_factors());
    const Matrix<T> copy = kernel::copy_to_matrix(table);
    weights = copy;
    prior = {};
    state.initialized = true;
  }

  /// Stores weights that were computed in scaled units. Rounding or extrapolation may have taken them past
  /// max_magnitude, so they are clamped.
  void assign_scaled_weights(const Matrix<T>& scaled_weights) {
    constexpr T limit = kernel::max_magnitude<T> * (1 - 4 * std::numeric_limits<T>::epsilon());
    weights = scaled_weights.cwiseMax(-limit).cwiseMin(limit);
    if (scaling.factors.size() > 0) weights.array().rowwise() /= scaling.factors.transpose().array();
    state.initialized = true;
  }

  Matches<T> search_rows(const View<T>& X, int threads, bool finds_second, bool computes_distances) const {
    return find_best_matching_units<T>(codebook(), X, make_search_options(threads, finds_second),
                                       computes_distances);
  }

  Eigen::VectorXi classify(const View<T>& X, const Eigen::VectorXi& node_labels, int threads) const {
    require(node_labels.size() == grid.nodes(), "node_labels: expected ", grid.nodes(),
            " labels, one for each node, got ", node_labels.size());
    Matrix<T> labeled_weights((node_labels.array() >= 0).count(), weights.cols());
    require(labeled_weights.rows() > 0, "node_labels: expected a label of 0 or more, got none");
    std::vector<int> labels;
    for (Index node = 0; node < grid.nodes(); ++node) {
      if (node_labels[node] < 0) continue;
      labeled_weights.row(std::ssize(labels)) = weights.row(node);
      labels.push_back(node_labels[node]);
    }
    const ScaledCodebook<T> labeled_nodes(labeled_weights, options.distance, scaling);
    Eigen::VectorXi classes =
        find_best_matching_units<T>(labeled_nodes, X, make_search_options(threads)).winners;
    for (int& winner : classes) winner = winner < 0 ? -1 : labels[to_size(winner)];
    return classes;
  }

  void require_outputs() const {
    require(outputs.values.size() > 0,
            "som: expected a map that was trained on targets or labels, got an unsupervised one");
  }

  /// An output of a node, or NaN for the node -1.
  T get_output(int node, Index output) const {
    return node < 0 ? std::numeric_limits<T>::quiet_NaN() : outputs.values(node, output);
  }

  Matrix<T> predict(const View<T>& X, int threads) const {
    require_outputs();
    const Eigen::VectorXi winners = search_rows(X, threads, false, false).winners;
    Matrix<T> predictions(X.rows, outputs.values.cols());
    for (Index row = 0; row < X.rows; ++row) {
      for (Index j = 0; j < predictions.cols(); ++j) predictions(row, j) = get_output(winners[row], j);
    }
    return predictions;
  }

  Eigen::VectorXi decode_node_labels() const {
    require_outputs();
    return LabelEncoding<T>{outputs.values.cols()}.decode_rows(outputs.values.data(), grid.nodes());
  }
};

}  // namespace ganglion::detail
