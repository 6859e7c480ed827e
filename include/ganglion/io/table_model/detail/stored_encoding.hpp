// The fields of a table's encoding in a model file.
#pragma once

#include "ganglion/io/model_file/archive.hpp"
#include "ganglion/io/table_model/detail/encoding.hpp"

namespace ganglion::detail {

/// A column has only the keys of its kind, which keeps the file of a wide table within the limit on
/// containers.
template <class Archive>
void visit_fields(Archive& archive, ColumnEncoding& column) {
  archive("name", column.name)("kind", column.kind);
  if (column.kind == ColumnKind::category) {
    std::vector<std::string> names;
    std::vector<double> fractions;
    for (const Category& category : column.categories) {
      names.push_back(category.name);
      fractions.push_back(category.fraction);
    }
    archive("categories", names)("fractions", fractions)("discriminants", column.discriminants);
    // Unequal lists give no categories, which validation rejects.
    column.categories.resize(names.size() == fractions.size() ? names.size() : 0);
    for (std::size_t i = 0; i < column.categories.size(); ++i)
      column.categories[i] = {names[i], fractions[i]};
    return;
  }
  archive("offset", column.transform.offset)("scale", column.transform.scale)("fill_value",
                                                                              column.fill_value);
  archive("min", column.min)("max", column.max)("has_missing_input", column.has_missing_input);
  if (column.kind == ColumnKind::date) archive("periods", column.periods)("date_order", column.date_order);
}

template <class Archive>
void visit_fields(Archive& archive, TableEncoding& encoding) {
  archive("columns", encoding.columns)("missing_markers", encoding.missing_markers);
  archive("similar_names", encoding.similar_names);
}

}  // namespace ganglion::detail
