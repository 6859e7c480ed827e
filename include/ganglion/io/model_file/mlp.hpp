#pragma once

#include "ganglion/io/model_file/archive.hpp"
#include "ganglion/models/mlp/mlp.hpp"

namespace ganglion::detail {

template <class T>
struct StoredLayer {
  Matrix<T> weights;
  Vector<T> thresholds, gains;  ///< Empty where the layer has none.
};

template <class Archive, class T>
void visit_fields(Archive& archive, StoredLayer<T>& layer) {
  archive("weights", layer.weights)("thresholds", layer.thresholds)("gains", layer.gains);
}

template <class Archive, class T>
void visit_fields(Archive& archive, Scaling<T>& scaling) {
  archive("input_mean", scaling.input_mean)("input_factor", scaling.input_factor);
  archive("output_mean", scaling.output_mean)("output_spread", scaling.output_spread);
}

template <class Archive>
void visit_mlp_options(Archive& archive, MlpOptions& options) {
  archive("hidden", options.hidden)("output", options.output)("activations", options.activations);
  archive.visit_since(2, "alphas", options.alphas, {});
  archive("hidden_thresholds", options.hidden_thresholds)("output_thresholds", options.output_thresholds);
  archive("gains", options.gains)("seed", options.seed);
}

template <class T>
struct Stored<Mlp<T>> {
  static constexpr const char* kind = "mlp";

  MlpOptions options;
  bool is_untrained = false;
  Scaling<T> scaling;
  std::vector<StoredLayer<T>> layers;
  NetworkPrior prior;

  Stored() = default;

  explicit Stored(const Mlp<T>& net)
      : options(net.options()), is_untrained(net.is_untrained()), prior(get_impl(net).prior) {
    if (net.has_scaling()) scaling = net.scaling();
    const T* const parameters = get_impl(net).parameters.data();
    for (const Layer& layer : get_impl(net).layers) {
      const Index count = layer.unit_count;
      layers.push_back(
          {kernel::copy_to_matrix<T>({parameters + layer.weight_offset, count, layer.input_count, 1, count}),
           -Vector<T>::Map(parameters + layer.bias_offset, layer.has_bias ? count : 0),
           Vector<T>::Map(parameters + layer.gain_offset, layer.has_gain ? count : 0)});
    }
  }

  template <class Archive>
  void visit_fields(Archive& archive) {
    visit_mlp_options(archive, options);
    archive("fresh", is_untrained)("scaling", scaling)("layers", layers);
    archive.visit_since(2, "prior_weight", prior.weight, 0.0);
    archive.visit_since(2, "prior_loss", prior.loss, 0.0);
    archive.visit_since(2, "prior_input_means", prior.input_means, {});
    archive.visit_since(2, "prior_input_deviations", prior.input_deviations, {});
  }

  Mlp<T> build_model() const {
    std::vector<Index> sizes;
    for (const StoredLayer<T>& layer : layers) {
      if (sizes.empty()) sizes.push_back(layer.weights.cols());
      require_shape("weights", layer.weights.rows(), layer.weights.cols(), layer.weights.rows(),
                    sizes.back());
      sizes.push_back(layer.weights.rows());
    }
    Mlp<T> net(sizes, options);
    Network<T>& network = get_impl(net);
    Buffer<T> parameters(network.parameter_count);
    for (Index l = 0; l < net.layers(); ++l) {
      const Layer& layer = network.layer(l);
      const auto& [weights, thresholds, gains] = layers[to_size(l)];
      require_length("thresholds", thresholds, layer.has_bias ? layer.unit_count : 0);
      require_length("gains", gains, layer.has_gain ? layer.unit_count : 0);
      kernel::copy_rows(make_view(weights).transposed(), &parameters[layer.weight_offset], layer.unit_count);
      parameters.vector().segment(layer.bias_offset, thresholds.size()) = -thresholds;
      parameters.vector().segment(layer.gain_offset, gains.size()) = gains;
    }
    // Training treats the constructor's weights differently from assigned ones.
    if (!is_untrained || parameters.vector() != network.parameters.vector()) network.mark_modified();
    network.parameters = std::move(parameters);
    if (scaling.input_mean.size() + scaling.input_factor.size() + scaling.output_mean.size() +
            scaling.output_spread.size() >
        0)
      net.set_scaling(scaling);
    check_prior(net.inputs());
    network.prior = prior;
    return net;
  }

  void check_prior(Index input_count) const {
    require_non_negative("prior_weight", prior.weight);
    require_non_negative("prior_loss", prior.loss);
    const Index count = std::ssize(prior.input_means);
    require(count == 0 || count == input_count, "prior_input_means: expected 0 or ", input_count,
            " values, got ", count);
    require(std::ssize(prior.input_deviations) == count, "prior_input_deviations: expected ", count,
            " values, got ", prior.input_deviations.size());
    for (const double mean : prior.input_means)
      require_finite_number("prior_input_means", static_cast<T>(mean));
    for (const double deviation : prior.input_deviations)
      require_non_negative("prior_input_deviations", deviation);
  }
};

}  // namespace ganglion::detail
