// Trains a TableModel, and scores it on rows that it has not seen.
#pragma once

#include "ganglion/core/metrics.hpp"
#include "ganglion/io/table_model/detail/split.hpp"
#include "ganglion/io/table_model/train.hpp"

namespace ganglion {

/// The score of one target on the held-out rows.
struct TableScore {
  double value = 0;                         ///< R squared, or a classifier's accuracy.
  double lower_bound = 0, upper_bound = 0;  ///< The 95% confidence interval of `value`.
  /// The root mean squared error, or the fraction of wrong classes; and the same for a constant prediction.
  double error = 0, constant_error = 0;
  double median_error = 0;  ///< The median absolute error.
  std::optional<double>
      compressed_value{};  ///< For a heavy-tailed target, R squared on the scale that it is learned on.
};

struct TableEvaluation {
  TableModel model;  ///< It has learned from all rows.
  Report report;     ///< Of the training of `model`.
  Index training_row_count = 0;
  std::string description{};         ///< Of the held-out rows, such as "later rows".
  Index fold_count = 0;              ///< Above 1 for cross-validation.
  std::vector<TableScore> scores{};  ///< One for each target. Empty if training was cancelled.

  // One entry for each held-out row:
  std::vector<Index> rows{};     ///< Its index in the table.
  Matrix<double> predictions{};  ///< Values or probabilities, from a network that has not seen the row.
  Matrix<double> targets{};      ///< The true values of a regression.
  Eigen::VectorXi labels{}, predicted_labels{};  ///< The true and the predicted classes.
};

namespace detail {

/// The score 1 - sum(losses) / sum(references), with an interval from the variance of that ratio over
/// independent blocks.
inline TableScore compute_ratio_score(const Eigen::ArrayXd& losses, const Eigen::ArrayXd& references,
                                      const std::vector<Index>& blocks) {
  const double total = references.sum();
  if (total == 0) return {losses.sum() == 0 ? 1.0 : 0.0, 0, 1};
  const double ratio = losses.sum() / total;
  std::map<Index, double> residuals;
  for (Index i = 0; i < losses.size(); ++i)
    residuals[blocks[to_size(i)]] += (losses[i] - ratio * references[i]) / total;
  double squares = 0;
  for (const auto& [block, residual] : residuals) squares += residual * residual;
  const double degrees = std::max(static_cast<double>(residuals.size()) - 1, 1.0);
  // The 97.5th percentile of Student's t, as a series in the degrees of freedom.
  const double quantile = 1.96 + (2.37 + (2.82 + 2.56 / degrees) / degrees) / degrees;
  const double margin = quantile * std::sqrt(squares * (degrees + 1) / degrees);
  return {1 - ratio, 1 - ratio - margin, std::min(1 - ratio + margin, 1.0)};
}

inline TableScore score_classes(const TableEvaluation& evaluation, const Eigen::VectorXi& constant_labels,
                                const std::vector<Index>& blocks) {
  // With no errors among n rows, the 95% interval still reaches 3 / n.
  constexpr double min_error_count = 3;
  const Eigen::ArrayXd losses =
      (evaluation.labels.array() != evaluation.predicted_labels.array()).cast<double>();
  TableScore score = compute_ratio_score(losses, Eigen::ArrayXd::Ones(losses.size()), blocks);
  score.lower_bound = std::max(
      0.0, std::min(score.lower_bound, score.value - min_error_count / static_cast<double>(losses.size())));
  score.error = losses.mean();
  score.constant_error = (evaluation.labels.array() != constant_labels.array()).cast<double>().mean();
  return score;
}

inline TableScore score_values(const Eigen::ArrayXd& targets, const Eigen::ArrayXd& predictions,
                               const Eigen::ArrayXd& constants, const std::vector<Index>& blocks) {
  const Eigen::ArrayXd errors = (predictions - targets).abs();
  TableScore score = compute_ratio_score(errors.square(), (targets - targets.mean()).square(), blocks);
  score.error = std::sqrt(errors.square().mean());
  score.constant_error = std::sqrt((constants - targets).square().mean());
  score.median_error = find_quantile({errors.begin(), errors.end()}, 0.5);
  return score;
}

/// The mean of each target, or the frequency of each class.
inline Matrix<double> fit_constant(const TableTargets& targets, const std::vector<Index>& rows) {
  Matrix<double> sums =
      Matrix<double>::Zero(1, std::ssize(targets.has_classes() ? targets.classes : targets.names));
  for (const Index row : rows) {
    if (targets.has_classes()) {
      sums(0, targets.labels[row]) += 1;
    } else {
      sums += targets.values.row(row);
    }
  }
  return sums / static_cast<double>(rows.size());
}

/// Trains a network for each fold, and fills in the held-out rows and their scores.
inline void score_folds(const TrainingTable& data, const SplitPlan& plan, const TableModelOptions& options,
                        TableEvaluation& evaluation) {
  std::vector<Index> indices, blocks;
  for (const Fold& fold : plan.folds) indices.append_range(fold.test_rows);
  Matrix<double> predictions(std::ssize(indices), evaluation.model.network().outputs());
  Matrix<double> constants(predictions.rows(), predictions.cols());
  for (Index first = 0; const auto& [training_rows, test_rows] : plan.folds) {
    const auto [network, report] = train_network(data, training_rows, options);
    if (report.stop == Stop::cancelled) return;
    predictions.middleRows(first, std::ssize(test_rows)) =
        decode_outputs(predict_outputs(network, data.encoding.columns, data.rows.select_rows(test_rows)),
                       data.target_encodings);
    constants.middleRows(first, std::ssize(test_rows)).rowwise() =
        fit_constant(data.targets, training_rows).row(0);
    first += std::ssize(test_rows);
  }
  for (const Index index : indices) {
    evaluation.rows.push_back(data.table_rows[to_size(index)]);
    blocks.push_back(plan.blocks[to_size(index)]);
  }
  evaluation.predictions = predictions;
  if (data.targets.has_classes()) {
    evaluation.labels = data.targets.labels(indices);
    evaluation.predicted_labels = find_largest_columns(predictions);
    evaluation.scores = {score_classes(evaluation, find_largest_columns(constants), blocks)};
    return;
  }
  evaluation.targets = data.targets.values(indices, Eigen::seqN(0, predictions.cols()));
  for (Index j = 0; j < predictions.cols(); ++j) {
    TableScore score = score_values(evaluation.targets.col(j), predictions.col(j), constants.col(j), blocks);
    if (const NumberTransform& transform = data.target_encodings[to_size(j)].transform; transform.scale > 0) {
      const auto compress = [&](const Matrix<double>& values) -> Eigen::VectorXd {
        return values.col(j).unaryExpr([&](double value) { return transform.encode(value); });
      };
      score.compressed_value = r_squared(compress(evaluation.targets), compress(predictions));
    }
    evaluation.scores.push_back(score);
  }
}

}  // namespace detail

/// Trains as train_table_model() does, and then trains again without the held-out rows to score on them.
///
///     const gn::TableEvaluation result = gn::evaluate_table_model(table, "price", {}, {.time_column =
///     "sold"}); std::println("R squared {} on {}", result.scores[0].value, result.description);
template <class T>
TableEvaluation evaluate_table_model(const Table<T>& table, const TargetNames& targets,
                                     TableModelOptions options = {}, const SplitOptions& split = {}) {
  if (!split.group_column.empty()) options.ignored.push_back(split.group_column);
  return detail::use_precise_table(table, {}, [&](const Table<double>& precise_table) {
    detail::require_table_options(precise_table, options.training);
    detail::NoteList notes{options.on_note};
    const detail::TrainingTable data(precise_table, targets, options, notes);
    const detail::SplitPlan plan =
        detail::SplitPlanner(precise_table, data, split, options.training.seed).make_plan();
    if (split.split == Split::automatic && split.time_column.empty() && plan.is_by_time)
      notes.add_note(
          "the rows are a time series, so the score is on later ones; the split option overrides that");
    auto [model, report] = detail::train_on_all_rows(data, options, notes);
    TableEvaluation evaluation{std::move(model), std::move(report), data.row_count(), plan.description,
                               std::ssize(plan.folds)};
    if (evaluation.report.stop != Stop::cancelled) detail::score_folds(data, plan, options, evaluation);
    return evaluation;
  });
}

}  // namespace ganglion
