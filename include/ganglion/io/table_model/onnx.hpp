// A TableModel's network as ONNX. Also needs the CMake component "onnx".
#pragma once

#include "ganglion/io/onnx.hpp"
#include "ganglion/io/table_model/detail/exported_network.hpp"

namespace ganglion {

/// Writes the network, from the encoded inputs to the targets' units. The metadata lists the inputs and their
/// fill values.
inline void save_onnx(const TableModel& model, const std::filesystem::path& path) {
  const detail::ExportedNetwork exported(model);
  detail::write_file(path,
                     detail::onnx::Exporter<float>::serialize_network(exported.network, exported.extras));
}

inline void save_onnx(const TableModel& model, std::ostream& stream) {
  const detail::ExportedNetwork exported(model);
  detail::write_stream(stream,
                       detail::onnx::Exporter<float>::serialize_network(exported.network, exported.extras));
}

}  // namespace ganglion
