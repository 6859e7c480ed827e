// The units and the magnitude of the data.
#include "som/oracle.hpp"
#include "support/allocations.hpp"

namespace {

const gn::Grid scaling_grid = gn::Grid::hexagonal(6, 7);

/// Changes the unit and the origin of each column.
template <class T>
gn::Matrix<T> change_units(gn::Matrix<T> X) {
  for (gn::Index j = 0; j < X.cols(); ++j)
    X.col(j) = (X.col(j).array() + static_cast<T>(j % 3)) * static_cast<T>(std::pow(10, j % 5 - 2));
  return X;
}

}  // namespace

TEMPLATE_TEST_CASE("columns in different units give the map of standardized columns, in their own units",
                   "[som]", float, double) {
  using T = TestType;
  const gn::Matrix<T> X = change_units(oracle::sample_clusters<T>(400, 6, 5, 0.3));
  const auto standardizer = gn::Standardizer<T>::fit(X);
  const gn::Som<T> expected = oracle::train_map(standardizer.transform(X), scaling_grid);
  gn::Som<T> som(6, scaling_grid);
  const gn::Report report = gn::train(som, X);
  CHECK(report.method.contains("standardized"));
  CHECK((som.is_standardized() && !expected.is_standardized()));
  CHECK(test::distance(som.input_scales().cwiseProduct(standardizer.factor()), gn::Vector<T>::Ones(6)) <
        1e-5);
  CHECK(test::distance(standardizer.transform(som.weights()), expected.weights()) < 1e-3);
  CHECK(report.loss == Approx(gn::quantization_error(expected, standardizer.transform(X))).epsilon(1e-3));
  CHECK(test::distance(gn::u_matrix(som), gn::u_matrix(expected)) < 1e-3);
  CHECK(gn::suggest_grid(X) == gn::suggest_grid(standardizer.transform(X)));
}

TEST_CASE("images, and clusters along one axis, stay in their units", "[som]") {
  // Pixels toward the border are ever more rarely set.
  gn::Random random(1);
  gn::Matrix<float> images(500, 64), row = oracle::sample_normal<float>(600, 2, 1);
  for (gn::Index i = 0; i < images.size(); ++i)
    images(i) = random.uniform() < std::pow(0.9, i % 64) ? static_cast<float>(random.uniform(0, 255)) : 0;
  for (gn::Index i = 0; i < row.rows(); ++i) row(i, 0) += 40 * static_cast<float>(i % 10);
  gn::Matrix<float> with_outlier = oracle::sample_normal<float>(500, 3, 2);
  with_outlier(7, 1) = 9999;
  for (const gn::Matrix<float>& X : {images, row, with_outlier})
    CHECK(!oracle::train_map(X, scaling_grid).is_standardized());
}

TEST_CASE("the option scale decides, and a named method standardizes only on request", "[som]") {
  const gn::Matrix<float> same_units = oracle::sample_normal<float>(200, 5, 1), X = change_units(same_units);
  const auto is_standardized = [](const gn::Matrix<float>& rows, const auto& method,
                                  std::optional<bool> scale) {
    gn::Som<float> som(5, scaling_grid);
    gn::train(som, rows, method, {.epochs = 1, .scale = scale});
    return som.is_standardized();
  };
  CHECK(is_standardized(same_units, gn::AutomaticSom{}, true));
  CHECK(!is_standardized(X, gn::AutomaticSom{}, false));
  CHECK((is_standardized(X, gn::BatchSom{}, true) && is_standardized(X, gn::OnlineSom{}, true)));
  CHECK((!is_standardized(X, gn::BatchSom{}, {}) && !is_standardized(X, gn::OnlineSom{}, {})));

  gn::Som<float> som = oracle::train_map(X, scaling_grid);
  som.set_weights(som.weights());
  gn::train(som, X, gn::OnlineSom{}, {.epochs = 1});
  CHECK(som.is_standardized());
  gn::train(som, X, {.scale = false});
  CHECK(!som.is_standardized());
}

TEMPLATE_TEST_CASE("each call on a standardized map equals that on scaled rows and weights", "[som]", float,
                   double) {
  using T = TestType;
  gn::Random random(2);
  int trial = 0;
  for (const gn::Index column_count : {2, 3, 8, 13, 16, 17, 33, 140}) {
    for (const gn::Distance distance : oracle::all_distances) {
      const gn::SomOptions options{.distance = distance, .missing = column_count > 3 && ++trial % 2 == 0};
      gn::Matrix<T> X = change_units(random.uniform_matrix<T>(40, column_count));
      if (options.missing) oracle::insert_missing_values(X, 0.1, random);
      gn::Som<T> som(column_count, gn::Grid::hexagonal(5, 7), options);
      gn::initialize(som, X, {.scale = true});
      som.set_weights(change_units(random.uniform_matrix<T>(35, column_count)));
      const auto scale = [&](const gn::Matrix<T>& rows) -> gn::Matrix<T> {
        return rows.array().rowwise() / som.input_scales().transpose().array();
      };
      const gn::Matrix<T> Z = scale(X);
      gn::Som<T> expected = oracle::make_map(scale(som.weights()), som.grid(), options);
      const double tolerance = 5000 * test::epsilon<T>;
      CAPTURE(column_count, distance, options.missing);
      CHECK(test::distance(som.distances(X), expected.distances(Z)) < tolerance);
      CHECK(som.winners(Eigen::Matrix<T, -1, -1>(X)) == expected.winners(Z));
      if (options.missing)
        CHECK(test::distance(scale(gn::impute(som, X)), gn::impute(expected, Z)) < tolerance);
      for (gn::Index row = 0; row < 10; ++row)
        CHECK(som.learn(X.row(row), 0.2, 1) == expected.learn(Z.row(row), 0.2, 1));
      gn::train(som, X, gn::BatchSom{.radius = 2}, {.epochs = 1});
      gn::train(expected, Z, gn::BatchSom{.radius = 2}, {.epochs = 1});
      CHECK(test::distance(scale(som.weights()), expected.weights()) < tolerance);
      CHECK(test::count_allocations([&] { som.learn(X.row(som.winner(X.row(0))), 0.1, 1); }) == 0);
    }
  }
}

TEMPLATE_TEST_CASE("data of any magnitude give the same map, and distances in their units", "[som]", float,
                   double) {
  using T = TestType;
  const gn::Matrix<T> X = gn::Random(1).uniform_matrix<T>(300, 3);
  for (const gn::Distance distance : oracle::all_distances) {
    const double expected =
        gn::quantization_error(oracle::train_map(X, scaling_grid, {.distance = distance}), X);
    for (const int exponent : {-100, -63, 63, 100}) {
      const T magnitude = std::ldexp(T(1), sizeof(T) == 4 ? exponent : 4 * exponent);
      const gn::Matrix<T> rows = X * magnitude;
      const gn::Som<T> som = oracle::train_map(rows, scaling_grid, {.distance = distance});
      CAPTURE(distance, exponent);
      CHECK(gn::quantization_error(som, rows) /
                static_cast<double>(distance == gn::Distance::cosine ? 1 : magnitude) ==
            Approx(expected).epsilon(0.01));
      CHECK(som.winner(rows.row(5)) == som.winners(rows)[5]);
    }
  }
  gn::Som<T> online(3, scaling_grid);
  CHECK(gn::train(online, X * T(1e-25), gn::OnlineSom{}, {.epochs = 5}).loss == Approx(0.3e-25).epsilon(0.2));
}

TEST_CASE("a map starts anew if the requested scaling takes its weights out of range", "[som]") {
  const gn::Matrix<float> X = gn::Random(1).uniform_matrix<float>(200, 2), tiny = 1e-20F * X;
  gn::Som<float> som = oracle::train_map(X, scaling_grid), expected(2, scaling_grid);
  for (auto* map : {&som, &expected}) gn::train(*map, tiny, {.scale = true});
  CHECK(som.weights() == expected.weights());
}

TEST_CASE("a standardized map names an invalid value in the data's units", "[som]") {
  gn::Matrix<float> X = change_units(oracle::sample_normal<float>(3000, 5, 1));
  gn::Som<float> som = oracle::train_map(X, gn::Grid::line(3)), untrained(5, som.grid());
  X(2017, 0) = 1e14F;
  CHECK_ERROR("got 1e+14 in row 2017, column 0", som.winners(X));
  CHECK_ERROR("got 1e+14 in row 0, column 0", som.winner(X.row(2017)));
  X(2017, 0) = test::nan<float>();
  CHECK_ERROR("in row 2017, column 0", gn::train(untrained, X));
  CHECK_ERROR("expected finite values", som.learn(X.row(2017), 0.1, 1));
}
