// Reads the targets of a table, and finds the rows that cannot be learned from.
#pragma once

#include <numeric>

#include "ganglion/data/standardizer.hpp"
#include "ganglion/io/table_model/detail/input_choice.hpp"

namespace ganglion::detail {

/// Values for a regression, or labels and their classes, for every row of the table.
struct TableTargets {
  std::vector<std::string> names{}, classes{};
  Matrix<double> values{};
  Eigen::VectorXi labels{};

  bool has_classes() const { return !classes.empty(); }

  bool is_missing(Index row) const {
    return has_classes() ? labels[row] < 0 : !std::ranges::all_of(values.row(row), is_finite<double>);
  }
};

/// Text and codes mean classes, and so do a few integers that each occur often.
inline bool holds_classes(const Table<double>& table, Index c, NoteList& notes) {
  constexpr Index max_class_count = 10, min_mean_class_size = 5;
  if (table.counts(c).missing == table.rows()) return false;
  const KindChoice kind = ColumnClassifier(table).classify_column(c);
  if (kind == ColumnKind::date && table.counts(c).texts > 0)
    table.text().fail("target: expected numbers or classes, got dates in ", excerpt(table.name(c)));
  if (!kind || kind == ColumnKind::category) return true;
  const std::vector<double> values = gather_finite(table.values().col(c));
  const Index count = count_distinct(values);
  if (count < 2 || count > max_class_count || min_mean_class_size * count > std::ssize(values) ||
      !std::ranges::all_of(values, is_integer))
    return false;
  notes.add_note(excerpt(table.name(c)), " holds only ", count,
                 " integers, taken as classes; the task option overrides that");
  return true;
}

inline TableTargets read_targets(const Table<double>& table, const std::vector<std::string>& names, Task task,
                                 NoteList& notes) {
  constexpr Index max_class_count = 1000, max_warning_count = 5;
  require_enumerator("task", task);
  require(!names.empty(), "targets: expected at least one column, got none");
  TableTargets targets;
  for (const Index c : table.find_columns(names)) targets.names.push_back(table.name(c));
  const std::string& name = targets.names[0];
  if (task == Task::regression ||
      (task == Task::automatic && (names.size() > 1 || !holds_classes(table, table.column(name), notes)))) {
    targets.values = table.numbers(targets.names, Missing::keep);
    return targets;
  }

  require(names.size() == 1, "targets: expected one for a classifier, got ", names.size());
  Labels labels = table.labels(name, Missing::keep);
  const Index class_count = std::ssize(labels.classes);
  require(class_count >= 2 && class_count <= max_class_count && 2 * class_count <= table.rows(),
          "target: expected numbers, or 2 to ", max_class_count, " classes that recur; ", excerpt(name),
          " holds ", class_count, " different values",
          class_count > 0 ? ", such as " + excerpt(labels.classes[0]) : "");
  std::vector<Index> counts(labels.classes.size());
  for (const int label : labels.labels) {
    if (label >= 0) ++counts[to_size(label)];
  }
  for (Index row = 0, warning_count = 0; row < table.rows() && warning_count < max_warning_count; ++row) {
    const int label = labels.labels[row];
    if (label < 0 || counts[to_size(label)] > 1) continue;
    notes.add_note("the class ", excerpt(labels.classes[to_size(label)]), " is only on line ",
                   table.line(row), "; is it mistyped?");
    ++warning_count;
  }
  targets.labels = std::move(labels.labels);
  targets.classes = std::move(labels.classes);
  return targets;
}

/// The indices of the values that look mistyped: each is several times as far from the median as nearly all
/// others, and the rows with the nearest inputs have ordinary values. A rare large value that its inputs
/// explain is not among them.
inline std::vector<Index> find_mistyped_values(const std::vector<double>& values,
                                               const Matrix<float>& inputs) {
  constexpr double ordinary_fraction = 0.95, min_distance_ratio = 4;
  constexpr Index min_row_count = 20, neighbor_count = 3, max_pool_size = 1000;
  const Index row_count = std::ssize(values);
  if (row_count < min_row_count) return {};
  const double median = find_quantile(values, 0.5);
  const std::vector<double> distances = compute_distances(values, median);
  if (distances.empty()) return {};
  const double max_distance = min_distance_ratio * find_quantile(distances, ordinary_fraction);
  std::vector<Index> suspects, mistyped_rows;
  for (Index row = 0; row < row_count; ++row) {
    if (std::abs(values[to_size(row)] - median) > max_distance) suspects.push_back(row);
  }
  // So many are a tail of the distribution, and would make the search quadratic.
  if (suspects.empty() || std::ssize(suspects) > max_pool_size) return {};

  const Matrix<float> standardized = Standardizer<float>::fit(inputs).transform(inputs);
  const Index stride = 1 + row_count / (max_pool_size * max_pool_size / std::ssize(suspects));
  std::vector<std::pair<float, double>> neighbors;  // The squared distance, and the value.
  for (const Index suspect : suspects) {
    neighbors.clear();
    for (Index row = suspect % stride; row < row_count; row += stride) {
      if (row != suspect)
        neighbors.emplace_back((standardized.row(row) - standardized.row(suspect)).squaredNorm(),
                               values[to_size(row)]);
    }
    std::ranges::nth_element(neighbors, neighbors.begin() + neighbor_count - 1, {},
                             &std::pair<float, double>::first);
    const auto is_alike = [&](const auto& neighbor) {
      return min_distance_ratio * (neighbor.second - median) / (values[to_size(suspect)] - median) >= 1;
    };
    if (2 * std::count_if(neighbors.begin(), neighbors.begin() + neighbor_count, is_alike) < neighbor_count)
      mistyped_rows.push_back(suspect);
  }
  return mistyped_rows;
}

}  // namespace ganglion::detail
