// Estimates an unknown category from a row's numbers, by linear discriminant analysis.
#pragma once

#include "ganglion/data/standardizer.hpp"
#include "ganglion/io/table_model/column.hpp"
#include "ganglion/kernel/cholesky.hpp"

namespace ganglion::detail {

/// The index of the first input of each column of numbers or dates.
inline std::vector<Index> find_numeric_inputs(const std::vector<ColumnEncoding>& columns) {
  std::vector<Index> inputs;
  for (Index first_input = 0; const ColumnEncoding& column : columns) {
    if (column.kind != ColumnKind::category) inputs.push_back(first_input);
    first_input += column.input_count();
  }
  return inputs;
}

/// Sets the discriminant of each category, whose 0/1 values in the rows of Z are the columns of `indicators`.
/// Z is standardized. A category whose mean differs from 0 by no more than chance explains gets zeros.
inline void fit_discriminant(ColumnEncoding& column, const Matrix<double>& indicators,
                             const Matrix<double>& Z, const Standardizer<float>& standardizer) {
  constexpr double ridge = 1e-3, min_standard_score = 4;
  const Index count = Z.cols();
  const auto dimension = static_cast<double>(count), row_count = static_cast<double>(Z.rows());
  const Eigen::VectorXd sizes = indicators.colwise().sum();
  Matrix<double> means = indicators.transpose().lazyProduct(Z),
                 covariance = Matrix<double>::Zero(count, count);
  means.array().colwise() /= sizes.array().max(1);
  for (Index row = 0; row < Z.rows(); ++row) {
    Index label = 0;
    const bool has_category = indicators.row(row).maxCoeff(&label) > 0;
    const Eigen::RowVectorXd residual = Z.row(row) - (has_category ? 1 : 0) * means.row(label);
    for (Index i = 0; i < count; ++i) covariance.row(i) += residual[i] / row_count * residual;
  }
  kernel::Cholesky<double> cholesky;
  if (!cholesky.factor(make_view(covariance), ridge + dimension / row_count)) return;
  // For a category that is independent of Z, the statistic is chi-squared with `dimension` degrees of
  // freedom.
  const double max_chance_statistic = dimension + min_standard_score * std::sqrt(2 * dimension);
  for (Index k = 0; k < means.rows(); ++k) {
    Eigen::VectorXd weights = means.row(k);
    cholesky.solve(weights.data());
    const double squared_distance = means.row(k).dot(weights);
    const double shrinkage =
        1 - max_chance_statistic / std::max(sizes[k] * squared_distance, max_chance_statistic);
    weights.array() *= shrinkage * standardizer.factor().cast<double>().array();
    column.discriminants.append_range(weights);
    column.discriminants.push_back(-shrinkage * shrinkage * squared_distance / 2 -
                                   weights.dot(standardizer.mean().cast<double>()));
  }
}

/// Fits each categorical column's discriminants to a sample of the encoded rows, unless they would be too
/// large.
inline void fit_discriminants(std::vector<ColumnEncoding>& columns, const Matrix<float>& inputs) {
  constexpr Index max_row_count = 4000, max_input_count = 100, max_weight_count = 5000;
  constexpr double max_standard_score = 5;
  const std::vector<Index> numeric_inputs = find_numeric_inputs(columns);
  const Index count = std::ssize(numeric_inputs);
  if (count == 0 || count == std::ssize(columns) || count > max_input_count) return;
  std::vector<Index> rows(to_size(std::min(inputs.rows(), max_row_count)));
  Random random;
  for (Index i = 0; Index& row : rows)
    row = inputs.rows() > max_row_count ? random.below(inputs.rows()) : i++;
  const Matrix<float> X = inputs(rows, numeric_inputs);
  const auto standardizer = Standardizer<float>::fit(X);
  const Matrix<double> Z =
      standardizer.transform(X).cast<double>().cwiseMin(max_standard_score).cwiseMax(-max_standard_score);
  for (Index first_input = 0; ColumnEncoding& column : columns) {
    if (column.kind == ColumnKind::category && column.input_count() * count <= max_weight_count)
      fit_discriminant(column, inputs(rows, Eigen::seqN(first_input, column.input_count())).cast<double>(), Z,
                       standardizer);
    first_input += column.input_count();
  }
}

/// The probability of each category for a row with these numeric inputs. The rest, up to 1, is that of the
/// categories that have no input.
inline std::vector<double> estimate_probabilities(const ColumnEncoding& column,
                                                  const Eigen::VectorXd& numbers) {
  const Index count = column.input_count();
  Eigen::VectorXd scores = Eigen::VectorXd::Zero(count);
  for (Index k = 0; k < count && !column.discriminants.empty(); ++k) {
    const double* weights = &column.discriminants[to_size(k * (numbers.size() + 1))];
    scores[k] = Eigen::VectorXd::Map(weights, numbers.size()).dot(numbers) + weights[numbers.size()];
  }
  const double max_score = scores.maxCoeff();
  std::vector<double> probabilities;
  double sum = 0, total_fraction = 0;
  for (Index k = 0; const Category& category : column.categories) {
    sum += probabilities.emplace_back(category.fraction * std::exp(scores[k++] - max_score));
    total_fraction += category.fraction;
  }
  for (double& probability : probabilities)
    probability = is_finite(sum) && sum > 0 ? probability * total_fraction / sum : 0;
  return probabilities;
}

}  // namespace ganglion::detail
