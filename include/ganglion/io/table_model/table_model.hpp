#pragma once

#include "ganglion/io/table_model/detail/prediction.hpp"
#include "ganglion/io/table_model/table_row.hpp"

namespace ganglion {

/// Everything that a TableModel says about the rows of a table.
struct TablePredictions {
  Matrix<double> values{};   ///< For each row, each target's value or each class's probability.
  Eigen::VectorXi labels{};  ///< Each row's class. Empty for a regression.
  /// For each row, the columns whose value is far from the training data, or is a missing or new category.
  std::vector<std::vector<std::string>> out_of_range_columns{};
  Index filled_count = 0;  ///< The number of missing numbers and dates that were filled.
};

namespace detail {

struct TableModelParts {
  TableEncoding encoding;
  std::vector<TargetEncoding> targets;  ///< Empty for a classifier.
  Mlp<float> network;                   ///< It holds the names of the targets and of the classes.
  std::vector<std::string> notes{};
};

/// The parts of a network whose input names are those of columns, or of categories as in "soil == clay".
inline TableModelParts adopt_network(Mlp<float> network) {
  // The training range is unknown, so the scaling stands in for it.
  constexpr double range_deviation_count = 3, unbounded = 1e300;
  const Names& names = network.names();
  require(!names.inputs.empty() && !names.outputs.empty(),
          "network: expected names of its inputs and outputs, got none");
  const Scaling<float> scaling = network.scaling();
  TableEncoding encoding;
  std::vector<ColumnEncoding>& columns = encoding.columns;
  for (Index i = 0; const std::string& name : names.inputs) {
    const double mean = scaling.input_mean[i],
                 radius = range_deviation_count / std::abs(scaling.input_factor[i]);
    ++i;
    const std::size_t separator_index = name.find(category_separator);
    if (separator_index == std::string::npos) {
      const bool has_range = network.has_scaling() && radius < unbounded;
      columns.push_back({.name = name,
                         .fill_value = network.has_scaling() ? std::optional(mean) : std::nullopt,
                         .min = has_range ? mean - radius : -unbounded,
                         .max = has_range ? mean + radius : unbounded});
      continue;
    }
    const std::string column_name = name.substr(0, separator_index);
    if (columns.empty() || columns.back().name != column_name || columns.back().kind != ColumnKind::category)
      columns.push_back({.name = column_name, .kind = ColumnKind::category});
    columns.back().categories.push_back(
        {name.substr(separator_index + category_separator.size()), std::clamp(mean, 0.0, 1.0)});
  }
  std::vector<TargetEncoding> targets(names.classes.empty() ? names.outputs.size() : 0);
  return {std::move(encoding), std::move(targets), std::move(network)};
}

}  // namespace detail

/// A complete model of a table: the encoding of its numbers, categories, dates and missing values, and a
/// network. It finds its columns by name, in any order, and ignores the others.
///
///     const gn::TableModel prices = gn::train_table_model(gn::read_table<double>("houses.csv"), "price");
///     const gn::Matrix<double> values = prices.predict(gn::read_table<double>("new.csv"));
///     const double value = prices.predict({{"rooms", 3}, {"city", "Flint"}, {"age", std::nullopt}})[0];
class TableModel {
 public:
  using Scalar = float;  ///< Of the network.

  /// A model around a network whose names() are those of columns, or of categories as in "soil == clay". A
  /// missing value is filled with the mean in the network's scaling.
  explicit TableModel(Mlp<float> network) : TableModel(detail::adopt_network(std::move(network))) {}

  /// For the library.
  explicit TableModel(detail::TableModelParts parts)
      : parts_(std::move(parts)), names_(parts_.network.names()) {
    parts_.encoding.validate();
    detail::require(parts_.encoding.input_count() == network().inputs(), "columns: expected ",
                    network().inputs(), " inputs, as the network has, got ", parts_.encoding.input_count());
    names_.inputs = parts_.encoding.column_names();
    set_names(names_);
  }

  /// The input columns, the target columns, and a classifier's classes.
  const Names& names() const { return names_; }

  /// Renames the columns or the classes.
  void set_names(Names names) {
    const auto require_count = [](const char* name, const std::vector<std::string>& list, Index count) {
      detail::require(std::ssize(list) == count, name, ": expected ", count, " names, got ", list.size());
    };
    require_count("names.inputs", names.inputs, std::ssize(columns()));
    require_count("names.outputs", names.outputs, is_classifier() ? 1 : std::ssize(parts_.targets));
    require_count("names.classes", names.classes, is_classifier() ? network().classes() : 0);
    std::vector<ColumnEncoding> renamed_columns = columns();
    for (std::size_t i = 0; i < renamed_columns.size(); ++i) renamed_columns[i].name = names.inputs[i];
    parts_.network.set_names({detail::make_input_names(renamed_columns), names.outputs, names.classes});
    parts_.encoding.columns = std::move(renamed_columns);
    names_ = std::move(names);
  }

  bool is_classifier() const { return parts_.targets.empty(); }
  const std::vector<ColumnEncoding>& columns() const { return parts_.encoding.columns; }
  /// What training left out or assumed.
  const std::vector<std::string>& notes() const { return parts_.notes; }

  /// The network. Its input names are the formulas of the encoded inputs.
  const Mlp<float>& network() const { return parts_.network; }
  /// The value of each encoded input for a missing cell.
  std::vector<float> fill_values() const { return detail::make_fill_values(columns()); }

  /// The encoded inputs of each row, as the network and its exports take them. The inputs of a category that
  /// has none of its own are all 0.
  template <class T>
  Matrix<float> encode_inputs(const Table<T>& table) const {
    return encode_rows(table).inputs;
  }

  /// For each row, each target's value or each class's probability.
  template <class T>
  Matrix<double> predict(const Table<T>& table) const {
    return predict_rows(table).values;
  }

  Vector<double> predict(const TableRow& row) const { return predict_rows(row).values.row(0); }

  /// The label of each row, as an index into names().classes.
  template <class T>
  Eigen::VectorXi classify(const Table<T>& table) const {
    require_classifier();
    return predict_rows(table).labels;
  }

  int classify(const TableRow& row) const {
    require_classifier();
    return predict_rows(row).labels[0];
  }

  /// The values, the labels, and the columns that are out of range.
  template <class T>
  TablePredictions predict_rows(const Table<T>& table) const {
    const detail::EncodedRows rows = encode_rows(table);
    TablePredictions predictions{
        .values = detail::decode_outputs(detail::predict_outputs(network(), columns(), rows), parts_.targets),
        .filled_count = rows.missing_count};
    if (is_classifier()) {
      predictions.labels = network().outputs() == 1 ? network().classify(rows.inputs)
                                                    : detail::find_largest_columns(predictions.values);
    }
    for (const std::vector<int>& indices : rows.out_of_range_columns) {
      std::vector<std::string>& column_names = predictions.out_of_range_columns.emplace_back();
      for (const int index : indices) column_names.push_back(names_.inputs[detail::to_size(index)]);
    }
    return predictions;
  }

  TablePredictions predict_rows(const TableRow& row) const {
    return predict_rows(detail::make_table(row, parts_.encoding.missing_markers));
  }

  /// For the library.
  const detail::TableModelParts& parts() const { return parts_; }

 private:
  template <class T>
  detail::EncodedRows encode_rows(const Table<T>& table) const {
    return detail::use_precise_table(
        table, parts_.encoding.missing_markers,
        [&](const Table<double>& precise_table) { return parts_.encoding.encode_table(precise_table); });
  }

  void require_classifier() const {
    detail::require(is_classifier(), "classify: expected a classifier, got a regression");
  }

  detail::TableModelParts parts_;
  Names names_;
};

}  // namespace ganglion
