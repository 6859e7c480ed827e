// The rows that a basis-function network is fitted to.
#pragma once

#include "ganglion/data/standardizer.hpp"

namespace ganglion::detail {

/// With fewer rows the noise cannot be estimated.
inline constexpr int min_evidence_rows = 10;

/// Rows whose weights are above 0, and sum to the number of observations that they represent.
template <class T>
struct WeightedRows {
  Matrix<T> inputs, targets;
  Eigen::VectorXd weights;

  Index size() const { return inputs.rows(); }

  /// A Dataset that reads these rows in place.
  Dataset<T> make_dataset() const {
    DataTables<T> tables{make_view(inputs)};
    tables.targets.values.emplace(make_view(targets));
    if (weights.minCoeff() < weights.maxCoeff()) assign_weights(tables, weights.data(), {});
    return Dataset<T>(std::move(tables));
  }

  /// The rows whose index satisfies `is_selected`, with a mean weight of 1.
  GANGLION_NOINLINE WeightedRows select_rows(const std::function<bool(Index)>& is_selected) const {
    std::vector<Index> indices;
    for (Index row = 0; row < size(); ++row) {
      if (is_selected(row)) indices.push_back(row);
    }
    return indices.empty() ? WeightedRows() : copy_dataset(make_dataset().select_rows(std::move(indices)));
  }

  /// A copy of `data` with a mean weight of 1.
  GANGLION_NOINLINE static WeightedRows copy_dataset(const Dataset<T>& data) {
    WeightedRows rows{data.inputs(), data.targets(), Eigen::VectorXd(data.row_count())};
    const double factor = static_cast<double>(rows.size()) / data.total_weight();
    for (Index i = 0; i < rows.size(); ++i) rows.weights[i] = factor * data.weight(data.table_row(i));
    return rows;
  }

  /// The weighted mean of get_value(row).
  double compute_mean(const auto& get_value) const {
    double sum = 0;
    for (Index row = 0; row < size(); ++row) sum += weights[row] * static_cast<double>(get_value(row));
    return sum / weights.sum();
  }

  /// The weighted mean of each column of `values`, which has one row for each of these.
  GANGLION_NOINLINE Eigen::ArrayXd compute_means(const Matrix<T>& values) const {
    Eigen::ArrayXd means(values.cols());
    for (Index j = 0; j < values.cols(); ++j)
      means[j] = compute_mean([&](Index row) { return values(row, j); });
    return means;
  }

  /// The weighted mean square of each column of `values`, about 0 or with `is_centered` about its mean.
  GANGLION_NOINLINE Eigen::ArrayXd compute_mean_squares(const Matrix<T>& values,
                                                        bool is_centered = false) const {
    Eigen::ArrayXd squares = is_centered ? compute_means(values) : Eigen::ArrayXd::Zero(values.cols());
    for (Index j = 0; j < values.cols(); ++j) {
      squares[j] = compute_mean([&, center = squares[j]](Index row) {
        const double offset = static_cast<double>(values(row, j)) - center;
        return offset * offset;
      });
    }
    return squares;
  }
};

}  // namespace ganglion::detail
