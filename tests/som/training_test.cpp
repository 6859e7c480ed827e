#include "som/oracle.hpp"

namespace {

template <class T>
struct TestInput {
  gn::Som<T> som;
  gn::Matrix<T> X;
  double radius;
};

template <class T>
TestInput<T> make_random_input(gn::Random& random, gn::Index rows) {
  const gn::SomOptions options{.distance = oracle::all_distances[random.below(3)],
                               .neighbourhood = static_cast<gn::Neighbourhood>(random.below(3)),
                               .missing = random.below(3) == 0};
  const gn::Grid grid = oracle::make_random_grid(random);
  const gn::Index column_count = 2 + random.below(random.below(4) == 0 ? 100 : 18);
  const gn::Matrix<T> W = random.uniform_matrix<T>(grid.nodes(), column_count);
  gn::Matrix<T> X = random.uniform_matrix<T>(rows, column_count);
  if (options.missing) oracle::insert_missing_values(X, 0.2, random);
  const double radius =
      random.below(2) == 0 ? static_cast<double>(1 + random.below(4)) : random.uniform(0.6, 9);
  return {oracle::make_map(W, grid, options), X, radius};
}

/// The row with 0 for NaN, and normalized under cosine distance.
template <class T>
Eigen::RowVectorXd preprocess_sample(const gn::Som<T>& som, const T* x) {
  Eigen::RowVectorXd row(som.inputs());
  double present_count = 0;
  for (gn::Index j = 0; j < row.size(); ++j) {
    present_count += gn::detail::is_nan(x[j]) ? 0 : 1;
    row[j] = gn::detail::is_nan(x[j]) ? 0 : x[j];
  }
  if (som.options().distance != gn::Distance::cosine) return row;
  return row.normalized() * std::sqrt(present_count / static_cast<double>(row.size()));
}

}  // namespace

TEMPLATE_TEST_CASE("an on-line step follows Kohonen's rule", "[som]", float, double) {
  using T = TestType;
  gn::Random random(5);
  for (int trial = 0; trial < 300; ++trial) {
    auto [som, X, radius] = make_random_input<T>(random, 1);
    gn::Matrix<double> expected = som.weights().template cast<double>();
    const Eigen::RowVectorXd x = preprocess_sample(som, X.data());
    const int winner = som.winner(X);
    for (gn::Index node = 0; node < som.nodes(); ++node) {
      const double h = oracle::compute_neighborhood(
          som.options().neighbourhood, oracle::compute_grid_distance(som.grid(), winner, node), radius);
      for (gn::Index j = 0; j < X.cols(); ++j) {
        if (!gn::detail::is_nan(X(0, j))) expected(node, j) += 0.3 * h * (x[j] - expected(node, j));
      }
    }
    CAPTURE(trial);
    CHECK(som.learn(X, 0.3, radius) == winner);
    CHECK(test::distance(som.weights(), expected) < 100 * test::epsilon<T>);
  }
}

TEMPLATE_TEST_CASE("a batch epoch puts each node on its neighborhood's weighted mean", "[som]", float,
                   double) {
  using T = TestType;
  gn::Random random(6);
  for (int trial = 0; trial < 120; ++trial) {
    auto [som, X, radius] = make_random_input<T>(random, trial % 40 == 0 ? 2000 : 60);
    const bool gaussian = som.options().neighbourhood == gn::Neighbourhood::gaussian;
    const Eigen::VectorXd weights = random.uniform_matrix<double>(X.rows(), 1, -1, 5).cwiseMax(0);
    const Eigen::VectorXi winners = som.winners(X);
    gn::Matrix<double> expected = som.weights().template cast<double>();
    gn::Matrix<double> sums = 0 * expected, totals = sums;
    for (gn::Index row = 0; row < X.rows(); ++row) {
      if (winners[row] < 0) continue;
      const Eigen::RowVectorXd x = preprocess_sample(som, &X(row, 0));
      for (gn::Index node = 0; node < som.nodes(); ++node) {
        const double h =
            weights[row] * oracle::compute_neighborhood(som.options().neighbourhood,
                                                        som.grid().distance(winners[row], node), radius);
        sums.row(node) += h * x;
        for (gn::Index j = 0; j < X.cols(); ++j) totals(node, j) += gn::detail::is_nan(X(row, j)) ? 0 : h;
      }
    }
    gn::train(som, X, gn::BatchSom{.radius = radius}, {.epochs = 1, .sample_weights = weights});
    for (gn::Index i = 0; i < expected.size(); ++i) {
      if (totals.data()[i] > 0) expected.data()[i] = sums.data()[i] / totals.data()[i];
      if (gaussian && totals.data()[i] < 1e-12)
        expected.data()[i] = som.weights().data()[i];  // Beyond the cutoff radius.
    }
    CAPTURE(trial);
    CHECK(test::distance(som.weights(), expected) < 200 * test::epsilon<T>);
  }
}

TEMPLATE_TEST_CASE("the kernels agree with the textbook's on-line and batch rules", "[som]", float, double) {
  using T = TestType;
  gn::Random random(15);
  for (int trial = 0; trial < 20; ++trial) {
    const gn::Grid grid = oracle::make_random_grid(random);
    const gn::Matrix<T> X = random.uniform_matrix<T>(30, 1 + random.below(20));
    gn::Matrix<T> distances(grid.nodes(), grid.nodes());
    for (gn::Index i = 0; i < distances.size(); ++i)
      distances(i) = static_cast<T>(grid.distance(i / grid.nodes(), i % grid.nodes()));
    // At this radius no node is past the batch kernel's cutoff.
    const T radius = 1 + distances.maxCoeff() / 8;
    const gn::Matrix<T> H = gn::textbook::compute_gaussian_neighborhood(distances, radius);
    gn::Matrix<T> expected = random.uniform_matrix<T>(grid.nodes(), X.cols());
    gn::Som<T> som = oracle::make_map(expected, grid);
    CAPTURE(trial);
    CHECK(som.learn(X.row(0), 0.25, radius) ==
          gn::textbook::apply_kohonen_rule<T>(expected, X.row(0), H, 0.25));
    CHECK(test::distance(som.weights(), expected) < 100 * test::epsilon<T>);
    expected = som.weights();
    gn::textbook::apply_batch_kohonen_rule(expected, X, H);
    gn::train(som, X, gn::BatchSom{.radius = radius}, {.epochs = 1});
    CHECK(test::distance(som.weights(), expected) < 200 * test::epsilon<T>);
  }
}

TEST_CASE("the defaults give a well-ordered map", "[som]") {
  const gn::Matrix<float> X = gn::Random(7).uniform_matrix<float>(3000, 2, 0, 1);
  for (const auto& grid : {gn::Grid::rectangular(10, 10), gn::Grid::hexagonal(10, 10)}) {
    for (int choice = 0; choice < 12; ++choice) {
      gn::Som<float> som(2, grid,
                         {.neighbourhood = static_cast<gn::Neighbourhood>(choice % 3),
                          .start = static_cast<gn::SomStart>(choice / 3 % 2)});
      const gn::Report report = choice < 6 ? gn::train(som, X) : gn::train(som, X, gn::OnlineSom{});
      CAPTURE(grid.is_hexagonal(), choice);
      CHECK(report.loss == Approx(gn::quantization_error(som, X)));
      CHECK(report.loss < 0.046);  // A perfect 10 x 10 lattice gives 0.038.
      CHECK(gn::topographic_error(som, X) < 0.05);
    }
  }
}

TEST_CASE("a schedule continues across calls, chunks and single steps", "[som]") {
  const gn::Matrix<float> X = oracle::sample_clusters<float>(300, 4, 5, 0.3);
  gn::Som<float> start(4, gn::Grid::hexagonal(4, 5));
  gn::initialize(start, X);
  gn::Som<float> single_call = start, several_calls = start, steps = start;
  SECTION("batch") {
    gn::train(single_call, X, gn::BatchSom{}, {.epochs = 7});
    gn::train(several_calls, X, gn::BatchSom{.length = 7}, {.epochs = 3});
    CHECK(gn::train(several_calls, X, gn::BatchSom{.length = 7}).epochs == 4);
  }
  SECTION("shuffled on-line epochs, with the map rebuilt from its state") {
    gn::train(single_call, X, gn::OnlineSom{}, {.epochs = 2});
    gn::train(steps, X, gn::OnlineSom{.length = 600});
    several_calls.set_weights(steps.weights());
    several_calls.set_state(steps.state());
    gn::train(several_calls, X, gn::OnlineSom{.length = 600});
  }
  SECTION("chunks and steps") {
    const gn::OnlineSom method{.length = 300};
    gn::train(single_call, X, gn::OnlineSom{}, {.epochs = 1, .shuffle = false});
    gn::train(several_calls, X.topRows(70), method, {.shuffle = false});
    for (gn::Index row = 70; row < 300; ++row) several_calls.learn(X.row(row), method);
    CHECK(several_calls.state().steps == 300);
  }
  CHECK(several_calls.weights() == single_call.weights());
  CHECK(single_call.weights() != start.weights());
}

TEST_CASE("schedules count in 64 bits and are monotone", "[som]") {
  const std::int64_t length = std::int64_t{3000000} * 1000;
  for (const gn::Decay decay : {gn::Decay::geometric, gn::Decay::linear, gn::Decay::inverse}) {
    const gn::Ramp ramp(4, 1, decay);
    CHECK(ramp.at(0, length) == 4);
    CHECK(ramp.at(length / 2, length) == Approx(decay == gn::Decay::linear    ? 2.5
                                                : decay == gn::Decay::inverse ? 1.6
                                                                              : 2));
    CHECK(ramp.at(2 * length, length) == 1);
    for (std::int64_t step = 0; step < length - 1000; step += length / 50)
      CHECK(ramp.at(step + 1000, length) < ramp.at(step, length));
  }
  gn::Som<double> som = oracle::make_line_map(oracle::make_matrix<double>({{0}}));
  som.set_state({true, length - 1, 0});
  som.learn(Eigen::VectorXd::Ones(1), gn::OnlineSom{.rate = {1, 0.25}, .length = length});
  CHECK(som.weights()(0, 0) == 0.25);
  CHECK(som.state().steps == length);
}

TEST_CASE("a row without weight is ignored, and on-line one of double weight equals two steps", "[som]") {
  const auto X = oracle::make_matrix<double>({{1}, {1000}});
  gn::Som<double> som = oracle::make_line_map(oracle::make_matrix<double>({{0}}));
  const gn::TrainOptions options{.epochs = 1, .sample_weights = Eigen::Vector2d(1e300, 0)};
  CHECK(gn::train(som, X, gn::OnlineSom{.rate = 0.5}, options).loss == 0.25);
  for (const gn::SomStart start : {gn::SomStart::pca, gn::SomStart::samples}) {
    gn::Som<double> untrained(1, gn::Grid::line(4), {.start = start});
    gn::initialize(untrained, X, options);
    CHECK(untrained.weights() == gn::Matrix<double>::Ones(4, 1));
  }
}

TEST_CASE("a goal and a callback stop the map's training", "[som]") {
  const gn::Matrix<float> X = oracle::sample_clusters<float>(300, 4, 5, 0.1);
  gn::Som<float> som(4, gn::Grid::line(8)), other = som;
  CHECK(gn::train(som, X, {.goal = 10}).stop == gn::Stop::goal);
  const gn::Report report = gn::train(other, X, {.callback = [&](const gn::Progress& progress) {
                                        CHECK(progress.loss == Approx(gn::quantization_error(other, X)));
                                        return progress.epoch < 3;
                                      }});
  CHECK(report.stop == gn::Stop::cancelled);
  CHECK(other.state().epochs == 3);
}

TEST_CASE("the search cache does not change the next epoch's winners", "[som]") {
  gn::Random random(14);
  for (int trial = 0; trial < 8; ++trial) {
    // With few columns, rows are sorted and panels pruned; with many, projections are cached.
    const gn::Index column_count = trial < 6 ? 4 : 170;
    gn::Matrix<double> X = oracle::sample_clusters<double>(trial < 6 ? 4100 : 1300, 6, 9, 0.2);
    X = X.lazyProduct(random.uniform_matrix<double>(6, column_count)).eval();
    const gn::SomOptions options{.distance = oracle::all_distances[trial < 6 ? trial % 3 : 0],
                                 .missing = trial % 2 == 1};
    if (options.missing) oracle::insert_missing_values(X, 0.01 / static_cast<double>(column_count), random);
    gn::Som<double> single_call(column_count, gn::Grid::rectangular(15, 17), options),
        incremental = single_call, column_major = single_call;
    const gn::Report report = gn::train(single_call, X, gn::BatchSom{}, {.epochs = 5});
    gn::train(column_major, Eigen::MatrixXd(X), gn::BatchSom{}, {.epochs = 5});
    for (int epoch = 0; epoch < 5; ++epoch)
      gn::train(incremental, X, gn::BatchSom{.length = 5}, {.epochs = 1});
    CAPTURE(trial);
    CHECK(test::distance(single_call.weights(), incremental.weights()) < 1e-12);
    CHECK(test::distance(single_call.weights(), column_major.weights()) < 1e-12);
    CHECK(report.loss == Approx(gn::quantization_error(single_call, X)).epsilon(1e-12));
  }
}
