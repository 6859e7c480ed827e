// Chooses the columns that become inputs, and fits their encodings.
#pragma once

#include "ganglion/io/table_model/detail/column_fit.hpp"
#include "ganglion/io/table_model/options.hpp"

namespace ganglion::detail {

/// Collects the notes of a training, and passes each to the user's callback.
struct NoteList {
  NoteCallback callback;
  std::vector<std::string> notes{};

  template <class... Parts>
  void add_note(const Parts&... parts) {
    notes.push_back(text(parts...));
    if (callback) callback(notes.back());
  }
};

struct InputRequest {
  std::vector<std::string> inputs;    ///< Empty for all that can be used.
  std::vector<std::string> excluded;  ///< Targets and ignored columns.
  bool requires_numbers = false, may_compress = false;
};

/// The encoding of column c, or the reason to leave it out.
inline std::expected<ColumnEncoding, std::string> try_column(const Table<double>& table,
                                                             const ColumnClassifier& classifier, Index c,
                                                             const InputRequest& request) {
  KindChoice kind = classifier.classify_column(c);
  if (!kind) return std::unexpected(kind.error());
  if (request.requires_numbers && kind != ColumnKind::number) {
    if (request.inputs.empty() || table.counts(c).texts > 0)
      return std::unexpected(kind == ColumnKind::date ? "it holds dates" : "it holds categories");
    kind = ColumnKind::number;
  }
  ColumnEncoding column = fit_column(table, c, *kind, request.may_compress);
  if (kind == ColumnKind::category && column.categories.size() < 2)
    return std::unexpected(column.categories.empty() ? "none of its values is frequent"
                                                     : "it holds one value only");
  return column;
}

inline void describe_column(const ColumnEncoding& column, NoteList& notes) {
  if (column.kind == ColumnKind::category) {
    notes.add_note(excerpt(column.name), " holds categories, and becomes ", column.input_count(),
                   " inputs of 0 or 1");
  } else if (column.kind == ColumnKind::date) {
    notes.add_note(excerpt(column.name), " holds dates, and becomes the time and ", column.periods.size(),
                   " of its daily, weekly and yearly cycles");
  }
}

inline std::vector<ColumnEncoding> choose_inputs(const Table<double>& table, const InputRequest& request,
                                                 NoteList& notes) {
  std::vector<bool> is_visited(table.names().size());
  for (const std::string& name : request.excluded) is_visited[to_size(table.column(name))] = true;
  const bool is_explicit = !request.inputs.empty();
  const ColumnClassifier classifier(table);
  std::vector<ColumnEncoding> columns, row_numbers;
  for (const std::string& name : is_explicit ? request.inputs : table.names()) {
    const Index c = table.column(name);
    if (is_visited[to_size(c)]) {
      require(!is_explicit, "inputs: ", excerpt(name),
              " is named twice, or is also a target, a label or ignored");
      continue;
    }
    is_visited[to_size(c)] = true;
    auto column = try_column(table, classifier, c, request);
    if (!column) {
      require(!is_explicit, "inputs: cannot use ", excerpt(name), ": ", column.error());
      notes.add_note("left out ", excerpt(name), ": ", column.error());
      continue;
    }
    describe_column(*column, notes);
    const bool numbers_rows = !is_explicit && column->kind == ColumnKind::number &&
                              is_row_number(gather_finite(table.values().col(c)));
    (numbers_rows ? row_numbers : columns).push_back(std::move(*column));
  }
  // In a table such as "year, sales", the counter is all there is to learn from.
  if (columns.empty() && !row_numbers.empty()) {
    columns.push_back(std::move(row_numbers.back()));
    row_numbers.pop_back();
    notes.add_note(excerpt(columns[0].name),
                   " only numbers the rows, but is used since there is no other input");
  }
  for (const ColumnEncoding& column : row_numbers)
    notes.add_note("left out ", excerpt(column.name),
                   ": it only numbers the rows; name it as an input to use it");
  table.text().require(!columns.empty(), "no column is left to use as an input");
  return columns;
}

}  // namespace ganglion::detail
