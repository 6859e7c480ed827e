// Applies fitted encodings to the rows of any table that has their columns.
#pragma once

#include "ganglion/io/table_model/detail/column_kind.hpp"

namespace ganglion::detail {

/// Calls `function` with the table in double, and with `markers` among its missing values. A table that is
/// not both already is parsed again.
template <class T>
auto use_precise_table(const Table<T>& table, std::vector<std::string> markers, const auto& function) {
  TableOptions options = table.text().options;
  markers.append_range(table.totals_labels());  // "Total" may be in a column of numbers or dates.
  for (const std::string& marker : markers) {
    if (!table.text().is_missing(marker)) options.missing.push_back(marker);
  }
  if constexpr (std::is_same_v<T, double>) {
    if (options.missing == table.text().options.missing) return function(table);
  }
  const Table<double> precise_table(table.text(), options);
  table.text().require(precise_table.rows() == table.rows(), "expected ", precise_table.rows(), " rows, got ",
                       table.rows(), "; read it as double, with the missing option that training had");
  return function(precise_table);
}

struct EncodedRows {
  Matrix<float> inputs;
  /// For each row, indices of columns in ascending order: those whose value is far from the training data or
  /// is a missing or new category, and those whose category has no input.
  std::vector<std::vector<int>> out_of_range_columns{}, unknown_columns{};
  Index missing_count = 0;  ///< Of the numbers and dates.

  EncodedRows select_rows(const std::vector<Index>& rows) const {
    EncodedRows subset{inputs(rows, Eigen::seqN(0, inputs.cols()))};
    for (const Index row : rows) {
      subset.out_of_range_columns.push_back(out_of_range_columns[to_size(row)]);
      subset.unknown_columns.push_back(unknown_columns[to_size(row)]);
    }
    return subset;
  }
};

/// What a model keeps in order to turn a table into inputs.
struct TableEncoding {
  std::vector<ColumnEncoding> columns{};
  std::vector<std::string> missing_markers{};
  /// The training table's other columns whose names are like an input's, as t is like T. They cannot stand in
  /// for that input.
  std::vector<std::string> similar_names{};

  static TableEncoding make_encoding(std::vector<ColumnEncoding> columns, const Table<double>& table) {
    TableEncoding encoding{std::move(columns), table.text().options.missing};
    std::set<std::string> names, keys;
    for (const ColumnEncoding& column : encoding.columns)
      keys.insert(normalize_name(*names.insert(column.name).first));
    for (const std::string& name : table.names()) {
      if (!names.contains(name) && keys.contains(normalize_name(name)))
        encoding.similar_names.push_back(name);
    }
    return encoding;
  }

  std::vector<std::string> column_names() const {
    std::vector<std::string> names;
    names.reserve(columns.size());
    for (const ColumnEncoding& column : columns) names.push_back(column.name);
    return names;
  }

  Index input_count() const {
    Index count = 0;
    for (const ColumnEncoding& column : columns) count += column.input_count();
    return count;
  }

  /// With Missing::keep, a missing number is NaN. Otherwise it is filled, or an error if there is no fill
  /// value.
  EncodedRows encode_table(const Table<double>& table, Missing missing = Missing::refuse) const {
    const std::vector<Index> indices = table.find_columns(column_names());
    EncodedRows rows{Matrix<float>::Zero(table.rows(), input_count())};
    rows.out_of_range_columns.resize(to_size(table.rows()));
    rows.unknown_columns.resize(to_size(table.rows()));
    Index first_input = 0;
    for (int index = 0; const ColumnEncoding& column : columns) {
      const Index c = indices[to_size(index)];
      if (std::ranges::contains(similar_names, table.name(c)))
        table.text().fail("expected the column ", excerpt(column.name), ", got only ",
                          excerpt(table.name(c)));
      if (column.kind == ColumnKind::category) {
        encode_categories(match_categories(column, table, c), index, first_input, rows);
      } else {
        if (column.kind == ColumnKind::number)
          table.require_numbers(c, column.fill_value ? Missing::keep : Missing::refuse);
        encode_values(column.kind == ColumnKind::date
                          ? DateColumn(table, c).read_dates(column.date_order).days
                          : Eigen::VectorXd(table.values().col(c)),
                      index, first_input, missing, rows);
      }
      first_input += column.input_count();
      ++index;
    }
    return rows;
  }

  /// Checks an encoding that was read from a file.
  void validate() const {
    require(!columns.empty(), "columns: expected at least one, got none");
    const Index numeric_count =
        std::ssize(columns) - std::ranges::count(columns, ColumnKind::category, &ColumnEncoding::kind);
    for (const ColumnEncoding& column : columns) {
      const Index weight_count = std::ssize(column.categories) * (numeric_count + 1);
      require(column.discriminants.empty() || std::ssize(column.discriminants) == weight_count ||
                  column.categories.empty(),
              "discriminants: expected ", weight_count, " values or none, got ", column.discriminants.size());
      require((column.kind == ColumnKind::category) != column.categories.empty(),
              "categories: expected some for a column of that kind only, got ", column.categories.size(),
              " for ", excerpt(column.name));
      require(column.kind != ColumnKind::date || column.fill_value,
              "fill_value: expected one for dates, got none");
      require(column.min <= column.max, "max: expected at least min, ", column.min, ", got ", column.max);
      require_non_negative("scale", column.transform.scale);
      for (const double period : column.periods) require_positive("periods", period);
      for (const Category& category : column.categories) {
        require(category.fraction >= 0 && category.fraction <= 1, "fractions: expected 0 to 1, got ",
                category.fraction);
      }
    }
  }

 private:
  /// The index of each row's category, or -1.
  static Eigen::VectorXi match_categories(const ColumnEncoding& column, const Table<double>& table, Index c) {
    std::vector<std::string> names;
    names.reserve(column.categories.size());
    for (const Category& category : column.categories) names.push_back(category.name);
    ColumnVariants texts = table.read_variants(c);
    match_classes(texts.variants, names, table.text().options);
    for (LabelVariant& variant : texts.variants) {
      if (variant.is_missing && variant.label < 0 && names.back().empty())
        variant.label = static_cast<int>(names.size()) - 1;
    }
    return texts.gather_labels();
  }

  void encode_categories(const Eigen::VectorXi& labels, int index, Index first_input,
                         EncodedRows& rows) const {
    for (Index row = 0; row < labels.size(); ++row) {
      const int label = labels[row];
      if (label >= 0) rows.inputs(row, first_input + label) = 1;
      if (label < 0) rows.unknown_columns[to_size(row)].push_back(index);
      if (label < 0 || columns[to_size(index)].categories[to_size(label)].name.empty())
        rows.out_of_range_columns[to_size(row)].push_back(index);
    }
  }

  void encode_values(const Eigen::VectorXd& values, int index, Index first_input, Missing missing,
                     EncodedRows& rows) const {
    const ColumnEncoding& column = columns[to_size(index)];
    for (Index row = 0; row < values.size(); ++row) {
      const bool is_missing = !is_finite(values[row]);
      rows.missing_count += is_missing;
      encode_value(column, is_missing ? *column.fill_value : values[row], is_missing,
                   &rows.inputs(row, first_input));
      if (is_missing && missing == Missing::keep) store_nan(rows.inputs(row, first_input), 0);
      if (!is_missing && column.is_out_of_range(values[row]))
        rows.out_of_range_columns[to_size(row)].push_back(index);
    }
  }
};

}  // namespace ganglion::detail
