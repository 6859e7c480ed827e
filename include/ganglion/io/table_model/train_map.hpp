// Trains a TableMap.
#pragma once

#include "ganglion/io/table_model/detail/input_choice.hpp"
#include "ganglion/io/table_model/table_map.hpp"
#include "ganglion/models/som/detail/instances.hpp"
#include "ganglion/models/som/labels.hpp"

namespace ganglion {
namespace detail {

/// The column of options.label, or else the first that holds a few categories.
inline std::optional<Index> choose_label_column(const Table<double>& table, const TableMapOptions& options) {
  if (!options.label.empty()) return table.column(options.label);
  if (!options.inputs.empty()) return {};
  const std::vector<Index> ignored_columns = table.find_columns(options.ignored);
  const ColumnClassifier classifier(table);
  for (Index c = 0; c < table.columns(); ++c) {
    if (!std::ranges::contains(ignored_columns, c) && classifier.classify_column(c) == ColumnKind::category &&
        std::ssize(fit_categories(table, c)) <= max_small_category_count)
      return c;
  }
  return {};
}

/// The classes of column c, and each row's label or -1.
inline Labels read_map_labels(const Table<double>& table, Index c) {
  ColumnVariants texts = table.read_variants(c);
  if (LabelVariant* marker = table.find_ambiguous_marker(texts)) marker->is_missing = false;
  std::vector<std::string> classes = table.assign_classes(texts, c);
  return {texts.gather_labels(), std::move(classes)};
}

inline Eigen::VectorXi label_nodes(const Som<float>& som, const Matrix<float>& X,
                                   const Eigen::VectorXi& labels) {
  std::vector<Index> rows;
  for (Index row = 0; row < X.rows(); ++row) {
    if (labels[row] >= 0) rows.push_back(row);
  }
  return majority_labels(som, X(rows, Eigen::seqN(0, X.cols())), labels(rows));
}

inline TableMap fit_table_map(const Table<double>& table, const TableMapOptions& options) {
  NoteList notes{options.on_note};
  InputRequest request{.inputs = options.inputs, .excluded = options.ignored, .requires_numbers = true};
  MapLabel label;
  Labels labels;
  if (const std::optional<Index> c = choose_label_column(table, options)) {
    labels = read_map_labels(table, *c);
    require(options.label.empty() ||
                (!labels.classes.empty() && std::ssize(labels.classes) <= max_small_category_count),
            "label: expected 1 to ", max_small_category_count, " different values, got ",
            labels.classes.size());
    label = {table.name(*c), labels.classes};
    request.excluded.push_back(label.column);
    notes.add_note(excerpt(label.column), " labels the map, and is not learned");
  }
  std::vector<ColumnEncoding> columns = choose_inputs(table, request, notes);
  for (ColumnEncoding& column : columns) column.has_missing_input = false;
  TableEncoding encoding = TableEncoding::make_encoding(std::move(columns), table);
  const EncodedRows rows = encoding.encode_table(table, Missing::keep);
  const Matrix<float>& X = rows.inputs;
  if (rows.missing_count > 0)
    notes.add_note(rows.missing_count, " missing cells are left out of the distances");

  // Later rows may have missing cells even if these have none.
  const SomOptions som_options{.missing = true, .seed = options.training.seed};
  const bool has_grid = options.grid_rows != 0 || options.grid_columns != 0;
  const Grid grid =
      has_grid ? Grid::hexagonal(options.grid_rows, options.grid_columns) : suggest_grid(X, som_options);
  require(options.cluster_count >= 0 && options.cluster_count <= grid.nodes(),
          "cluster_count: expected at most the ", grid.nodes(), " nodes, got ", options.cluster_count);
  Som<float> som(X.cols(), grid, som_options);
  TrainOptions training = options.training;
  training.scale = training.scale.value_or(true);
  train(som, X, training);
  Clusters clusters = find_clusters(som, X, options.cluster_count);
  if (const Index count = (clusters.samples.array() < 0).count(); count > 0)
    notes.add_note(count, " rows have no measurements, and get no node");
  if (!label.column.empty()) label.nodes = label_nodes(som, X, labels.labels);
  return TableMap({std::move(encoding), std::move(som), std::move(clusters.nodes), std::move(label),
                   std::move(notes.notes)});
}

}  // namespace detail

/// Trains a hexagonal map on the table's standardized numeric columns, and clusters its nodes.
template <class T>
TableMap train_table_map(const Table<T>& table, const TableMapOptions& options = {}) {
  return detail::use_precise_table(table, {}, [&](const Table<double>& precise_table) {
    return detail::fit_table_map(precise_table, options);
  });
}

}  // namespace ganglion
