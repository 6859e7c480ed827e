// A trained model as one C99 file for a microcontroller. Needs only Eigen.
#pragma once

#include "ganglion/io/c/cmac.hpp"
#include "ganglion/io/c/mlp.hpp"
#include "ganglion/io/c/perceptron.hpp"
#include "ganglion/io/write_file.hpp"

namespace ganglion {

/// Writes c_source(model) to a file. On failure, an existing file is unchanged.
template <class Model>
void save_c(const Model& model, const std::filesystem::path& path, COptions options = {}) {
  if (options.prefix.empty()) {
    for (const char c : detail::path_text(path.stem()))
      options.prefix += detail::is_c_identifier_character(c) ? c : '_';
    if (!options.prefix.empty() && !detail::is_c_letter(options.prefix[0]))
      options.prefix.insert(0, "model_");
  }
  detail::write_file(path, c_source(model, options));
}

}  // namespace ganglion
