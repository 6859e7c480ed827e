// A TableMap in a model file.
#pragma once

#include "ganglion/io/model_file/som.hpp"
#include "ganglion/io/table_model/detail/stored_encoding.hpp"
#include "ganglion/io/table_model/table_map.hpp"

namespace ganglion::detail {

template <>
struct Stored<TableMap> {
  static constexpr const char* kind = "table_map";

  TableEncoding encoding;
  Stored<Som<float>> som;
  std::vector<int> node_clusters;
  std::string label_column;
  std::vector<std::string> label_classes, notes;
  std::vector<std::optional<int>> node_labels;

  Stored() = default;

  explicit Stored(const TableMap& map)
      : encoding(map.parts().encoding),
        som(map.som()),
        node_clusters(map.node_clusters().begin(), map.node_clusters().end()),
        label_column(map.label().column),
        label_classes(map.label().classes),
        notes(map.notes()) {
    for (const int label : map.label().nodes)
      node_labels.push_back(label < 0 ? std::nullopt : std::optional(label));
  }

  template <class Archive>
  void visit_fields(Archive& archive) {
    archive("encoding", encoding)("som", som)("node_clusters", node_clusters)("label_column", label_column);
    archive("label_classes", label_classes)("node_labels", node_labels)("notes", notes);
  }

  TableMap build_model() const {
    MapLabel label{label_column, label_classes, Eigen::VectorXi(std::ssize(node_labels))};
    for (Index node = 0; node < label.nodes.size(); ++node)
      label.nodes[node] = node_labels[to_size(node)].value_or(-1);
    return TableMap({encoding, som.build_model(),
                     Eigen::VectorXi::Map(node_clusters.data(), std::ssize(node_clusters)), std::move(label),
                     notes});
  }
};

}  // namespace ganglion::detail
