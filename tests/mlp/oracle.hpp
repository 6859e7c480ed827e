// The network and its losses in plain scalar code, from the public accessors single_process.
#pragma once

#include <cmath>
#include <numbers>

#include "ganglion/mlp.hpp"
#include "support/catch.hpp"

namespace oracle {

using gn::Activation;
using gn::Index;
using MatrixD = gn::Matrix<double>;

inline double activate(Activation f, double alpha, double z) {
  switch (f) {
    case Activation::threshold: return z > 0 ? 1 : 0;
    case Activation::sign: return z > 0 ? 1 : -1;
    case Activation::saturating: return std::fmax(-1, std::fmin(1, z));
    case Activation::tanh: return std::tanh(z);
    case Activation::sigmoid: return 1 / (1 + std::exp(-z));
    case Activation::gaussian: return std::exp(-z * z);
    case Activation::relu: return z > 0 ? z : 0;
    case Activation::leaky_relu: return z > 0 ? z : alpha * z;
    case Activation::softplus: return std::log1p(std::exp(z));
    case Activation::silu: return z / (1 + std::exp(-z));
    case Activation::elu: return z > 0 ? z : alpha * std::expm1(z);
    case Activation::gelu: return z * std::erfc(-z / std::numbers::sqrt2) / 2;
    case Activation::gelu_tanh:
      return z / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (z + 0.044715 * z * z * z)));
    case Activation::log_softmax:
    case Activation::softmax: return std::exp(z);
    default: return z;
  }
}

template <class T>
MatrixD predict(const gn::Mlp<T>& net, const gn::Matrix<T>& X) {
  MatrixD values = X.template cast<double>();
  for (Index layer = 0; layer < net.layers(); ++layer) {
    const gn::Matrix<T> weights = net.weights(layer);
    const gn::Vector<T> thresholds = net.thresholds(layer), gains = net.gains(layer);
    MatrixD next(X.rows(), weights.rows());
    for (Index i = 0; i < X.rows(); ++i) {
      double total = 0;
      for (Index j = 0; j < weights.rows(); ++j) {
        double z = -static_cast<double>(thresholds[j]);
        for (Index k = 0; k < weights.cols(); ++k) z += static_cast<double>(weights(j, k)) * values(i, k);
        total += next(i, j) =
            activate(net.activation(layer), net.alpha(layer), static_cast<double>(gains[j]) * z);
      }
      if (net.activation(layer) == Activation::softmax) next.row(i) /= total;
      if (net.activation(layer) == Activation::log_softmax) next.row(i) = (next.row(i) / total).array().log();
    }
    values = next;
  }
  return values;
}

inline double compute_loss(const MatrixD& P, const MatrixD& Y, const gn::TrainOptions& options) {
  double sum = 0, total_weight = 0;
  for (Index i = 0; i < P.rows(); ++i) {
    const double weight = options.sample_weights.size() > 0 ? options.sample_weights[i] : 1,
                 delta = options.huber_delta;
    total_weight += weight;
    for (Index j = 0; j < P.cols(); ++j) {
      const double p = P(i, j), t = Y(i, j), e = std::abs(p - t);
      double value = e * e;
      if (options.loss == gn::Loss::absolute) value = e;
      if (options.loss == gn::Loss::huber) value = e <= delta ? e * e / 2 : delta * (e - delta / 2);
      if (options.loss == gn::Loss::binary_cross_entropy)
        value = -t * std::log(p) - (1 - t) * std::log(1 - p);
      if (options.loss == gn::Loss::cross_entropy) value = -t * std::log(p) * static_cast<double>(P.cols());
      sum += weight * value;
    }
  }
  return sum / total_weight / static_cast<double>(P.cols());
}

/// The gradient of that loss by central differences.
inline Eigen::VectorXd compute_gradient(gn::Mlp<double> net, const MatrixD& X, const MatrixD& Y,
                                        const gn::TrainOptions& options = {}) {
  const Eigen::VectorXd origin = net.parameters();
  Eigen::VectorXd derivatives = Eigen::VectorXd::Zero(origin.size());
  for (Index i = 0; i < origin.size(); ++i) {
    for (const double step : {1e-6, -1e-6}) {
      Eigen::VectorXd perturbed = origin;
      perturbed[i] += step;
      net.set_parameters(perturbed);
      derivatives[i] += compute_loss(predict(net, X), Y, options) / (2 * step);
    }
  }
  return derivatives;
}

template <class T>
struct Data {
  gn::Matrix<T> X, Y;
};

/// Inputs uniform in [-1, 1]; target j is sin(frequency * x0 + j) times a slowly varying function of the last
/// input.
template <class T>
Data<T> make_wave(Index rows, Index inputs, Index outputs, double noise = 0, std::uint64_t seed = 1,
                  double frequency = 3) {
  gn::Random random(seed);
  Data<T> data{random.uniform_matrix<T>(rows, inputs), gn::Matrix<T>(rows, outputs)};
  for (Index i = 0; i < rows; ++i) {
    for (Index j = 0; j < outputs; ++j) {
      const double clean =
          std::sin(frequency * data.X(i, 0) + static_cast<double>(j)) * (1 + data.X(i, inputs - 1) / 4);
      data.Y(i, j) = static_cast<T>(clean + noise * random.normal());
    }
  }
  return data;
}

template <class T>
Data<T> make_xor() {
  return {gn::Matrix<T>{{0, 0}, {0, 1}, {1, 0}, {1, 1}}, gn::Vector<T>{{0, 1, 1, 0}}};
}

/// The quadrant of each row's first two inputs, with the last two merged.
template <class T>
Eigen::VectorXi make_three_classes(const gn::Matrix<T>& X) {
  Eigen::VectorXi labels(X.rows());
  for (Index i = 0; i < X.rows(); ++i) labels[i] = X(i, 0) > 0 ? 2 : X(i, 1) > 0 ? 1 : 0;
  return labels;
}

}  // namespace oracle

using gn::Activation;
using gn::Index;
using oracle::MatrixD;
