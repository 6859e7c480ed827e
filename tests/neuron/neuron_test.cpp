#include "ganglion/neuron.hpp"

#include "ganglion/core/random.hpp"
#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/threads.hpp"

using gn::Activation;

static_assert(gn::SupervisedModel<gn::Neuron<float>>);

TEMPLATE_TEST_CASE("A neuron's activations have the textbook's forms", "", float, double) {
  using T = TestType;
  const double k = 0.5, beta = 3, sigma = 1.5;
  for (int step = -33; step <= 33; step += 2) {
    const double z = step / 8.0;
    const auto compute_output = [z](Activation activation, double gain = 1) {
      // 2 x - 1 = z.
      const gn::Neuron<T> neuron({2}, 1, {.activation = activation, .gain = gain});
      return static_cast<double>(neuron(gn::Vector<T>::Constant(1, static_cast<T>((z + 1) / 2))));
    };
    const double tolerance = 8 * test::epsilon<T>;
    CHECK(compute_output(Activation::threshold) == (z > 0 ? 1 : 0));
    CHECK(compute_output(Activation::sign) == (z > 0 ? 1 : -1));
    CHECK(compute_output(Activation::saturating, k) == std::fmax(-1, std::fmin(1, k * z)));
    CHECK(std::abs(compute_output(Activation::tanh) - std::tanh(z)) < tolerance);
    CHECK(std::abs(compute_output(Activation::sigmoid, beta) - 1 / (1 + std::exp(-beta * z))) < tolerance);
    CHECK(std::abs(compute_output(Activation::gaussian, 1 / sigma) - std::exp(-z * z / (sigma * sigma))) <
          tolerance);
  }
}

TEST_CASE("fires_at_zero decides the output at a net input of 0") {
  for (const bool fires : {false, true}) {
    const gn::Neuron<double> step({1, 1}, 2, {.fires_at_zero = fires});
    const gn::Neuron<double> sign({1, 1}, 2, {.activation = Activation::sign, .fires_at_zero = fires});
    const gn::Matrix<double> X{{1, 1}, {1, 0.5}, {1, 1.5}};
    CHECK(test::distance(step.predict(X), Eigen::Vector3d(fires ? 1 : 0, 0, 1)) == 0);
    CHECK(sign(X.row(0)) == (fires ? 1 : -1));
  }
}

TEMPLATE_TEST_CASE("Huge net inputs saturate", "", float, double) {
  using T = TestType;
  for (const T z : {T(1e4), std::numeric_limits<T>::max()}) {
    const gn::Neuron<T> sigmoid(1, {.activation = Activation::sigmoid, .gain = 4});
    const gn::Neuron<T> hyperbolic(1, {.activation = Activation::tanh, .gain = 4});
    CHECK(sigmoid.activate(z) == Approx(1));
    CHECK(sigmoid.activate(-z) == Approx(0).margin(1e-30));
    CHECK(hyperbolic.activate(z) == Approx(1));
    CHECK(hyperbolic.activate(-z) == Approx(-1));
  }
}

TEST_CASE("Any callable can be the activation, and copies are independent") {
  gn::Neuron<double> neuron({1, 2}, 1, {.gain = 2});
  const gn::Neuron<double> copy = neuron;
  neuron.set_function([](double z) { return z * z * z; });
  const gn::Matrix<double> X{{1, 1}, {0, 0}};
  CHECK(neuron(X.row(0)) == 64);
  CHECK(test::distance(neuron.predict(X), Eigen::Vector2d(64, -8)) == 0);
  CHECK(copy(X.row(0)) == 1);
}

TEMPLATE_TEST_CASE("A neuron equals plain Eigen at unaligned sizes, in any layout", "", float, double) {
  using T = TestType;
  gn::Random random(1);
  for (const gn::Index inputs : {1, 3, 16, 17, 100, 1500}) {
    const gn::Vector<T> w = random.uniform_matrix<T>(inputs, 1);
    const gn::Neuron<T> neuron(w, T(0.25), {.activation = Activation::linear});
    const gn::Matrix<T> table = random.uniform_matrix<T>(71, inputs + 1);
    const auto X = table.rightCols(inputs);
    const Eigen::Matrix<T, -1, -1> column_major = X;
    const gn::Vector<T> y = neuron.predict(X), expected = X.lazyProduct(w);
    CHECK(test::distance(y, expected.array() - T(0.25)) < 4 * static_cast<double>(inputs) * test::epsilon<T>);
    CHECK(test::distance(y, neuron.predict(column_major)) == 0);
    for (const gn::Index row : {0, 33, 70}) CHECK(neuron(column_major.row(row)) == y[row]);
    CHECK(test::count_allocations([&] { neuron(X.row(2)); }) == 0);
    CHECK(neuron.predict(X.topRows(0)).size() == 0);
  }
}

TEST_CASE("McCulloch-Pitts gates have their truth tables") {
  const gn::Matrix<double> X{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  CHECK(test::distance(gn::and_gate<double>().predict(X), Eigen::Vector4d(0, 0, 0, 1)) == 0);
  CHECK(test::distance(gn::or_gate<double>().predict(X), Eigen::Vector4d(0, 1, 1, 1)) == 0);
  CHECK(test::distance(gn::nand_gate<double>().predict(X), Eigen::Vector4d(1, 1, 1, 0)) == 0);
  CHECK(test::distance(gn::nor_gate<double>().predict(X), Eigen::Vector4d(1, 0, 0, 0)) == 0);
  CHECK(test::distance(gn::not_gate<double>().predict(X.col(1)), Eigen::Vector4d(1, 0, 1, 0)) == 0);
  for (int bits = 0; bits < 8; ++bits) {
    const Eigen::Vector3d x(bits & 1, bits >> 1 & 1, bits >> 2);
    CHECK(gn::counting_gate<double>(3, 2)(x) == (x.sum() >= 2 ? 1 : 0));
  }
}

TEST_CASE("A neuron is a hyperplane") {
  const gn::Neuron<double> plane({3, 4}, 5);
  CHECK(plane.side(Eigen::Vector2d(3, 4)) == gn::Side::above);
  CHECK(plane.side(Eigen::Vector2d(3, -1)) == gn::Side::on);
  CHECK(plane.side(Eigen::Vector2d(0, 0)) == gn::Side::below);
  CHECK(std::string(to_string(gn::Side::below)) == "below");
  CHECK(plane.distance(Eigen::Vector2d(3, 4)) == Approx(4));
  CHECK(plane.distance(Eigen::Vector2d(0, 0)) == Approx(-1));
  CHECK(gn::Neuron<float>({3e30F, 4e30F}, 5e30F).distance(Eigen::Vector2f(0, 0)) == Approx(-1));
}

TEST_CASE("By Hebb's rule the weight between two active units grows by 1, and any other by 0") {
  const gn::Matrix<double> expected{{0, 1, 0, 0}, {1, 0, 0, 0}, {0, 0, 0, 0}, {0, 0, 0, 0}};
  CHECK(test::distance(gn::hebb(Eigen::RowVector4d(1, 1, 0, 0)), expected) == 0);

  gn::Neuron<double> neuron(2);
  neuron.learn(Eigen::Vector2d(1, 0), 1, 1);
  neuron.learn(Eigen::Vector2d(1, 1), 0, 1);
  CHECK(test::distance(neuron.weights(), Eigen::Vector2d(1, 0)) == 0);
}

TEST_CASE("Hebb's rule over many states equals plain Eigen") {
  const gn::Matrix<double> states = gn::Random(2).uniform_matrix<double>(300, 19);
  gn::Matrix<double> expected = 0.5 * states.transpose().lazyProduct(states);
  expected.diagonal().setZero();
  CHECK(test::distance(gn::hebb(states, 0.5), expected) < 1e-12);
}

TEST_CASE("One Hebbian pass learns AND on inputs of -1 and 1") {
  const gn::Matrix<double> X{{-1, -1, 1}, {-1, 1, 1}, {1, -1, 1}, {1, 1, 1}};
  const Eigen::Vector4d Y(-1, -1, -1, 1);
  gn::Neuron<double> neuron(3, {.activation = Activation::sign});
  CHECK(gn::train(neuron, X, Y, gn::Hebb{}).loss == 0);
  CHECK(test::distance(neuron.weights(), Eigen::Vector3d(2, 2, -2)) == 0);
  CHECK(gn::train(neuron, X, Y, gn::Hebb{.rate = 1e308}).stop == gn::Stop::diverged);
  CHECK(gn::train(neuron, X, Y, gn::Hebb{.rate = 0.5}, {.epochs = 2}).epochs == 2);
  CHECK(test::distance(neuron.weights(), Eigen::Vector3d(4, 4, -4)) == 0);
}

TEST_CASE("A neuron refuses bad input and is unchanged") {
  using Neuron = gn::Neuron<double>;
  CHECK_ERROR("inputs", Neuron{0});
  CHECK_ERROR("softmax", Neuron(2, {.activation = Activation::softmax}));
  CHECK_ERROR("log_softmax", Neuron(2, {.activation = Activation::log_softmax}));
  CHECK_ERROR("activation", Neuron(2, {.activation = static_cast<Activation>(gn::activation_count)}));
  CHECK_ERROR("alpha", Neuron(2, {.activation = Activation::relu, .alpha = 0}));
  CHECK_ERROR("alpha", Neuron(2, {.activation = Activation::elu, .alpha = test::nan<double>()}));
  CHECK_ERROR("alpha", gn::Neuron<float>(2, {.activation = Activation::elu, .alpha = 1e300}));
  CHECK_ERROR("gain", Neuron(2, {.gain = 0}));
  CHECK_ERROR("fires_at_zero", Neuron(2, {.activation = Activation::tanh, .fires_at_zero = true}));
  CHECK_ERROR("hyperplane", Neuron(2).distance(Eigen::Vector2d(1, 1)));
  CHECK_ERROR("min_active_count", gn::counting_gate<double>(2, 3));

  Neuron neuron({0, 2}, 3);
  gn::Matrix<double> X = gn::Matrix<double>::Ones(10000, 2);
  X(7654, 0) = test::infinity<double>();
  CHECK_ERROR("row 7654, column 0", neuron.predict(X));
  CHECK_ERROR("row 7654, column 0", gn::train(neuron, X, X.col(1)));
  CHECK_ERROR("column 0", neuron(X.row(7654)));
  CHECK_ERROR("column 0", neuron.learn(X.row(7654), 1, 1));
  CHECK_ERROR("weights", neuron.set_weights(X.row(7654)));
  CHECK_ERROR("threshold", neuron.set_threshold(test::nan<double>()));
  CHECK_ERROR("transposed", neuron.predict(X.transpose()));
  CHECK_ERROR("vector of 2", neuron(Eigen::Vector3d(1, 2, 3)));
  CHECK_ERROR("sum", neuron(Eigen::Vector2d(0, 1e308)));
  CHECK_ERROR("rate", neuron.learn(Eigen::Vector2d(1, 1e300), 1, 1e300));
  CHECK_ERROR("rate", neuron.learn(Eigen::Vector2d(1, 1), 1, -1));
  CHECK_ERROR("activity", neuron.learn(Eigen::Vector2d(1, 1), Eigen::Vector2d(1, 1), 1));
  CHECK_ERROR("names.inputs", neuron.set_names({.inputs = {"one"}}));
  CHECK(test::distance(neuron.weights(), Eigen::Vector2d(0, 2)) == 0);
  CHECK(neuron.threshold() == 3);
}

TEMPLATE_TEST_CASE("A neuron computes ELU, GELU and any leaky slope", "", float, double) {
  using T = TestType;
  const gn::Vector<T> z{{-3, T(-0.5), 0, T(0.25), 2}};
  const auto check_outputs = [&](const gn::NeuronOptions& options, const auto& formula) {
    CAPTURE(options.activation);
    const gn::Neuron<T> neuron({1}, 0, options);
    const Eigen::VectorXd expected = (options.gain * z.template cast<double>()).unaryExpr(formula);
    CHECK(test::distance(neuron.predict(z), expected) < 16 * test::epsilon<T>);
    CHECK(std::abs(neuron(z.head(1)) - expected[0]) < 16 * test::epsilon<T>);
  };
  check_outputs({.activation = Activation::leaky_relu}, [](double v) { return v > 0 ? v : 0.01 * v; });
  check_outputs({.activation = Activation::leaky_relu, .alpha = -0.5},
                [](double v) { return v > 0 ? v : -0.5 * v; });
  check_outputs({.activation = Activation::elu}, [](double v) { return v > 0 ? v : std::expm1(v); });
  check_outputs({.activation = Activation::elu, .gain = 2, .alpha = 3},
                [](double v) { return v > 0 ? v : 3 * std::expm1(v); });
  check_outputs({.activation = Activation::gelu},
                [](double v) { return v * std::erfc(-v / std::numbers::sqrt2) / 2; });
  check_outputs({.activation = Activation::gelu_tanh}, [](double v) {
    return v / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (v + 0.044715 * v * v * v)));
  });
}

TEST_CASE("A neuron trains on labels, and classifies by the middle of its output range") {
  const gn::Matrix<double> X{{-1, -1, 1}, {-1, 1, 1}, {1, -1, 1}, {1, 1, 1}};
  const Eigen::VectorXi labels{{0, 0, 0, 1}};
  gn::Neuron<double> neuron(3, {.activation = Activation::tanh, .gain = 0.1});
  const gn::Report report = gn::train(neuron, X, labels, gn::Hebb{}, {.loss = gn::Loss::squared});
  CHECK(test::distance(neuron.weights(), Eigen::Vector3d(2, 2, -2)) == 0);
  CHECK(neuron.classify(X) == labels);
  CHECK(report.loss == Approx((neuron.predict(X) - Eigen::Vector4d(-1, -1, -1, 1)).squaredNorm() / 4));
  CHECK(gn::loss(neuron, X, labels) == Approx(report.loss));
  CHECK(gn::Neuron<double>({1}, 0, {.activation = Activation::linear}).classify(Eigen::Vector2d(0.4, 0.6)) ==
        Eigen::Vector2i(0, 1));
  neuron.learn(X.row(0), 1, 0);
  CHECK(test::distance(neuron.weights(), Eigen::Vector3d(2, 2, -2)) == 0);
}

TEST_CASE("A neuron's predictions do not depend on the thread count") {
  gn::Random random(3);
  const gn::Matrix<float> X = random.uniform_matrix<float>(300000, 1);
  const gn::Neuron<float> neuron({2}, 0.5F, {.activation = Activation::tanh});
  gn::Vector<float> threaded;
  CHECK(test::starts_thread([&] { threaded = neuron.predict(X, 2); }));
  CHECK(threaded == neuron.predict(X, 1));
}
