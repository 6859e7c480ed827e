#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ganglion/core/enumeration.hpp"

namespace ganglion {

/// The cell separator and the decimal mark. For a 0, reading detects it and writing uses the default.
struct TableFormat {
  char separator = 0;
  char decimal = 0;  ///< '.' or ','.
};

/// The order of the numbers in a date such as 01/02/03.
enum class DateOrder { automatic, year_first, day_first, month_first };

constexpr auto enumerator_names(DateOrder) {
  return std::array{"automatic", "year_first", "day_first", "month_first"};
}

/// Options of read_table(). Those that are not set are detected from the file.
struct TableOptions {
  char separator = 0;            ///< A space stands for any run of spaces and tabs.
  char decimal = 0;              ///< '.' or ','.
  Index skip = 0;                ///< Lines to skip at the top.
  std::optional<bool> header{};  ///< Whether the first row after those holds the names.
  /// The markers of a missing value, case-insensitive. An empty cell is always missing.
  std::vector<std::string> missing{"NA", "N/A", "#N/A", "NaN", "-NaN", "null", "?"};
  /// Whether labels that differ only in letter case are different classes.
  std::optional<bool> match_case{};
  std::uint64_t max_bytes = std::uint64_t{4} << 30;
  bool keep_totals = false;  ///< Whether a last row that holds the sums of the others is a row too.
  DateOrder date_order = DateOrder::automatic;
};

/// The maximum column count of a table.
inline constexpr Index max_table_columns = 1'000'000;

namespace detail {

inline void require_format(TableFormat format) {
  require(format.decimal == 0 || format.decimal == '.' || format.decimal == ',',
          "decimal: expected . or , got ", format.decimal);
  require(!std::string_view("\"\r\n.+-eE0123456789").contains(format.separator),
          "separator: expected a character that is no part of a number, a quote or a line end");
}

}  // namespace detail
}  // namespace ganglion
