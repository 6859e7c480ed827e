// Finds the header and the first row of data, below any title.
#pragma once

#include <set>

#include "ganglion/io/table/decimal_mark.hpp"

namespace ganglion::detail {

struct TableLayout {
  std::vector<std::string> names;
  std::size_t start = 0;  ///< Where the data begins.
  std::vector<std::string> notes;
};

/// The first rows of a file. Their second half determines which columns are in use, and which hold numbers.
class TableHead {
 public:
  TableHead(const TableText& text, std::size_t start) : text_(text), rows_(sample_rows(text, start)) {
    text.require(!rows_.empty(), "holds no rows");
    std::vector<Index> votes(find_modal_column_count(rows_).first);
    is_used_.resize(votes.size());
    for (std::size_t r = rows_.size() / 2; r < rows_.size(); ++r) {
      for (std::size_t c = 0; c < std::min(votes.size(), rows_[r].cells.size()); ++c) {
        if (cell(r, c).empty()) continue;
        is_used_[c] = true;
        column_count_ = std::max(column_count_, c + 1);
        if (!text.is_missing(cell(r, c))) votes[c] += is_numeral(cell(r, c)) ? 1 : -1;
      }
    }
    for (const Index vote : votes) is_numeric_.push_back(vote > 0);
    used_count_ = std::ranges::count(is_used_, true);
  }

  TableLayout layout() const {
    Boundary boundary;
    if (text_.options.header.value_or(false)) boundary = {0, 1};
    if (!text_.options.header) boundary = find_boundary();
    const auto [header, first] = boundary;
    text_.require(first < rows_.size(), "holds no rows of data below the header");

    TableLayout layout;
    layout.start = rows_[first].offset;
    const std::size_t top = header.value_or(first);
    std::vector<Cell> cells = rows_[top].cells;
    if (top > 0) layout.notes.push_back(detail::text("skipped the text above line ", line(top)));
    if (header && lacks_row_name(top)) {
      cells.emplace(cells.begin());
      layout.notes.emplace_back("the header is one name short, so the first column holds row names");
    }
    while (cells.size() > column_count_ && cells.back().body.empty()) cells.pop_back();
    if (!header) {
      cells.assign(std::max(cells.size(), column_count_), Cell{});
      layout.notes.emplace_back("found no header; the names are \"column 1\" and so on");
    } else if (!text_.options.header && is_data_row(top)) {
      layout.notes.push_back(detail::text("took the consecutive integers on line ", line(top), " for names"));
    }
    for (const Cell& name : cells) {
      const std::size_t column = layout.names.size() + 1;
      if (name.is_malformed) text_.fail("line ", line(top), ", column ", column, ": a quote is not closed");
      if (!is_utf8(name.body))
        text_.fail("line ", line(top), ", column ", column, ": the name is not UTF-8; save as CSV UTF-8");
      layout.names.push_back(name.body.empty() ? detail::text("column ", column) : name.text());
    }
    // NumPy's "# x" is the name x, but "# of rooms" is a name as it is.
    if (header && rows_[top].is_comment && layout.names[0].starts_with("# ") &&
        layout.names[0].rfind(' ') == 1)
      layout.names[0].erase(0, 2);
    return layout;
  }

 private:
  struct Boundary {
    std::optional<std::size_t> header_row{};
    std::size_t data_row = 0;
  };

  struct RowStatistics {
    Index nonempty_count = 0;
    Index number_count = 0, text_count = 0, marker_count = 0;  ///< In the numeric columns only.
  };

  /// Whether a program would write the cell for a floating-point value.
  static bool is_numeral(std::string_view text) {
    if (is_number(text)) return true;
    if (!consume_prefix(text, "-")) consume_prefix(text, "+");
    return equal_ignoring_case(text, "inf") || equal_ignoring_case(text, "infinity");
  }

  std::string_view cell(std::size_t r, std::size_t c) const {
    return c < rows_[r].cells.size() ? rows_[r].cells[c].body : std::string_view();
  }
  Index line(std::size_t r) const { return text_.line(rows_[r].offset); }

  RowStatistics count_cells(std::size_t r) const {
    RowStatistics statistics;
    for (std::size_t c = 0; c < column_count_; ++c) {
      // A header often leaves the column of row names blank.
      if (is_used_[c] && (!cell(r, c).empty() || c == 0)) ++statistics.nonempty_count;
      if (!is_numeric_[c] || cell(r, c).empty()) continue;
      ++(text_.is_missing(cell(r, c)) ? statistics.marker_count
         : is_numeral(cell(r, c))     ? statistics.number_count
                                      : statistics.text_count);
    }
    return statistics;
  }

  bool spans_table(std::size_t r, Index nonempty_count) const {
    return rows_[r].cells.size() >= column_count_ && (2 * nonempty_count > used_count_ || nonempty_count > 2);
  }

  /// Whether the row has only numbers and missing values in the numeric columns.
  bool is_data_row(std::size_t r) const {
    if (r >= rows_.size() || rows_[r].is_comment) return false;
    const RowStatistics statistics = count_cells(r);
    return statistics.number_count + statistics.marker_count > 0 && statistics.text_count == 0 &&
           spans_table(r, statistics.nonempty_count);
  }

  /// Whether row r is a header as R writes it, with no name above a first column of distinct row names.
  bool lacks_row_name(std::size_t r) const {
    if (rows_[r].cells.size() + 1 != column_count_ || r + 1 == rows_.size() || rows_[r].is_comment)
      return false;
    // Otherwise the extra cell may come from a decimal comma, or the single name may be a title.
    const bool needs_quotes = text_.options.separator == ',' || column_count_ == 2;
    std::set<std::string_view> row_names;
    for (std::size_t other = r + 1; other < rows_.size(); ++other) {
      if (!row_names.insert(cell(other, 0)).second || (needs_quotes && !rows_[other].cells[0].is_quoted))
        return false;
    }
    return true;
  }

  /// The header is the row with the most nonempty cells above the first row of data.
  Boundary find_boundary() const {
    constexpr std::size_t max_title_row_count = 50;
    const bool is_all_text = std::ranges::count(is_numeric_, true) == 0;
    std::size_t data_row = 0;
    std::optional<std::size_t> best_row;
    Index max_nonempty_count = 0;
    if (is_all_text && lacks_row_name(0)) return {0, 1};
    for (; data_row < rows_.size() && !is_data_row(data_row); ++data_row) {
      const Row& row = rows_[data_row];
      // Only the last comment can be the header. Between spaces, so can no sentence of another length.
      const bool has_column_count = row.cells.size() >= column_count_ && row.cells.size() <= is_used_.size();
      if (row.is_comment && !(has_column_count && (is_all_text || is_data_row(data_row + 1)))) continue;
      if (text_.options.separator == ' ' && row.cells.size() > column_count_) continue;

      const RowStatistics statistics = count_cells(data_row);
      const bool is_separated = row.after_blank && statistics.text_count > 0 && statistics.number_count == 0;
      if ((statistics.nonempty_count > max_nonempty_count && data_row < max_title_row_count) ||
          (statistics.nonempty_count == max_nonempty_count && is_separated)) {
        best_row = data_row;
        max_nonempty_count = statistics.nonempty_count;
      }
      // Without numeric columns, a later row must not displace one that could be the header.
      if (is_all_text && spans_table(data_row, statistics.nonempty_count)) break;
    }
    if (!best_row) {
      const bool is_header = data_row < rows_.size() && is_numeric_header(data_row);
      return is_header ? Boundary{data_row, data_row + 1} : Boundary{{}, data_row};
    }
    if (!spans_table(*best_row, max_nonempty_count) && !lacks_row_name(*best_row)) {
      text_.fail("line ", line(*best_row), ": expected a header with ", column_count_,
                 " names, as the rows have cells, got ", excerpt(cell(*best_row, 0)), " in a row of ",
                 rows_[*best_row].cells.size(), "; set the separator, or the skip and header options");
    }
    return {best_row, *best_row + 1};
  }

  /// Whether `predicate` holds for a cell of column c below row r.
  bool has_cell_below(std::size_t r, std::size_t c, const auto& predicate) const {
    while (++r < rows_.size()) {
      if (predicate(cell(r, c))) return true;
    }
    return false;
  }

  /// Whether the first column counts on from row r in equal steps, as a column of x values does.
  bool starts_progression(std::size_t r) const {
    constexpr double relative_tolerance = 1e-3;
    const auto read_value = [&](std::size_t row) {
      return parse_number<double>(cell(row, 0), cell(row, 0).contains(',') ? ',' : '.');
    };
    if (r + 2 >= rows_.size()) return false;
    const auto a = read_value(r), b = read_value(r + 1), c = read_value(r + 2);
    return a && b && c && *a != *b && std::abs(*a - 2 * *b + *c) <= relative_tolerance * std::abs(*b - *a);
  }

  /// Whether a first row with numbers holds names, as in pandas' "0,1,2" or in "country,2020,2021". It is an
  /// error if it may, and the rows below do not tell.
  bool is_numeric_header(std::size_t r) const {
    constexpr Index min_conclusive_count = 4;
    const auto is_integer = [](std::string_view text) {
      consume_prefix(text, "-");
      return !text.empty() && std::ranges::all_of(text, is_digit);
    };
    bool is_increasing = true, is_consecutive = true, has_unique_text = false;
    bool has_only_integer = false, has_unique_number = false;  // Each within its column.
    std::optional<double> first_value, previous_value;
    Index number_count = 0;
    for (std::size_t c = 0; c < column_count_; ++c) {
      const bool is_unique = !has_cell_below(r, c, [&](std::string_view text) { return text == cell(r, c); });
      if (const auto value = parse_number<double>(cell(r, c), '.')) {
        is_increasing = is_increasing && (!previous_value || *value > *previous_value);
        is_consecutive =
            is_consecutive && is_integer(cell(r, c)) && (!previous_value || *value == *previous_value + 1);
        has_only_integer = has_only_integer || (is_consecutive && !has_cell_below(r, c, is_integer));
        has_unique_number = has_unique_number || is_unique;
        if (number_count++ == 0) first_value = value;
        previous_value = value;
      } else if (is_used_[c] && !is_numeric_[c] && !text_.is_missing(cell(r, c))) {
        has_unique_text = has_unique_text || is_unique;
      }
    }
    if (starts_progression(r)) return false;
    const bool is_index = is_consecutive && first_value == 0;
    const bool has_index_column = cell(r, 0).empty() && r + 1 < rows_.size() && cell(r + 1, 0) == "0";
    if ((is_index || (is_consecutive && has_unique_text && number_count > 1)) &&
        (has_only_integer || has_index_column || (has_unique_number && number_count >= min_conclusive_count)))
      return true;
    if ((has_unique_text && (is_increasing || number_count < min_conclusive_count)) ||
        (is_consecutive && (number_count > 2 || (is_index && number_count == 2 && has_unique_number))))
      text_.fail("line ", line(r), ": cannot tell whether this is the header or data; set the header option");
    return false;
  }

  const TableText& text_;
  std::vector<Row> rows_;
  std::vector<bool> is_used_, is_numeric_;
  std::size_t column_count_ = 0;
  Index used_count_ = 0;
};

/// Detects the separator and the decimal mark, and finds the table in the text.
inline TableLayout find_layout(TableText& text) {
  TableOptions& options = text.options;
  require_format({options.separator, options.decimal});
  require_enumerator("date_order", options.date_order);
  require_at_least("skip", options.skip, 0);

  std::string_view rest = text.bytes;
  constexpr std::size_t binary_check_size = 4096;
  text.require(!rest.starts_with("PK\3\4") && !rest.substr(0, binary_check_size).contains('\0'),
               "expected UTF-8 text, got a workbook, UTF-16 or other binary data; save as CSV UTF-8");
  const auto skip_line = [&] {
    rest.remove_prefix(std::min(rest.find_first_of("\r\n"), rest.size()));
    if (!consume_prefix(rest, "\r\n") && !rest.empty()) rest.remove_prefix(1);
  };
  consume_prefix(rest, "\xEF\xBB\xBF");
  for (Index line = 0; line < options.skip && !rest.empty(); ++line) skip_line();
  if (equal_ignoring_case(rest.substr(0, 4), "sep=") && rest.find_first_of("\r\n") == 5) skip_line();

  const std::size_t start = text.bytes.size() - rest.size();
  if (options.separator == 0) detect_separator(text, start);
  if (options.separator == ' ') text.bytes = text.bytes.substr(0, start) + collapse_spaces(rest);
  TableLayout layout = TableHead(text, start).layout();
  if (options.decimal == 0) options.decimal = detect_decimal_mark(text, layout.start, layout.names.size());
  return layout;
}

}  // namespace ganglion::detail
