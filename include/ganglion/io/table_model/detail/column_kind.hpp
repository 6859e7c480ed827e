// Decides from its values whether a column holds numbers, categories or dates, or is of no use.
#pragma once

#include <expected>

#include "ganglion/io/table_model/column.hpp"
#include "ganglion/io/table_model/detail/dates.hpp"

namespace ganglion::detail {

/// Up to this many categories, each has an input however rare it is.
inline constexpr Index max_small_category_count = 50;

/// The values that are not missing.
inline std::vector<double> gather_finite(const auto& values) {
  std::vector<double> finite_values;
  finite_values.reserve(to_size(values.size()));
  for (const double value : values) {
    if (is_finite(value)) finite_values.push_back(value);
  }
  return finite_values;
}

inline bool is_integer(double value) { return value == std::round(value); }

inline Index count_distinct(std::vector<double> values) {
  std::ranges::sort(values);
  return std::ranges::unique(values).begin() - values.begin();
}

/// Whether the values number the rows: integers that nearly always count up by one, or that are all distinct
/// in a range so narrow that measurements would repeat.
inline bool is_row_number(const std::vector<double>& values) {
  constexpr double min_count = 5, min_step_fraction = 0.98, max_range_per_value = 20;
  constexpr double min_expected_repeat_count = 7;  // Chance gives no repeat with a probability below 0.001.
  const auto count = static_cast<double>(values.size());
  if (count < min_count || !std::ranges::all_of(values, is_integer)) return false;
  double step_count = 0;
  for (std::size_t i = 1; i < values.size(); ++i) step_count += values[i] == values[i - 1] + 1;
  // A cycle such as the hour of the day counts up too, but repeats.
  if (step_count >= min_step_fraction * (count - 1)) return 2 * count_distinct(values) > std::ssize(values);
  const auto [min, max] = std::ranges::minmax(values);
  const double range = max - min + 1;
  return range >= count && range <= max_range_per_value * count &&
         count * count >= 2 * range * min_expected_repeat_count &&
         count_distinct(values) == std::ssize(values);
}

/// Whether the text is one number with a unit, a currency or brackets, such as "12 kg" or "$1.50".
inline bool is_decorated_number(std::string_view cell) {
  const std::size_t first = cell.find_first_of("0123456789"), last = cell.find_last_of("0123456789");
  const auto is_letter = [](char c) { return to_lower(c) >= 'a' && to_lower(c) <= 'z'; };
  return first != cell.npos && std::ranges::none_of(cell.substr(0, first), is_letter) &&
         is_number(cell.substr(first, last - first + 1));
}

/// A column's kind, or the reason to leave it out.
using KindChoice = std::expected<ColumnKind, std::string>;

class ColumnClassifier {
 public:
  explicit ColumnClassifier(const Table<double>& table) : table_(table), has_codes_(table.names().size()) {
    constexpr Index max_sample_count = 500;
    const Index stride = 1 + table.rows() / max_sample_count;
    for (Index row = 0; row < table.rows(); row += stride) {
      for (std::size_t c = 0; const std::string& cell : table.row_text(row)) {
        if (is_zero_padded(cell)) has_codes_[c] = true;
        ++c;
      }
    }
  }

  /// A mistyped number or date among others, and measurements with units, are errors.
  KindChoice classify_column(Index c) const {
    const CellCounts& counts = table_.counts(c);
    const Index value_count = counts.numbers + counts.texts;
    if (value_count == 0) return std::unexpected("it is empty");
    if (may_hold_dates(c) &&
        DateColumn(table_, c).count_dates() >=
            (counts.texts == 0 ? value_count : value_count - value_count / values_per_typo))
      return ColumnKind::date;
    if (counts.texts == 0 && !has_codes_[to_size(c)]) return ColumnKind::number;

    Index class_count = 0, recurring_count = 0, text_class_count = 0, decorated_count = 0,
          unique_text_count = 0;
    for (const LabelVariant& variant : table_.read_variants(c).variants) {
      if (variant.is_missing) continue;
      ++class_count;
      if (variant.count > 1) recurring_count += variant.count;
      if (is_finite(table_.values()(variant.first_row, c))) continue;
      ++text_class_count;
      decorated_count += is_decorated_number(variant.text);
      unique_text_count += variant.count == 1;
    }
    const bool do_classes_recur = 2 * recurring_count >= value_count;
    const bool has_integers = std::ranges::all_of(gather_finite(table_.values().col(c)), is_integer);
    if (counts.texts == 0)
      return do_classes_recur && has_integers ? ColumnKind::category : ColumnKind::number;

    // Bands such as "3+" and "1st" are few, and each recurs. Codes such as "PC 17599" are many.
    constexpr Index max_band_count = 20, min_code_count = 10;
    const bool is_mostly_numeric = counts.numbers > counts.texts;
    const bool has_bands = class_count <= max_band_count && do_classes_recur &&
                           (!is_mostly_numeric || unique_text_count < counts.texts);
    const bool has_codes =
        has_integers && text_class_count >= min_code_count && values_per_typo * counts.texts >= value_count;
    const bool has_units = 2 * decorated_count > text_class_count;
    if (!has_bands && (has_units || (is_mostly_numeric && !has_codes)))
      table_.require_numbers(c, Missing::keep);
    if (!do_classes_recur) return std::unexpected("most of its values occur only once");
    return ColumnKind::category;
  }

 private:
  static constexpr Index values_per_typo = 10;

  /// A quick test. Numbers must be like 20240301, and one of the first texts must be a date.
  bool may_hold_dates(Index c) const {
    constexpr double min_compact_date = 19000101, max_compact_date = 21001231;
    constexpr Index max_sample_count = 20;
    for (Index row = 0, count = 0; row < table_.rows() && count < max_sample_count; ++row) {
      if (const double value = table_.values()(row, c); is_finite(value)) {
        if (table_.counts(c).texts == 0) return value >= min_compact_date && value <= max_compact_date;
      } else if (const std::string_view cell = table_.cell(row, c).body; !table_.text().is_missing(cell)) {
        const auto fields = DateScanner::scan_date(cell);
        if (fields && (!fields->numbers.empty() || fields->seconds)) return true;
        ++count;
      }
    }
    return false;
  }

  const Table<double>& table_;
  std::vector<bool> has_codes_;  ///< Whether a column has integers with leading zeros.
};

}  // namespace ganglion::detail
