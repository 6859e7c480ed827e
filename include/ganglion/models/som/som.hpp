#pragma once

#include "ganglion/core/model.hpp"
#include "ganglion/models/som/detail/som_impl.hpp"

namespace ganglion {

/// The self-organizing map: a grid of nodes whose codebook vectors w_i approximate the data, so that adjacent
/// nodes have similar vectors. A sample x moves its best-matching unit, or winner, c and that unit's
/// neighbors:
///
///     c = argmin_i |x - w_i|        w_i += rate h_ci (x - w_i)
///
/// T. Kohonen, "Self-organized formation of topologically correct feature maps", Biological Cybernetics 43,
/// 1982. See kohonen_rule.hpp.
///
///     gn::Som<float> som(3, gn::Grid::hexagonal(10, 12));
///     gn::train(som, X);
///     const int node = som.winner(X.row(0));
///
/// With targets or labels, training also gives each node outputs, for predict() and classify(). A row whose
/// values are all missing has the winner and class -1, and the distance and outputs NaN.
template <class T>
class Som : public detail::ModelBase<detail::SomImpl<T>> {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>,
                "ganglion: a Som holds float or double");
  using Base = detail::ModelBase<detail::SomImpl<T>>;
  using Base::impl;

 public:
  using Scalar = T;

  /// Until it is trained or given weights, the map's weights are uniform in [0, 1).
  Som(Index inputs, const Grid& grid, const SomOptions& options = {}) : Base({inputs, grid, options}) {}

  Index inputs() const { return impl().weights.cols(); }
  Index nodes() const { return impl().weights.rows(); }
  const Grid& grid() const { return impl().grid; }
  const SomOptions& options() const { return impl().options; }
  const SomState& state() const { return impl().state; }

  /// The codebook, with one row a node, in the data's units.
  const Matrix<T>& weights() const { return impl().weights; }

  /// Whether distances are taken between standardized columns.
  bool is_standardized() const { return impl().scaling.is_standardized; }

  /// What each input is divided by in a distance: its standard deviation, or 1 if the map is not
  /// standardized.
  Vector<T> input_scales() const {
    if (is_standardized()) return impl().scaling.factors.cwiseInverse();
    return Vector<T>::Ones(inputs());
  }

  /// The number of rows that the weights came from, which further training weighs against its own rows. It is
  /// 0 for a new map and after set_weights().
  double prior_weight() const { return impl().prior.weight; }

  /// The number of outputs, which is 0 unless the map is supervised. Labels give one for each class.
  Index outputs() const { return impl().outputs.values.cols(); }
  Index classes() const { return outputs() == 1 ? 2 : outputs(); }

  /// Each node's outputs, one row a node: target values, or class probabilities.
  const Matrix<T>& node_outputs() const { return impl().outputs.values; }

  /// Each node's class on a supervised map.
  Eigen::VectorXi node_labels() const { return impl().decode_node_labels(); }

  /// Training continues from these weights. The scaling and the nodes' outputs stay.
  void set_weights(const DenseData auto& W) { impl().set_weights(detail::SharedView<T>(W)); }

  /// To restore a map, call this after set_weights().
  void set_state(const SomState& state) {
    detail::require_between("steps", state.steps, 0, detail::max_step_count);
    detail::require_between("epochs", state.epochs, 0, detail::max_step_count);
    impl().state = state;
  }

  /// Training decides the outputs, so the numbers of output and class names are not compared with them.
  void set_names(Names names) {
    detail::require_names("names.inputs", names.inputs, inputs());
    this->assign_names(std::move(names));
  }

  /// The best-matching unit of one sample; of equally near nodes, the lowest. Allocates nothing.
  int winner(const DenseData auto& x) const {
    const auto& map = impl();
    const auto sample = GANGLION_VECTOR_ARGUMENT("x", x, map.weights.cols());
    const kernel::FlushSubnormals flush;
    return map.match_sample(sample.data()).best_matching_unit;
  }

  /// The best-matching unit of each row. `threads` limits OpenMP's threads; 0 is its own limit.
  Eigen::VectorXi winners(const DenseData auto& X, int threads = 0) const {
    return search_rows(X, threads, false, false).winners;
  }

  /// Each row's distance from its best-matching unit, which is an anomaly score.
  Vector<T> distances(const DenseData auto& X, int threads = 0) const {
    return search_rows(X, threads, false, true).distances;
  }

  /// Best-matching units, second-nearest nodes and distances, in one pass.
  Matches<T> matches(const DenseData auto& X, int threads = 0) const {
    return search_rows(X, threads, true, true);
  }

  /// Writes the outputs of one sample's winner on a supervised map to y. Allocates nothing.
  void evaluate(const DenseData auto& x, auto&& y) const {
    impl().require_outputs();
    const int node = winner(x);
    detail::write_vector<T>("y", y, outputs(), [&](Index output) { return impl().get_output(node, output); });
  }

  /// The outputs of one sample.
  Vector<T> operator()(const DenseData auto& x) const {
    Vector<T> y(outputs());
    evaluate(x, y);
    return y;
  }

  /// The outputs of each row's winner on a supervised map.
  Matrix<T> predict(const DenseData auto& X, int threads = 0) const {
    return impl().predict(detail::SharedView<T>("X", X, inputs()), threads);
  }

  /// The class of each row's winner on a supervised map.
  Eigen::VectorXi classify(const DenseData auto& X, int threads = 0) const {
    return classify(X, node_labels(), threads);
  }

  /// For each row, the label of the nearest node whose label is 0 or more. See majority_labels().
  Eigen::VectorXi classify(const DenseData auto& X, const DenseData auto& node_labels,
                           int threads = 0) const {
    return impl().classify(detail::SharedView<T>("X", X, inputs()),
                           detail::copy_labels("node_labels", node_labels), threads);
  }

  /// One on-line step at the given rate, from 0 to 1, and radius. Returns the best-matching unit. Allocates
  /// nothing.
  int learn(const DenseData auto& x, double rate, double radius) {
    auto& map = impl();
    Ramp(rate).check("rate", 1);
    Ramp(radius).check("radius", detail::max_radius);
    return map.learn_sample(
        detail::VectorArgument<T>("x", x, map.weights.cols(), map.sample_copy.data()).data(), rate, radius);
  }

  /// The next step of the method's schedules, whose length must be set.
  int learn(const DenseData auto& x, const OnlineSom& method) {
    const auto& map = impl();
    detail::require_at_least("length", method.length, 1);
    detail::require(method.tolerance == 0, "tolerance: a single step does not take this option");
    const OnlineSom resolved = detail::resolve_defaults(method, map.grid, map.options);
    return learn(x, resolved.rate.at(map.state.steps, method.length),
                 resolved.radius.at(map.state.steps, method.length));
  }

 private:
  Matches<T> search_rows(const DenseData auto& X, int threads, bool finds_second,
                         bool computes_distances) const {
    return impl().search_rows(detail::SharedView<T>("X", X, inputs()), threads, finds_second,
                              computes_distances);
  }
};

}  // namespace ganglion
