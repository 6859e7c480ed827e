#pragma once

#include "ganglion/io/table/write.hpp"

namespace ganglion {

/// One cell of a TableRow: a number, or text as a file would hold it. An empty text, NaN and std::nullopt are
/// missing values.
struct TableCell {
  TableCell(std::string cell_text) : text(std::move(cell_text)) {}
  TableCell(const char* cell_text) : text(cell_text) {}
  TableCell(std::nullopt_t) {}

  template <class Number>
    requires(std::is_arithmetic_v<Number> && !std::is_same_v<Number, bool> && !std::is_same_v<Number, char>)
  TableCell(Number number) {
    if (!detail::is_nan(number)) detail::append_number(text, number);
  }

  std::string text;
};

/// One raw row, by column name.
///
///     const gn::TableRow row{{"rooms", 3}, {"city", "Flint"}, {"age", std::nullopt}};
using TableRow = std::map<std::string, TableCell>;

namespace detail {

/// A table of the one row, so that its cells are read as those of a file are.
inline Table<double> make_table(const TableRow& row, const std::vector<std::string>& missing_markers) {
  constexpr TableFormat format{',', '.'};
  require(!row.empty(), "row: expected at least one cell, got none");
  // A first column that is always filled keeps a row of missing values from being blank.
  std::string header = "(row)", cells = "0";
  for (const auto& [name, cell] : row) {
    append_cell(header += format.separator, name, format);
    append_cell(cells += format.separator, cell.text, format);
  }
  return {
      {"row", header + '\n' + cells},
      {.separator = format.separator, .decimal = format.decimal, .header = true, .missing = missing_markers}};
}

}  // namespace detail
}  // namespace ganglion
