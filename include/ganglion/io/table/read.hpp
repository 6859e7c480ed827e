#pragma once

#include "ganglion/io/table/body.hpp"
#include "ganglion/io/table/labels.hpp"

namespace ganglion {

/// What to do about a missing cell.
enum class Missing {
  refuse,  ///< Fail, with the line and the column.
  keep     ///< Give NaN, or the label -1.
};

/// A CSV or TSV file in memory, whose columns are selected by name.
///
///   gn::Table<float> table = gn::read_table("trees.csv");
///   gn::Matrix<float> X = table.numbers({"age", "height"});
///   gn::Labels kinds = table.labels("kind");
template <class T>
class Table {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>,
                "ganglion: a Table holds float or double");

 public:
  Table(detail::Source source, const TableOptions& options)
      : text_{std::move(source), options}, layout_(detail::find_layout(text_)), body_(text_, layout_) {
    for (Index c = 0; c < columns(); ++c) by_name_.emplace(make_name_key(name(c)), c);
  }

  Index rows() const { return body_.values.rows(); }
  Index columns() const { return body_.values.cols(); }
  const std::vector<std::string>& names() const { return layout_.names; }
  TableFormat format() const { return {text_.options.separator, text_.options.decimal}; }

  /// What the reader skipped or assumed, such as a title or a row of totals.
  const std::vector<std::string>& notes() const { return layout_.notes; }

  /// Whether column() would find the name.
  bool has(const std::string& column_name) const { return by_name_.contains(make_name_key(column_name)); }

  /// The column's index. Without an exact match, letter case is ignored and underscores match spaces.
  Index column(const std::string& column_name) const {
    std::vector<Index> exact, similar;
    const auto [first, last] = by_name_.equal_range(make_name_key(column_name));
    for (auto it = first; it != last; ++it)
      (name(it->second) == column_name ? exact : similar).push_back(it->second);
    const std::vector<Index>& matches = exact.empty() ? similar : exact;
    if (matches.size() == 1) return matches[0];
    if (!matches.empty()) {
      text_.fail("columns ", matches[0] + 1, " and ", matches[1] + 1, " are both named ",
                 detail::excerpt(column_name));
    }
    std::string list;
    for (Index c = 0; c < std::min<Index>(columns(), 20); ++c) list += ", " + detail::excerpt(name(c));
    text_.fail("no column is named ", detail::excerpt(column_name), "; there are", list.substr(1),
               columns() > 20 ? " and more" : "");
  }

  /// The index of each column. It is an error if two different names find the same one.
  std::vector<Index> find_columns(const std::vector<std::string>& column_names) const {
    std::vector<Index> indices;
    std::vector<const std::string*> first_names(names().size());
    for (const std::string& column_name : column_names) {
      const Index c = indices.emplace_back(column(column_name));
      const std::string*& first_name = first_names[detail::to_size(c)];
      if (first_name != nullptr && *first_name != column_name) {
        text_.fail("expected the two columns ", detail::excerpt(*first_name), " and ",
                   detail::excerpt(column_name), ", got only ", detail::excerpt(name(c)));
      }
      first_name = &column_name;
    }
    return indices;
  }

  const CellCounts& counts(const std::string& column_name) const {
    return body_.counts[detail::to_size(column(column_name))];
  }

  /// The named columns, in that order. A cell that is not a number is an error.
  Matrix<T> numbers(const std::vector<std::string>& column_names, Missing missing = Missing::refuse) const {
    const std::vector<Index> column_indices = find_columns(column_names);
    for (const Index c : column_indices) require_numbers(c, missing);
    Matrix<T> values(rows(), std::ssize(column_indices));
    T* out = values.data();
    detail::advise_huge_pages(out, detail::to_size(values.size()) * sizeof(T));
    for (Index row = 0; row < rows(); ++row) {
      for (const Index c : column_indices) *out++ = body_.values(row, c);
    }
    return values;
  }

  /// Every column. From a temporary table, the matrix is moved and not copied.
  Matrix<T> numbers(Missing missing = Missing::refuse) const& {
    for (Index c = 0; c < columns(); ++c) require_numbers(c, missing);
    return body_.values;
  }

  Matrix<T> numbers(Missing missing = Missing::refuse) && {
    for (Index c = 0; c < columns(); ++c) require_numbers(c, missing);
    return std::move(body_.values);
  }

  /// The column as classes, numbered in sorted order.
  Labels labels(const std::string& column_name, Missing missing = Missing::refuse) const {
    const Index c = column(column_name);
    detail::ColumnVariants texts = read_variants(c);
    if (const detail::LabelVariant* marker = find_ambiguous_marker(texts)) {
      fail_at(
          marker->first_row, c,
          "\"NA\" may be a class or a missing value; set the missing option to NA, or to a list without it");
    }
    std::vector<std::string> classes = assign_classes(texts, c);
    require_labels(texts, c, missing, classes.size());
    return {texts.gather_labels(), std::move(classes)};
  }

  /// The column's labels among known classes, such as a trained model's. Any other class is an error.
  Eigen::VectorXi labels(const std::string& column_name, const std::vector<std::string>& classes,
                         Missing missing = Missing::refuse) const {
    const Index c = column(column_name);
    detail::ColumnVariants texts = read_variants(c);
    detail::match_classes(texts.variants, classes, text_.options);
    require_labels(texts, c, missing, classes.size());
    return texts.gather_labels();
  }

  /// A row's cells as they are written, without their quotes.
  std::vector<std::string> row_text(Index row) const {
    detail::require_between("row", row, 0, rows() - 1);
    detail::Cursor cursor = text_.cursor(body_.offsets[detail::to_size(row)]);
    std::vector<std::string> cells(names().size());
    for (std::string& text : cells) text = cursor.read_cell().text();
    return cells;
  }

  /// The line of the file, from 1, on which a row starts. It is counted on each call.
  Index line(Index row) const {
    detail::require_between("row", row, 0, rows() - 1);
    return text_.line(body_.offsets[detail::to_size(row)]);
  }

  // The rest is the interface for the library's table models. It takes a column's index c, and does not check
  // it.

  const detail::TableText& text() const { return text_; }
  /// The number in each cell, or NaN.
  const Matrix<T>& values() const { return body_.values; }
  const std::vector<std::string>& totals_labels() const { return body_.totals_labels; }
  const CellCounts& counts(Index c) const { return body_.counts[detail::to_size(c)]; }
  const std::string& name(Index c) const { return layout_.names[detail::to_size(c)]; }

  detail::Cell cell(Index row, Index c) const { return body_.cell(text_, row, c); }

  template <class... Parts>
  [[noreturn]] void fail_at(Index row, Index c, const Parts&... parts) const {
    text_.fail("line ", line(row), ", column ", c + 1, " (", detail::excerpt(name(c)), "): ", parts...);
  }

  void require_numbers(Index c, Missing missing) const {
    const CellCounts& count = body_.counts[detail::to_size(c)];
    if (count.texts == 0 && (count.missing == 0 || missing == Missing::keep)) return;
    for (Index row = 0; row < rows(); ++row) {
      if (detail::is_finite(body_.values(row, c))) continue;
      const std::string_view body = cell(row, c).body;
      if (text_.is_missing(body)) {
        if (missing == Missing::refuse) fail_at(row, c, "expected a number, but the value is missing");
        continue;
      }
      bool is_text_row = true;
      for (Index other = 0; other < columns(); ++other)
        is_text_row &= !detail::is_finite(body_.values(row, other));
      const bool has_other_decimal_mark =
          is_number(body) && !detail::parse_number<double>(body, format().decimal);
      fail_at(row, c, "expected a finite number, got ", detail::excerpt(body),
              has_other_decimal_mark                         ? "; other cells use the other decimal mark"
              : row == 0 && is_text_row && count.numbers > 0 ? "; is this a row of units, or a second header?"
                                                             : "");
    }
  }

  detail::ColumnVariants read_variants(Index c) const {
    detail::ColumnVariants texts{{}, Eigen::VectorXi(rows())};
    std::unordered_map<std::string_view, int> variant_indices;
    for (Index row = 0; row < rows(); ++row) {
      const detail::Cell label_cell = cell(row, c);
      const auto [entry, is_new] =
          variant_indices.try_emplace(label_cell.body, static_cast<int>(variant_indices.size()));
      if (is_new) {
        if (!detail::is_utf8(label_cell.body)) fail_at(row, c, "the label is not UTF-8; save as CSV UTF-8");
        texts.variants.push_back({.text = label_cell.text(),
                                  .first_row = row,
                                  .is_quoted = label_cell.is_quoted,
                                  .is_missing = text_.is_missing(label_cell.body)});
      }
      texts.indices[row] = entry->second;
      ++texts.variants[detail::to_size(entry->second)].count;
    }
    return texts;
  }

  /// Labels the variants of column c, and returns the classes.
  std::vector<std::string> assign_classes(detail::ColumnVariants& texts, Index c) const {
    return detail::assign_classes(texts.variants, text_.options, [&](const auto& a, const auto& b) {
      fail_at(b.first_row, c, detail::excerpt(b.text), " and ", detail::excerpt(a.text), " on line ",
              line(a.first_row),
              " differ only in letter case; spell them alike, or set the match_case option");
    });
  }

  /// The variant NA if it could be a class, and neither the options nor a numeric column show that it marks
  /// missing values. Otherwise null.
  detail::LabelVariant* find_ambiguous_marker(detail::ColumnVariants& texts) const {
    const auto marker =
        std::ranges::find(texts.variants, std::string_view("NA"), &detail::LabelVariant::text);
    if (marker == texts.variants.end() || text_.options.missing != TableOptions().missing ||
        !detail::may_be_class(*marker, texts.variants, rows()))
      return nullptr;
    for (Index c = 0; c < columns(); ++c) {
      if (counts(c).missing == 0 || counts(c).texts >= counts(c).numbers) continue;
      Index row = 0;
      while (detail::is_finite(body_.values(row, c))) ++row;
      if (cell(row, c).body == "NA") return nullptr;
    }
    return &*marker;
  }

 private:
  /// A leading "# " is ignored, since the reader takes it for the mark of a comment.
  static std::string make_name_key(std::string_view column_name) {
    detail::consume_prefix(column_name, "# ");
    return detail::normalize_name(column_name);
  }

  void require_labels(const detail::ColumnVariants& texts, Index c, Missing missing,
                      std::size_t class_count) const {
    for (const detail::LabelVariant& variant : texts.variants) {
      if (variant.label >= 0 || (variant.is_missing && missing == Missing::keep)) continue;
      if (variant.is_missing)
        fail_at(variant.first_row, c, "expected a label, got the missing value ",
                detail::excerpt(variant.text));
      fail_at(variant.first_row, c, "expected one of the ", class_count, " known classes, got ",
              detail::excerpt(variant.text));
    }
  }

  detail::TableText text_;
  detail::TableLayout layout_;
  detail::TableBody<T> body_;
  std::multimap<std::string, Index> by_name_;
};

/// Reads a CSV or TSV file.
template <class T = float>
Table<T> read_table(const std::filesystem::path& path, const TableOptions& options = {}) {
  return {detail::read_source(path, options.max_bytes), options};
}

/// Reads a table from the rest of a stream.
template <class T = float>
Table<T> read_table(std::istream& stream, const TableOptions& options = {}) {
  return {detail::read_source(stream, options.max_bytes), options};
}

}  // namespace ganglion
