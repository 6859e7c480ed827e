// The scores, tables and figures of a fit's report.
#pragma once

#include <ganglion/io/table_model.hpp>

#include "tabular/program.hpp"

namespace tabular {

/// What the figures show at most.
inline constexpr gn::Index max_plotted_class_count = 30, max_plotted_row_count = 2000;
inline constexpr std::size_t max_plotted_input_count = 20;

/// Names for a plot's axis, and the pixels that the longest needs.
struct AxisNames {
  /// Replaces the middle of each name of more than `max_length` bytes by an ellipsis.
  AxisNames(Strings full_names, std::size_t max_length) : names(std::move(full_names)) {
    constexpr int pixels_per_byte = 7;
    for (std::string& name : names) {
      if (name.size() > max_length) {
        const auto find_character_start = [&](std::size_t index) {
          while ((name[index] & 0xC0) == 0x80) --index;
          return index;
        };
        const std::size_t first = find_character_start(max_length / 2);
        name.replace(first, find_character_start(name.size() - max_length / 2) - first, "\xE2\x80\xA6");
      }
      size = std::max(size, pixels_per_byte * static_cast<int>(name.size()));
    }
  }

  Strings names;
  int size = 0;
};

inline std::string describe_rows(const gn::TableEvaluation& evaluation) {
  return std::format("{} {}{}", evaluation.rows.size(), evaluation.description,
                     evaluation.fold_count > 1 ? std::format(" in {} folds", evaluation.fold_count) : "");
}

inline std::string format_percentage(double fraction) { return gn::format_number(100 * fraction, 3) + "%"; }

inline void report_classifier(const gn::TableEvaluation& evaluation, gn::Page& page, Log& log) {
  const Strings& classes = evaluation.model.names().classes;
  const gn::Index class_count = std::ssize(classes);
  const gn::Matrix<gn::Index> counts =
      gn::confusion_matrix(evaluation.labels, evaluation.predicted_labels, class_count);
  const auto format_ratio = [](gn::Index count, gn::Index total) {
    return total == 0 ? "-" : format_percentage(static_cast<double>(count) / static_cast<double>(total));
  };
  const gn::TableScore& accuracy = evaluation.scores[0];
  const std::string score = std::format(
      "Accuracy on {}: {} (95% interval: {} to {}; always the most frequent class: {})",
      describe_rows(evaluation), format_percentage(accuracy.value), format_percentage(accuracy.lower_bound),
      format_percentage(accuracy.upper_bound), format_percentage(1 - accuracy.constant_error));
  log("{}", score);
  std::vector<Strings> rows;
  rows.reserve(to_size(class_count));
  for (gn::Index k = 0; k < class_count; ++k) {
    rows.push_back({classes[to_size(k)], std::to_string(counts.row(k).sum()),
                    format_ratio(counts(k, k), counts.row(k).sum()),
                    format_ratio(counts(k, k), counts.col(k).sum())});
  }
  page.paragraph(score).table({"Class", "Held-out rows", "Recall", "Precision"}, rows);
  if (class_count > max_plotted_class_count) return;
  const AxisNames axis(classes, 30);
  const int plot_size = 260 + 20 * static_cast<int>(class_count) + axis.size;
  page.figure(gn::Plot({.title = "Held-out rows",
                        .x_label = "predicted",
                        .y_label = "true",
                        .width = plot_size + 80,
                        .height = plot_size,
                        .y_down = true,
                        .x_names = axis.names,
                        .y_names = axis.names})
                  .heat_map(counts, {.color_bar = false, .numbers = true}),
              "The diagonal holds the rows that were classified correctly.");
}

inline void report_regression(const gn::TableEvaluation& evaluation, gn::Page& page, Log& log) {
  const gn::Index row_count = evaluation.targets.rows(), stride = 1 + (row_count - 1) / max_plotted_row_count;
  const auto plotted_rows = Eigen::seq(0, row_count - 1, stride);
  for (gn::Index j = 0; j < evaluation.targets.cols(); ++j) {
    const std::string& name = evaluation.model.names().outputs[to_size(j)];
    const Eigen::VectorXd targets = evaluation.targets(plotted_rows, j),
                          predicted = evaluation.predictions(plotted_rows, j), errors = predicted - targets;
    const gn::TableScore& fit = evaluation.scores[to_size(j)];
    std::string score = std::format(
        "{:?} on {}: R squared {:.4} (95% interval: {:.4} to {:.4}), RMSE {:.4} (always the mean: {:.4}), "
        "median error {:.4}",
        name, describe_rows(evaluation), fit.value, fit.lower_bound, fit.upper_bound, fit.error,
        fit.constant_error, fit.median_error);
    if (fit.compressed_value)
      score += std::format("; on the logarithmic scale, R squared is {:.4}", *fit.compressed_value);
    const bool is_logarithmic = fit.compressed_value && targets.minCoeff() > 0 && predicted.minCoeff() > 0;
    log("{}", score);
    const gn::Series target_range{targets.minCoeff(), targets.maxCoeff()};
    const gn::Style point_style{.color = gn::palette(0), .opacity = 0.6},
        reference_style{.color = gn::palette(1), .dashed = true};
    page.paragraph(score);
    page.figure(gn::Plot({.title = name,
                          .x_label = "true",
                          .y_label = "predicted",
                          .log_x = is_logarithmic,
                          .log_y = is_logarithmic})
                    .points(targets, predicted, point_style)
                    .line(target_range, target_range, reference_style),
                "Held-out rows. A perfect model would put them on the line.");
    page.figure(gn::Plot({.title = "Errors",
                          .x_label = "predicted",
                          .y_label = "predicted - true",
                          .log_x = is_logarithmic})
                    .points(predicted, errors, point_style)
                    .line({predicted.minCoeff(), predicted.maxCoeff()}, {0, 0}, reference_style),
                "A pattern here is something that the model has missed.");
  }
}

/// Ranks the inputs by the root mean square of the outputs' derivatives, with everything in standard
/// deviations.
inline void draw_influences(const gn::TableModel& model, const Table& table, gn::Page& page) {
  constexpr gn::Index max_row_count = 1000;
  const gn::Mlp<float>& net = model.network();
  const gn::Matrix<float> X = model.encode_inputs(table);
  const auto standardizer = gn::Standardizer<float>::fit(X);
  gn::Vector<float> standard_deviations = standardizer.scale();
  standard_deviations(standardizer.constant_columns()).setZero();
  const gn::Index rows = std::min(X.rows(), max_row_count);
  const gn::Vector<float> output_scales = net.scaling().output_spread;
  Eigen::ArrayXd squares = Eigen::ArrayXd::Zero(net.inputs());
  for (gn::Index row = 0; row < rows; ++row) {
    const gn::Matrix<float> J = net.jacobian(X.row(row * X.rows() / rows));
    for (gn::Index k = 0; k < J.rows(); ++k)
      squares += (J.row(k).transpose().array() * standard_deviations.array() / output_scales[k])
                     .cast<double>()
                     .square();
  }
  std::vector<gn::Index> order(to_size(net.inputs()));
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, std::greater(), [&](gn::Index i) { return squares[i]; });
  order.resize(std::min(order.size(), max_plotted_input_count));
  Strings names;
  std::vector<double> influences;
  for (const gn::Index i : order) {
    names.push_back(net.names().inputs[to_size(i)]);
    influences.push_back(std::sqrt(squares[i] / static_cast<double>(rows)));
  }
  const AxisNames axis(names, 60);
  page.figure(gn::Plot({.title = "Influence of the inputs",
                        .width = 420 + axis.size,
                        .height = 100 + 20 * static_cast<int>(names.size()),
                        .y_down = true,
                        .y_names = axis.names})
                  .horizontal_bars(influences),
              "How fast the outputs move as an input moves by its standard deviation. It describes the "
              "model, not causes.");
}

inline void draw_training(const gn::Report& report, gn::Page& page) {
  gn::Plot plot({.title = "Training", .x_label = "epoch", .y_label = "loss", .log_y = true});
  plot.history(report.history, {.label = "training"});
  if (!report.validation_history.empty()) plot.history(report.validation_history, {.label = "validation"});
  page.figure(plot, report.method);
}

}  // namespace tabular
