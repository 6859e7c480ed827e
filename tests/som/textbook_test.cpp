#include "som/oracle.hpp"

namespace {

/// Example 4.2's printed start, one row a node.
gn::Matrix<double> get_initial_weights() {
  return oracle::make_matrix<double>(
             {{0.1122, 0.0147, 0.2816, 0.7839, 0.9028, 0.8289, 0.5208, 0.4608, 0.4435},
              {0.4433, 0.6641, 0.2618, 0.9862, 0.4511, 0.1663, 0.7181, 0.4453, 0.3663},
              {0.4668, 0.7241, 0.7085, 0.4733, 0.8045, 0.3939, 0.5692, 0.0877, 0.3025}})
      .transpose();
}

gn::Som<double> make_textbook_map() {
  return oracle::make_line_map(get_initial_weights(), {.neighbourhood = gn::Neighbourhood::bubble});
}

}  // namespace

TEST_CASE("example 4.2: one pattern takes three nodes and leaves the rest", "[som][textbook]") {
  for (const auto& [input, first] : {std::pair(2, 1), std::pair(1, 6)}) {
    const gn::Matrix<double> X = Eigen::RowVector3d::Unit(input);
    gn::Som<double> som = make_textbook_map();
    gn::train(som, X, gn::OnlineSom{.rate = 0.5, .radius = 1}, {.epochs = 20});
    gn::Matrix<double> expected = som.weights();
    CHECK(test::distance(expected.middleRows(first, 3), X.replicate(3, 1)) < 5e-5);
    expected.middleRows(first, 3) = get_initial_weights().middleRows(first, 3);
    CHECK(expected == get_initial_weights());
  }
}

TEST_CASE("example 4.2: three patterns share the line as printed", "[som][textbook]") {
  const gn::Matrix<double> X = Eigen::Matrix3d::Identity();
  gn::Som<double> som = make_textbook_map();
  gn::Som<double> first_pass = som;
  for (const auto& [row, winner] : {std::pair(0, 6), std::pair(1, 8), std::pair(2, 3)}) {
    CHECK(first_pass.learn(X.row(row), 0.6, 1) + 1 == winner);
  }
  gn::train(som, X, gn::OnlineSom{.rate = 0.6, .radius = 1}, {.epochs = 1000, .shuffle = false});
  const auto printed = oracle::make_matrix<double>(
      {{0, 0, 1, 1, 1, 0, 0, 0, 0}, {0, 0, 0, 0, 0, 1, 1, 1, 1}, {1, 1, 0, 0, 0, 0, 0, 0, 0}});
  CHECK(test::distance(som.weights().transpose(), printed) < 5e-5);
  CHECK(test::distance(gn::response(som, X), printed) < 5e-5);
}

TEST_CASE("on-line training stops once (x - w)^2 is below the tolerance", "[som][textbook]") {
  const gn::Matrix<double> X = Eigen::RowVector3d::Unit(2);
  gn::Som<double> som = make_textbook_map();
  const double start = (get_initial_weights().row(2) - X).squaredNorm();
  const gn::Report report = gn::train(som, X, gn::OnlineSom{.rate = 0.5, .radius = 1, .tolerance = 1e-6});
  CHECK(report.stop == gn::Stop::converged);
  CHECK(report.epochs == std::lround(std::ceil(std::log(start / 1e-6) / std::log(4))));
}

TEST_CASE("example 4.2: the winners change from 6, 8, 3 to 4, 7, 1 as distances underflow",
          "[som][textbook]") {
  const gn::Matrix<double> X = Eigen::Matrix3d::Identity();
  gn::Som<double> som = make_textbook_map();
  Eigen::Vector3i winners;
  for (int step = 0; step < 3000; ++step) winners[step % 3] = som.learn(X.row(step % 3), 0.6, 1) + 1;
  CHECK(winners == Eigen::Vector3i(4, 7, 1));
}
