#pragma once

#include "ganglion/io/model_file/archive.hpp"
#include "ganglion/models/som/som.hpp"

namespace ganglion::detail {

template <class T>
struct Stored<Som<T>> {
  static constexpr const char* kind = "som";

  Index rows = 0, columns = 0;
  bool hexagonal = false, wrapped = false;
  SomOptions options;
  SomState state;
  Matrix<T> weights;
  MapScaling<T> scaling;
  SomPrior prior;
  Vector<T> node_fractions;
  SomOutputs<T> outputs;

  Stored() = default;

  explicit Stored(const Som<T>& som)
      : rows(som.grid().rows()),
        columns(som.grid().columns()),
        hexagonal(som.grid().is_hexagonal()),
        wrapped(som.grid().is_wrapped()),
        options(som.options()),
        state(som.state()),
        weights(som.weights()),
        scaling(get_impl(som).scaling),
        prior(get_impl(som).prior),
        node_fractions(prior.node_fractions.cast<T>()),
        outputs(get_impl(som).outputs) {}

  template <class Archive>
  void visit_fields(Archive& archive) {
    archive("rows", rows)("columns", columns)("hexagonal", hexagonal)("wrapped", wrapped);
    archive("distance", options.distance)("neighbourhood", options.neighbourhood)("start", options.start);
    archive("missing", options.missing)("seed", options.seed);
    archive("initialized", state.initialized)("steps", state.steps)("epochs", state.epochs)("weights",
                                                                                            weights);
    archive.visit_since(2, "standardized", scaling.is_standardized, false);
    archive.visit_since(2, "input_factors", scaling.factors, {});
    archive.visit_since(2, "prior_weight", prior.weight, 0.0);
    archive.visit_since(2, "prior_node_fractions", node_fractions, {});
    archive.visit_since(2, "prior_distance", prior.mean_distance, 0.0);
    archive.visit_since(2, "prior_radius", prior.radius, 0.0);
    archive.visit_since(2, "provisional", prior.is_provisional, false);
    archive.visit_since(2, "node_outputs", outputs.values, {});
    archive.visit_since(2, "target_factors", outputs.factors, {});
    archive.visit_since(2, "has_labels", outputs.has_labels, false);
  }

  Som<T> build_model() const {
    const Grid planar_grid = hexagonal ? Grid::hexagonal(rows, columns) : Grid::rectangular(rows, columns);
    require_shape("weights", weights.rows(), weights.cols(), planar_grid.nodes(), weights.cols());
    Som<T> som(weights.cols(), wrapped ? planar_grid.wrapped() : planar_grid, options);
    check_scaling();
    check_prior();
    check_outputs();
    SomImpl<T>& map = get_impl(som);
    map.scaling = scaling;
    som.set_weights(weights);
    som.set_state(state);
    map.prior = prior;
    map.prior.node_fractions = node_fractions.template cast<double>();
    map.outputs = outputs;
    return som;
  }

 private:
  static void check_factors(const char* name, const Vector<T>& factors, Index count) {
    require(factors.size() == count, name, ": expected ", count, " values, got ", factors.size());
    for (const T factor : factors) {
      require_positive(name, factor);
      require_positive(name, 1 / factor);
    }
  }

  void check_scaling() const {
    if (!scaling.is_standardized && scaling.factors.size() == 0) return;
    check_factors("input_factors", scaling.factors, weights.cols());
    require(scaling.is_standardized || (scaling.factors.array() == scaling.factors[0]).all(),
            "input_factors: expected equal values, since standardized is false, got different ones");
  }

  void check_prior() const {
    const auto check_range = [](const char* name, double value, double max_value) {
      require(is_finite(value) && value >= 0 && value <= max_value, name, ": expected 0 to ", max_value,
              ", got ", value);
    };
    check_range("prior_weight", prior.weight, static_cast<double>(max_step_count));
    check_range("prior_radius", prior.radius, max_radius);
    require_non_negative("prior_distance", prior.mean_distance);
    require(node_fractions.size() == 0 || node_fractions.size() == weights.rows(),
            "prior_node_fractions: expected 0 or ", weights.rows(), " values, got ", node_fractions.size());
    for (const double fraction : node_fractions) check_range("prior_node_fractions", fraction, 1);
  }

  void check_outputs() const {
    const Matrix<T>& values = outputs.values;
    require_shape("node_outputs", values.rows(), values.cols(), values.cols() > 0 ? weights.rows() : 0,
                  values.cols());
    require_finite_values("node_outputs", values.data(), values.size());
    check_factors("target_factors", outputs.factors, values.cols());
  }
};

}  // namespace ganglion::detail
