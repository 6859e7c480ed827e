// The data members of an Rbf, and the parts of its calls that are independent of the arguments' types.
#pragma once

#include "ganglion/core/model.hpp"
#include "ganglion/kernel/unit_layer.hpp"
#include "ganglion/models/rbf/detail/prior.hpp"
#include "ganglion/models/rbf/detail/radial_layer.hpp"
#include "ganglion/models/rbf/detail/widths.hpp"

namespace ganglion::detail {

template <class T>
struct RbfImpl {
  static constexpr Index max_units = 8192, max_outputs = 4096, max_center_values = Index{1} << 26;

  RbfOptions options;
  RbfState state;
  RbfPrior<T> prior;
  RadialLayer<T> hidden;  ///< It is only copy-assigned, so that views of its centers and widths stay valid.
  UnitLayer<T> output;
  SpareBuffer<T> spare;

  RbfImpl(Index inputs, Index units, Index outputs, const RbfOptions& model_options)
      : options(model_options),
        hidden(make_hidden_layer(inputs, units, outputs, options)),
        output(units, outputs),
        spare(std::max(forward_scratch_size(), jacobian_scratch_size())) {}

  static RadialLayer<T> make_hidden_layer(Index inputs, Index units, Index outputs,
                                          const RbfOptions& options) {
    require_between("units", units, 1, max_units);
    require_between("inputs", inputs, 1, max_center_values / round_up(units, 64));
    require_between("outputs", outputs, 1, max_outputs);
    require_enumerator("basis", options.basis);
    return {options.basis, Random(options.seed).uniform_matrix<T>(units, inputs),
            Matrix<T>::Ones(units, inputs)};
  }

  LabelEncoding<T> label_encoding() const { return {output.units()}; }
  Index forward_scratch_size() const { return hidden.stride() + output.units(); }
  Index jacobian_scratch_size() const { return hidden.units() + 2 * hidden.inputs(); }

  bool exposes(const T* address) const {
    const Index size = hidden.centers().size();
    return points_into(address, hidden.centers().data(), size) ||
           points_into(address, hidden.widths().data(), size);
  }

  /// The sizes are equal, so nothing is allocated.
  void restore(const RbfImpl& backup) noexcept {
    state = backup.state;
    prior = backup.prior;
    hidden = backup.hidden;
    output = backup.output;
  }

  Matrix<T> copy_unit_table(const char* name, const View<T>& table) const {
    require_shape(name, table.rows, table.columns, hidden.units(), hidden.inputs());
    kernel::require_finite(name, table);
    return kernel::copy_to_matrix(table);
  }

  void set_centers(const View<T>& table) {
    const Matrix<T> centers = copy_unit_table("centres", table);
    const RadialLayer<T> layer(
        options.basis, centers,
        state.has_widths
            ? hidden.widths()
            : suggest_widths(centers, ignore_constant_columns(Standardizer<T>::fit(centers))).front());
    assign_hidden_layer(layer);
    prior.has_learned_centers = false;
    state.has_centres = true;
  }

  void set_widths(const View<T>& table) {
    const RadialLayer<T> layer(options.basis, hidden.centers(), copy_unit_table("widths", table));
    assign_hidden_layer(layer);
    prior.has_learned_widths = false;
    state.has_widths = true;
  }

  /// Learned weights mean nothing for other units.
  void assign_hidden_layer(const RadialLayer<T>& layer) {
    if (prior.weight > 0 && (layer.centers() != hidden.centers() || layer.widths() != hidden.widths()))
      prior.discard_rows();
    hidden = layer;
  }

  void set_weights(const View<T>& table) {
    output.set_weights(table);
    prior.has_given_weights = false;
    for (Index j = 0; j < output.units(); ++j) {
      prior.has_given_weights |=
          std::any_of(output.row(j), output.row(j) + hidden.units(), [](T weight) { return weight != 0; });
    }
    if (!prior.has_given_weights) prior.discard_rows();
  }

  void set_state(const RbfState& new_state) {
    const bool is_kept = (new_state.has_centres || new_state.has_widths) &&
                         (new_state.has_centres || !state.has_centres) &&
                         (new_state.has_widths || !state.has_widths);
    if (!is_kept) prior = {};
    state = new_state;
  }

  /// Writes the hidden values to `scratch`, followed by the outputs, whose address it returns.
  GANGLION_INLINE T* run_forward(const T* x, Padded<T> scratch) const {
    require_finite_values("x", x, hidden.inputs());
    T* const y = scratch.get() + hidden.stride();
    output.net_inputs(hidden.compute_values({x, 1, hidden.inputs()}, scratch).data, y);
    return y;
  }

  /// Writes the derivatives of one output by the inputs, given those of the units' values by u.
  void compute_gradient(Index output_index, const T* x, const T* unit_derivatives, T* gradient) const {
    std::fill_n(gradient, hidden.inputs(), T(0));
    for (Index unit = 0; unit < hidden.units(); ++unit) {
      const T factor = 2 * output.row(output_index)[unit] * unit_derivatives[unit];
      if (factor == 0) continue;
      const T *center = &hidden.centers()(unit, 0), *widths = &hidden.widths()(unit, 0);
      for (Index i = 0; i < hidden.inputs(); ++i)
        gradient[i] += factor * ((x[i] - center[i]) / widths[i]) / widths[i];
    }
  }

  /// One step of normalized least mean squares.
  void learn_sample(const T* x, const T* targets, T rate) {
    require(is_finite(rate) && rate >= 0 && rate < 2, "rate: expected at least 0 and below 2, got ", rate);
    const Index unit_count = hidden.units(), output_count = output.units();
    const auto scratch = GANGLION_SCRATCH(forward_scratch_size(), &spare);
    const T* const values = scratch.data();
    T* const steps = run_forward(x, scratch.padded());
    // The threshold's input is one more value, of magnitude 1.
    const T normalized_rate = rate / (1 + kernel::dot(values, values, unit_count));
    for (Index j = 0; j < output_count; ++j) {
      steps[j] = normalized_rate * (targets[j] - steps[j]);
      if (is_finite(steps[j] * steps[j])) continue;
      require_finite_values("target", targets, output_count);
      fail("target: expected an error whose square is finite, got a target of ", targets[j]);
    }
    if (rate == 0) return;
    for (Index j = 0; j < output_count; ++j) {
      kernel::add_to_row(output.padded_row(j), steps[j], values, unit_count);
      output.threshold(j) -= steps[j];
    }
    prior.weight += 1;
  }
};

/// The outputs of the two layers for each row of X.
template <class T>
Matrix<T> predict_rbf_outputs(const RadialLayer<T>& hidden, const UnitLayer<T>& output, const View<T>& X,
                              int threads) {
  constexpr Index block_rows = 16, task_rows = 32 * block_rows, exp_operations = 30;
  require_at_least("threads", threads, 0);
  kernel::require_finite("X", X);
  const Index task_count = ceil_div(X.rows, task_rows);
  const auto row_operations =
      static_cast<double>(hidden.units() * (4 * X.columns + 2 * output.units() + exp_operations));
  const int thread_count =
      choose_thread_count(threads, task_count, static_cast<double>(X.rows) * row_operations);
  std::vector<Buffer<T>> values(to_size(thread_count), Buffer<T>(block_rows * hidden.stride()));
  Matrix<T> Y(X.rows, output.units());
  parallel_for(task_count, thread_count, [&](Index task, int thread) {
    const Index end = std::min((task + 1) * task_rows, X.rows);
    for (Index first = task * task_rows; first < end; first += block_rows) {
      const View<T> rows = X.middle_rows(first, std::min(block_rows, end - first));
      kernel::compute_net_inputs(output.arguments(),
                                 hidden.compute_values(rows, values[to_size(thread)].padded()), &Y(first, 0));
    }
  });
  return Y;
}

}  // namespace ganglion::detail
