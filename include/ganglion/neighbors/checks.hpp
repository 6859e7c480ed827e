// Checks that distances can be computed from rows.
#pragma once

#include <algorithm>
#include <vector>

#include "ganglion/kernel/copy.hpp"
#include "ganglion/kernel/vector.hpp"
#include "ganglion/neighbors/distance.hpp"

namespace ganglion::detail {

/// Fails with the row and column of the first value that is too large, infinite, or a disallowed NaN. The
/// limit applies after `column_factors`, if they are set.
template <class T>
GANGLION_COLD void fail_on_invalid_value(const char* name, const View<T>& table, bool allows_missing,
                                         const T* column_factors = nullptr) {
  for (Index row = 0; row < table.rows; ++row) {
    for (Index column = 0; column < table.columns; ++column) {
      const T& value = table(row, column);
      const T factor = column_factors ? column_factors[column] : 1;
      if (is_finite(value) ? std::abs(value) * factor < kernel::max_magnitude<T>
                           : allows_missing && is_nan(value))
        continue;
      fail(name, ": expected ",
           is_finite(value) ? text("magnitudes below ", kernel::max_magnitude<T> / factor) : "finite values",
           ", got ", value, " in row ", row, ", column ", column);
    }
  }
}

/// Counts the values of contiguous rows that are not NaN. Returns false if a value is invalid.
template <class T>
bool scan_rows(const View<T>& rows, bool allows_missing, int* present_counts) {
  return kernel::count_present(rows, present_counts) &&
         (allows_missing || std::all_of(present_counts, present_counts + rows.rows,
                                        [&](int count) { return count == rows.columns; }));
}

/// Copies rows to contiguous memory, and multiplies each column by its factor if those are set.
template <class T>
void copy_scaled_rows(const View<T>& rows, const T* column_factors, T* destination) {
  kernel::copy_rows(rows, destination, rows.columns);
  if (column_factors)
    kernel::scale_columns(destination, destination, column_factors, nullptr, rows.rows, rows.columns);
}

/// A row-major copy of points, checked.
template <class T>
Matrix<T> copy_codebook(const char* name, const View<T>& points) {
  Matrix<T> copy = kernel::copy_to_matrix(points);
  std::vector<int> present_counts(to_size(points.rows));
  if (!scan_rows(make_view(copy), false, present_counts.data())) fail_on_invalid_value(name, points, false);
  return copy;
}

}  // namespace ganglion::detail
