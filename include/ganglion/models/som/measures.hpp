// Measures of a map's fit, and views of its codebook.
#pragma once

#include "ganglion/models/som/som.hpp"
#include "ganglion/neighbors/centroid_sums.hpp"

namespace ganglion {
namespace detail {

/// Weighted sums over the rows that have at least one value.
struct alignas(cache_line_bytes) MapErrors {
  double weight = 0, distance = 0;
  double nonadjacent_weight = 0;  ///< Of the rows whose two nearest nodes are not adjacent.
  double max_distance = 0;

  void add(const MapErrors& other) {
    *this = {weight + other.weight, distance + other.distance, nonadjacent_weight + other.nonadjacent_weight,
             std::max(max_distance, other.max_distance)};
  }
  double quantization_error() const { return weight > 0 ? distance / weight : 0; }
  double topographic_error() const { return weight > 0 ? nonadjacent_weight / weight : 0; }
};

/// The topographic error is computed only if `finds_second` is set.
template <class T>
MapErrors compute_map_errors(const SomImpl<T>& map, const Dataset<T>& data, int threads, bool finds_second) {
  require_nonempty("X", data.row_count());
  const ScaledCodebook<T> codebook = map.codebook();
  const NeighborSearch<T> search(codebook, data.tables().inputs,
                                 map.make_search_options(threads, finds_second));
  std::vector<MapErrors> thread_errors(to_size(search.thread_count()));
  MapErrors errors;
  search.run(
      [&](const SearchBlock<T>& block) {
        for (Index i = 0; i < block.rows.rows; ++i) {
          const double weight = get_row_weight(data, block.row_indices[i]);
          if (weight == 0 || block.present_counts[i] == 0) continue;
          const kernel::Nearest<T>& match = block.matches[i];
          const double distance = codebook.to_distance(match.reduced_distance, block.present_counts[i]);
          const bool is_nonadjacent =
              finds_second && codebook.point_count > 1 && !map.grid.adjacent(match.first, match.second);
          thread_errors[to_size(block.thread_index)].add(
              {weight, weight * distance, is_nonadjacent ? weight : 0, distance});
        }
      },
      [&](int thread) { errors.add(std::exchange(thread_errors[to_size(thread)], {})); });
  return errors;
}

template <class T>
Matrix<T> compute_response(const SomImpl<T>& map, const View<T>& X) {
  constexpr Index max_chunk_rows = 96;
  const Index node_count = map.grid.nodes(), chunk_rows = std::min(max_chunk_rows, X.rows);
  Buffer<T> transposed_weights(X.columns * node_count), products(chunk_rows * node_count);
  kernel::copy_rows(make_view(map.weights).transposed(), transposed_weights.data(), node_count);
  Matrix<T> response(X.rows, node_count), rows(chunk_rows, X.columns);
  std::vector<int> present_counts(to_size(chunk_rows));
  bool is_validated = false;
  for (Index first = 0; first < X.rows; first += chunk_rows) {
    const View<T> chunk = make_view(rows).middle_rows(0, std::min(chunk_rows, X.rows - first));
    kernel::copy_rows(X.middle_rows(first, chunk.rows), rows.data(), X.columns);
    if (!is_validated && !scan_rows(chunk, map.options.missing, present_counts.data())) {
      // Returns if the map's scaling allows these magnitudes.
      fail_on_invalid_value("X", X, map.options.missing, map.scaling.get_factors());
      is_validated = true;
    }
    if (map.options.missing)
      std::replace_if(
          rows.data(), rows.data() + chunk.rows * X.columns, [](T value) { return is_nan(value); }, T(0));
    kernel::multiply<T>({.a = chunk,
                         .b = transposed_weights.padded(),
                         .b_stride = node_count,
                         .c = products.padded(),
                         .c_stride = node_count,
                         .columns = node_count});
    std::copy_n(products.data(), chunk.rows * node_count, &response(first, 0));
  }
  return response;
}

template <class T>
Matrix<T> impute_rows(const SomImpl<T>& map, const View<T>& X, int threads) {
  Matrix<T> imputed(X.rows, X.columns);
  const ScaledCodebook<T> codebook = map.codebook();
  // A row without values has no winner, and gets the mean of the nodes.
  const Eigen::RowVectorX<T> mean = map.weights.colwise().mean();
  NeighborSearch<T>(codebook, X, map.make_search_options(threads)).run([&](const SearchBlock<T>& block) {
    for (Index i = 0; i < block.rows.rows; ++i) {
      const Index row = block.row_indices[i], node = block.matches[i].first;
      const T *x = block.rows.row(i), *w = codebook.row(node);
      double x_squares = 0, w_squares = 0;
      for (Index j = 0; j < X.columns && map.options.distance == Distance::cosine; ++j) {
        if (is_nan(x[j])) continue;
        x_squares += static_cast<double>(x[j] * x[j]);
        w_squares += static_cast<double>(w[j] * w[j]);
      }
      // Under cosine distance a node gives only a direction, which is scaled to the row's norm.
      const T scale = w_squares > 0 ? static_cast<T>(std::sqrt(x_squares) / std::sqrt(w_squares)) : 1;
      const T* const fill = block.present_counts[i] > 0 ? &map.weights(node, 0) : mean.data();
      for (Index j = 0; j < X.columns; ++j) imputed(row, j) = is_nan(x[j]) ? scale * fill[j] : X(row, j);
    }
  });
  return imputed;
}

}  // namespace detail

/// The mean distance from a row to its best-matching unit.
template <class T>
double quantization_error(const Som<T>& som, const DenseData auto& X, int threads = 0) {
  const Dataset<T> data(detail::DataTables<T>{detail::SharedView<T>("X", X, som.inputs())});
  return detail::compute_map_errors(get_impl(som), data, threads, false).quantization_error();
}

/// The fraction of rows whose two nearest nodes are not adjacent on the grid.
template <class T>
double topographic_error(const Som<T>& som, const DenseData auto& X, int threads = 0) {
  const Dataset<T> data(detail::DataTables<T>{detail::SharedView<T>("X", X, som.inputs())});
  return detail::compute_map_errors(get_impl(som), data, threads, true).topographic_error();
}

/// The mean distance from each node's weights to its neighbors', as rows x columns. High values separate
/// clusters.
template <class T>
Matrix<T> u_matrix(const Som<T>& som) {
  const detail::ScaledCodebook<T> codebook = get_impl(som).codebook();
  Matrix<T> mean_distances = Matrix<T>::Zero(som.grid().rows(), som.grid().columns());
  for (Index node = 0; node < codebook.point_count; ++node) {
    const std::vector<Index> neighbors = som.grid().neighbours(node);
    for (const Index other : neighbors) {
      mean_distances.data()[node] += codebook.compute_distance(codebook.row(node), other);
    }
    if (!neighbors.empty()) mean_distances.data()[node] /= static_cast<T>(neighbors.size());
  }
  return mean_distances;
}

/// The number of rows whose best-matching unit each node is, as rows x columns.
template <class T>
Matrix<Index> hits(const Som<T>& som, const DenseData auto& X, int threads = 0) {
  Matrix<Index> counts = Matrix<Index>::Zero(som.grid().rows(), som.grid().columns());
  for (const int node : som.winners(X, threads)) {
    if (node >= 0) ++counts.data()[node];
  }
  return counts;
}

/// One input's weight in each node, as rows x columns.
template <class T>
Matrix<T> component_plane(const Som<T>& som, Index input) {
  detail::require_between("input", input, 0, som.inputs() - 1);
  const Vector<T> weights = som.weights().col(input);
  return Eigen::Map<const Matrix<T>>(weights.data(), som.grid().rows(), som.grid().columns());
}

/// The textbook's response: each row's dot product with each node. Missing values count as 0.
template <class T>
Matrix<T> response(const Som<T>& som, const DenseData auto& X) {
  return detail::compute_response(get_impl(som), detail::SharedView<T>("X", X, som.inputs()));
}

/// X with each missing value taken from its row's winner.
template <class T>
Matrix<T> impute(const Som<T>& som, const DenseData auto& X, int threads = 0) {
  detail::require(som.options().missing,
                  "som: expected a map made with SomOptions::missing, got one without");
  return detail::impute_rows(get_impl(som), detail::SharedView<T>("X", X, som.inputs()), threads);
}

}  // namespace ganglion
