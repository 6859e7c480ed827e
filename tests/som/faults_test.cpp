#include <thread>

#include "som/oracle.hpp"
#include "support/allocations.hpp"

TEST_CASE("degenerate data gives a finite map with a low error", "[som]") {
  const auto query = oracle::make_matrix<float>({{6, 2}});
  for (const auto& X :
       {oracle::make_matrix<float>({{5, 1}, {5, 2}, {5, 3}}), oracle::make_matrix<float>({{5, 2}}),
        oracle::make_matrix<float>({{5, 2}, {5, 2}, {5, 2}})}) {
    for (int choice = 0; choice < 4; ++choice) {
      gn::Som<float> som(2, gn::Grid::hexagonal(5, 5), {.start = static_cast<gn::SomStart>(choice % 2)});
      CHECK((choice < 2 ? gn::train(som, X) : gn::train(som, X, gn::OnlineSom{})).loss < 0.1);
      CHECK(som.distances(query)[0] == Approx(1).margin(0.01));
    }
  }
  gn::Som<float> som(40, gn::Grid::line(30), {.distance = gn::Distance::cosine});
  CHECK(gn::train(som, gn::Matrix<float>::Zero(20, 40)).loss == 1);
}

TEST_CASE("the map's training does not depend on the data's scale or offset", "[som]") {
  const gn::Matrix<float> X = oracle::sample_clusters<float>(5000, 20, 6, 0.3) / 2;
  const auto loss = [](const gn::Matrix<float>& data) {
    gn::Som<float> som(20, gn::Grid::rectangular(6, 6));
    return gn::train(som, data, {.epochs = 5}).loss;
  };
  CHECK(loss(X * 1e15F) / 1e15 == Approx(loss(X)).epsilon(0.01));
  CHECK(loss(X * 1e-15F) * 1e15 == Approx(loss(X)).epsilon(0.01));
  CHECK(loss(X.array() + 1e4F) == Approx(loss(X)).epsilon(0.01));
}

TEST_CASE("nodes outside every sample's neighborhood keep their weights", "[som]") {
  const auto X = oracle::make_matrix<float>({{-5, -5}, {5, 5}});
  for (int kind = 0; kind < 3; ++kind) {
    const gn::Matrix<float> before = gn::Random(12).uniform_matrix<float>(64, 2);
    gn::Som<float> som = oracle::make_map(before, gn::Grid::hexagonal(8, 8),
                                          {.neighbourhood = static_cast<gn::Neighbourhood>(kind)});
    CHECK(gn::train(som, X, gn::BatchSom{.radius = 1e-3}).loss == 0);
    CHECK((som.weights().array() != before.array()).count() == 4);
  }
}

TEST_CASE("an invalid value is reported, and leaves the map unchanged", "[som]") {
  for (const bool initialized : {false, true}) {
    gn::Matrix<float> X = oracle::sample_clusters<float>(10000, 3, 5, 0.3);
    gn::Som<float> som(3, gn::Grid::rectangular(5, 5)), map_with_missing(3, som.grid(), {.missing = true});
    if (initialized) gn::initialize(som, X);
    const gn::Som<float> before = som;
    for (const float invalid_value : {test::nan<float>(), test::infinity<float>(), -1e30F}) {
      X(9876, 2) = invalid_value;
      CHECK_ERROR("in row 9876, column 2", gn::train(som, X));
      CHECK_ERROR("in row 9876, column 2", gn::train(som, X, gn::OnlineSom{}));
      CHECK_ERROR("in row 9876, column 2", som.winners(Eigen::MatrixXf(X)));
      CHECK_ERROR("in row 9876, column 2", gn::response(som, X));
      CHECK_ERROR("column 2", som.learn(X.row(9876), 0.5, 1));
      CHECK_ERROR("column 2", som.winner(X.row(9876)));
      CHECK_ERROR("weights: expected", som.set_weights(X.middleRows(9870, 25)));
      if (!gn::detail::is_nan(invalid_value))
        CHECK_ERROR("in row 9876, column 2", gn::train(map_with_missing, X));
    }
    CHECK(som.weights() == before.weights());
    CHECK(som.state().initialized == initialized);
    CHECK(som.state().steps + som.state().epochs == 0);
  }
}

TEST_CASE("invalid options are refused before the map changes", "[som]") {
  const gn::Matrix<float> X = oracle::sample_clusters<float>(4, 3, 2, 0.3);
  gn::Som<float> som(3, gn::Grid::line(5));
  CHECK_ERROR("is it transposed?", gn::train(som, X.transpose()));
  CHECK_ERROR("at least one row", gn::train(som, X.topRows(0)));
  CHECK_ERROR("epochs", gn::train(som, X, {.epochs = 0}));
  CHECK_ERROR("validation: a batch map does not take", gn::train(som, X, {.validation = 0.2}));
  CHECK_ERROR("shuffle: a batch map does not take", gn::train(som, X, {.shuffle = true}));
  CHECK_ERROR("only zeros", gn::train(som, X, {.sample_weights = Eigen::Vector4d::Zero()}));
  CHECK_ERROR("radius: expected 0 to", gn::train(som, X, gn::BatchSom{.radius = -1}));
  CHECK_ERROR("Decay::linear", gn::train(som, X, gn::BatchSom{.radius = {2, 0}}));
  CHECK_ERROR("length", gn::train(som, X, gn::BatchSom{.length = -1}));
  CHECK_ERROR("rate: expected 0 to 1, got 50", gn::train(som, X, gn::OnlineSom{.rate = 50}));
  CHECK_ERROR("rate", som.learn(X.row(0), test::nan<double>(), 1));
  CHECK_ERROR("length: expected at least 1", som.learn(X.row(0), gn::OnlineSom{}));
  CHECK_ERROR("vector of 3", som.learn(X.col(0), 0.5, 1));
  CHECK_ERROR("weights: expected 5 x 3", som.set_weights(X));
  CHECK_ERROR("steps", som.set_state({true, -1, 0}));
  CHECK_ERROR("expected 3 names", som.set_names({.inputs = {"one"}}));
  CHECK_ERROR("input: expected 0 to 2", gn::component_plane(som, 3));
  CHECK(!som.state().initialized);
}

TEST_CASE("a map is a value, and its const calls can share it", "[som]") {
  const gn::Matrix<float> X = oracle::sample_clusters<float>(1000, 6, 5, 0.3);
  gn::Som<float> first(6, gn::Grid::rectangular(6, 6)), copy = first;
  const gn::Matrix<float> start = first.weights();  // NOLINT(performance-unnecessary-copy-initialization)
  gn::train(copy, X);
  CHECK(first.weights() == start);
  Eigen::VectorXi results[4];
  std::vector<std::thread> threads;
  for (Eigen::VectorXi& result : results)
    threads.emplace_back([&copy, &X, out = &result] { *out = copy.winners(X); });
  for (std::thread& thread : threads) thread.join();
  for (const Eigen::VectorXi& result : results) CHECK(result == copy.winners(X));
}

TEST_CASE("training reads column-major data without a whole copy", "[som]") {
  if (!test::counts_allocations()) return;
  const Eigen::MatrixXf X = oracle::sample_clusters<float>(200000, 40, 5, 0.3);
  gn::Som<float> som(40, gn::Grid::hexagonal(3, 3));
  const std::int64_t before = test::allocated_bytes();
  gn::train(som, X, {.epochs = 1});
  CHECK(test::allocated_bytes() - before < X.size());  // A quarter of the data's bytes.
}

TEST_CASE("single samples allocate nothing, and training copies no data", "[som]") {
  if (!test::counts_allocations()) return;
  const gn::Matrix<float> X = oracle::sample_clusters<float>(40000, 40, 5, 0.3);
  gn::Som<float> som(40, gn::Grid::hexagonal(6, 6));
  CHECK(test::count_allocations([&] { som.learn(X.row(0), gn::OnlineSom{.length = 10}); }) == 0);
  int winner = -1;
  CHECK(test::count_allocations([&] { winner = som.winner(X.row(1)); }) == 0);
  CHECK(winner >= 0);
  const std::int64_t before = test::allocated_bytes();
  // Each thread has a workspace, so their number must not depend on the machine.
  gn::initialize(som, Eigen::Map<const gn::Matrix<float>>(X.data(), X.rows(), X.cols()), {.threads = 2});
  gn::train(som, Eigen::Map<const gn::Matrix<float>>(X.data(), X.rows(), X.cols()),
            {.epochs = 2, .threads = 2});
  CHECK(test::allocated_bytes() - before < X.size());  // A quarter of the data's bytes.
}
