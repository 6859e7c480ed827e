// The default method on small and closed grids, and with outliers.
#include "som/oracle.hpp"

TEST_CASE("a grid with one node for each cluster finds the clusters' means", "[som]") {
  for (const gn::Grid& grid : {gn::Grid::line(3), gn::Grid::line(5), gn::Grid::rectangular(2, 2),
                               gn::Grid::hexagonal(3, 3), gn::Grid::line(8), gn::Grid::line(4).wrapped()}) {
    for (std::uint64_t seed = 0; seed < 6; ++seed) {
      const gn::Index count = grid.nodes();
      const gn::Matrix<float> X = oracle::sample_clusters<float>(40 * count, 4, count, 0.03, seed);
      const gn::SomOptions options{.neighbourhood = static_cast<gn::Neighbourhood>(seed % 3)};
      CAPTURE(grid.rows(), grid.columns(), seed);
      // The root mean square distance of a row from its cluster's center is 0.0346.
      CHECK(gn::quantization_error(oracle::train_map(X, grid, options), X) < 0.04);
    }
  }
}

TEST_CASE("the named methods' last radius suits a small grid", "[som]") {
  gn::Matrix<float> X = 0.03F * oracle::sample_normal<float>(90, 1, 1);
  for (gn::Index row = 0; row < X.rows(); ++row) X(row) += static_cast<float>(row % 3);
  for (const gn::Neighbourhood kind : {gn::Neighbourhood::gaussian, gn::Neighbourhood::bubble}) {
    gn::Som<float> batch(1, gn::Grid::line(3), {.neighbourhood = kind}), online = batch;
    CHECK(gn::train(batch, X, gn::BatchSom{}).loss < 0.04);
    CHECK(gn::train(online, X, gn::OnlineSom{}).loss < 0.04);
  }
}

TEST_CASE("a ring visits a polygon's vertices in order", "[som]") {
  for (int vertex_count = 11; vertex_count <= 35; vertex_count += 4) {
    gn::Matrix<float> X(vertex_count, 2);
    for (int i = 0; i < vertex_count; ++i) {
      const float angle =
          2 * std::numbers::pi_v<float> * static_cast<float>(i) / static_cast<float>(vertex_count);
      X.row(i) << std::cos(angle), std::sin(angle);
    }
    for (const gn::SomStart start : {gn::SomStart::pca, gn::SomStart::samples}) {
      const Eigen::VectorXi winners =
          oracle::train_map(X, gn::Grid::line(60).wrapped(), {.start = start}).winners(X);
      int ascent_count = 0;
      for (int i = 0; i < vertex_count; ++i)
        ascent_count += winners[(i + 1) % vertex_count] > winners[i] ? 1 : 0;
      CAPTURE(vertex_count, start);
      CHECK(std::min(ascent_count, vertex_count - ascent_count) == 1);
    }
  }
}

TEST_CASE("a torus unfolds on a torus", "[som]") {
  for (std::uint64_t seed = 0; seed < 2; ++seed) {
    const gn::Matrix<float> angles = gn::Random(seed).uniform_matrix<float>(1500, 2, 0, 2 * std::numbers::pi);
    gn::Matrix<float> X(1500, 4);
    X << angles.array().cos().matrix(), angles.array().sin().matrix();
    CHECK(gn::topographic_error(oracle::train_map(X, gn::Grid::rectangular(10, 10).wrapped()), X) < 0.01);
  }
}

TEST_CASE("a few like outliers do not harm the map, and have the largest distances", "[som]") {
  const gn::Grid grid = gn::Grid::hexagonal(10, 10);
  for (const gn::Index column_count : {2, 12}) {
    const gn::Matrix<float> inliers = oracle::sample_normal<float>(600, column_count, 1);
    const double expected = gn::quantization_error(oracle::train_map(inliers, grid), inliers);
    for (const float distance : {12.0F, 100.0F, 1e8F}) {
      for (const gn::SomStart start : {gn::SomStart::pca, gn::SomStart::samples}) {
        gn::Matrix<float> X(606, column_count);
        X << inliers, 0.01F * oracle::sample_normal<float>(6, column_count, 2);
        X.bottomRows(6).array() += distance / std::sqrt(static_cast<float>(column_count));
        const gn::Som<float> som = oracle::train_map(X, grid, {.start = start});
        const Eigen::VectorXf scores = som.distances(X);
        CAPTURE(column_count, distance, start);
        CHECK(gn::quantization_error(som, inliers) < 1.07 * expected);
        CHECK(scores.tail(6).minCoeff() > scores.head(600).maxCoeff());
      }
    }
  }
}

TEST_CASE("extreme rows leave the clusters as they are, and a distant cluster is no outlier", "[som]") {
  gn::Matrix<float> X = oracle::sample_clusters<float>(1000, 4, 4, 0.1);
  for (const gn::Index row : {100, 401, 702}) X.row(row) *= 2000;
  gn::Som<float> som(4, gn::Grid::hexagonal(8, 8));
  gn::train(som, X, {.scale = true});
  const gn::Clusters clusters = gn::find_clusters(som, X);
  CHECK(clusters.count == 4);
  CHECK((clusters.samples.tail(996).array() != clusters.samples.head(996).array()).count() <= 6);

  X = oracle::sample_normal<float>(1000, 3, 1);
  X.topRows(40).array() += 200;
  CHECK(oracle::train_map(X, som.grid()).distances(X.topRows(40)).mean() < 2);
}

TEST_CASE("a row without values has no winner, score, class, hit or cluster", "[som]") {
  gn::Matrix<float> X = oracle::sample_clusters<float>(200, 3, 2, 0.1);
  X.row(9).setConstant(test::nan<float>());
  const Eigen::VectorXi labels = Eigen::Vector2i(0, 1).replicate(100, 1);
  for (const bool scale : {false, true}) {
    gn::Som<float> som(3, gn::Grid::hexagonal(5, 5), {.missing = true});
    gn::train(som, X, labels, {.scale = scale});
    const gn::Matches<float> matches = som.matches(X);
    CHECK((matches.winners[9] == -1 && matches.seconds[9] == -1 && som.winner(X.row(9)) == -1));
    CHECK((gn::detail::is_nan(matches.distances[9]) && gn::detail::is_nan(som.predict(X)(9, 1))));
    CHECK(gn::detail::is_nan(som(X.row(9))[0]));
    CHECK(gn::hits(som, X).sum() == 199);
    CHECK(som.classify(X)[9] == -1);
    CHECK(som.classify(X, gn::majority_labels(som, X, labels))[9] == -1);
    CHECK(gn::find_clusters(som, X).samples[9] == -1);
    const gn::Som<float> before = som;
    CHECK(som.learn(X.row(9), 0.5, 1) == -1);
    CHECK(som.weights() == before.weights());
  }
}
