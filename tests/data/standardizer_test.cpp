#include "ganglion/data/standardizer.hpp"

#include "support/catch.hpp"
#include "support/ranks.hpp"

namespace {

double compute_deviation(const Eigen::ArrayXd& values) {
  return std::sqrt((values - values.mean()).square().mean());
}

}  // namespace

TEST_CASE("a Standardizer leaves out a few outliers, of any size and position") {
  for (const gn::Index row_count : {12, 500, 5000}) {
    for (const auto& outliers : std::vector<std::vector<double>>{{9999}, {-1e30}, {9999, -1e9}}) {
      Eigen::VectorXd X = gn::Random(1).uniform_matrix<double>(row_count, 1, 4, 6);
      const auto outlier_count = std::ssize(outliers);
      X.segment(1, outlier_count) = Eigen::VectorXd::Map(outliers.data(), outlier_count);
      Eigen::ArrayXd inliers = X.tail(row_count - outlier_count);
      inliers[0] = X[0];
      const auto standardizer = gn::Standardizer<double>::fit(X);
      CHECK(standardizer.mean(0) == Approx(inliers.mean()));
      CHECK(standardizer.scale(0) == Approx(compute_deviation(inliers)));
      CHECK(std::ranges::count_if(X, [&](double x) { return standardizer.is_outlier(x, 0); }) ==
            outlier_count);
    }
  }
}

TEST_CASE("a Standardizer leaves out outliers that recur at any period") {
  for (const gn::Index period : {50, 64, 100, 200, 400}) {
    Eigen::VectorXd X = gn::Random(4).uniform_matrix<double>(3200, 1);
    for (gn::Index row = 0; row < X.size(); row += period) X[row] = 9999;
    CHECK(gn::Standardizer<double>::fit(X).scale(0) == Approx(1 / std::numbers::sqrt3).epsilon(0.03));
  }
}

TEST_CASE("a Standardizer keeps long tails and rare events") {
  gn::Random random(2);
  gn::Matrix<double> X(2000, 4);
  for (gn::Index row = 0; row < X.rows(); ++row) {
    const bool is_event = row % 97 == 5;
    X.row(row) << std::exp(2.5 * random.normal()), row == 7 ? 1 : 0, is_event ? std::exp(random.normal()) : 0,
        is_event   ? 5
        : row == 3 ? std::nextafter(0.3, 1)
                   : 0.3;
  }
  const auto standardizer = gn::Standardizer<double>::fit(X);
  for (gn::Index j = 0; j < X.cols(); ++j)
    CHECK(standardizer.scale(j) == Approx(compute_deviation(X.col(j))));
  CHECK(!standardizer.has_outliers());
}

TEST_CASE("a column that is constant up to rounding is constant, and a narrow one is not") {
  gn::Matrix<float> X(100, 2);
  for (gn::Index row = 0; row < X.rows(); ++row)
    X.row(row) << (row % 2 == 0 ? 0.3F : std::nextafter(0.3F, 1.0F)),
        101325 + 0.01F * static_cast<float>(row);
  CHECK(gn::Standardizer<float>::fit(X).constant_columns() == std::vector<gn::Index>{0});
}

TEST_CASE("a Standardizer can skip missing values") {
  const gn::Dataset data(Eigen::Vector4d(test::nan<double>(), 1, 5, test::nan<double>()));
  const auto standardizer = gn::Standardizer<double>::fit_inputs(data, true, true);
  CHECK(standardizer.mean(0) == 3);
  CHECK(standardizer.scale(0) == 2);
}

TEST_CASE("ranks leave out the same outliers as one process") {
  gn::Matrix<double> X = gn::Random(3).uniform_matrix<double>(900, 2);
  X(701, 1) = 9999;
  std::array<double, 3> scales{};
  test::run_ranks(3, [&](const gn::Cluster& cluster) {
    const gn::Dataset rows(X.middleRows(gn::Index{300} * cluster.rank(), 300));
    scales[static_cast<std::size_t>(cluster.rank())] =
        gn::Standardizer<double>::fit_inputs(rows.rebind(rows.tables(), cluster)).scale(1);
  });
  for (const double scale : scales) CHECK(scale == gn::Standardizer<double>::fit(X).scale(1));
}
