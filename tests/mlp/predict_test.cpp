#include <thread>

#include "mlp/oracle.hpp"
#include "support/allocations.hpp"

TEMPLATE_TEST_CASE("every way to predict equals the plain computation", "", float, double) {
  using T = TestType;
  gn::Random random(1);
  for (int trial = 0; trial < 48; ++trial) {
    const auto output = static_cast<Activation>(trial % gn::activation_count);
    const auto hidden = static_cast<Activation>(3 + random.below(8));
    const Index inputs = 1 + random.below(90), rows = 1 + random.below(trial % 4 == 0 ? 300 : 9);
    const Index outputs = (output == Activation::softmax || output == Activation::log_softmax ? 2 : 1) +
                          random.below(trial % 2 == 0 ? 3 : 40);
    gn::Mlp<T> net(
        {inputs, 1 + random.below(100), outputs},
        {.hidden = trial % 3 == 0 ? Activation::tanh : hidden, .output = output, .gains = trial % 5 == 0});
    net.randomize(-0.3, 0.3, random.bits());
    const gn::Matrix<T> X = random.uniform_matrix<T>(rows, inputs);
    const MatrixD expected = oracle::predict(net, X);
    const double tolerance = 100 * test::epsilon<T>;
    CAPTURE(trial);
    CHECK(test::distance(net.predict(X), expected) < tolerance);

    const Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic> column_major = X;
    CHECK(test::distance(net.predict(column_major), expected) < tolerance);
    gn::Matrix<T> padded = gn::Matrix<T>::Constant(rows, inputs + 1, test::nan<T>());
    padded.rightCols(inputs) = X;
    CHECK(test::distance(net.predict(padded.rightCols(inputs)), expected) < tolerance);
    CHECK(test::distance(net.predict(X + 0 * X), expected) < tolerance);

    Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic> single_outputs(rows, outputs);
    for (Index i = 0; i < rows; ++i) net.evaluate(column_major.row(i), single_outputs.row(i));
    CHECK(test::distance(single_outputs, expected) < tolerance);
    CHECK(test::distance(net(X.row(0)).transpose(), expected.row(0)) < tolerance);
  }
}

TEST_CASE("many wide rows give what single ones give, near the origin and far from it") {
  for (const float offset : {0.5F, 1e4F}) {
    auto [X, Y] = oracle::make_wave<float>(600, 70, 2);
    X.array() += offset;
    gn::Mlp<float> net({70, 9, 2});
    gn::train(net, X, Y, gn::Adam{}, {.epochs = 1});
    gn::Matrix<float> single_outputs(600, 2);
    for (Index i = 0; i < 600; ++i) net.evaluate(X.row(i), single_outputs.row(i));
    CHECK(test::distance(net.predict(X), single_outputs) < 1e-5);
  }
}

TEST_CASE("other scalar types run through Eigen") {
  gn::Mlp<long double> net({2, 5, 2});
  const gn::Matrix<long double> X = gn::Random(1).uniform_matrix<long double>(7, 2);
  CHECK(test::distance(net.predict(X), oracle::predict(net, X)) < 1e-14);
}

TEST_CASE("classify takes the largest output, or the side of a single one") {
  const MatrixD X{{-2, 1}, {3, 1}, {0.2, 0.3}};
  gn::Mlp<double> pair({2, 2}), bounded({2, 1}, {.output = Activation::tanh}), plain({2, 1});
  pair.set_weights(0, Eigen::Matrix2d::Identity());
  bounded.set_weights(0, MatrixD{{1, 0}});
  plain.set_weights(0, MatrixD{{1, 0}});
  CHECK(pair.classify(X) == Eigen::Vector3i(1, 0, 1));
  CHECK(bounded.classify(X) == Eigen::Vector3i(0, 1, 1));
  CHECK(plain.classify(X) == Eigen::Vector3i(0, 1, 0));
  CHECK(plain.predict(MatrixD(0, 2)).rows() == 0);
}

TEST_CASE("weights are in the user's units, whatever scaling is stored") {
  auto [X, Y] = oracle::make_wave<double>(50, 2, 2);
  X = 100 * X.array() + 30;
  Y = 7 * Y.array() - 40;
  for (const std::vector<Index>& sizes : {std::vector<Index>{2, 4, 2}, std::vector<Index>{2, 2}}) {
    gn::Mlp<double> net(sizes);
    gn::train(net, X, Y, gn::Adam{}, {.epochs = 2});
    const MatrixD before = net.predict(X);
    CHECK(test::distance(oracle::predict(net, X), before) < 1e-11);

    gn::Mlp<double> rebuilt(sizes);
    rebuilt.set_parameters(net.without_scaling().parameters());
    rebuilt.set_scaling(net.scaling());
    CHECK(test::distance(rebuilt.predict(X), before) == 0);

    const MatrixD weights = net.weights(0);
    net.set_weights(0, weights);
    CHECK(net.weights(0) == weights);
    CHECK(test::distance(net.predict(X), before) < 1e-11);

    CHECK(net.scaling().input_mean == rebuilt.scaling().input_mean);

    // A setter changes only what it names, and what it sets is what is computed.
    gn::Mlp<double> changed = net;
    changed.set_weights(0, 2 * weights);
    CHECK(test::distance(changed.weights(0), 2 * weights) < 1e-15);
    CHECK(test::distance(changed.thresholds(0), net.thresholds(0)) < 1e-13);
    CHECK(test::distance(changed.predict(X), oracle::predict(changed, X)) < 1e-11);

    // A scaling is fitted around weights in the user's units without changing the function.
    const Eigen::VectorXd parameters = net.parameters();
    net = gn::Mlp<double>(sizes);
    net.set_parameters(parameters);
    gn::train(net, X, Y, gn::Adam{.rate = 1e-15}, {.epochs = 1});
    CHECK(net.has_scaling());
    CHECK(test::distance(net.predict(X), before) < 1e-10);
  }
}

TEST_CASE("a setter keeps the scaling, and so the meaning of a rate") {
  auto [X, Y] = oracle::make_wave<float>(50, 2, 1);
  X = 100 * X.array() + 30;
  gn::Mlp<float> net({2, 4, 1});
  gn::train(net, X, Y, gn::Adam{}, {.epochs = 2});
  gn::Mlp<float> reassigned = net;
  reassigned.set_parameters(net.parameters());
  for (gn::Mlp<float>* model : {&net, &reassigned}) {
    for (Index row = 0; row < X.rows(); ++row) model->learn(X.row(row), Y.row(row), 0.05F);
  }
  CHECK(test::distance(reassigned.predict(X), net.predict(X)) < 1e-5);
}

TEST_CASE("a network is a value, and its const calls are thread-safe") {
  const auto data = oracle::make_wave<float>(200, 3, 2);
  auto first = std::make_unique<gn::Mlp<float>>(std::vector<Index>{3, 5000, 2});
  const gn::Matrix<float> before = first->predict(data.X);
  gn::Mlp<float> copy = *first;
  gn::train(copy, data.X, data.Y, gn::Adam{}, {.epochs = 1});
  CHECK(first->predict(data.X) == before);
  first.reset();

  const auto use = [&] {
    return std::make_tuple(copy.predict(data.X), copy(data.X.row(1)), copy.jacobian(data.X.row(2)));
  };
  std::vector<decltype(use())> results(4);
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (auto& result : results) threads.emplace_back([&] { result = use(); });
  for (std::thread& thread : threads) thread.join();
  for (const auto& result : results) CHECK((result == use()));
  CHECK(copy.predict(data.X) != before);
}

TEST_CASE("single samples allocate nothing, and tables only what they must") {
  if (!test::counts_allocations()) return;
  for (const Index unit_count : {9, 6000}) {
    gn::Mlp<float> net({4, unit_count, 3}, {.gains = true});
    const Eigen::MatrixXf X = gn::Random(1).uniform_matrix<float>(5, 4);
    Eigen::VectorXf y(3);
    Eigen::MatrixXf J(3, 4);
    const auto steps = [&] {
      net.evaluate(X.row(0), y);
      net.evaluate(2 * X.row(1), y);
      net.jacobian(X.row(2), J);
      net.learn(X.row(3), y, 1e-4F);
      net.learn(X.row(4), 2, 1e-4F);
    };
    CHECK(test::count_allocations(steps) == 0);
    CHECK(test::count_allocations([&] { y = net(X.row(0)); }) > 0);
  }

  const auto data = oracle::make_wave<float>(20000, 50, 1);
  const Eigen::MatrixXf column_major = data.X;
  const auto measure_allocated_fraction = [&](const auto& work) {
    const std::int64_t before = test::allocated_bytes();
    work();
    return static_cast<double>(test::allocated_bytes() - before) / 4e6;
  };
  gn::Mlp<float> net({50, 8, 1});
  CHECK(measure_allocated_fraction(
            [&] { gn::train(net, data.X, data.Y, gn::Adam{}, {.epochs = 1, .threads = 1}); }) < 0.1);
  CHECK(measure_allocated_fraction(
            [&] { gn::train(net, column_major, data.Y, gn::Adam{}, {.epochs = 1, .threads = 1}); }) < 1.1);
  CHECK(measure_allocated_fraction([&] { net.predict(column_major, 1); }) < 0.05);
}
