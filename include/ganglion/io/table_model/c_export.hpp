// A TableModel's network as one C99 file.
#pragma once

#include "ganglion/io/c_export.hpp"
#include "ganglion/io/table_model/detail/exported_network.hpp"

namespace ganglion {

/// The network, from the encoded inputs to the targets' units. The file lists the inputs and their fill
/// values. save_c() writes it.
inline std::string c_source(const TableModel& model, const COptions& options = {}) {
  const detail::ExportedNetwork exported(model);
  return c_source(exported.network, options, exported.extras);
}

}  // namespace ganglion
