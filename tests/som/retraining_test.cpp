// The default method on a map that is already trained.
#include "som/oracle.hpp"

namespace {

using Rows = gn::Matrix<float>;

const gn::Grid retrained_grid = gn::Grid::hexagonal(8, 8);

/// Uniform rows in two columns, or six clusters in eight.
Rows sample_rows(bool has_clusters, gn::Index row_count, std::uint64_t seed) {
  gn::Random random(seed);
  if (!has_clusters) return random.uniform_matrix<float>(row_count, 2);
  const Rows centers = gn::Random(99).uniform_matrix<float>(6, 8);
  Rows X = random.uniform_matrix<float>(row_count, 8, -0.2, 0.2);
  for (gn::Index row = 0; row < row_count; ++row) X.row(row) += centers.row(random.below(6));
  return X;
}

gn::Som<float> train_again(gn::Som<float> som, const Rows& X) {
  gn::train(som, X);
  return som;
}

}  // namespace

TEST_CASE("a few like rows, or rows from a narrow range, change a trained map little", "[som]") {
  const bool has_clusters = GENERATE(false, true);
  const Rows X = sample_rows(has_clusters, 1500, 1);
  const gn::Som<float> trained = oracle::train_map(X, retrained_grid);
  const gn::Som<float> without_prior = oracle::make_map(trained.weights(), retrained_grid);
  CHECK((trained.prior_weight() == 1500 && without_prior.prior_weight() == 0));
  Rows with_outlier = sample_rows(has_clusters, 10, 2);
  with_outlier(3, 0) = 9999;
  const Rows narrow = (0.05F * sample_rows(has_clusters, 20, 3)).rowwise() + X.row(0);
  for (const Rows& rows : {sample_rows(has_clusters, 1, 4), sample_rows(has_clusters, 10, 5), with_outlier,
                           narrow, Rows(X.row(0).replicate(10, 1))}) {
    CAPTURE(has_clusters, rows.rows());
    for (const gn::Som<float>& som : {trained, without_prior})
      CHECK(gn::accuracy(som.winners(X), train_again(som, rows).winners(X)) > 0.9);
    CHECK(train_again(trained, rows).prior_weight() == static_cast<double>(1500 + rows.rows()));
  }
  CHECK(gn::quantization_error(train_again(trained, X), X) <= gn::quantization_error(trained, X));
}

TEST_CASE("rows that show a drift move the whole map", "[som]") {
  const bool has_clusters = GENERATE(false, true);
  const Rows X = sample_rows(has_clusters, 1500, 1);
  const gn::Som<float> trained = oracle::train_map(X, retrained_grid);
  for (const float drift : {0.6F, 100.0F}) {
    const gn::Som<float> som = train_again(trained, sample_rows(has_clusters, 60, 2).array() + drift);
    CAPTURE(has_clusters, drift);
    CHECK(gn::quantization_error(som, X.array() + drift) < 1.15 * gn::quantization_error(trained, X));
  }
}

TEST_CASE("rows that do not resemble the old ones give what a new map would", "[som]") {
  const bool has_clusters = GENERATE(false, true);
  const Rows X = sample_rows(has_clusters, 600, 1);
  const gn::Som<float> trained = oracle::train_map(X, retrained_grid);
  Rows other_units = X;
  other_units.col(0) *= 1000;
  for (const Rows& rows :
       {Rows(X.array() + 100), Rows(3 * X), Rows(1e-3F * X), Rows(1e-19F * X), Rows(1e25F * X), other_units,
        oracle::sample_clusters<float>(600, X.cols(), 5, 0.05, 7)}) {
    CAPTURE(has_clusters, rows(0, 0));
    CHECK(gn::quantization_error(train_again(trained, rows), rows) <
          1.15 * gn::quantization_error(oracle::train_map(rows, retrained_grid), rows));
  }
}

TEST_CASE("a new cluster gets nodes, and the old ones keep theirs", "[som]") {
  const Rows X = sample_rows(true, 900, 1), cluster = gn::Random(2).uniform_matrix<float>(150, 8, 0.6, 1);
  const gn::Som<float> trained = oracle::train_map(X, retrained_grid), som = train_again(trained, cluster);
  CHECK(gn::quantization_error(som, X) < 1.15 * gn::quantization_error(trained, X));
  CHECK(gn::quantization_error(som, cluster) < 1.15 * gn::quantization_error(trained, X));
}

TEST_CASE("many small batches approach one training on all rows", "[som]") {
  const bool has_clusters = GENERATE(false, true);
  const Rows X = sample_rows(has_clusters, 400, 1), held_out = sample_rows(has_clusters, 500, 2);
  const double expected = gn::quantization_error(oracle::train_map(X, retrained_grid), held_out);
  for (const gn::Index batch_size : {1, 20}) {
    gn::Som<float> som(X.cols(), retrained_grid);
    for (gn::Index first = 0; first < X.rows(); first += batch_size)
      gn::train(som, X.middleRows(first, batch_size));
    CAPTURE(has_clusters, batch_size);
    CHECK(gn::quantization_error(som, held_out) < 1.15 * expected);
  }
}

TEST_CASE("random weights and initialize() give only a start", "[som]") {
  const Rows X = sample_rows(false, 40, 1);
  const double expected = gn::quantization_error(oracle::train_map(X, retrained_grid), X);
  gn::Som<float> initialized(2, retrained_grid);
  gn::initialize(initialized, X.array() + 50);
  for (const gn::Som<float>& start :
       {initialized, oracle::make_map(sample_rows(false, 64, 2), retrained_grid)})
    CHECK(gn::quantization_error(train_again(start, X), X) < 1.3 * expected);
}

TEST_CASE("cancelling loses nothing of a trained map", "[som]") {
  const Rows X = sample_rows(false, 300, 1), other = 5 * X;
  const gn::Som<float> trained = oracle::train_map(X, retrained_grid);
  gn::Som<float> som = trained;
  const gn::Report report = gn::train(som, other, {.callback = [](const gn::Progress&) { return false; }});
  CHECK(report.stop == gn::Stop::cancelled);
  CHECK(report.loss == Approx(gn::quantization_error(som, other)));
  CHECK((som.weights() == trained.weights() && som.prior_weight() == 300));
}
