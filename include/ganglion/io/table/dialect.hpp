// Detects a file's separator.
#pragma once

#include <map>

#include "ganglion/io/source.hpp"
#include "ganglion/io/table/number.hpp"
#include "ganglion/io/table/options.hpp"

namespace ganglion::detail {

/// A table's text, with the options that it is read under.
struct TableText : Source {
  TableOptions options;

  Cursor cursor(std::size_t offset) const {
    return {bytes.data() + offset, bytes.data() + bytes.size(), options.separator};
  }
  std::size_t offset(const char* pointer) const { return to_size(pointer - bytes.data()); }
  Index line(std::size_t offset) const { return find_line_number(bytes, offset); }

  bool is_missing(std::string_view cell) const {
    return cell.empty() || std::ranges::any_of(options.missing, [&](const std::string& marker) {
             return equal_ignoring_case(cell, marker);
           });
  }
};

struct Row {
  std::size_t offset = 0;
  std::vector<Cell> cells{};
  bool after_blank = false;
  bool is_comment = false;  ///< It starts with "# ", as the header does that NumPy writes.
};

/// Whether a row that starts with this cell is just "", which is how a single column's missing value is
/// written.
inline bool is_missing_row(const Cell& first_cell) {
  return first_cell.is_quoted && first_cell.ends_row && first_cell.body.empty();
}

/// The first rows that are not blank, from which the table's layout is detected.
inline std::vector<Row> sample_rows(const TableText& text, std::size_t start) {
  constexpr std::size_t min_row_count = 6, max_row_count = 200;
  constexpr Index max_cell_count = 200'000;
  std::vector<Row> rows;
  bool after_blank = false;
  Index cell_count = 0;
  for (Cursor cursor = text.cursor(start);
       cursor.position != cursor.end &&
       rows.size() < (cell_count < max_cell_count ? max_row_count : min_row_count);) {
    Row row{text.offset(cursor.position), {}, after_blank};
    after_blank = true;
    do {
      if (std::ssize(row.cells) == max_table_columns) {
        text.fail("line ", text.line(row.offset), ": expected at most ", max_table_columns, " columns");
      }
      row.cells.push_back(cursor.read_cell());
      after_blank = after_blank && row.cells.back().body.empty();
    } while (!row.cells.back().ends_row);
    after_blank = after_blank && !is_missing_row(row.cells[0]);
    if (after_blank) continue;
    row.is_comment = std::string_view(text.bytes).substr(row.offset).starts_with("# ");
    if (row.is_comment && text.options.separator == ' ') row.cells.erase(row.cells.begin());
    cell_count += std::ssize(row.cells);
    rows.push_back(std::move(row));
  }
  return rows;
}

/// The most frequent number of cells in a row, and how many rows have it.
inline std::pair<std::size_t, std::size_t> find_modal_column_count(const std::vector<Row>& rows) {
  std::map<std::size_t, std::size_t> counts;
  std::pair<std::size_t, std::size_t> mode{1, 0};
  for (const Row& row : rows) {
    const std::size_t count = ++counts[row.cells.size()];
    if (count >= mode.second) mode = {row.cells.size(), count};
  }
  return mode;
}

/// Whether lines that hold no other separator are cells between spaces: each row of data has the same number
/// of them, with a number or a quoted one among them, and a header has as many. That excludes a single column
/// of "red oak" or of "1 234".
inline bool is_space_separated(const TableText& text, std::size_t start) {
  const std::vector<Row> lines = sample_rows(text, start);
  if (lines.empty()) return false;
  const std::size_t end = std::min(text.bytes.find_first_of("\r\n", lines.back().offset), text.bytes.size());
  const TableText sample{
      {text.name, collapse_spaces(std::string_view(text.bytes).substr(start, end - start))},
      {.separator = ' '}};
  std::vector<Row> rows = sample_rows(sample, 0);
  std::erase_if(rows, [](const Row& row) { return row.is_comment; });
  const std::size_t column_count = find_modal_column_count(rows).first;
  if (column_count == 1) return false;
  const auto is_data = [&](const Row& row) {
    return std::ranges::any_of(row.cells, [&](const Cell& cell) {
      return cell.is_quoted || is_number(cell.body) || text.is_missing(cell.body);
    });
  };
  const auto first = std::ranges::find_if(
      rows, [&](const Row& row) { return row.cells.size() == column_count && is_data(row); });
  if (first == rows.end()) return false;
  if (first != rows.begin()) {
    const std::vector<Cell>& header = first[-1].cells;
    const bool is_short_by_one =
        header.size() + 1 == column_count && (column_count > 2 || header[0].is_quoted);
    if (header.size() != column_count && !is_short_by_one) return false;
  }
  return std::all_of(first, rows.end(),
                     [&](const Row& row) { return row.cells.size() == column_count && is_data(row); });
}

/// Chooses the separator that gives the most rows an equal cell count. A comma loses a tie, since it may be a
/// decimal mark.
inline void detect_separator(TableText& text, std::size_t start) {
  char best_separator = ',';
  std::size_t max_row_count = 0;
  for (const char separator : {'\t', ';', '|', ','}) {
    text.options.separator = separator;
    const std::vector<Row> rows = sample_rows(text, start);
    const auto [column_count, count] = find_modal_column_count(rows);
    if (column_count == 1) continue;
    // Lines of a title may hold commas too, so a few more rows do not make the comma win.
    const auto contains_best_separator = [&](const Row& row) {
      return std::ranges::any_of(
          row.cells, [&](const Cell& cell) { return !cell.is_quoted && cell.body.contains(best_separator); });
    };
    const auto first = std::ranges::find(rows, column_count, [](const Row& row) { return row.cells.size(); });
    if (max_row_count == 0 || (count > max_row_count && !contains_best_separator(*first))) {
      best_separator = separator;
      max_row_count = count;
    }
  }
  text.options.separator = best_separator;
  if (max_row_count == 0 && is_space_separated(text, start)) text.options.separator = ' ';
}

}  // namespace ganglion::detail
