#pragma once

#include "ganglion/io/table_model/detail/encoding.hpp"
#include "ganglion/models/som/som.hpp"

namespace ganglion {

/// Where the rows of a table lie on a TableMap. A row with no measurements has -1, -1 and NaN.
struct MapAssignments {
  Eigen::VectorXi nodes{}, clusters{};
  Vector<float> distances{};  ///< From the node, in standard deviations. A large one marks an unusual row.
};

/// A column that describes a map's nodes, and was not learned.
struct MapLabel {
  std::string column{};  ///< Empty if the map has no label.
  std::vector<std::string> classes{};
  Eigen::VectorXi nodes{};  ///< The most frequent class among each node's rows, or -1.
};

namespace detail {

struct TableMapParts {
  TableEncoding encoding;
  Som<float> som;
  Eigen::VectorXi node_clusters;
  MapLabel label;
  std::vector<std::string> notes;
};

}  // namespace detail

/// A self-organizing map of a table's numeric columns, with their scaling and the clusters of its nodes. It
/// finds its columns by name, and leaves missing cells out of the distances.
///
///     const gn::TableMap map = gn::train_table_map(gn::read_table<double>("customers.csv"));
///     const Eigen::VectorXi clusters = map.assign_rows(gn::read_table<double>("new.csv")).clusters;
class TableMap {
 public:
  using Scalar = float;  ///< Of the Som.

  /// For the library.
  explicit TableMap(detail::TableMapParts parts) : parts_(std::move(parts)) {
    parts_.encoding.validate();
    detail::require(
        parts_.encoding.input_count() == som().inputs() && std::ssize(columns()) == som().inputs(),
        "columns: expected ", som().inputs(), " of one input each, as the map has, got ", columns().size());
    detail::require_length("node_clusters", node_clusters(), som().nodes());
    detail::require_labels("node_clusters", node_clusters(), som().nodes());
    detail::require_length("node_labels", label().nodes, label().column.empty() ? 0 : som().nodes());
    for (const int node_label : label().nodes)
      detail::require_between("node_labels", node_label, -1, std::ssize(label().classes) - 1);
    parts_.som.set_names({detail::make_input_names(columns())});
  }

  /// The map. Its inputs are the columns, each less the offset of its transform.
  const Som<float>& som() const { return parts_.som; }
  const std::vector<ColumnEncoding>& columns() const { return parts_.encoding.columns; }
  const Eigen::VectorXi& node_clusters() const { return parts_.node_clusters; }
  Index cluster_count() const { return node_clusters().maxCoeff() + 1; }
  const MapLabel& label() const { return parts_.label; }
  /// What training left out or assumed.
  const std::vector<std::string>& notes() const { return parts_.notes; }

  /// The rows as som() takes them, with NaN for a missing cell.
  template <class T>
  Matrix<float> encode_inputs(const Table<T>& table) const {
    return detail::use_precise_table(
        table, parts_.encoding.missing_markers, [&](const Table<double>& precise_table) {
          return parts_.encoding.encode_table(precise_table, Missing::keep).inputs;
        });
  }

  /// Each row's node, cluster and distance.
  template <class T>
  MapAssignments assign_rows(const Table<T>& table) const {
    Matches<float> matches = som().matches(encode_inputs(table));
    Eigen::VectorXi clusters =
        matches.winners.unaryExpr([&](int node) { return node < 0 ? -1 : node_clusters()[node]; });
    return {std::move(matches.winners), std::move(clusters), std::move(matches.distances)};
  }

  /// For the library.
  const detail::TableMapParts& parts() const { return parts_; }

 private:
  detail::TableMapParts parts_;
};

}  // namespace ganglion
