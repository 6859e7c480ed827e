// The figures and tables of a map's report.
#pragma once

#include <ganglion/io/som_plot.hpp>
#include <ganglion/io/table_map.hpp>

#include "tabular/program.hpp"

namespace tabular {

/// The maximum number of columns in the report.
inline constexpr gn::Index max_reported_column_count = 40;

inline void note_omitted_columns(const gn::TableMap& map, gn::Page& page) {
  if (std::ssize(map.columns()) > max_reported_column_count)
    page.paragraph(std::format("These are the first {} of {} columns.", max_reported_column_count,
                               map.columns().size()));
}

inline void draw_overview(const gn::TableMap& map, const gn::Matrix<float>& X, gn::Page& page) {
  const gn::Som<float>& som = map.som();
  page.figure(gn::plot_u_matrix(som), "Bright ridges separate groups of rows that differ.");
  page.figure(gn::plot_hits(som, X), "How many rows each node represents.");
  page.figure(gn::plot_labels(som.grid(), map.node_clusters(), {}, "Clusters"), "Groups of similar nodes.");
  if (const auto& [column, classes, nodes] = map.label(); !column.empty())
    page.figure(gn::plot_labels(som.grid(), nodes, classes, column),
                "The most frequent label among each node's rows.");
}

/// Each cluster's size, and its means in the columns' own units.
inline void add_cluster_table(const gn::TableMap& map, const Table& table, gn::Page& page) {
  const Eigen::VectorXi clusters = map.assign_rows(table).clusters;
  Strings header{"Mean of"};
  std::vector<Strings> rows{{"(number of rows)"}};
  for (int k = 0; k < map.cluster_count(); ++k) {
    header.push_back(std::format("Cluster {}", k));
    rows[0].push_back(std::to_string((clusters.array() == k).count()));
  }
  for (const gn::ColumnEncoding& column : map.columns() | std::views::take(max_reported_column_count)) {
    const Eigen::ArrayXd values = table.numbers({column.name}, gn::Missing::keep);
    rows.push_back({column.name});
    for (int k = 0; k < map.cluster_count(); ++k) {
      const auto is_member = (clusters.array() == k && !values.isNaN()).eval();
      const double mean = is_member.select(values, 0).sum() / static_cast<double>(is_member.count());
      // A column with an offset differs only in its later digits.
      rows.back().push_back(is_member.any() ? gn::format_number(mean, column.transform.offset == 0 ? 5 : 12)
                                            : "-");
    }
  }
  page.heading("Clusters");
  note_omitted_columns(map, page);
  page.table(header, rows);
}

inline void draw_component_planes(const gn::TableMap& map, gn::Page& page) {
  const gn::Som<float>& som = map.som();
  page.heading("Component planes")
      .paragraph("Each column's value at each node. Columns whose planes look alike are correlated.");
  note_omitted_columns(map, page);
  for (gn::Index j = 0; j < std::min(som.inputs(), max_reported_column_count); ++j)
    page.figure(gn::plot_nodes(som.grid(), gn::component_plane(som, j), som.names().inputs[to_size(j)]));
}

}  // namespace tabular
