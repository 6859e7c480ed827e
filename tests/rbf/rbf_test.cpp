#include "ganglion/rbf.hpp"

#include <Eigen/Cholesky>

#include "../../examples/support/peaks.hpp"
#include "rbf/oracle.hpp"
#include "support/allocations.hpp"
#include "support/threads.hpp"

using rbf_oracle::make_random_network;

static_assert(gn::DifferentiableModel<gn::Rbf<float>>);

TEMPLATE_TEST_CASE("An Rbf's outputs follow the formula at random sizes", "", float, double) {
  using T = TestType;
  gn::Random random(1);
  for (int trial = 0; trial < 60; ++trial) {
    const gn::Index inputs = 1 + random.below(19), units = 1 + random.below(70),
                    outputs = 1 + random.below(4);
    const auto net = make_random_network<T>(inputs, units, outputs, gn::Basis(trial % 2), random);
    const gn::Matrix<T> X = random.uniform_matrix<T>(1 + random.below(40), inputs);
    const Eigen::MatrixXd expected = rbf_oracle::compute_outputs(net, X);
    const double tolerance = 200 * test::epsilon<T>;
    CHECK(test::distance(net.predict(X), expected) < tolerance);
    CHECK(test::distance(net.predict(Eigen::Matrix<T, -1, -1>(X)), expected) < tolerance);
    CHECK(test::distance(net(X.row(0)).transpose(), expected.row(0)) < tolerance);
  }
}

TEST_CASE("Far from every center, only the threshold remains") {
  gn::Random random(2);
  const auto net = make_random_network<float>(2, 9, 1, gn::Basis(GENERATE(0, 1)), random);
  CHECK(net(Eigen::Vector2f(3e38f, -3e38f))[0] == -net.thresholds()[0]);
}

TEST_CASE("Training solves the weighted ridge equations, and keeps given centers and widths") {
  gn::Random random(3);
  auto net = make_random_network<double>(3, 11, 2, gn::Basis(GENERATE(0, 1)), random);
  const gn::Rbf<double> before = net;
  const gn::Matrix<double> X = random.uniform_matrix<double>(5000, 3),
                           Y = random.uniform_matrix<double>(5000, 2, 4, 9);
  const Eigen::VectorXd weights = random.uniform_matrix<double>(5000, 1, 0, 3);
  const gn::Report report = gn::train(net, X, Y, {.weight_decay = 1e-3, .sample_weights = weights});

  Eigen::MatrixXd A = Eigen::MatrixXd::Constant(5000, 12, -1);
  A.leftCols(11) = rbf_oracle::compute_hidden_values(before, X);
  const Eigen::MatrixXd weighted = (weights / weights.sum()).asDiagonal() * A;
  Eigen::MatrixXd normal = weighted.transpose().lazyProduct(A);
  normal.diagonal().head(11).array() += 1e-3;
  const Eigen::MatrixXd solution = normal.ldlt().solve(weighted.transpose().lazyProduct(Y));
  CHECK(test::distance(net.weights().transpose(), solution.topRows(11)) < 1e-10);
  CHECK(test::distance(net.thresholds().transpose(), solution.row(11)) < 1e-10);
  CHECK(report.loss ==
        Approx(weights.dot((A.lazyProduct(solution) - Y).rowwise().squaredNorm()) / weights.sum() / 2));
  CHECK((net.centres() == before.centres() && net.widths() == before.widths()));
}

TEST_CASE("The centers are the means of the rows nearest to them") {
  gn::Matrix<double> X = gn::Random(4).uniform_matrix<double>(300, 2);
  X.topRows(100).array() += 50;
  gn::Rbf<double> net(2, 2);
  gn::train(net, X, X.col(0));
  const gn::Index distant = net.centres()(0, 0) > 25 ? 0 : 1;
  CHECK(test::distance(net.centres().row(distant), X.topRows(100).colwise().mean()) < 1e-10);
  CHECK(test::distance(net.centres().row(1 - distant), X.bottomRows(200).colwise().mean()) < 1e-10);
}

TEST_CASE("With defaults an Rbf fits the peaks surface, in any units") {
  auto data = example::sample_peaks<float>(2000, 1), test_data = example::sample_peaks<float>(1000, 2);
  for (auto* table : {&data, &test_data}) {
    table->X.col(0) = table->X.col(0).array() * 1e6f + 3e7f;
    table->Y.array() += 100;
  }
  gn::Rbf<float> net(2, 200, 1, {.basis = gn::Basis(GENERATE(0, 1)), .seed = GENERATE(0U, 1U)});
  CHECK(gn::train(net, data.X, data.Y).stop == gn::Stop::converged);
  CHECK(gn::rmse(test_data.Y, net.predict(test_data.X)) < 0.02);
}

TEST_CASE("The chosen decay keeps more units than rows from fitting the noise") {
  gn::Random random(GENERATE(1U, 2U, 3U));
  const gn::Matrix<double> X = random.uniform_matrix<double>(60, 1, -3, 3),
                           test_data = random.uniform_matrix<double>(500, 1, -2.5, 2.5);
  const gn::Matrix<double> Y = X.array().sin() + random.uniform_matrix<double>(60, 1, -0.5, 0.5).array();
  gn::Rbf<double> net(1, 80);
  gn::train(net, X, Y);
  CHECK(gn::rmse(test_data.array().sin(), net.predict(test_data)) < 0.2);  // The noise's is 0.29.
}

TEST_CASE("An Rbf fits XOR and degenerate tables") {
  const gn::Matrix<float> corners{{0, 0}, {0, 1}, {1, 0}, {1, 1}}, parity{{0}, {1}, {1}, {0}};
  gn::Rbf<float> net(2, 4), single(2, 7), constant_column(2, 7), equal_rows(2, 7);
  gn::train(net, corners, parity);
  CHECK(test::distance(net.predict(corners), parity) < 1e-4);
  gn::train(single, corners.row(1), parity.row(1));
  CHECK(single(Eigen::Vector2f(5, 5))[0] == Approx(1));
  gn::train(constant_column, gn::Matrix<float>{{5, 1}, {5, 2}, {5, 3}}, Eigen::Vector3f(1, 2, 3));
  CHECK(constant_column(Eigen::Vector2f(6, 2))[0] == Approx(2).margin(0.1));
  gn::train(equal_rows, gn::Matrix<float>::Ones(40, 2), Eigen::VectorXf::LinSpaced(40, 0, 2));
  CHECK(equal_rows(Eigen::Vector2f(1, 1))[0] == Approx(1).margin(1e-3));
}

TEST_CASE("An on-line step removes a fraction of the error, and allocates nothing") {
  gn::Random random(5);
  auto net = make_random_network<double>(3, 37, 2, gn::Basis::gaussian, random);
  const Eigen::Vector3d x(0.1, -0.2, 0.3);
  const Eigen::Vector2d target(4, -5), before = net(x);
  Eigen::Vector2d after;
  CHECK(test::count_allocations([&] {
          net.learn(x, target, 0.25);
          net.evaluate(x, after);
        }) == 0);
  CHECK(test::distance(after, before + 0.25 * (target - before)) < 1e-13);
}

TEST_CASE("An Rbf's Jacobian equals central finite differences, and allocates nothing") {
  constexpr double step = 1e-5;
  gn::Random random(6);
  for (int trial = 0; trial < 20; ++trial) {
    const gn::Index inputs = 1 + random.below(9), outputs = 1 + random.below(4);
    const auto net =
        make_random_network<double>(inputs, 1 + random.below(40), outputs, gn::Basis(trial % 2), random);
    const Eigen::VectorXd x = random.uniform_matrix<double>(inputs, 1);
    Eigen::MatrixXd expected(outputs, inputs), J = expected.setZero();
    for (gn::Index i = 0; i < inputs; ++i) {
      const Eigen::VectorXd offset = step * Eigen::VectorXd::Unit(inputs, i);
      expected.col(i) = (net(x + offset) - net(x - offset)) / (2 * step);
    }
    CHECK(test::count_allocations([&] { net.jacobian(x, J); }) == 0);
    CHECK(test::distance(J, expected) < 1e-7);
    CHECK(test::distance(net.jacobian(x), J) == 0);
    CHECK(net.jacobian(Eigen::VectorXd::Constant(inputs, 1e308)).isZero(0));
    CHECK_ERROR("J: expected", net.jacobian(x, gn::Matrix<double>(outputs + 1, inputs)));
    CHECK_ERROR("x: expected finite", net.jacobian(Eigen::VectorXd::Constant(inputs, test::nan<double>())));
  }
}

TEST_CASE("An Rbf learns labels as one-hot targets, and a rate of 0 changes nothing") {
  gn::Matrix<float> X = gn::Random(7).uniform_matrix<float>(90, 2), one_hot = gn::Matrix<float>::Zero(90, 3);
  Eigen::VectorXi labels(90);
  for (int row = 0; row < 90; ++row) {
    X(row, 0) += 5 * static_cast<float>(labels[row] = row % 3);
    one_hot(row, row % 3) = 1;
  }
  gn::Rbf<float> net(2, 12, 3), expected = net, binary(2, 12);
  net.learn(X.row(0), 1, 0);
  CHECK((net.weights().isZero(0) && !net.state().has_centres));
  const gn::Report report = gn::train(net, X, labels, {.loss = gn::Loss::squared});
  CHECK(report.loss == Approx(gn::loss(net, X, labels)));
  gn::train(expected, X, one_hot);
  CHECK(net.classify(X) == labels);
  net.learn(X.row(0), 2, 0.5);
  expected.learn(X.row(0), one_hot.row(2), 0.5);
  CHECK(net.predict(X) == expected.predict(X));
  CHECK_ERROR("integer label", net.learn(X.row(0), 3, 0.5));
  gn::train(binary, X, labels.cwiseMin(1));
  CHECK(binary.classify(X) == labels.cwiseMin(1));
  binary.set_names({.classes = {"low", "high"}});
  CHECK_ERROR("expected 3 names", net.set_names(binary.names()));
}

TEST_CASE("An Rbf is the same for any number of threads") {
  const auto data = example::sample_peaks<float>(13000, 1);
  gn::Rbf<float> one(2, 40), three = one;
  gn::train(one, data.X, data.Y, {.threads = 1});
  CHECK(test::starts_thread([&] { gn::train(three, data.X, data.Y, {.threads = 3}); }));
  CHECK(test::starts_thread([&] { CHECK(one.predict(data.X, 1) == three.predict(data.X, 3)); }));
}

TEST_CASE("An Rbf refuses invalid arguments") {
  CHECK_ERROR("units: expected 1 to", gn::Rbf<float>(2, 0));
  CHECK_ERROR("inputs: expected 1 to", gn::Rbf<float>(4'000'000'000, 10));
  gn::Rbf<float> net(2, 3);
  const gn::Matrix<float> X = gn::Matrix<float>::Ones(5, 2), centres = net.centres();
  CHECK_ERROR("centres: expected 3 x 2, got 2 x 3; is it transposed?", net.set_centres(centres.transpose()));
  CHECK_ERROR("widths: expected values above 0", net.set_widths(0));
  CHECK_ERROR("rate: expected at least 0 and below 2", net.learn(X.row(0), 1, 2));
  for (const float rate : {0.0F, 1.0F})
    CHECK_ERROR("target: expected finite values", net.learn(X.row(0), test::nan<float>(), rate));
  CHECK_ERROR("target: expected a vector of 1", net.learn(X.row(0), X.row(0), 1));
  CHECK_ERROR("Y: expected 5 x 1", gn::train(net, X, X.col(0).head(4)));
  CHECK_ERROR("validation: an Rbf does not take", gn::train(net, X, X.col(0), {.validation = 0.2}));
  CHECK((net.centres() == centres && !net.state().has_widths));
}
