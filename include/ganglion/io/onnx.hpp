// An Mlp to and from ONNX. Needs protozero, the CMake component "onnx", and exceptions.
#pragma once

#include "ganglion/io/onnx/export.hpp"
#include "ganglion/io/onnx/import.hpp"
#include "ganglion/io/write_file.hpp"

namespace ganglion {

/// The limits of an import.
///
///     auto net = gn::load_onnx<float>("net.onnx", {.max_bytes = 1 << 20});
struct OnnxOptions {
  std::uint64_t max_bytes =
      detail::onnx::max_file_bytes;  ///< The limit on the model and its external data together.
};

/// Writes the network with its scaling and names, from "input" to "output". On failure, an existing file
/// is unchanged.
template <class T>
void save_onnx(const Mlp<T>& net, const std::filesystem::path& path) {
  detail::write_file(path, detail::onnx::Exporter<T>::serialize_network(net));
}

template <class T>
void save_onnx(const Mlp<T>& net, std::ostream& stream) {
  detail::write_stream(stream, detail::onnx::Exporter<T>::serialize_network(net));
}

/// Reads a chain of dense layers, and refuses any other operator by name.
template <class T>
Mlp<T> load_onnx(const std::filesystem::path& path, const OnnxOptions& options = {}) {
  return detail::onnx::import_network<T>(detail::read_source(path, options.max_bytes), path,
                                         options.max_bytes);
}

/// Reads a model without external data from a stream.
template <class T>
Mlp<T> load_onnx(std::istream& stream, const OnnxOptions& options = {}) {
  return detail::onnx::import_network<T>(detail::read_source(stream, options.max_bytes), {},
                                         options.max_bytes);
}

}  // namespace ganglion
