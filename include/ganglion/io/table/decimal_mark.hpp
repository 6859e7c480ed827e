// Detects a file's decimal mark from its columns of numbers.
#pragma once

#include "ganglion/io/table/dialect.hpp"

namespace ganglion::detail {

/// What the cells of one column say about the decimal mark.
struct DecimalEvidence {
  Index number_count = 0, text_count = 0;
  Index point_count = 0, comma_count = 0;  ///< The cells that are numbers with only that mark.
  /// The first cells that are numbers with either mark: one such as 1.234, and one such as 1,234.
  std::string_view ambiguous_point{}, ambiguous_comma{};

  /// A few mistyped cells are allowed.
  bool is_numeric() const {
    constexpr Index min_numbers_per_text = 10;
    return number_count >= min_numbers_per_text * text_count;
  }

  /// Returns whether the cell needs one of the marks.
  bool add_cell(const TableText& text, std::string_view cell) {
    const auto mark = std::ranges::find_if(cell, [](char c) { return c == '.' || c == ','; });
    if (mark == cell.end()) {
      const bool is_integer = !cell.empty() && is_digit(cell.back()) && cell.front() <= '9';
      if (is_integer || !text.is_missing(cell)) ++(is_integer ? number_count : text_count);
      return false;
    }
    const bool allows_point = parse_number<double>(cell, '.').has_value(),
               allows_comma = parse_number<double>(cell, ',').has_value();
    if (allows_point || allows_comma || !text.is_missing(cell))
      ++(allows_point || allows_comma ? number_count : text_count);
    if (allows_point != allows_comma) ++(allows_point ? point_count : comma_count);
    std::string_view& ambiguous_cell = *mark == '.' ? ambiguous_point : ambiguous_comma;
    if (allows_point && allows_comma && ambiguous_cell.empty()) ambiguous_cell = cell;
    return allows_point != allows_comma;
  }
};

/// The evidence of each numeric column, from the first rows that have enough.
inline std::vector<DecimalEvidence> gather_decimal_evidence(const TableText& text, std::size_t start,
                                                            std::size_t column_count) {
  constexpr Index max_vote_count = 1000, max_text_count = 100;
  std::vector<DecimalEvidence> columns(column_count);
  Index vote_count = 0;
  for (Cursor cursor = text.cursor(start); cursor.position != cursor.end && vote_count < max_vote_count;) {
    bool has_row_ended = false;
    for (DecimalEvidence* column = columns.data(); !has_row_ended; ++column) {
      const char* digits_end = std::find_if_not(cursor.position, cursor.end, is_digit);
      if (digits_end != cursor.position && cursor.ends_cell(digits_end)) {
        ++column->number_count;
        has_row_ended = cursor.skip_delimiter(digits_end);
      } else {
        const Cell cell = cursor.read_cell();
        const bool is_text = column->text_count > max_text_count && !column->is_numeric();
        if (!is_text && column->add_cell(text, cell.body) && column->is_numeric()) ++vote_count;
        has_row_ended = cell.ends_row;
      }
      while (column == &columns.back() && !has_row_ended) has_row_ended = cursor.read_cell().ends_row;
    }
  }
  std::erase_if(columns, [](const DecimalEvidence& column) { return !column.is_numeric(); });
  return columns;
}

/// Chooses the decimal mark that more numeric columns need. In a tie the separator decides: semicolons go
/// with commas, and other separators with points.
inline char detect_decimal_mark(const TableText& text, std::size_t start, std::size_t column_count) {
  const char separator = text.options.separator;
  const auto contains = [&](char c) { return text.bytes.find(c, start) != std::string::npos; };
  const bool has_commas = contains(',') && (separator != ',' || contains('"'));
  if (!has_commas && (separator != ';' || !contains('.'))) return '.';

  const std::vector<DecimalEvidence> columns = gather_decimal_evidence(text, start, column_count);
  Index point_vote_count = 0, comma_vote_count = 0;
  for (const DecimalEvidence& column : columns) {
    point_vote_count += column.point_count > column.comma_count;
    comma_vote_count += column.comma_count > column.point_count;
  }
  const bool is_tie = point_vote_count == comma_vote_count;
  const bool is_comma = is_tie ? separator == ';' : comma_vote_count > point_vote_count;

  // A column of cells such as 1.234 has thousands separators only on firm evidence. Between commas, another
  // column's "1,2" is not that, since it may be a list.
  const bool is_firm = separator == ',' ? !is_comma : !is_tie;
  for (const DecimalEvidence& column : columns) {
    const std::string_view cell = is_comma ? column.ambiguous_point : column.ambiguous_comma;
    if (is_firm || cell.empty() || column.point_count + column.comma_count > 0) continue;
    text.fail("line ", text.line(text.offset(&cell.front())), ": ", excerpt(cell),
              " may be a decimal or have a thousands separator; set the decimal option to . or ,");
  }
  return is_comma ? ',' : '.';
}

}  // namespace ganglion::detail
