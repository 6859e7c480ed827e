#include "som/oracle.hpp"
#include "support/allocations.hpp"
#include "support/ranks.hpp"

namespace {

const gn::Grid supervised_grid = gn::Grid::hexagonal(7, 7);

Eigen::VectorXi label_rings(const gn::Matrix<float>& X) {
  const Eigen::ArrayXf radii = X.leftCols(2).rowwise().norm();
  return (radii > 0.5F).cast<int>() + (radii > 0.9F).cast<int>();
}

gn::Matrix<float> compute_surface(const gn::Matrix<float>& X) {
  return (2 * X.col(0).array()).sin() + X.col(0).array() * X.col(1).array();
}

}  // namespace

TEST_CASE("a supervised map classifies better than a labeled unsupervised one", "[som]") {
  const gn::Matrix<float> X = gn::Random(1).uniform_matrix<float>(1500, 2),
                          held_out = gn::Random(2).uniform_matrix<float>(1000, 2);
  const Eigen::VectorXi labels = label_rings(X), expected = label_rings(held_out);
  gn::Som<float> som(2, supervised_grid);
  const gn::Report report = gn::train(som, X, labels);
  const gn::Som<float> unsupervised = oracle::train_map(X, supervised_grid);
  const double baseline =
      gn::accuracy(expected, unsupervised.classify(held_out, gn::majority_labels(unsupervised, X, labels)));
  CHECK(1 - gn::accuracy(expected, som.classify(held_out)) < (1 - baseline) / 2);
  CHECK((report.method.starts_with("supervised") && report.beats_constant()));

  const gn::Matrix<float> probabilities = som.predict(held_out);
  CHECK((som.outputs() == 3 && som.classes() == 3 && probabilities.minCoeff() >= 0));
  CHECK(test::distance(probabilities.rowwise().sum(), Eigen::VectorXf::Ones(1000)) < 1e-5);
  const int winner = som.winner(held_out.row(0));
  CHECK(probabilities.row(0) == som.node_outputs().row(winner));
  CHECK(som.classify(held_out)[0] == som.node_labels()[winner]);
  Eigen::Vector3f y;
  CHECK(test::count_allocations([&] { som.evaluate(held_out.row(0), y); }) == 0);
  CHECK(y.transpose() == probabilities.row(0));
}

TEST_CASE("a supervised map fits targets in any units, under each distance and method", "[som]") {
  gn::Matrix<float> X = gn::Random(1).uniform_matrix<float>(400, 3);
  X.col(2).setOnes();  // So that directions determine the rows.
  gn::Matrix<float> Y(400, 2);
  Y << 1e4F * compute_surface(X).array() + 1e6F, 1e-3F * X.col(1);
  for (const gn::Distance distance : oracle::all_distances) {
    for (int method = 0; method < 3; ++method) {
      gn::Som<float> som(3, supervised_grid, {.distance = distance});
      const gn::Report report = method == 0   ? gn::train(som, X, Y)
                                : method == 1 ? gn::train(som, X, Y, gn::BatchSom{})
                                              : gn::train(som, X, Y, gn::OnlineSom{}, {.epochs = 10});
      const gn::Matrix<float> predictions = som.predict(X);
      CAPTURE(distance, method);
      for (const gn::Index j : {0, 1}) CHECK(gn::r_squared(Y.col(j), predictions.col(j)) > 0.93);
      CHECK(report.loss == Approx(std::pow(gn::rmse(Y, predictions), 2)).epsilon(1e-3));
      CHECK(report.constant_loss.value_or(0) ==
            Approx((Y.rowwise() - Y.colwise().mean()).array().square().mean()).epsilon(1e-3));
    }
  }
}

TEST_CASE("a supervised map reports noise, keeps a rare class, and ignores a mistyped target", "[som]") {
  gn::Matrix<float> X = gn::Random(1).uniform_matrix<float>(500, 2), Y = compute_surface(X);
  gn::Som<float> noise(2, supervised_grid), mistyped = noise, rare = noise;
  CHECK(!gn::train(noise, X, oracle::sample_normal<float>(500, 1, 2)).beats_constant());
  Y(17) = 9999;
  gn::train(mistyped, X, Y);
  CHECK(gn::r_squared(compute_surface(X), mistyped.predict(X)) > 0.95);
  Eigen::VectorXi labels = Eigen::VectorXi::Zero(500);
  labels.head(5).setOnes();
  X.topRows(5) = 0.05F * X.topRows(5).array() + 1.5F;
  gn::train(rare, X, labels);
  CHECK(rare.classify(X) == labels);
}

TEST_CASE("training a supervised map again keeps, corrects or replaces its outputs", "[som]") {
  const gn::Matrix<float> X = gn::Random(1).uniform_matrix<float>(800, 2), Y = compute_surface(X),
                          rows = gn::Random(2).uniform_matrix<float>(100, 2);
  gn::Som<float> trained(2, supervised_grid);
  gn::train(trained, X, Y);
  const auto measure_r2 = [&](gn::Index row_count, float factor, float offset) {
    gn::Som<float> som = trained;
    gn::train(som, rows.topRows(row_count),
              factor * compute_surface(rows.topRows(row_count)).array() + offset);
    return gn::r_squared(factor * Y.array() + offset, som.predict(X));
  };
  CHECK(measure_r2(10, 1, 0) > gn::r_squared(Y, trained.predict(X)) - 0.002);
  CHECK(measure_r2(50, 1, 300) > 0.95);
  CHECK(measure_r2(100, -1, 0) > 0.9);

  gn::Som<float> som = oracle::train_map(X, supervised_grid);
  const Eigen::VectorXi winners = som.winners(X);
  gn::train(som, rows.topRows(40), (rows.col(0).head(40).array() > 0).cast<int>());
  CHECK(gn::accuracy(winners, som.winners(X)) > 0.9);
  CHECK(gn::accuracy(Eigen::VectorXi((X.col(0).array() > 0).cast<int>()), som.classify(X)) > 0.85);
  gn::train(som, rows.topRows(2), Eigen::Vector2i(2, 0));
  CHECK(som.classes() == 3);
  gn::train(som, 5 * X);
  CHECK(som.outputs() == 0);
}

TEST_CASE("a supervised map refuses bad targets, and an unsupervised one predictions", "[som]") {
  gn::Matrix<float> X = gn::Random(1).uniform_matrix<float>(50, 2), Y = compute_surface(X);
  gn::Som<float> som(2, gn::Grid::line(4));
  CHECK_ERROR("got an unsupervised one", som.predict(X));
  CHECK_ERROR("got an unsupervised one", som.classify(X));
  CHECK_ERROR("got an unsupervised one", som(X.row(0)));
  CHECK_ERROR("Y: expected 50 x 1", gn::train(som, X, Y.topRows(49)));
  CHECK_ERROR("got -1 in row 0", gn::train(som, X, Eigen::VectorXi::Constant(50, -1)));
  CHECK_ERROR("got 2000000000 in row 0", gn::train(som, X, Eigen::VectorXi::Constant(50, 2000000000)));
  X(31, 1) = test::nan<float>();
  CHECK_ERROR("in row 31, column 1", gn::train(som, X, Y));
  X(31, 1) = 0;
  Y(3) = test::nan<float>();
  CHECK_ERROR("Y: expected finite values", gn::train(som, X, Y));
  CHECK((som.outputs() == 0 && !som.state().initialized));
}

TEST_CASE("ranks train, and train again, the standardized supervised map of one process", "[som]") {
  gn::Matrix<double> X = gn::Random(1).uniform_matrix<double>(300, 2);
  const Eigen::VectorXi labels = label_rings(X.cast<float>());
  X.col(1) *= 1000;
  X(5, 0) = 1e6;
  const auto train_twice = [&](gn::Index first, gn::Index count, const gn::Cluster& cluster) {
    gn::Som<double> som(2, gn::Grid::hexagonal(4, 5));
    for (int call = 0; call < 2; ++call)
      gn::train(som, X.middleRows(first, count), labels.segment(first, count), {.cluster = cluster});
    return som;
  };
  const gn::Som<double> expected = train_twice(0, 300, {});
  std::vector<gn::Som<double>> maps(3, expected);
  const std::array<gn::Index, 4> ends{0, 0, 110, 300};
  for (const std::string& error : test::run_ranks(3, [&](const gn::Cluster& cluster) {
         const auto rank = static_cast<std::size_t>(cluster.rank());
         maps[rank] = train_twice(ends[rank], ends[rank + 1] - ends[rank], cluster);
       }))
    CHECK(error.empty());
  for (const gn::Som<double>& som : maps) {
    CHECK(som.weights() == maps[0].weights());
    CHECK(test::distance(som.weights(), expected.weights()) < 1e-6);
    CHECK(test::distance(som.node_outputs(), expected.node_outputs()) < 1e-9);
  }
}
