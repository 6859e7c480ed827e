// Splits delimited text into cells: RFC 4180, with any line end and with spaces around a cell ignored.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "ganglion/io/table/unicode.hpp"

namespace ganglion::detail {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

inline bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, to_lower, to_lower);
}

/// Removes the prefix if the text starts with it.
inline bool consume_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Whether a spreadsheet would evaluate the text as a formula, ignoring leading apostrophes.
inline bool is_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of("' \t\r\n");
  return first != text.npos && text.size() > 1 && std::string_view("=+-@").contains(text[first]);
}

struct Cell {
  std::string_view body{};  ///< Without its quotes and outer spaces.
  bool is_quoted = false;
  bool is_malformed = false;  ///< The closing quote is missing, or more text follows it.
  bool ends_row = false;      ///< The row ends here.

  std::string text() const {
    std::string unescaped;
    const bool is_escaped_formula = !body.empty() && body[0] == '\'' && is_formula(body);
    for (std::size_t i = is_escaped_formula ? 1 : 0; i < body.size();
         i += is_quoted && body[i] == '"' ? 2u : 1u) {
      if (body[i] != '\r' || body.substr(i, 2) != "\r\n") unescaped += body[i];
    }
    return unescaped;
  }
};

struct Cursor {
  const char* position;
  const char* end;
  char separator;

  bool ends_cell(const char* p) const { return p == end || *p == separator || *p == '\n' || *p == '\r'; }

  /// Advances past the separator or line end at `p`, and returns whether the row has ended.
  bool skip_delimiter(const char* p) {
    position = p == end ? p : p + 1;
    if (p != end && *p == separator) return false;
    if (position != end && *p == '\r' && *position == '\n') ++position;
    return true;
  }

  Cell read_cell() {
    const auto make_view = [](const char* from, const char* to) {
      return trim_whitespace({from, to_size(to - from)});
    };
    Cell cell;
    const char* p = position;
    while (p != end && *p == ' ' && separator != ' ') ++p;
    if (p != end && *p == '"') {
      const char* first = ++p;
      for (; p != end && (*p != '"' || (p + 1 != end && p[1] == '"')); ++p) p += *p == '"';
      cell = {make_view(first, p), true, p == end};
      if (p != end) ++p;
    }
    const char* unquoted_start = p;
    while (!ends_cell(p)) ++p;
    if (!cell.is_quoted) cell.body = make_view(unquoted_start, p);
    if (cell.is_quoted && !make_view(unquoted_start, p).empty()) cell.is_malformed = true;
    cell.ends_row = skip_delimiter(p);
    return cell;
  }

  /// Advances past a cell, faster than read_cell().
  void skip_cell() {
    const char* p = position;
    if (p != end && (*p == '"' || *p == ' ')) return static_cast<void>(read_cell());
    while (!ends_cell(p)) ++p;
    skip_delimiter(p);
  }
};

/// The text with one space between its cells, and none at either end of a line. Quoted cells are unchanged.
inline std::string collapse_spaces(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  bool is_quoted = false, starts_line = true, follows_space = false, may_open_quote = true;
  for (const char c : text) {
    if (!is_quoted && (c == ' ' || c == '\t')) {
      follows_space = may_open_quote = true;
      continue;
    }
    const bool ends_line = !is_quoted && (c == '\n' || c == '\r');
    if (follows_space && !starts_line && !ends_line) result += ' ';
    result += c;
    const bool is_delimiting_quote = c == '"' && (is_quoted || may_open_quote);
    if (is_delimiting_quote) is_quoted = !is_quoted;
    may_open_quote = ends_line || is_delimiting_quote;
    starts_line = ends_line;
    follows_space = false;
  }
  return result;
}

/// The line, from 1, that holds the byte at `offset`.
inline Index find_line_number(std::string_view text, std::size_t offset) {
  Index line = 1;
  for (std::size_t i = 0; i < offset; ++i) {
    line += text[i] == '\n' || (text[i] == '\r' && text.substr(i, 2) != "\r\n");
  }
  return line;
}

}  // namespace ganglion::detail
