// Writes columns as a CSV or TSV file that read_table() accepts.
#pragma once

#include <functional>
#include <ostream>

#include "ganglion/io/table/read.hpp"
#include "ganglion/io/write_file.hpp"

namespace ganglion {
namespace detail {

/// Appends text as one cell. Text that a spreadsheet would evaluate as a formula gets a leading apostrophe,
/// which read_table() removes.
inline void append_cell(std::string& out, std::string_view text, TableFormat format) {
  const bool is_numeric = is_number(text);
  const bool needs_apostrophe = !is_numeric && is_formula(text);
  const bool needs_quotes = text.contains(format.separator) || text == "#" || text.starts_with("# ") ||
                            (!is_numeric && text.find_first_of("\",;|\t\r\n") != text.npos);
  if (needs_quotes) out += '"';
  if (needs_apostrophe) out += '\'';
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  if (needs_quotes) out += '"';
}

/// Appends the separator. A run of spaces is one separator, so an empty cell there needs a marker.
inline void end_cell(std::string& out, TableFormat format) {
  if (format.separator == ' ' && (out.empty() || out.back() == ' ' || out.back() == '\n')) out += "NA";
  out += format.separator;
}

inline bool is_blank_row(std::string_view row, char separator) {
  Cursor cursor{row.data(), row.data() + row.size(), separator};
  while (cursor.position != cursor.end) {
    if (!cursor.read_cell().body.empty()) return false;
  }
  return true;
}

inline void require_utf8(const char* name, const std::vector<std::string>& texts) {
  for (const std::string& text : texts) {
    if (!is_utf8(text)) fail(name, ": expected UTF-8, got ", excerpt(text));
  }
}

}  // namespace detail

/// Columns side by side, for write_table(). It keeps copies of what is added.
///
///   gn::write_table(gn::Sheet().add(table).add({"predicted"}, net.predict(X)), "out.csv");
class Sheet {
 public:
  /// A column for each name. NaN becomes an empty cell, infinity is an error, and other numbers read back
  /// exactly.
  template <class Derived>
  Sheet& add(const std::vector<std::string>& names, const Eigen::DenseBase<Derived>& values) {
    using T = typename Derived::Scalar;
    detail::require(values.cols() == std::ssize(names), "names: expected ", values.cols(),
                    ", one for each column, got ", names.size());
    Matrix<T> matrix = values.derived();
    for (Index i = 0; i < matrix.size(); ++i) {
      const T value = matrix.data()[i];
      detail::require(detail::is_finite(value) || detail::is_nan(value),
                      "values: expected finite numbers or NaN, got ", value, " in row ", i / matrix.cols(),
                      ", column ", i % matrix.cols());
    }
    return add_block(names, values.rows(),
                     [copy = std::move(matrix)](std::string& out, Index row, TableFormat format) {
                       for (Index c = 0; c < copy.cols(); ++c) {
                         const std::size_t start = out.size();
                         if (!detail::is_nan(copy(row, c))) detail::append_number(out, copy(row, c));
                         if (const auto point = format.decimal == '.' ? out.npos : out.find('.', start);
                             point != out.npos) {
                           out[point] = format.decimal;
                         }
                         detail::end_cell(out, format);
                       }
                     });
  }

  /// A column of text.
  Sheet& add_text(const std::string& name, std::vector<std::string> cells) {
    detail::require_utf8("cells", cells);
    const Index rows = std::ssize(cells);
    return add_block({name}, rows,
                     [cells = std::move(cells)](std::string& out, Index row, TableFormat format) {
                       detail::append_cell(out, cells[detail::to_size(row)], format);
                       detail::end_cell(out, format);
                     });
  }

  /// A column of class names. The label -1 becomes an empty cell.
  Sheet& add_labels(const std::string& name, const Eigen::VectorXi& labels,
                    const std::vector<std::string>& classes) {
    detail::require_labels("labels", (labels.array() == -1).select(0, labels), std::ssize(classes));
    detail::require_utf8("classes", classes);
    return add_block({name}, labels.size(),
                     [labels, classes](std::string& out, Index row, TableFormat format) {
                       if (labels[row] >= 0)
                         detail::append_cell(out, classes[detail::to_size(labels[row])], format);
                       detail::end_cell(out, format);
                     });
  }

  /// Every column of a table, with its cells as they were written.
  template <class T>
  Sheet& add(Table<T> table) {
    const std::vector<std::string> names = table.names();
    const Index rows = table.rows();
    return add_block(names, rows,
                     [table = std::move(table)](std::string& out, Index row, TableFormat format) {
                       const char decimal = table.format().decimal;
                       for (std::string& cell : table.row_text(row)) {
                         if (decimal != format.decimal && detail::parse_number<double>(cell, decimal)) {
                           std::erase(cell, format.decimal);
                           std::ranges::replace(cell, decimal, format.decimal);
                         }
                         detail::append_cell(out, cell, format);
                         detail::end_cell(out, format);
                       }
                     });
  }

  /// The header and the rows. It is an error if read_table() would reject them.
  std::string text(TableFormat format = {}) const {
    if (format.separator == 0) format.separator = format.decimal == ',' ? ';' : ',';
    if (format.decimal == 0) format.decimal = '.';
    detail::require_format(format);
    detail::require(format.separator != format.decimal,
                    "format: expected a separator other than the decimal mark");
    detail::require(!names_.empty(), "sheet: expected at least one column");
    std::string out;
    for (const std::string& name : names_) {
      detail::append_cell(out, name, format);
      detail::end_cell(out, format);
    }
    out.back() = '\n';
    const std::size_t header_size = out.size();
    for (Index row = 0; row < rows_; ++row) {
      const std::size_t start = out.size();
      for (const Block& block : blocks_) block(out, row, format);
      // Readers skip a blank row.
      if (detail::is_blank_row(std::string_view(out).substr(start), format.separator))
        out.replace(start, out.size() - start, "NA" + std::string(names_.size(), format.separator));
      out.back() = '\n';
    }
    // The reader's own checks reject a table without rows, with binary data or with a name that is not UTF-8.
    detail::TableText table{{"sheet", std::move(out)},
                            {.separator = format.separator, .decimal = format.decimal, .header = true}};
    table.require(detail::find_layout(table).start == header_size, "expected a header of names, got ",
                  detail::excerpt(table.bytes.substr(0, header_size - 1)));
    // Without a byte-order mark, Excel assumes the local code page. Cells copied from a Table may be in one.
    if (std::ranges::any_of(table.bytes, [](char c) { return (c & 0x80) != 0; }) &&
        detail::is_utf8(table.bytes))
      table.bytes.insert(0, "\xEF\xBB\xBF");
    return std::move(table.bytes);
  }

 private:
  /// Appends a row's cells, each with the separator after it.
  using Block = std::function<void(std::string&, Index, TableFormat)>;

  Sheet& add_block(const std::vector<std::string>& names, Index rows, Block block) {
    if (!blocks_.empty()) detail::require_rows("column", rows, rows_);
    rows_ = rows;
    names_.insert(names_.end(), names.begin(), names.end());
    blocks_.push_back(std::move(block));
    return *this;
  }

  std::vector<std::string> names_;
  std::vector<Block> blocks_;
  Index rows_ = 0;
};

/// Writes a CSV file, or with the extension .tsv a TSV file. A failure leaves the old file unchanged.
inline void write_table(const Sheet& sheet, const std::filesystem::path& path, TableFormat format = {}) {
  if (format.separator == 0 && detail::equal_ignoring_case(detail::path_text(path.extension()), ".tsv")) {
    format.separator = '\t';
  }
  detail::write_file(path, sheet.text(format));
}

inline void write_table(const Sheet& sheet, std::ostream& stream, TableFormat format = {}) {
  detail::write_stream(stream, sheet.text(format));
}

}  // namespace ganglion
