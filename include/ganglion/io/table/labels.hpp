// Maps a column's text to class labels.
#pragma once

#include <span>
#include <unordered_map>

#include "ganglion/io/table/dialect.hpp"

namespace ganglion {

/// A column as classes.
struct Labels {
  Eigen::VectorXi labels{};            ///< One for each row, from 0; -1 where the cell is missing.
  std::vector<std::string> classes{};  ///< The name of each label.
};

namespace detail {

/// One distinct text of a label column.
struct LabelVariant {
  std::string text;
  Index first_row = 0, count = 0;
  int label = -1;
  bool is_quoted = false, is_missing = false;
};

/// The distinct texts of a column, and the index of each row's.
struct ColumnVariants {
  std::vector<LabelVariant> variants;
  Eigen::VectorXi indices;

  Eigen::VectorXi gather_labels() const {
    return indices.unaryExpr([&](int index) { return variants[to_size(index)].label; });
  }
};

/// The key that the variants of one class share, such as 1 and 1.0, or Yes and yes. Numbers sort first.
using ClassKey = std::pair<double, std::string>;

inline constexpr double text_rank = 1e308;

/// Whether the text is an integer with a leading zero, such as the code 0117.
inline bool is_zero_padded(std::string_view text) {
  return text.size() > 1 && text[0] == '0' && std::ranges::all_of(text, is_digit);
}

/// A number's spelling in a file with decimal points.
inline std::string convert_decimal_mark(std::string text, char decimal) {
  if (decimal == '.') return text;
  std::erase(text, '.');
  std::ranges::replace(text, decimal, '.');
  return text;
}

inline ClassKey make_class_key(const std::string& text, char decimal, const TableOptions& options) {
  const auto number = parse_number<double>(text, decimal);
  constexpr double max_exact_integer = 9e15;  // Past 2^53, different integers share a double.
  if (number && std::abs(*number) < max_exact_integer) {
    // Codes such as 0117, 1.10 and 12E3 differ from 117, 1.1 and 12000.
    const bool is_code = *number != std::round(*number) || text.find_first_of("eE") != text.npos ||
                         (text.size() > 1 && text[0] == '0' && is_digit(text[1]));
    return {*number, is_code ? convert_decimal_mark(text, decimal) : ""};
  }
  if (options.match_case.value_or(false)) return {text_rank, normalize_text(text)};
  std::string key = normalize_name(text);
  if (key.size() > 3 && key.back() == '.') key.pop_back();
  return {text_rank, key};
}

/// Labels the variants in sorted order, and names each class by its most frequent one.
/// `reject(a, b)` is called for two short variants, such as a and A, that may be different classes.
template <class Reject>
std::vector<std::string> assign_classes(std::vector<LabelVariant>& variants, const TableOptions& options,
                                        const Reject& reject) {
  std::map<ClassKey, std::vector<LabelVariant*>> groups;
  for (LabelVariant& variant : variants) {
    if (!variant.is_missing)
      groups[make_class_key(variant.text, options.decimal, options)].push_back(&variant);
  }
  std::vector<std::string> classes;
  for (const auto& [key, group] : groups) {
    const bool is_text = key.first == text_rank;
    const bool is_short = key.second.size() < 3 && key.second != "no";
    for (const LabelVariant* variant : std::span(group).subspan(1)) {
      if (is_text && is_short && !options.match_case &&
          normalize_name(variant->text, true) != normalize_name(group[0]->text, true))
        reject(*group[0], *variant);
    }
    const LabelVariant* modal_variant = group[0];
    for (LabelVariant* variant : group) {
      variant->label = static_cast<int>(classes.size());
      if (variant->count > modal_variant->count) modal_variant = variant;
    }
    classes.push_back(convert_decimal_mark(modal_variant->text, is_text ? '.' : options.decimal));
  }
  return classes;
}

/// Labels the variants by their indices in `known_classes`, or -1. A number whose spelling is unknown matches
/// the only class of its value, since a spreadsheet saves 0450 as 450.
inline void match_classes(std::vector<LabelVariant>& variants, const std::vector<std::string>& known_classes,
                          const TableOptions& options) {
  std::map<std::string, int> by_text;
  std::multimap<ClassKey, int> by_key;
  std::multimap<double, int> by_value;
  for (int label = 0; const std::string& name : known_classes) {
    by_text.emplace(normalize_text(name), label);
    by_value.emplace(by_key.emplace(make_class_key(name, '.', options), label)->first.first, label);
    ++label;
  }
  for (LabelVariant& variant : variants) {
    const ClassKey key = make_class_key(variant.text, options.decimal, options);
    if (!variant.is_missing && by_key.count(key) == 1) {
      variant.label = by_key.find(key)->second;
    } else if (const auto match = by_text.find(normalize_text(variant.text)); match != by_text.end()) {
      variant.label = match->second;
    } else if (!variant.is_missing && key.first != text_rank && by_value.count(key.first) == 1) {
      variant.label = by_value.find(key.first)->second;
    }
  }
}

/// Whether the variant NA could be a class like the others, which are not missing: most of them are codes of
/// two capitals, or it is too frequent for a missing value.
inline bool may_be_class(const LabelVariant& marker, const std::vector<LabelVariant>& variants,
                         Index row_count) {
  constexpr Index min_frequent_count = 3, max_rows_per_marker = 5;
  Index class_count = 0, code_count = 0, number_count = 0;
  for (const LabelVariant& variant : variants) {
    if (variant.is_missing) continue;
    if (variant.is_quoted && !marker.is_quoted && variant.text.find_first_of(",;| \"") == std::string::npos)
      return false;  // R quotes all text, and no missing value.
    ++class_count;
    number_count += is_number(variant.text);
    code_count += variant.text.size() == 2 &&
                  std::ranges::all_of(variant.text, [](char c) { return c >= 'A' && c <= 'Z'; });
  }
  return number_count < class_count &&
         (2 * code_count > class_count ||
          (marker.count >= min_frequent_count && max_rows_per_marker * marker.count >= row_count));
}

}  // namespace detail
}  // namespace ganglion
