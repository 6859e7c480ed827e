// Each model with options that are not its defaults. A new model joins SUBJECTS, with:
//   make_model(seed)   a new model of 3 inputs
//   method             a method of train() whose result depends on the model's or the options' seed
// A model that is not a gn::SupervisedModel also defines the three calls of Supervised.
#pragma once

#include "ganglion/ganglion.hpp"
#include "support/catch.hpp"

namespace contract {

using MatrixF = gn::Matrix<float>;
using VectorF = gn::Vector<float>;

inline MatrixF make_uniform_inputs(std::uint64_t seed) {
  return gn::Random(seed).uniform_matrix<float>(24, 3);
}

template <class Subject>
struct Supervised {  // NOLINT(bugprone-crtp-constructor-accessibility): it has static members only.
  static MatrixF make_inputs(std::uint64_t seed) { return make_uniform_inputs(seed); }

  /// The labels do not depend on X's values, so that a bad input is the only fault.
  static auto make_labels(gn::Index row_count) {
    std::vector<int> labels;
    labels.reserve(static_cast<std::size_t>(row_count));
    for (gn::Index row = 0; row < row_count; ++row) labels.push_back(row % 3 == 0 ? 1 : 0);
    return labels;
  }

  static gn::Report train_model(auto& model, const auto& X, const gn::TrainOptions& options) {
    return gn::train(model, X, make_labels(gn::detail::as_eigen(X).rows()), Subject::method, options);
  }

  static void learn_sample(auto& model, const auto& x) { model.learn(x, 1, 0.1F); }
  static MatrixF predict_outputs(const auto& model, const auto& X) { return model.predict(X); }
};

struct Mlp : Supervised<Mlp> {
  static inline const gn::Adam method{.batch = 5};
  static gn::Mlp<float> make_model(std::uint64_t seed) {
    return gn::Mlp<float>({3, 4, 2}, {.hidden = gn::Activation::elu,
                                      .output_thresholds = false,
                                      .gains = true,
                                      .seed = seed,
                                      .alphas = {0.5}});
  }
};

struct Neuron : Supervised<Neuron> {
  static inline const gn::Hebb method{};
  static gn::Neuron<float> make_model(std::uint64_t seed) {
    return {make_uniform_inputs(seed).row(0), 0.3F, {.activation = gn::Activation::tanh, .gain = 0.1}};
  }
};

struct Perceptron : Supervised<Perceptron> {
  static inline const gn::PerceptronRule method{.rate = 0.01};
  static gn::Perceptron<float> make_model(std::uint64_t seed) {
    return gn::Perceptron<float>(3, 2,
                                 {.activation = gn::Activation::sign, .fires_at_zero = true, .seed = seed});
  }
};

struct Cmac : Supervised<Cmac> {
  static inline const gn::Lms method{};
  static gn::Cmac<float> make_model(std::uint64_t seed) {
    return gn::Cmac<float>({{-1, 1, 4}, {-1, 1, 6, true}, {-1, 0.7, 3, false, true}},
                           {.layers = 3,
                            .hash_size = 30,
                            .checked = true,
                            .outputs = 2,
                            .field = gn::Field::linear,
                            .shifts = gn::Shifts::diagonal,
                            .credit = true,
                            .leakage = 0.01,
                            .seed = seed});
  }
};

struct Rbf : Supervised<Rbf> {
  static inline const gn::detail::Trainer<gn::Rbf<float>>::DefaultMethod method{};
  static gn::Rbf<float> make_model(std::uint64_t seed) {
    return {3, 5, 2, {.basis = gn::Basis::wavelet, .seed = seed}};
  }
};

struct Som {
  // The schedule spans several calls, so the map's step count matters.
  static inline const gn::OnlineSom method{.length = 500};
  static gn::Som<float> make_model(std::uint64_t seed) {
    return {3,
            gn::Grid::hexagonal(2, 3).wrapped(),
            {gn::Distance::manhattan, gn::Neighbourhood::cut_gaussian, gn::SomStart::samples, true, seed}};
  }
  static MatrixF make_inputs(std::uint64_t seed) { return make_uniform_inputs(seed); }
  static gn::Report train_model(gn::Som<float>& som, const auto& X, const gn::TrainOptions& options) {
    return gn::train(som, X, method, options);
  }
  static void learn_sample(gn::Som<float>& som, const auto& x) { som.learn(x, method); }
  static MatrixF predict_outputs(const gn::Som<float>& som, const auto& X) { return som.distances(X); }
};

struct Hopfield {
  static inline const gn::Hebb method{.rate = 0.01};
  static gn::Hopfield<float> make_model(std::uint64_t seed) {
    gn::Hopfield<float> memory(3);
    memory.set_thresholds(make_uniform_inputs(seed).row(0));
    return memory;
  }
  static MatrixF make_inputs(std::uint64_t seed) { return make_uniform_inputs(seed).array().sign(); }

  // Storing always takes one pass, and the model has no learn().
  static gn::Report train_model(gn::Hopfield<float>& memory, const auto& X, gn::TrainOptions options) {
    options.epochs.reset();
    return gn::train(memory, X, method, options);
  }
  static void learn_sample(gn::Hopfield<float>& memory, const auto& x) {
    gn::train(memory, gn::detail::as_eigen(x).reshaped().transpose(), method);
  }
  static MatrixF predict_outputs(const gn::Hopfield<float>& memory, const auto& X) {
    return memory.predict(X);
  }
};

/// A model that has been trained and named.
template <class Subject>
auto make_trained_model(std::uint64_t seed) {
  auto model = Subject::make_model(seed);
  Subject::train_model(model, Subject::make_inputs(1), {.epochs = 3, .seed = seed});
  model.set_names({{"<b>&\"*/=1+1", "L\xC3\xA4nge", "two\nlines"}});
  return model;
}

}  // namespace contract

#define SUPERVISED_SUBJECTS \
  contract::Mlp, contract::Neuron, contract::Perceptron, contract::Cmac, contract::Rbf
#define TRAINABLE_SUBJECTS SUPERVISED_SUBJECTS, contract::Som
#define SUBJECTS TRAINABLE_SUBJECTS, contract::Hopfield
