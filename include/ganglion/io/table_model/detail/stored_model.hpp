// A TableModel in a model file.
#pragma once

#include "ganglion/io/model_file/mlp.hpp"
#include "ganglion/io/table_model/detail/stored_encoding.hpp"
#include "ganglion/io/table_model/table_model.hpp"

namespace ganglion::detail {

template <class Archive>
void visit_fields(Archive& archive, TargetEncoding& target) {
  archive("offset", target.transform.offset)("scale", target.transform.scale)("min", target.min)("max",
                                                                                                 target.max);
}

template <>
struct Stored<TableModel> {
  static constexpr const char* kind = "table_model";
  using Predecessor = Mlp<float>;  ///< What the program fit saved in version 0.1.0.

  TableEncoding encoding;
  std::vector<TargetEncoding> targets;
  std::vector<std::string> notes;
  Stored<Mlp<float>> network;

  Stored() = default;

  explicit Stored(const TableModel& model)
      : encoding(model.parts().encoding),
        targets(model.parts().targets),
        notes(model.notes()),
        network(model.network()) {}

  template <class Archive>
  void visit_fields(Archive& archive) {
    archive("encoding", encoding)("targets", targets)("notes", notes)("network", network);
  }

  TableModel build_model() const {
    for (const TargetEncoding& target : targets) {
      require_non_negative("scale", target.transform.scale);
      require(target.min <= target.max, "max: expected at least min, ", target.min, ", got ", target.max);
    }
    // The loader replaces these empty names.
    Mlp<float> net = network.build_model();
    net.set_names({.outputs = std::vector<std::string>(std::max<std::size_t>(targets.size(), 1)),
                   .classes = std::vector<std::string>(targets.empty() ? to_size(net.classes()) : 0)});
    return TableModel({encoding, targets, std::move(net), notes});
  }
};

}  // namespace ganglion::detail
