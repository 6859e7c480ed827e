// A table that is ready for training: its usable rows, encoded.
#pragma once

#include "ganglion/io/table_model/detail/target.hpp"
#include "ganglion/io/table_model/table_model.hpp"

namespace ganglion::detail {

/// The arrays have one entry for each of `table_rows`.
struct TrainingTable {
  std::vector<Index> table_rows;
  TableEncoding encoding;
  EncodedRows rows;
  TableTargets targets;
  std::vector<TargetEncoding> target_encodings;
  Matrix<float> outputs;  ///< The encoded targets of a regression.

  TrainingTable(const Table<double>& table, const std::vector<std::string>& target_names,
                const TableModelOptions& options, NoteList& notes)
      : table_rows(to_size(table.rows())), targets(read_targets(table, target_names, options.task, notes)) {
    std::ranges::iota(table_rows, 0);
    std::vector<Index> known_rows = table_rows;
    if (const auto count = std::erase_if(known_rows, [&](Index row) { return targets.is_missing(row); }))
      notes.add_note("left out ", count, " rows whose target is missing");
    table.text().require(known_rows.size() >= 2, "expected at least 2 rows with a target, got ",
                         known_rows.size());
    keep_targets(known_rows);
    fit_targets(notes);

    // Inputs with heavy tails are compressed along with a target, so that a power law becomes a line.
    InputRequest request{.inputs = options.inputs, .excluded = options.ignored};
    request.excluded.append_range(targets.names);
    request.may_compress = std::ranges::any_of(
        target_encodings, [](const TargetEncoding& target) { return target.transform.scale > 0; });
    encoding = TableEncoding::make_encoding(choose_inputs(table, request, notes), table);
    rows = encoding.encode_table(table);
    fit_discriminants(encoding.columns, rows.inputs);
    if (rows.missing_count > 0)
      notes.add_note("filled ", rows.missing_count, " missing inputs with their means");
    if (std::ssize(table_rows) < table.rows()) rows = rows.select_rows(table_rows);

    for (Index j = 0; j < targets.values.cols(); ++j) drop_mistyped_rows(table, j, notes);
    outputs.resize(targets.values.rows(), targets.values.cols());
    for (Index j = 0; TargetEncoding& target : target_encodings) {
      target.min = targets.values.col(j).minCoeff();
      target.max = targets.values.col(j).maxCoeff();
      outputs.col(j) = targets.values.col(j).unaryExpr(
          [&](double value) { return narrow_input(target.transform.encode(value)); });
      ++j;
    }
  }

  Index row_count() const { return std::ssize(table_rows); }

 private:
  void keep_targets(const std::vector<Index>& indices) {
    if (targets.has_classes()) {
      targets.labels = targets.labels(indices).eval();
    } else {
      targets.values = targets.values(indices, Eigen::seqN(0, targets.values.cols())).eval();
    }
    for (std::size_t i = 0; i < indices.size(); ++i) table_rows[i] = table_rows[to_size(indices[i])];
    table_rows.resize(indices.size());
  }

  void fit_targets(NoteList& notes) {
    for (Index j = 0; j < targets.values.cols(); ++j) {
      const NumberTransform transform = fit_transform(gather_finite(targets.values.col(j)), true);
      target_encodings.push_back({transform});
      if (transform.scale > 0)
        notes.add_note(excerpt(targets.names[to_size(j)]),
                       " has a heavy tail, and is learned on a logarithmic scale");
    }
  }

  void drop_mistyped_rows(const Table<double>& table, Index target_index, NoteList& notes) {
    constexpr std::size_t max_listed_count = 10;
    std::vector<double> values = gather_finite(targets.values.col(target_index));
    for (double& value : values) value = target_encodings[to_size(target_index)].transform.encode(value);
    const std::vector<Index> mistyped_rows = find_mistyped_values(values, rows.inputs);
    if (mistyped_rows.empty()) return;
    std::string lines;
    for (std::size_t i = 0; i < std::min(mistyped_rows.size(), max_listed_count); ++i)
      lines += text(i > 0 ? ", " : "", table.line(table_rows[to_size(mistyped_rows[i])]));
    notes.add_note("left out ", mistyped_rows.size(), " rows whose ",
                   excerpt(targets.names[to_size(target_index)]),
                   " is far from that of all similar rows, on lines ", lines,
                   mistyped_rows.size() > max_listed_count ? " and more" : "", "; are they mistyped?");
    std::vector<Index> indices;
    for (Index i = 0; i < row_count(); ++i) {
      if (!std::ranges::binary_search(mistyped_rows, i)) indices.push_back(i);
    }
    rows = rows.select_rows(indices);
    keep_targets(indices);
  }
};

}  // namespace ganglion::detail
