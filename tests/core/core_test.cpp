#include <algorithm>
#include <numeric>

#include "ganglion/core/metrics.hpp"
#include "ganglion/core/random.hpp"
#include "support/catch.hpp"

TEST_CASE("Random gives SplitMix64's published sequence") {
  gn::Random random(0);
  CHECK(random.bits() == 0xE220A8397B1DCDAF);
  CHECK(random.bits() == 0x6E789E6AA1B965F4);
  CHECK(gn::Random(random.state()).bits() == 0x06C45D188009454F);
}

TEST_CASE("Random's distributions have the right moments, and its shuffle favors no position") {
  gn::Random random(1);
  Eigen::ArrayXd uniform(40000), normal(40000), first_counts = Eigen::ArrayXd::Zero(4);
  for (gn::Index i = 0; i < 40000; ++i) {
    uniform[i] = random.uniform(2, 4);
    normal[i] = random.normal();
    std::vector<int> items{0, 1, 2, 3};
    random.shuffle(items);
    ++first_counts[items[0]];
  }
  CHECK(uniform.mean() == Approx(3).margin(0.015));
  CHECK((uniform >= 2 && uniform < 4).all());
  CHECK(normal.mean() == Approx(0).margin(0.025));
  CHECK(normal.square().mean() == Approx(1).margin(0.035));
  CHECK((first_counts - 10000).abs().maxCoeff() < 450);
}

TEST_CASE("the scores equal their definitions") {
  const Eigen::VectorXi labels{{0, 0, 1, 2}}, predictions{{0, 1, 1, 0}};
  CHECK(gn::accuracy(labels, predictions) == 0.5);
  CHECK(gn::confusion_matrix(labels, predictions) == gn::Matrix<gn::Index>{{1, 1, 0}, {0, 1, 0}, {1, 0, 0}});
  const Eigen::MatrixXd Y{{1, 5}, {2, 5}, {3, 5}}, P{{1, 5}, {2, 5}, {4, 5}};
  CHECK(gn::rmse(Y, P) == Approx(std::sqrt(1.0 / 6)));
  CHECK(gn::r_squared(Y.col(0), P.col(0)) == Approx(0.5));
  CHECK(gn::r_squared(Y, P) == Approx(0.75));
  CHECK_ERROR("predictions", gn::accuracy(labels, predictions.head(2)));
  CHECK(gn::accuracy(std::vector<std::size_t>{0, 0, 1, 2}, std::array{0, 1, 1, 0}) == 0.5);
  CHECK(gn::rmse(std::vector{1.0, 2.0}, std::array{2.0, 1.0}) == 1);
  CHECK_ERROR("labels", gn::confusion_matrix(std::vector{std::int64_t{1} << 32}, std::vector{0}, 2));
  CHECK_ERROR("labels", gn::confusion_matrix(labels, predictions, 2));
  CHECK_ERROR("transposed", gn::rmse(Y, P.transpose()));
}
