#pragma once

#include "ganglion/io/c/writer.hpp"
#include "ganglion/io/export_extras.hpp"
#include "ganglion/models/mlp/mlp.hpp"

namespace ganglion {
namespace detail {

/// The body of a C function of z, and of alpha if the activation has one; null if the activation is linear or
/// normalizes the layer. No intermediate value overflows, because -ffast-math assumes that none is infinite.
/// The casts are for avr-libc, whose float functions return double.
inline const char* get_c_activation(Activation activation) {
  switch (activation) {
    case Activation::threshold: return "return z > 0 ? 1.0@f : 0.0@f;";
    case Activation::sign: return "return z > 0 ? 1.0@f : -1.0@f;";
    case Activation::saturating: return "return z > 1 ? 1 : z < -1 ? -1 : z;";
    case Activation::tanh: return "return (@T)tanh@f(z);";
    case Activation::gaussian: return "return z > 30 || z < -30 ? 0 : (@T)exp@f(-z * z);";
    case Activation::relu: return "return z > 0 ? z : 0;";
    case Activation::leaky_relu: return "return z > 0 ? z : alpha * z;";
    case Activation::sigmoid:
      return R"(const @T e = (@T)exp@f(-fabs@f(z));
  return (z > 0 ? 1 : e) / (1 + e);)";
    case Activation::silu:
      return R"(const @T e = (@T)exp@f(-fabs@f(z));
  return (z > 0 ? z : z * e) / (1 + e);)";
    case Activation::elu:
      return R"(if (z > 0) return z;
  const @T t = (@T)tanh@f(z / 2); /* exp(z) - 1 = 2 t / (1 - t), without cancellation. */
  return alpha * (2 * t / (1 - t));)";
    case Activation::gelu_tanh:
      return R"(if (z > 30 || z < -30) return z > 0 ? z : 0;
  return z / 2 * (1 + (@T)tanh@f(0.7978845608028654@f * (z + 0.044715@f * z * z * z)));)";
    case Activation::softplus:
      return R"(const @T e = (@T)exp@f(-fabs@f(z));
#ifdef __AVR__ /* avr-libc has no log1p, so this sums the series of 2 atanh(e / (2 + e)). */
  const @T s = e / (2 + e);
  @T sum = 0;
  for (int n = DBL_MANT_DIG / 3 * 2 + 1; n > 0; n -= 2) sum = sum * s * s + 1 / (@T)n;
  return (z > 0 ? z : 0) + 2 * s * sum;
#else
  return (z > 0 ? z : 0) + log1p@f(e);
#endif)";
    case Activation::gelu:
      return R"(if (z > 30 || z < -30) return z > 0 ? z : 0;
#if defined(__AVR__) && DBL_MANT_DIG < 53
  /* avr-libc has no erfc. This is formula 7.1.26 of Abramowitz and Stegun, with an error below 1.5e-7. */
  const @T t = 1 / (1 + 0.3275911@f * 0.70710678@f * (@T)fabs@f(z));
  const @T p = 0.254829592@f + t * (-0.284496736@f + t * (1.421413741@f + t * (-1.453152027@f + t * 1.061405429@f)));
  const @T tail = t * p * (@T)exp@f(-z * z / 2) / 2;
  return z * (z > 0 ? 1 - tail : tail);
#else
  return z / 2 * erfc@f(-0.7071067811865476@f * z);
#endif)";
    case Activation::linear:
    case Activation::softmax:
    case Activation::log_softmax: break;
  }
  return nullptr;
}

/// Writes the statements that compute y from the last layer's values in the array `buffer`.
template <class T>
void write_c_outputs(CWriter<T>& writer, const Mlp<T>& net, char buffer) {
  const Activation activation = net.activation(net.layers() - 1);
  const char* for_each_output = "  for (long j = 0; j < $_OUTPUTS; ++j) ";
  if (!normalizes_layer(activation)) {
    writer.append_code(for_each_output, "y[j] = ", buffer,
                       net.has_scaling() ? "[j] * $_output_spread[j] + $_output_mean[j];\n" : "[j];\n");
    return;
  }
  // The volatile store keeps -ffast-math from adding the maximum to the logarithm before subtracting it.
  writer.append_code("  const @T maximum = ", buffer, "[$_argmax(", buffer, ", $_OUTPUTS)];\n  @T sum = 0;\n",
                     for_each_output, "{\n    const volatile @T shifted = ", buffer,
                     "[j] - maximum;\n    y[j] = shifted;\n", "    sum += ", buffer,
                     "[j] = (@T)exp@f(y[j]);\n  }\n");
  if (activation == Activation::softmax) {
    writer.append_code(for_each_output, "y[j] = ", buffer, "[j] / sum;\n");
  } else {
    writer.append_code("  const @T log_sum = (@T)log@f(sum);\n", for_each_output, "y[j] -= log_sum;\n");
  }
}

}  // namespace detail

/// The network, with its scaling, as one C99 file. Its stack holds two layers' values.
template <class T>
std::string c_source(const Mlp<T>& net, const COptions& options = {},
                     const detail::ExportExtras<T>& extras = {}) {
  const Mlp<T> unscaled = net.without_scaling();
  const Scaling<T> scaling = net.scaling();
  const auto has_gains = [&](Index layer) { return net.options().gains && layer + 1 < net.layers(); };
  std::string shape;
  Index buffer_sizes[2] = {};
  for (std::size_t i = 0; i < net.sizes().size(); ++i) {
    shape += detail::text(i > 0 ? "-" : "", net.sizes()[i]);
    buffer_sizes[i % 2] = std::max(buffer_sizes[i % 2], net.sizes()[i]);
  }

  detail::CWriter<T> writer(options, "A " + shape + " network", net.inputs(), net.outputs(), net.names(),
                            true, extras.fill_values);
  if (net.has_scaling()) {
    writer.append_array("input_mean", scaling.input_mean).append_array("input_factor", scaling.input_factor);
    if (!detail::normalizes_layer(net.activation(net.layers() - 1)))
      writer.append_array("output_mean", scaling.output_mean)
          .append_array("output_spread", scaling.output_spread);
  }
  for (Index layer = 0; layer < net.layers(); ++layer) {
    writer.append_array(detail::text("weights_", layer), unscaled.weights(layer))
        .append_array(detail::text("thresholds_", layer), unscaled.thresholds(layer));
    if (has_gains(layer)) writer.append_array(detail::text("gains_", layer), unscaled.gains(layer));
    const Activation activation = net.activation(layer);
    if (const char* body = detail::get_c_activation(activation)) {
      writer.append_code("\n/* ", to_string(activation), " */\nstatic @T $_activate_", layer, "(@T z) {\n  ");
      if (activation == Activation::leaky_relu || activation == Activation::elu)
        writer.append_code("const @T alpha = ", writer.format_literal(static_cast<T>(net.alpha(layer))),
                           ";\n  ");
      writer.append_code(body, "\n}\n\n");
    }
  }
  writer.append_dense_helpers(net.outputs())
      .append_code("int $_evaluate(const @T x[$_INPUTS], @T y[$_OUTPUTS]) {\n  @T a[", buffer_sizes[0],
                   "], b[", buffer_sizes[1],
                   "];\n  if (!$_all_finite(x)) return -1;\n  for (long i = 0; i < $_INPUTS; ++i) a[i] = ",
                   net.has_scaling() ? "(x[i] - $_input_mean[i]) * $_input_factor[i];\n" : "x[i];\n");
  char source = 'a', destination = 'b';
  for (Index layer = 0; layer < net.layers(); ++layer, std::swap(source, destination)) {
    const Index input_count = net.sizes()[detail::to_size(layer)];
    writer.append_code("  for (long j = 0; j < ", net.sizes()[detail::to_size(layer + 1)],
                       "; ++j) {\n    @T z = $_dot_product($_weights_", layer, " + j * ", input_count, ", ",
                       source, ", ", input_count, ") - $_thresholds_", layer, "[j];\n");
    if (has_gains(layer)) writer.append_code("    z *= $_gains_", layer, "[j];\n");
    if (detail::get_c_activation(net.activation(layer)))
      writer.append_code("    z = $_activate_", layer, "(z);\n");
    writer.append_code("    ", destination, "[j] = z;\n  }\n");
  }
  detail::write_c_outputs(writer, net, source);
  for (const auto& [j, offset, scale, min, max] : extras.expansions) {
    writer.append_code("  y[", j, "] = ", writer.format_literal(offset), " + ", writer.format_literal(scale),
                       " * (@T)sinh@f(fmin@f(fmax@f(y[", j, "], ", writer.format_literal(min), "), ",
                       writer.format_literal(max), "));\n");
  }
  writer.append_code(R"(  return 0;
}

int $_classify(const @T x[$_INPUTS]) {
  @T y[$_OUTPUTS];
  if ($_evaluate(x, y) != 0) return -1;
)");
  const T decision_threshold = (1 + get_impl(net).label_encoding().off_value) / 2;
  net.outputs() == 1
      ? writer.append_code("  return y[0] > ", writer.format_literal(decision_threshold), ";\n}\n")
      : writer.append_code("  return $_argmax(y, $_OUTPUTS);\n}\n");
  return writer.source();
}

}  // namespace ganglion
