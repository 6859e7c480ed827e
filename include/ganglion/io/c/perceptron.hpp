#pragma once

#include "ganglion/io/c/writer.hpp"
#include "ganglion/models/perceptron/perceptron.hpp"

namespace ganglion {

/// The perceptron as one C99 file.
template <class T>
std::string c_source(const Perceptron<T>& model, const COptions& options = {}) {
  detail::CWriter<T> writer(options, "A perceptron", model.inputs(), model.outputs(), model.names(), true);
  const char* comparison = model.options().fires_at_zero ? " >= 0" : " > 0";
  writer.append_array("weights", model.weights())
      .append_array("thresholds", model.thresholds())
      .append_dense_helpers(model.outputs());
  writer.append_code(R"(static int $_compute_net_inputs(const @T *x, @T *z) {
  if (!$_all_finite(x)) return -1;
  for (long j = 0; j < $_OUTPUTS; ++j) z[j] = $_dot_product($_weights + j * $_INPUTS, x, $_INPUTS) - $_thresholds[j];
  return 0;
}

int $_evaluate(const @T x[$_INPUTS], @T y[$_OUTPUTS]) {
  @T z[$_OUTPUTS];
  if ($_compute_net_inputs(x, z) != 0) return -1;
  for (long j = 0; j < $_OUTPUTS; ++j) y[j] = z[j])",
                     comparison, " ? 1.0@f : ", writer.format_literal(model.off_value()), R"(;
  return 0;
}

int $_classify(const @T x[$_INPUTS]) {
  @T z[$_OUTPUTS];
  if ($_compute_net_inputs(x, z) != 0) return -1;
)");
  model.outputs() == 1 ? writer.append_code("  return z[0]", comparison, ";\n}\n")
                       : writer.append_code("  return $_argmax(z, $_OUTPUTS);\n}\n");
  return writer.source();
}

}  // namespace ganglion
