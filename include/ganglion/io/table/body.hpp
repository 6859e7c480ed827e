// Parses a table's rows in a single pass.
#pragma once

#include "ganglion/io/table/layout.hpp"
#include "ganglion/io/table/totals.hpp"

namespace ganglion {

/// How many of a column's cells are of each kind.
struct CellCounts {
  Index numbers = 0, texts = 0, missing = 0;
};

namespace detail {

/// A cell of text is stored as a NaN whose payload is its byte offset in the row, or 0.
inline constexpr std::size_t nan_payload_mask = (1 << 22) - 1;

/// Made from bits so that -ffast-math cannot drop it.
template <class T>
void store_nan(T& value, std::size_t payload) {
  const volatile Bits<T> bits = exponent_mask<T> | exponent_mask<T> >> 1 |
                                static_cast<Bits<T>>(payload <= nan_payload_mask ? payload : 0);
  value = std::bit_cast<T>(Bits<T>{bits});
}

template <class T>
struct TableBody {
  Matrix<T> values;
  std::vector<std::size_t> offsets;  ///< Where each row starts in the text.
  std::vector<CellCounts> counts;
  std::vector<std::string> totals_labels;  ///< The cells of a kept row of totals that are not numbers.

  TableBody(const TableText& text, TableLayout& layout) : counts(layout.names.size()) {
    const Index column_count = std::ssize(counts);
    const char decimal = text.options.decimal;
    const bool has_numeric_missing_marker = std::ranges::any_of(text.options.missing, is_number);
    const Index fast_column_count =
        decimal == text.options.separator || has_numeric_missing_marker ? 0 : column_count;
    Cursor cursor = text.cursor(layout.start);
    bool was_long = false;
    while (skip_blank_rows(cursor)) {
      const Index row = std::ssize(offsets);
      if (row == values.rows())
        grow_rows(text.offset(cursor.position) - layout.start, to_size(cursor.end - cursor.position));
      offsets.push_back(text.offset(cursor.position));
      T* out = &values(row, 0);
      Index column = 0;
      for (bool row_ended = false; !row_ended; ++column) {
        const char* end =
            column < fast_column_count ? read_plain_number(cursor, decimal, out[column], was_long) : nullptr;
        if (end != nullptr) {
          row_ended = cursor.skip_delimiter(end);
        } else {
          Cursor cursor_copy = cursor;  // A copy, so that the cursor itself can stay in registers.
          row_ended = read_general_cell(text, layout, cursor_copy, column, out);
          cursor.position = cursor_copy.position;
        }
      }
      if (column < column_count) {
        text.fail("line ", text.line(offsets.back()), ": expected ", column_count,
                  " cells, as in the header, got ", column, "; column ",
                  excerpt(layout.names[to_size(column)]), " is the first that is absent");
      }
    }
    values.conservativeResize(std::ssize(offsets), column_count);
    if (blank_row_count_ > 0)
      layout.notes.push_back(detail::text("skipped ", blank_row_count_, " blank rows among the data"));
    handle_totals_row(text, layout);
    for (CellCounts& count : counts) count.numbers = values.rows() - count.texts - count.missing;
  }

  Cell cell(const TableText& text, Index row, Index column) const {
    const T& value = values(row, column);
    const std::size_t cell_offset = is_finite(value) ? 0 : magnitude_bits(value) & nan_payload_mask;
    Cursor cursor = text.cursor(offsets[to_size(row)] + cell_offset);
    for (; cell_offset == 0 && column > 0; --column) cursor.skip_cell();
    return cursor.read_cell();
  }

 private:
  /// Doubles the capacity until the mean row length is known, and then reserves the estimated row count.
  GANGLION_NOINLINE void grow_rows(std::size_t parsed_byte_count, std::size_t remaining_byte_count) {
    const std::size_t rows = offsets.size();
    const std::size_t added_row_count =
        parsed_byte_count < 1 << 16
            ? rows + 1
            : std::max(rows / 4 + 1, remaining_byte_count / (parsed_byte_count / rows) / 8 * 9);
    offsets.reserve(rows + added_row_count);
    values.conservativeResize(static_cast<Index>(rows + added_row_count), std::ssize(counts));
    advise_huge_pages(values.data(), to_size(values.size()) * sizeof(T));
  }

  /// Returns whether a row follows.
  GANGLION_INLINE bool skip_blank_rows(Cursor& cursor) {
    if (cursor.position != cursor.end && !is_digit(*cursor.position) && *cursor.position != '-')
      cursor.position = find_next_row(cursor);
    return cursor.position != cursor.end;
  }

  GANGLION_NOINLINE const char* find_next_row(Cursor cursor) {
    for (Index skipped_count = 0; cursor.position != cursor.end; ++skipped_count) {
      const char* start = cursor.position;
      for (Cell cell; !cell.ends_row;) {
        cell = cursor.read_cell();
        if (cell.body.empty() && !cell.is_malformed && !(counts.size() == 1 && is_missing_row(cell)))
          continue;
        blank_row_count_ += skipped_count;
        return start;
      }
    }
    return cursor.end;
  }

  /// Reads a cell that is just a number, perhaps in quotes or after a space. Returns the cell's end, or null.
  /// After a long number, the next is likely to be long too.
  static GANGLION_INLINE const char* read_plain_number(const Cursor& cursor, char decimal, T& value,
                                                       bool& was_long) {
    const char* first = cursor.position;
    if (cursor.end - first < 2) return nullptr;
    const char* end = was_long ? nullptr : scan_short_number(first, cursor.end, decimal, value);
    if (end != nullptr && cursor.ends_cell(end)) return end;

    const bool is_quoted = *first == '"',
               has_prefix = is_quoted || (*first == ' ' && cursor.separator != ' ');
    const auto find_cell_end = [&](const char* p) -> const char* {
      if (p != nullptr && is_quoted) p = p != cursor.end && *p == '"' ? p + 1 : nullptr;
      return p != nullptr && cursor.ends_cell(p) ? p : nullptr;
    };
    end = has_prefix && !was_long ? find_cell_end(scan_short_number(first + 1, cursor.end, decimal, value))
                                  : nullptr;
    if (end == nullptr)
      end = find_cell_end(scan_number(has_prefix ? first + 1 : first, cursor.end, decimal, value));
    was_long = end != nullptr && end - first > 16;
    return end;
  }

  /// Reads a cell that is not a plain number, and returns whether the row has ended.
  GANGLION_NOINLINE bool read_general_cell(const TableText& text, const TableLayout& layout, Cursor& cursor,
                                           Index column, T* row) {
    const char* start = cursor.position;
    const Cell cell = cursor.read_cell();
    if (cell.is_malformed) {
      text.fail("line ", text.line(text.offset(start)), ", column ", column + 1,
                ": a quote is not closed at the end of the cell ", excerpt(cell.body));
    }
    if (column >= std::ssize(counts)) {
      if (cell.body.empty()) return cell.ends_row;
      text.fail("line ", text.line(text.offset(start)), ", column ", column + 1, ": expected ",
                layout.names.size(), " cells, as in the header, got more: ", excerpt(cell.body),
                "; a cell that holds the separator needs quotes");
    }

    const bool missing = text.is_missing(cell.body);
    if (const auto number = missing ? std::nullopt : parse_number<T>(cell.body, text.options.decimal)) {
      row[column] = *number;
    } else {
      store_nan(row[column], missing ? 0 : text.offset(start) - offsets.back());
      ++(missing ? counts[to_size(column)].missing : counts[to_size(column)].texts);
    }
    return cell.ends_row;
  }

  void handle_totals_row(const TableText& text, TableLayout& layout) {
    const Index last = values.rows() - 1;
    if (last < 2) return;
    std::vector<Cell> cells(counts.size());
    Cursor cursor = text.cursor(offsets.back());
    for (Cell& last_cell : cells) last_cell = cursor.read_cell();
    if (!is_totals_row(values, cells, text.options.decimal)) return;
    if (text.options.keep_totals) {
      for (Index c = 0; c < values.cols(); ++c) {
        if (!is_finite(values(last, c))) totals_labels.emplace_back(cells[to_size(c)].body);
      }
      return layout.notes.push_back(
          detail::text("kept line ", text.line(offsets.back()), ", which holds the sums of the others"));
    }
    for (Index c = 0; c < values.cols(); ++c) {
      CellCounts& count = counts[to_size(c)];
      if (!is_finite(values(last, c)))
        --(text.is_missing(cells[to_size(c)].body) ? count.missing : count.texts);
    }
    layout.notes.push_back(detail::text("left out line ", text.line(offsets.back()),
                                        ", a row of totals: it holds the sums of the others"));
    offsets.pop_back();
    values.conservativeResize(last, values.cols());
  }

  Index blank_row_count_ = 0;
};

}  // namespace detail
}  // namespace ganglion
