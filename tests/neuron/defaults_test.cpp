// train() with no method.
#include <Eigen/Cholesky>

#include "ganglion/neuron.hpp"
#include "support/catch.hpp"

namespace neuron_defaults {

using Matrix = gn::Matrix<double>;
using Vector = gn::Vector<double>;

gn::Neuron<double> make_linear_neuron() {
  return gn::Neuron<double>(2, {.activation = gn::Activation::linear});
}

/// slope * x0 + x1 + offset, with uniform noise of standard deviation 0.058.
Vector make_targets(const Matrix& X, double slope = 2, double offset = 0) {
  const auto seed = static_cast<std::uint64_t>(1e6 * std::abs(X(0, 0)));
  return (slope * X.col(0) + X.col(1) + gn::Random(seed).uniform_matrix<double>(X.rows(), 1, -0.1, 0.1))
             .array() +
         offset;
}

TEST_CASE("A threshold or a sigmoid neuron learns AND, and then OR") {
  const Matrix X{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  for (const auto activation : {gn::Activation::threshold, gn::Activation::sigmoid}) {
    gn::Neuron<double> neuron(2, {.activation = activation});
    for (const Vector& Y : {Vector{{0, 0, 0, 1}}, Vector{{0, 1, 1, 1}}}) {
      CHECK(gn::train(neuron, X, Y).stop == gn::Stop::converged);
      CHECK(test::distance(neuron.predict(X), Y) < 1e-3);
    }
  }
}

TEMPLATE_TEST_CASE("A neuron recovers the weights that made its targets, under each activation", "", float,
                   double) {
  using T = TestType;
  using enum gn::Activation;
  gn::Matrix<T> X = gn::Random(1).uniform_matrix<T>(100, 3);
  X.col(2) *= 100;
  const gn::Vector<T> weights{{2, T(-1.5), T(0.03)}};
  for (const auto activation :
       {linear, saturating, tanh, sigmoid, gaussian, relu, softplus, silu, elu, gelu}) {
    CAPTURE(activation);
    const gn::NeuronOptions options{.activation = activation, .gain = 0.5};
    gn::Neuron<T> neuron(3, options);
    gn::train(neuron, X, gn::Neuron<T>(weights, T(0.5), options).predict(X));
    const T sign = activation == gaussian && neuron.threshold() < 0 ? -1 : 1;  // It is an even function.
    CHECK(test::distance(sign * neuron.weights(), weights) < 1e-3);
    CHECK(sign * neuron.threshold() == Approx(0.5).margin(1e-3));
  }
}

TEST_CASE("A neuron with a function of the user's is fitted") {
  const Matrix X = gn::Random(2).uniform_matrix<double>(50, 2);
  gn::Neuron<double> neuron(2);
  neuron.set_function([](double z) { return z * z * z; });
  gn::train(neuron, X, (X.col(0) + 2 * X.col(1)).array().cube());
  CHECK(test::distance(neuron.weights(), Eigen::Vector2d(1, 2)) < 1e-4);
}

TEST_CASE("A linear neuron solves the weighted normal equations") {
  const Matrix X = gn::Random(3).uniform_matrix<double>(400, 2);
  const Vector Y = make_targets(X, 2, 101325), weights = gn::Random(4).uniform_matrix<double>(400, 1, 0, 3);
  Eigen::MatrixX3d A(400, 3);
  A << X, -Vector::Ones(400);
  const Eigen::Matrix3Xd weighted = A.transpose() * weights.asDiagonal();
  const Eigen::Vector3d expected = weighted.lazyProduct(A).eval().llt().solve(weighted.lazyProduct(Y).eval());
  gn::Neuron<double> neuron = make_linear_neuron();
  const gn::Report report = gn::train(neuron, X, Y, {.sample_weights = weights});
  CHECK(test::distance(Eigen::Vector3d(neuron.weights()[0], neuron.weights()[1], neuron.threshold()),
                       expected) < 3e-3);
  CHECK(report.loss == Approx(gn::loss(neuron, X, Y, {.sample_weights = weights})));
  CHECK(report.held_out_loss.value_or(0) == Approx(0.058 * 0.058).epsilon(0.2));
}

TEST_CASE("An outlier costs a neuron one row, and a rare event that fits is kept") {
  Matrix X = gn::Random(5).uniform_matrix<double>(300, 2);
  X(3, 1) = 5000;
  Vector Y = make_targets(X);
  X(7, 0) = 9999;
  Y[8] = -1e6;
  gn::Neuron<double> neuron = make_linear_neuron();
  CHECK(gn::train(neuron, X, Y).method.contains("without 2 outliers"));
  CHECK(neuron.weights()[0] == Approx(2).margin(0.02));
  CHECK(neuron.weights()[1] == Approx(1).margin(1e-3));
}

TEST_CASE("Training a neuron again keeps what was learned, and yields to evidence") {
  const Matrix X = gn::Random(6).uniform_matrix<double>(500, 2);
  gn::Neuron<double> trained = make_linear_neuron();
  gn::train(trained, X, make_targets(X));
  for (std::uint64_t seed = 10; seed < 15; ++seed) {
    CAPTURE(seed);
    const auto measure_retraining = [&](gn::Index row_count, double half_width, double slope, double drift,
                                        double offset) {
      gn::Neuron<double> neuron = trained;
      const Matrix new_X = gn::Random(seed).uniform_matrix<double>(row_count, 2, -half_width, half_width);
      gn::train(neuron, new_X.array() + offset, make_targets(new_X, slope, drift));
      return test::distance(neuron.predict(X.array() + offset),
                            (slope * X.col(0) + X.col(1)).array() + drift);
    };
    CHECK(measure_retraining(1, 1, 2, 0, 0) < 0.03);
    CHECK(measure_retraining(5, 1, 2, 0, 0) < 0.03);
    CHECK(measure_retraining(50, 0.01, 2, 0, 0) < 0.03);
    CHECK(measure_retraining(12, 0.01, 2, 1, 0) < 0.08);
    CHECK(measure_retraining(60, 1, 3, 0, 0) < 0.08);
    CHECK(measure_retraining(100, 1, 2, 0, 100) < 0.08);
  }
  gn::Neuron<double> incremental = make_linear_neuron();
  const Vector Y = make_targets(X);
  for (gn::Index row = 0; row < 500; row += 10)
    gn::train(incremental, X.middleRows(row, 10), Y.segment(row, 10));
  CHECK(test::distance(incremental.weights(), trained.weights()) < 0.01);
}

}  // namespace neuron_defaults
