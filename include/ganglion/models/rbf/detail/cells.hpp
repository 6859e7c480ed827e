// Summarizes rows by the cells around the centers, and generates pseudo-rows from such a summary.
#pragma once

#include "ganglion/models/rbf/detail/rbf_impl.hpp"
#include "ganglion/models/rbf/detail/rows.hpp"
#include "ganglion/neighbors/search.hpp"

namespace ganglion::detail {

/// The coordinates in which a layer's mean width is 1 in each input.
template <class T>
class CellMetric {
 public:
  explicit CellMetric(const RadialLayer<T>& layer)
      : origin_(layer.centers().row(0)), factors_(layer.inputs()) {
    for (Index j = 0; j < layer.inputs(); ++j) {
      const auto widths = layer.widths().col(j);
      factors_[j] = widths.minCoeff() < ignored_width<T> ? 1 / widths.mean() : 0;
    }
    centers_ = transform(layer.centers());
  }

  /// 0 for an ignored input.
  T factor(Index input) const { return factors_[input]; }
  const Matrix<T>& centers() const { return centers_; }

  GANGLION_NOINLINE Matrix<T> transform(Matrix<T> X) const {
    for (Index row = 0; row < X.rows(); ++row) {
      for (Index j = 0; j < X.cols(); ++j) X(row, j) = (X(row, j) - origin_[j]) * factors_[j];
    }
    return clamp_magnitudes(std::move(X), max_coordinate<T>);
  }

  /// The index of the nearest center for each of the transformed `points`.
  Eigen::VectorXi find_cells(const Matrix<T>& points, int threads) const {
    return find_best_matching_units(make_codebook(centers_), make_view(points), {.thread_limit = threads})
        .winners;
  }

 private:
  Vector<T> origin_, factors_;
  Matrix<T> centers_;
};

/// The weight, mean and standard deviation of the inputs in each cell, by Welford's method.
template <class T>
RowSummary<T> summarize_rows(const WeightedRows<T>& rows, const Eigen::VectorXi& cells, Index cell_count) {
  const Index input_count = rows.inputs.cols();
  Eigen::VectorXd weights = Eigen::VectorXd::Zero(cell_count);
  Matrix<double> means = Matrix<double>::Zero(cell_count, input_count), variances = means;
  for (Index row = 0; row < rows.size(); ++row) {
    const Index cell = cells[row];
    weights[cell] += rows.weights[row];
    const double fraction = weights[cell] > 0 ? rows.weights[row] / weights[cell] : 0;
    for (Index j = 0; j < input_count; ++j) {
      const double offset = static_cast<double>(rows.inputs(row, j)) - means(cell, j);
      means(cell, j) += fraction * offset;
      variances(cell, j) = (1 - fraction) * variances(cell, j) + (1 - fraction) * fraction * offset * offset;
    }
  }
  return {weights.cast<T>(), means.cast<T>(),
          variances.cwiseMin(std::numeric_limits<double>::max()).cwiseSqrt().template cast<T>()};
}

/// A summary for weights of unknown origin: `row_count` rows that fill the space between the centers.
template <class T>
RowSummary<T> assume_summary(const RadialLayer<T>& layer, double row_count) {
  const CellMetric<T> metric(layer);
  // The deviation of a uniform cell is 0.29 of the spacing in two dimensions, and less in more.
  const auto deviation = static_cast<T>(measure_spacing(metric.centers()).typical_distance /
                                        std::sqrt(static_cast<double>(layer.inputs()) + 10));
  RowSummary<T> summary{
      Vector<T>::Constant(layer.units(), static_cast<T>(row_count / static_cast<double>(layer.units()))),
      layer.centers(), layer.centers()};
  for (Index j = 0; j < layer.inputs(); ++j)
    summary.cell_deviations.col(j).setConstant(metric.factor(j) > 0 ? deviation / metric.factor(j) : 0);
  return summary;
}

/// Inputs with the weight, mean and deviations of each cell: a Latin hypercube sample, whose targets are not
/// set. `cells` receives each row's cell.
template <class T>
WeightedRows<T> generate_pseudo_rows(const RowSummary<T>& summary, std::uint64_t seed,
                                     std::vector<int>& cells) {
  constexpr int rows_per_cell = 8;
  std::vector<T> levels;  // Of mean 0 and variance 1.
  levels.reserve(rows_per_cell);
  for (int i = 0; i < rows_per_cell; ++i)
    levels.push_back(
        static_cast<T>((2 * i + 1 - rows_per_cell) * std::sqrt(3.0 / (rows_per_cell * rows_per_cell - 1))));
  cells.clear();
  for (int cell = 0; cell < summary.cell_weights.size(); ++cell) {
    if (summary.cell_weights[cell] > 0)
      cells.insert(cells.end(), summary.cell_deviations.row(cell).maxCoeff() > 0 ? rows_per_cell : 1, cell);
  }
  const Index row_count = std::ssize(cells), input_count = summary.cell_means.cols();
  WeightedRows<T> rows{Matrix<T>(row_count, input_count), {}, Eigen::VectorXd(row_count)};
  Random random(seed);
  for (Index first = 0, count = 0; first < row_count; first += count) {
    const int cell = cells[to_size(first)];
    count = summary.cell_deviations.row(cell).maxCoeff() > 0 ? rows_per_cell : 1;
    rows.weights.segment(first, count)
        .setConstant(static_cast<double>(summary.cell_weights[cell]) / static_cast<double>(count));
    for (Index j = 0; j < input_count; ++j) {
      random.shuffle(levels);
      for (Index i = 0; i < count; ++i)
        rows.inputs(first + i, j) =
            summary.cell_means(cell, j) + levels[to_size(i)] * summary.cell_deviations(cell, j);
    }
  }
  rows.inputs = clamp_magnitudes(std::move(rows.inputs), std::numeric_limits<T>::max());
  return rows;
}

/// How new rows overlap the summarized ones.
template <class T>
struct Overlap {
  WeightedRows<T> rows;        ///< The new rows that lie among the old ones.
  double nearby_fraction = 0;  ///< The fraction of the new rows that lie among the old ones or next to them.
  double cell_count = 0;       ///< The number of cells that hold such rows; a distant row counts less.
  double weight_fraction = 0;  ///< The fraction of the old rows in those cells.
};

template <class T>
Overlap<T> find_overlap(const WeightedRows<T>& rows, const RowSummary<T>& summary,
                        const CellMetric<T>& metric, int threads) {
  constexpr double max_radius_ratio =
      2;  // Of a row's distance from the cell's mean to the RMS distance, or to the spacing.
  const Matrix<T> points = metric.transform(rows.inputs), means = metric.transform(summary.cell_means);
  const Eigen::VectorXi cells = metric.find_cells(points, threads);
  const double spacing = measure_spacing(metric.centers()).typical_distance;
  // The old rows' bounding box, with a margin of two mean gaps between rows.
  constexpr T half_range_ratio = 2;  // To the standard deviation.
  Vector<T> lows = Vector<T>::Constant(points.cols(), std::numeric_limits<T>::max()), highs = -lows;
  for (Index cell = 0; cell < means.rows(); ++cell) {
    for (Index j = 0; j < means.cols() && summary.cell_weights[cell] > 0; ++j) {
      const T half_range = half_range_ratio * summary.cell_deviations(cell, j) * metric.factor(j);
      lows[j] = std::min(lows[j], means(cell, j) - half_range);
      highs[j] = std::max(highs[j], means(cell, j) + half_range);
    }
  }
  const Vector<T> margins = 2 * (highs - lows) / summary.cell_weights.sum();
  double nearby_count = 0;
  Eigen::ArrayXd cell_fractions = Eigen::ArrayXd::Zero(means.rows());
  Overlap<T> overlap{rows.select_rows([&](Index row) {
    const Index cell = cells[row];
    double squared_radius = 0;
    for (Index j = 0; j < points.cols(); ++j)
      squared_radius += std::pow(static_cast<double>(summary.cell_deviations(cell, j) * metric.factor(j)), 2);
    const double radius_ratio = static_cast<double>((points.row(row) - means.row(cell)).norm()) /
                                std::max(std::sqrt(squared_radius), spacing);
    if (summary.cell_weights[cell] == 0 || radius_ratio > max_radius_ratio) return false;
    ++nearby_count;
    for (Index j = 0; j < points.cols(); ++j) {
      if (points(row, j) < lows[j] - margins[j] || points(row, j) > highs[j] + margins[j]) return false;
    }
    // A network's error grows quickly toward the border of its rows.
    cell_fractions[cell] = std::max(cell_fractions[cell], std::pow(std::max(radius_ratio, 1.0), -8));
    return true;
  })};
  overlap.nearby_fraction = nearby_count / static_cast<double>(rows.size());
  overlap.cell_count = cell_fractions.sum();
  overlap.weight_fraction = static_cast<double>(
      (cell_fractions > 0).select(summary.cell_weights.array(), T(0)).sum() / summary.cell_weights.sum());
  return overlap;
}

}  // namespace ganglion::detail
