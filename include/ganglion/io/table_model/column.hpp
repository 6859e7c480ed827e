// How one column of a table becomes inputs of a network.
#pragma once

#include <cmath>
#include <numbers>

#include "ganglion/io/table/options.hpp"
#include "ganglion/io/text.hpp"

namespace ganglion {

/// z = x - offset, or with a scale above 0, z = asinh((x - offset) / scale). The offset keeps the digits of
/// large values, such as Unix times, in a float. The asinh compresses a heavy tail, as a logarithm does.
struct NumberTransform {
  double offset = 0, scale = 0;

  double encode(double x) const { return scale > 0 ? std::asinh((x - offset) / scale) : x - offset; }
  double decode(double z) const { return offset + (scale > 0 ? scale * std::sinh(z) : z); }

  /// The formula of z, with `name` for x.
  std::string format_formula(std::string name) const {
    if (offset != 0) detail::append_number(name += offset > 0 ? " - " : " + ", std::abs(offset));
    if (scale == 0) return name;
    name = offset != 0 ? "asinh((" + name + ") / " : "asinh(" + name + " / ";
    detail::append_number(name, scale);
    return name + ')';
  }
};

enum class ColumnKind { number, category, date };

constexpr auto enumerator_names(ColumnKind) { return std::array{"number", "category", "date"}; }

/// A category, which has a 0/1 input.
struct Category {
  std::string name{};   ///< Empty for the missing value.
  double fraction = 0;  ///< Of the training rows.
};

/// The fitted encoding of a column. The value of a date is its number of days since 1970, in UTC.
struct ColumnEncoding {
  std::string name{};
  ColumnKind kind = ColumnKind::number;

  // Of a number or a date:
  NumberTransform transform{};
  std::optional<double> fill_value{};  ///< Replaces a missing value.
  double min = 0, max = 0;             ///< The range of the training values, without outliers.
  bool has_missing_input = false;      ///< Whether a 0/1 input tells that the value was missing.

  // Of a category:
  std::vector<Category> categories{};
  /// For each category, the weights of the numeric columns and a bias that give its log-likelihood. May be
  /// empty.
  std::vector<double> discriminants{};

  // Of a date:
  std::vector<double> periods{};  ///< The cycles, in days. Each has a sine and a cosine input.
  DateOrder date_order = DateOrder::automatic;

  Index input_count() const {
    if (kind == ColumnKind::category) return std::ssize(categories);
    return 1 + 2 * std::ssize(periods) + (has_missing_input ? 1 : 0);
  }

  /// Whether a value is beyond the training range by more than half its width.
  bool is_out_of_range(double value) const {
    const double margin = max / 2 - min / 2;
    return value < min - margin || value > max + margin;
  }
};

namespace detail {

/// Joins a column and one of its categories in an input's name, as in "color == red".
inline constexpr std::string_view category_separator = " == ";

/// The formula of each input.
inline std::vector<std::string> make_input_names(const std::vector<ColumnEncoding>& columns) {
  std::vector<std::string> names;
  for (const ColumnEncoding& column : columns) {
    const std::string missing_name = column.name + " is missing";
    for (const Category& category : column.categories)
      names.push_back(category.name.empty() ? missing_name
                                            : text(column.name, category_separator, category.name));
    if (column.kind == ColumnKind::category) continue;
    const std::string value = column.kind == ColumnKind::date ? "days(" + column.name + ')' : column.name;
    names.push_back(column.transform.format_formula(value));
    for (const double period : column.periods) {
      for (const char* function : {"sin", "cos"}) {
        append_number(names.emplace_back(text(function, "(2 pi ", value, " / ")), period);
        names.back() += ')';
      }
    }
    if (column.has_missing_input) names.push_back(missing_name);
  }
  return names;
}

/// Rounds to a float that a network can compute with, however large the value is.
inline float narrow_input(double value) {
  constexpr double max_magnitude = 1e30;
  return static_cast<float>(std::clamp(value, -max_magnitude, max_magnitude));
}

/// Writes the inputs for a number or a date.
inline void encode_value(const ColumnEncoding& column, double value, bool is_missing, float* inputs) {
  *inputs++ = narrow_input(column.transform.encode(value));
  for (const double period : column.periods) {
    const double angle = 2 * std::numbers::pi * std::fmod(value, period) / period;
    *inputs++ = static_cast<float>(std::sin(angle));
    *inputs++ = static_cast<float>(std::cos(angle));
  }
  if (column.has_missing_input) *inputs = is_missing ? 1 : 0;
}

/// The inputs of a row in which every value is missing. A category is the missing one, if training had that,
/// and otherwise the most frequent.
inline std::vector<float> make_fill_values(const std::vector<ColumnEncoding>& columns) {
  std::vector<float> values;
  for (const ColumnEncoding& column : columns) {
    const std::size_t first = values.size();
    values.resize(first + to_size(column.input_count()));
    if (column.kind != ColumnKind::category) {
      encode_value(column, column.fill_value.value_or(0), true, &values[first]);
      continue;
    }
    const auto category = std::ranges::max_element(
        column.categories, {}, [](const Category& c) { return std::pair(c.name.empty(), c.fraction); });
    values[first + to_size(category - column.categories.begin())] = 1;
  }
  return values;
}

}  // namespace detail
}  // namespace ganglion
