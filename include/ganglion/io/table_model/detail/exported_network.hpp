#pragma once

#include "ganglion/io/export_extras.hpp"
#include "ganglion/io/table_model/table_model.hpp"

namespace ganglion::detail {

/// A TableModel as a network from its encoded inputs to its targets' units.
struct ExportedNetwork {
  Mlp<float> network;
  ExportExtras<float> extras;

  explicit ExportedNetwork(const TableModel& model) : network(model.network()), extras{model.fill_values()} {
    Scaling<float> scaling = network.scaling();
    for (Index j = 0; const auto& [transform, min, max] : model.parts().targets) {
      if (transform.scale > 0) {
        extras.expansions.push_back({j, narrow_input(transform.offset), narrow_input(transform.scale),
                                     narrow_input(transform.encode(min)),
                                     narrow_input(transform.encode(max))});
      } else if (transform.offset != 0) {
        scaling.output_mean[j] = narrow_input(transform.decode(scaling.output_mean[j]));
        network.set_scaling(scaling);
      }
      ++j;
    }
  }
};

}  // namespace ganglion::detail
