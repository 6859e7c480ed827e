#include "som/oracle.hpp"

namespace {

/// Standard deviations of 10 and 3 along the rows of `axes` and 0.1 elsewhere, with a mean of 100.
gn::Matrix<float> sample_rotated_gaussian(gn::Index rows, const gn::Matrix<double>& axes) {
  gn::Random random(8);
  gn::Matrix<float> X(rows, axes.cols());
  for (gn::Index row = 0; row < rows; ++row) {
    const double first = 10 * random.normal(), second = 3 * random.normal();
    for (gn::Index j = 0; j < X.cols(); ++j) {
      X(row, j) = static_cast<float>(100 + first * axes(0, j) + second * axes(1, j) + 0.1 * random.normal());
    }
  }
  return X;
}

gn::Matrix<double> make_orthonormal_axes(gn::Index column_count) {
  gn::Matrix<double> axes = gn::Random(9).uniform_matrix<double>(2, column_count);
  axes.row(0).normalize();
  axes.row(1) = (axes.row(1) - axes.row(1).dot(axes.row(0)) * axes.row(0)).normalized();
  return axes;
}

}  // namespace

TEST_CASE("the PCA start spans two principal axes, the longer side along the first", "[som]") {
  for (const gn::Index column_count : {3, 50}) {
    const gn::Matrix<double> axes = make_orthonormal_axes(column_count);
    const gn::Matrix<float> X = sample_rotated_gaussian(9000, axes);
    for (const auto& grid : {gn::Grid::rectangular(3, 7), gn::Grid::rectangular(7, 3)}) {
      gn::Som<float> som(column_count, grid);
      gn::initialize(som, X);
      const gn::Matrix<double> W = som.weights().cast<double>().array() - 100;
      const gn::Matrix<double> coordinates = W.lazyProduct(axes.transpose());
      CHECK(test::distance(coordinates.lazyProduct(axes), W) < 0.03);
      CHECK(coordinates.row(10).norm() < 0.4);
      const gn::Index major_step = grid.columns() == 7 ? 1 : 3, minor_step = grid.columns() == 7 ? 7 : 1;
      CHECK(std::abs(coordinates(major_step, 0) - coordinates(0, 0)) ==
            Approx(10 * std::sqrt(12) / 7).epsilon(0.05));
      CHECK(std::abs(coordinates(minor_step, 1) - coordinates(0, 1)) ==
            Approx(3 * std::sqrt(12) / 3).epsilon(0.05));
    }
  }
}

TEST_CASE("the start from samples takes different rows, determined by the seed", "[som]") {
  const gn::Matrix<float> X = oracle::sample_clusters<float>(30, 3, 30, 0);
  gn::Som<float> som(3, gn::Grid::rectangular(4, 5), {.start = gn::SomStart::samples}), same = som;
  gn::Som<float> other(3, som.grid(), {.start = gn::SomStart::samples, .seed = 1});
  for (auto* map : {&som, &same, &other}) gn::initialize(*map, X);
  CHECK((som.distances(X).array() == 0).count() == 20);
  CHECK(same.weights() == som.weights());
  CHECK(other.weights() != som.weights());
}

TEST_CASE("the suggested grid has about 5 sqrt(rows) nodes in the data's proportions", "[som]") {
  gn::Matrix<float> X = gn::Random(10).uniform_matrix<float>(10000, 2);
  CHECK(gn::suggest_grid(X) == gn::Grid::hexagonal(22, 23));
  X.col(1) *= 2;
  CHECK(gn::suggest_grid(X) == gn::Grid::hexagonal(16, 31));
  X.col(0).setZero();
  CHECK(gn::suggest_grid(X) == gn::Grid::hexagonal(12, 42));
  CHECK(gn::suggest_grid(X.topRows(1)).nodes() == 6);
  CHECK_ERROR("at least one row", gn::suggest_grid(X.topRows(0)));
}
