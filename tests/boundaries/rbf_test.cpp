// The network's calls at sizes on both sides of each vector, panel, block and stack limit, and its aliasing
// and lifetime cases.
#include <Eigen/Cholesky>

#include "rbf/oracle.hpp"

namespace rbf_boundaries {

using gn::Index;

/// Each matrix and vector is a heap block of its exact size.
template <class T>
void check_calls(Index input_count, Index unit_count, Index output_count, Index row_count) {
  CAPTURE(input_count, unit_count, output_count, row_count);
  gn::Random random(static_cast<std::uint64_t>(input_count + unit_count));
  auto net =
      rbf_oracle::make_random_network<T>(input_count, unit_count, output_count, gn::Basis::gaussian, random);
  const gn::Matrix<T> X = random.uniform_matrix<T>(row_count, input_count);
  const Eigen::Matrix<T, -1, -1> column_major = X;
  const Eigen::MatrixXd expected = rbf_oracle::compute_outputs(net, X);
  const double tolerance = 100 * test::epsilon<T> * std::sqrt(static_cast<double>(unit_count + input_count));
  CHECK(test::distance(net.predict(X), expected) < tolerance);
  CHECK(test::distance(net.predict(column_major), expected) < tolerance);
  CHECK(test::distance(net(column_major.row(0)).transpose(), expected.row(0)) < tolerance);
  const int label = net.classify(X)[0];
  CHECK((output_count == 1 ? label == (expected(0, 0) > 0.5 ? 1 : 0)
                           : expected(0, label) > expected.row(0).maxCoeff() - tolerance));

  // The gradient of a Gaussian unit is 2 * value * (center - x) / width^2.
  const Eigen::VectorXd values = rbf_oracle::compute_hidden_values(net, X).row(0);
  const Eigen::MatrixXd gradients =
      2 * values.asDiagonal() *
      (net.centres().rowwise() - X.row(0)).cwiseQuotient(net.widths().cwiseAbs2()).template cast<double>();
  CHECK(test::distance(net.jacobian(column_major.row(0)),
                       net.weights().template cast<double>().lazyProduct(gradients)) < 10 * tolerance);

  const std::vector<T> x(X.data(), X.data() + input_count), zeros(gn::detail::to_size(output_count));
  std::vector<T> y = zeros;
  net.learn(x, zeros, 0.5);
  net.evaluate(x, y);
  CHECK(test::distance(gn::Vector<T>::Map(y.data(), output_count).transpose(), expected.row(0) / 2) <
        tolerance);
  net.learn(x, 1, 1);
  CHECK(net(x)[output_count > 1 ? 1 : 0] == Approx(1).margin(tolerance));
}

void check_training(Index unit_count, Index row_count) {
  CAPTURE(unit_count, row_count);
  constexpr double weight_decay = 0.01;
  gn::Random random(static_cast<std::uint64_t>(unit_count + row_count));
  const gn::Matrix<float> X = random.uniform_matrix<float>(row_count, 3),
                          Y = random.uniform_matrix<float>(row_count, 2);
  gn::Rbf<float> net(3, unit_count, 2);
  gn::train(net, X, Y, {.epochs = 1, .weight_decay = weight_decay});
  Eigen::MatrixXd A = Eigen::MatrixXd::Ones(row_count, unit_count + 1);
  A.leftCols(unit_count) = rbf_oracle::compute_hidden_values(net, X);
  Eigen::MatrixXd gram = A.transpose().lazyProduct(A);
  gram.diagonal().head(unit_count).array() += weight_decay * static_cast<double>(row_count);
  const Eigen::MatrixXd solution = gram.ldlt().solve(A.transpose().lazyProduct(Y.cast<double>()));
  CHECK(test::distance(net.predict(X), A.lazyProduct(solution)) < 1e-4);
}

TEST_CASE("Rbf: calls at boundary sizes follow the formulas", "[rbf]") {
  for (const Index size : {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65}) {
    check_calls<float>(size, 5, 1, 3);
    check_calls<float>(3, size, 2, 5);
    check_calls<float>(2, 9, size, size);
    check_calls<double>(3, size, 2, 5);
  }
  for (const Index rows : {511, 512, 513}) check_calls<float>(2, 3, 1, rows);
  for (const Index units : {8160, 8188, 8189, 8192}) check_calls<float>(2, units, 1, 2);
  for (const Index inputs : {8192, 8193}) check_calls<float>(inputs, 2, 1, 2);
  for (const Index units : {4080, 4096}) check_calls<double>(2, units, 1, 2);
  check_calls<double>(2, 2, gn::Rbf<double>::max_outputs, 2);
}

TEST_CASE("Rbf: training at boundary sizes solves the ridge equations", "[rbf]") {
  for (const Index units : {1, 4, 5, 6, 13, 14, 15, 16, 17, 29, 30, 31, 32, 33}) check_training(units, 40);
  for (const Index rows : {1, 63, 64, 65, 4095, 4096, 4097}) check_training(3, rows);
}

TEST_CASE("Rbf: its own memory as an argument gives the result of a copy", "[rbf]") {
  gn::Random random(1);
  auto net = rbf_oracle::make_random_network<float>(12, 12, 1, gn::Basis::gaussian, random), expected = net;
  const gn::Matrix<float> centers = net.centres(), widths = net.widths();
  SECTION("train") {
    net.set_state({});
    expected.set_state({});
    gn::train(net, net.centres(), net.widths().col(0));
    gn::train(expected, centers, widths.col(0));
  }
  SECTION("setters") {
    net.set_centres(net.centres().transpose());
    net.set_widths(net.widths().transpose());
    expected.set_centres(centers.transpose());
    expected.set_widths(widths.transpose());
  }
  CHECK(net.centres() == expected.centres());
  CHECK(net.predict(centers) == expected.predict(centers));
}

TEST_CASE("Rbf: an output may overlap the input", "[rbf]") {
  gn::Random random(2);
  const auto net = rbf_oracle::make_random_network<float>(3, 7, 3, gn::Basis::wavelet, random);
  const Eigen::VectorXf x = random.uniform_matrix<float>(3, 1);
  Eigen::VectorXf y = x;
  net.evaluate(y, y);
  CHECK(y == net(x));
  gn::Matrix<float> J = x.transpose().replicate(3, 1);
  net.jacobian(J.row(0), J);
  CHECK(J == net.jacobian(x));
}

#if GANGLION_EXCEPTIONS
TEST_CASE("Rbf: a view of the centers survives a failed training", "[rbf]") {
  gn::Rbf<float> net(2, 4);
  const auto view = net.centres().row(1);
  const Eigen::RowVectorXf expected = view;
  const gn::Matrix<float> X = gn::Random(3).uniform_matrix<float>(20, 2);
  CHECK_ERROR("from the callback", gn::train(net, X, X.col(0), {.callback = [](const gn::Progress&) {
                                               throw gn::Error("from the callback");
                                             }}));
  CHECK(view == expected);
  CHECK((net.weights().isZero(0) && !net.state().has_centres));
}
#endif

TEST_CASE("Rbf: a wide network works in a static destructor", "[rbf]") {
  struct ExitCheck {
    gn::Rbf<float> net{1, gn::Rbf<float>::max_units};
    ExitCheck() { net.set_thresholds(std::array{-2.0F}); }
    bool returns_bias() const { return net(std::array{0.0F})[0] == 2; }
    ~ExitCheck() {
      if (!returns_bias()) std::abort();
    }
  };
  static const ExitCheck check;
  CHECK(check.returns_bias());
}

}  // namespace rbf_boundaries
