#pragma once

#include "ganglion/core/model.hpp"
#include "ganglion/models/hopfield/detail/dynamics.hpp"
#include "ganglion/models/neuron/detail/pair_products.hpp"

namespace ganglion {
namespace detail {

/// Fails unless every value is -1 or 1, or with `allow_unknown` 0.
template <class T>
void require_states(const char* name, const View<T>& states, bool allow_unknown) {
  for (Index row = 0; row < states.rows; ++row) {
    for (Index unit = 0; unit < states.columns; ++unit) {
      const T value = states(row, unit);
      require(is_finite(value) && (std::abs(value) == 1 || (allow_unknown && value == 0)), name,
              allow_unknown ? ": expected -1, 1 or 0 for unknown, got " : ": expected -1 or 1, got ", value,
              " in row ", row, ", column ", unit);
    }
  }
}

template <class T>
struct HopfieldImpl {
  explicit HopfieldImpl(Index unit_count)
      : layer((require_between("units", unit_count, 1, max_connected_units), unit_count), unit_count),
        patterns(0, unit_count) {}

  bool exposes(const T* address) const { return points_into(address, patterns.data(), patterns.size()); }

  /// HopfieldLearner restores the patterns, at their address.
  void restore(const HopfieldImpl& backup) noexcept { layer = backup.layer; }

  void set_weights(const View<T>& weights) {
    require_shape("weights", weights.rows, weights.columns, layer.units(), layer.units());
    kernel::require_finite("weights", weights);
    for (Index i = 0; i < weights.rows; ++i) {
      for (Index j = 0; j <= i; ++j) {
        require(weights(i, j) == (i == j ? 0 : weights(j, i)),
                "weights: expected a symmetric matrix with a zero diagonal, got ", weights(i, j), " in row ",
                i, ", column ", j);
      }
    }
    layer.set_weights(weights);
  }

  Buffer<T> compute_fields(const char* name, const T* state) const {
    require_states<T>(name, {state, 1, layer.units()}, true);
    Buffer<T> fields(layer.units());
    layer.net_inputs(state, fields.data());
    return fields;
  }

  Recall<T> recall(const T* cue, const RecallOptions& options) const {
    require_at_least("sweeps", options.sweeps, 1);
    Buffer<T> fields = compute_fields("cue", cue);
    Recall<T> result{.state = Vector<T>::Map(cue, layer.units()),
                     .energies = {compute_energy(layer, cue, fields.data())}};
    result.stop =
        HopfieldDynamics<T>{layer, result.state.data(), fields.padded(), &result}.run_sweeps(options);
    return result;
  }

  Matrix<T> predict(const View<T>& X, const RecallOptions& options) const {
    require_at_least("sweeps", options.sweeps, 1);
    Matrix<T> states = kernel::copy_to_matrix(X);
    require_states("X", make_view(states), true);
    layer.predict_blocks(
        make_view(states), options.threads, [&](Index first_row, Index row_count, Padded<T> z) {
          Buffer<T> fields(X.columns);
          for (Index row = 0; row < row_count; ++row) {
            std::copy_n(&z[row * X.columns], X.columns, fields.data());
            HopfieldDynamics<T>{layer, &states(first_row + row, 0), fields.padded()}.run_sweeps(options);
          }
        });
    return states;
  }

  double compute_unstable_fraction(const View<T>& states, int threads) const {
    require_states("patterns", states, false);
    std::atomic<Index> unstable_count = 0;
    layer.predict_blocks(states, threads, [&](Index first_row, Index row_count, Padded<T> z) {
      const T* fields = z.get();
      Index count = 0;
      for (Index row = first_row; row < first_row + row_count; ++row) {
        for (Index unit = 0; unit < states.columns; ++unit) count += *fields++ * states(row, unit) < 0;
      }
      unstable_count += count;
    });
    return static_cast<double>(unstable_count) /
           static_cast<double>(std::max<Index>(states.rows * states.columns, 1));
  }

  UnitLayer<T> layer;
  Matrix<T> patterns;
};

}  // namespace detail

/// An associative memory of units that are -1 or 1, with symmetric weights. Recall repeats
/// s_i = sign(sum_j W_ij s_j - threshold_i). In a cue, 0 means unknown. See Hopfield, "Neural networks and
/// physical systems with emergent collective computational abilities", 1982.
///
///     gn::Hopfield<float> memory(4);
///     gn::train(memory, Eigen::RowVector4f(1, 1, -1, -1));
///     const gn::Vector<float> state = memory(Eigen::Vector4f(1, 0, -1, -1));  // 1 1 -1 -1
template <class T>
class Hopfield : public detail::ModelBase<detail::HopfieldImpl<T>> {
  using Base = detail::ModelBase<detail::HopfieldImpl<T>>;
  using Base::impl;

 public:
  using Scalar = T;
  static constexpr Index max_units = detail::max_connected_units;

  /// An empty memory.
  explicit Hopfield(Index units) : Base(detail::HopfieldImpl<T>(units)) {}

  Index units() const { return impl().layer.units(); }
  Index inputs() const { return units(); }
  Index outputs() const { return units(); }

  Matrix<T> weights() const { return impl().layer.weights(); }
  Vector<T> thresholds() const { return impl().layer.thresholds(); }

  /// The patterns that train() has stored, one row each. The pseudo-inverse rule reads them; recall does not.
  const Matrix<T>& patterns() const { return impl().patterns; }

  /// The weights must be symmetric with a zero diagonal, or recall could increase the energy.
  void set_weights(const DenseData auto& weights) { impl().set_weights(detail::SharedView<T>(weights)); }

  void set_thresholds(const DenseData auto& thresholds) {
    impl().layer.set_thresholds(detail::copy_vector<T>("thresholds", thresholds, units()).data());
  }

  /// Replaces the list of stored patterns, and leaves the weights unchanged.
  void set_patterns(const DenseData auto& patterns) {
    const detail::SharedView<T> table("patterns", patterns, units());
    detail::require_states("patterns", table, false);
    impl().patterns = kernel::copy_to_matrix(table);
  }

  void set_names(Names names) { this->assign_names(std::move(names), units(), units(), 0); }

  /// -s'Ws / 2 + thresholds . s
  double energy(const DenseData auto& state) const {
    const auto& model = impl();
    const auto s = GANGLION_VECTOR_ARGUMENT("state", state, model.layer.units());
    return detail::compute_energy(model.layer, s.data(), model.compute_fields("state", s.data()).data());
  }

  /// Updates the units from a cue, until a fixed point, a cycle or options.sweeps.
  Recall<T> recall(const DenseData auto& cue, const RecallOptions& options = {}) const {
    const auto& model = impl();
    const auto state = GANGLION_VECTOR_ARGUMENT("cue", cue, model.layer.units());
    return model.recall(state.data(), options);
  }

  /// The final state of recall().
  Vector<T> operator()(const DenseData auto& cue) const { return recall(cue).state; }

  /// The same into y, a vector of units() values that may overlap the cue.
  void evaluate(const DenseData auto& cue, auto&& y) const {
    const Vector<T> state = (*this)(cue);
    detail::write_vector<T>("y", y, state.size(), state);
  }

  /// The final state of recall() for each row of X.
  Matrix<T> predict(const DenseData auto& X, const RecallOptions& options = {}) const {
    return impl().predict(detail::SharedView<T>("X", X, units()), options);
  }

  /// The same with the default options. `threads` limits OpenMP; 0 is its own limit.
  Matrix<T> predict(const DenseData auto& X, int threads) const { return predict(X, {.threads = threads}); }

  /// The fraction of the patterns' units that recall would change; at 0, every pattern is a fixed point.
  double unstable_share(const DenseData auto& patterns, int threads = 0) const {
    return impl().compute_unstable_fraction(detail::SharedView<T>("patterns", patterns, units()), threads);
  }
};

}  // namespace ganglion
