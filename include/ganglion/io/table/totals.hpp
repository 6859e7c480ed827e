// Recognizes a last row of totals by its sums.
#pragma once

#include <limits>

#include "ganglion/io/table/dialect.hpp"

namespace ganglion::detail {

/// The sum of a column's numbers above the last row.
struct ColumnSum {
  double sum = 0, max_magnitude = 0;
  Index term_count = 0;  ///< Without zeros.

  void add_value(double value) {
    sum += value;
    max_magnitude = std::max(max_magnitude, std::abs(value));
    term_count += value != 0;
  }
};

/// The value of a unit in the last digit of a number's text.
inline double find_last_digit_unit(std::string_view cell, char decimal) {
  double unit = 1;
  const std::size_t mark = std::min(cell.find(decimal), cell.size());
  for (std::size_t i = mark + 1; i < cell.size() && is_digit(cell[i]); ++i) unit /= 10;
  return unit;
}

/// Whether the last row of `values`, whose text is in `cells`, holds the sums of the other rows. A row with a
/// label or an empty cell may have rounded sums, and other figures such as means. Without one, every sum must
/// be exact.
template <class T>
bool is_totals_row(const Matrix<T>& values, const std::vector<Cell>& cells, char decimal) {
  constexpr Index min_addition_count = 4, max_mismatches_per_match = 3;
  constexpr double max_rounding_error = 5e-3, exact_tolerance = 4 * double{std::numeric_limits<T>::epsilon()};
  const Index last = values.rows() - 1;
  const auto sum_column = [&](Index column) {
    ColumnSum sum;
    for (Index row = 0; row < last; ++row) {
      if (is_finite(values(row, column))) sum.add_value(static_cast<double>(values(row, column)));
    }
    return sum;
  };

  // A total exceeds its terms in some column. That rules out nearly every table after a few rows.
  const auto exceeds_terms = [&](Index column) {
    if (!is_finite(values(last, column)) || values(last, column) == 0) return false;
    for (Index row = 0; row < last; ++row) {
      if (is_finite(values(row, column)) && std::abs(values(row, column)) >= std::abs(values(last, column)))
        return false;
    }
    return true;
  };
  bool has_label = false, is_named_total = false;
  Index addition_count = 0, match_count = 0, mismatch_count = 0;
  for (Index c = 0; c < values.cols(); ++c) {
    if (is_finite(values(last, c))) continue;
    has_label = true;
    is_named_total = is_named_total || normalize_name(cells[to_size(c)].body).contains("total");
  }
  const auto matches_sum = [&](Index column, const ColumnSum& sum) {
    const auto term_count = static_cast<double>(sum.term_count);
    const double rounding_error =
        std::min(find_last_digit_unit(cells[to_size(column)].body, decimal) * std::sqrt(term_count),
                 max_rounding_error * std::abs(sum.sum));
    const double tolerance =
        exact_tolerance * sum.max_magnitude * term_count + (has_label ? rounding_error : 0);
    return std::abs(sum.sum - static_cast<double>(values(last, column))) <= tolerance;
  };
  for (Index c = 0; c < values.cols(); ++c) {
    if (!exceeds_terms(c)) continue;
    const ColumnSum sum = sum_column(c);
    // In a sequence that doubles, each value is about the sum of those before it.
    const bool is_doubling = sum.term_count > 2 && values(last, c) == 2 * values(last - 1, c) &&
                             values(last - 1, c) == 2 * values(last - 2, c);
    if (matches_sum(c, sum) && !is_doubling) addition_count += sum.term_count - 1;
  }
  if (addition_count < (is_named_total ? 1 : min_addition_count)) return false;

  for (Index c = 0; c < values.cols(); ++c) {
    if (is_finite(values(last, c))) ++(matches_sum(c, sum_column(c)) ? match_count : mismatch_count);
  }
  return is_named_total || mismatch_count <= (has_label ? max_mismatches_per_match * match_count : 0);
}

}  // namespace ganglion::detail
