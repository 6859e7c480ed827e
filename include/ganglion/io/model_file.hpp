// Saves and loads every model, and an Optimizer. Needs nlohmann/json: the CMake component "model_file".
//
//   gn::save(net, "net.json");  // or "net.msgpack"
//   auto restored = gn::load<gn::Mlp<float>>("net.json");
#pragma once

#include "ganglion/io/model_file/cmac.hpp"
#include "ganglion/io/model_file/envelope.hpp"
#include "ganglion/io/model_file/hopfield.hpp"
#include "ganglion/io/model_file/mlp.hpp"
#include "ganglion/io/model_file/neuron.hpp"
#include "ganglion/io/model_file/optimizer.hpp"
#include "ganglion/io/model_file/perceptron.hpp"
#include "ganglion/io/model_file/rbf.hpp"
#include "ganglion/io/model_file/som.hpp"
#include "ganglion/io/write_file.hpp"

namespace ganglion {

/// Writes the model's whole state and its names. A failure leaves the old file unchanged.
template <class Model>
void save(const Model& model, const std::filesystem::path& path, Encoding encoding = Encoding::automatic) {
  const bool is_binary =
      encoding == Encoding::automatic ? path.extension() == ".msgpack" : encoding == Encoding::binary;
  auto contents = detail::prepare_contents(model, is_binary);
  detail::OutputFile file(path);
  detail::write_contents(contents, is_binary, [&](std::string_view bytes) { file.write_bytes(bytes); });
  file.commit();
}

/// The same to a stream. Nothing is written if the model cannot be saved.
template <class Model>
void save(const Model& model, std::ostream& stream, Encoding encoding = Encoding::automatic) {
  const bool is_binary = encoding == Encoding::binary;
  auto contents = detail::prepare_contents(model, is_binary);
  detail::write_contents(contents, is_binary,
                         [&](std::string_view bytes) { detail::write_stream(stream, bytes); });
}

/// Reads a model in either encoding. It gives the saved model's outputs bit for bit, and can resume training.
template <class Model>
Model load(const std::filesystem::path& path, const LoadOptions& options = {}) {
  return detail::decode_model<Model>(detail::read_source(path, options.max_bytes), options);
}

/// The same from the rest of a stream.
template <class Model>
Model load(std::istream& stream, const LoadOptions& options = {}) {
  return detail::decode_model<Model>(detail::read_source(stream, options.max_bytes), options);
}

}  // namespace ganglion
