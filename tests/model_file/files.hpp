// Saves to and loads from strings.
#pragma once

#include <sstream>

#include "ganglion/io/model_file.hpp"

namespace test {

template <class Model>
std::string save_to_string(const Model& model, ganglion::Encoding encoding = ganglion::Encoding::json) {
  std::ostringstream stream;
  ganglion::save(model, stream, encoding);
  return stream.str();
}

template <class Model>
Model load_from_string(const std::string& bytes, const ganglion::LoadOptions& options = {}) {
  std::istringstream stream(bytes);
  return ganglion::load<Model>(stream, options);
}

}  // namespace test
