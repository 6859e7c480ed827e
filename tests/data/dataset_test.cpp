#include <numeric>

#include "ganglion/data/standardizer.hpp"
#include "support/catch.hpp"
#include "support/ranks.hpp"

namespace {

/// Row i has the inputs (i, -i), and the label 0 below 80, 1 below 95, and else 2.
gn::Dataset<double> make_numbered_rows() {
  gn::Matrix<double> X(100, 2);
  std::vector<std::uint8_t> labels;
  for (int i = 0; i < 100; ++i) {
    X.row(i) << i, -i;
    labels.push_back(i < 80 ? 0 : i < 95 ? 1 : 2);
  }
  return {X, labels};
}

}  // namespace

TEST_CASE("a Dataset owns its data, and its subsets select rows, labels and weights together") {
  const gn::Dataset<double> data = make_numbered_rows().with_weights(Eigen::VectorXd::LinSpaced(100, 0, 198));
  const gn::Dataset<double> subset = data.select_rows({99, 3, 85, 3}).select_rows({2, 0, 1});
  CHECK(subset.row_count() == 3);
  CHECK(subset.inputs() == gn::Matrix<double>{{85, -85}, {99, -99}, {3, -3}});
  CHECK(subset.labels() == Eigen::Vector3i(1, 2, 0));
  CHECK(test::distance(subset.weights(), Eigen::Vector3d(170, 198, 6)) < 1e-13);
  CHECK(subset.with_weights(std::array{1, 0, 2}).weights() == Eigen::Vector3d(1, 0, 2));
  CHECK(subset.targets().size() == 0);
  CHECK(gn::Dataset(std::vector{1.0F, 2.0F}, std::vector{3.0F, 4.0F}).select_rows({1}).targets() ==
        gn::Matrix<float>{{4}});
}

TEST_CASE("folds are stratified, and every row is in exactly one validation set") {
  const gn::Dataset<double> data = make_numbered_rows();
  for (const gn::Index fold_count : {2, 3, 5, 7, 100}) {
    Eigen::VectorXi validation_counts = Eigen::VectorXi::Zero(100);
    for (const auto& [training, validation] : data.make_folds(fold_count, 1)) {
      CHECK(training.inputs().col(0).sum() + validation.inputs().col(0).sum() == 4950);
      const gn::Matrix<double> X = validation.inputs();
      for (const double row : X.col(0)) ++validation_counts[static_cast<gn::Index>(row)];
      const Eigen::ArrayXi labels = validation.labels();
      CHECK(std::abs(static_cast<double>((labels == 0).count()) - 80 / static_cast<double>(fold_count)) < 1);
      CHECK(std::abs(static_cast<double>((labels == 1).count()) - 15 / static_cast<double>(fold_count)) < 1);
    }
    CHECK(validation_counts == Eigen::VectorXi::Ones(100));
  }
}

TEST_CASE("a split follows its seed, and stays within a subset") {
  const gn::Dataset<double> half = make_numbered_rows().split(0.5, 1).training;
  CHECK(half.inputs() == make_numbered_rows().split(0.5, 1).training.inputs());
  CHECK(half.inputs() != make_numbered_rows().split(0.5, 2).training.inputs());
  const auto [training, validation] = half.split(0.2);
  CHECK(validation.row_count() == 10);
  CHECK(training.inputs().col(0).sum() + validation.inputs().col(0).sum() == half.inputs().col(0).sum());
}

TEST_CASE("splits and folds keep the copies of a row together") {
  const gn::Index input_count = GENERATE(1, 4);
  const bool is_rounded = GENERATE(false, true);
  gn::Matrix<double> X = gn::Random(1).uniform_matrix<double>(60, input_count);
  if (is_rounded) X = (20 * X.array()).round();
  const Eigen::VectorXd Y = Eigen::VectorXd::LinSpaced(60, 0, 59);
  const gn::Dataset<double> data(X.replicate(5, 1), Y.replicate(5, 1));
  std::vector<gn::DatasetSplit<double>> splits = data.make_folds(5, 3);
  splits.push_back(data.split(0.2, 4));
  for (const auto& [training, validation] : splits) {
    CHECK(validation.row_count() == 60);
    const gn::Matrix<double> training_ids = training.targets(), validation_ids = validation.targets();
    for (const double id : validation_ids.col(0)) CHECK((training_ids.array() != id).all());
  }
  CHECK(data.make_folds(300).size() == 60);
}

TEST_CASE("merging duplicates sums the weights of each row's copies") {
  const gn::Dataset<double> merged = make_numbered_rows()
                                         .select_rows({0, 90, 0, 5, 90, 0})
                                         .with_weights(std::array{1, 2, 4, 8, 16, 32})
                                         .merge_duplicates();
  CHECK(merged.inputs() == gn::Matrix<double>{{0, 0}, {90, -90}, {5, -5}});
  CHECK(merged.labels() == Eigen::Vector3i(0, 1, 0));
  CHECK(test::distance(merged.weights(), Eigen::Vector3d(37, 18, 8)) < 1e-13);
  CHECK(gn::Dataset(std::vector{0.0F, 1.5F, -0.0F}).merge_duplicates().weights() == Eigen::Vector2d(2, 1));
  CHECK(!make_numbered_rows().merge_duplicates().has_weights());
}

TEST_CASE("copies are found across ranks, also with an empty one") {
  const gn::Matrix<double> X = gn::Random(1).uniform_matrix<double>(40, 2).replicate(3, 1);
  const std::array<gn::Index, 4> bounds{0, 25, 25, 120};
  std::array<double, 3> validation_sums{};
  std::array<Eigen::VectorXd, 3> weights;
  const auto errors = test::run_ranks(3, [&](const gn::Cluster& cluster) {
    const auto rank = static_cast<std::size_t>(cluster.rank());
    const gn::Dataset<double> shard(X.middleRows(bounds[rank], bounds[rank + 1] - bounds[rank]));
    const gn::Dataset<double> data = shard.rebind(shard.tables(), cluster);
    validation_sums[rank] = cluster.total(data.split(0.3, 2).validation.inputs().sum());
    weights[rank] = data.merge_duplicates().weights();
  });
  CHECK(errors == std::vector<std::string>(3));
  CHECK(validation_sums[0] == Approx(gn::Dataset(X).split(0.3, 2).validation.inputs().sum()));
  CHECK(weights[0] == Eigen::VectorXd::Constant(25, 3));
  CHECK(weights[2] == Eigen::VectorXd::Constant(15, 3));
}

TEST_CASE("equal rows that chance explains are separate observations") {
  const gn::Matrix<double> uniform = gn::Random(1).uniform_matrix<double>(1000, 7, 0, 1);
  const gn::Matrix<double> bits = uniform.leftCols(6).array().round();
  const Eigen::VectorXi noisy_labels = uniform.col(6).array().round().cast<int>(),
                        exact_labels = (bits.rowwise().sum().array() > 3).cast<int>();
  const auto encode_one_hot = [&](double category_count) {
    gn::Matrix<double> X = gn::Matrix<double>::Zero(1000, 30);
    for (gn::Index i = 0; i < 1000; ++i) X(i, static_cast<gn::Index>(category_count * uniform(i, 0))) = 1;
    return X;
  };
  for (const gn::Dataset<double>& data :
       {gn::Dataset(bits, noisy_labels), gn::Dataset(bits, exact_labels),
        gn::Dataset(encode_one_hot(30), noisy_labels), gn::Dataset(encode_one_hot(4))}) {
    CHECK(data.merge_duplicates().row_count() == 1000);
    CHECK(data.split(0.2).validation.row_count() == 200);
  }
}

TEST_CASE("a Dataset refuses mismatched and invalid arguments") {
  const gn::Dataset<double> data = make_numbered_rows();
  CHECK_ERROR("Y: expected 2 rows", gn::Dataset(std::vector{1.0, 2.0}, std::vector{1.0}));
  CHECK_ERROR("labels", gn::Dataset(std::vector{1.0, 2.0}, std::vector{1, 0, 1}));
  CHECK_ERROR("in row 1", gn::Dataset(std::vector<std::vector<double>>{{1, 2}, {3}}));
  CHECK_ERROR("row index", data.select_rows({100}));
  CHECK_ERROR("fold_count", data.make_folds(101));
  CHECK_ERROR("validation_fraction", data.split(1));
  CHECK_ERROR("sample_weights", data.with_weights(-Eigen::VectorXd::Ones(100)));
  CHECK_ERROR("only zeros", data.with_weights(Eigen::VectorXd::Zero(100)));
}

TEST_CASE("a Standardizer has the weighted mean and standard deviation of a subset") {
  Eigen::MatrixXd X = gn::Random(1).uniform_matrix<double>(50, 11, 1e6, 1e6 + 3);
  X.col(4).setConstant(-7);
  const Eigen::ArrayXd weights = gn::Random(2).uniform_matrix<double>(50, 1, 0, 2);
  std::vector<gn::Index> first_rows(30);
  std::ranges::iota(first_rows, 0);
  const auto standardizer =
      gn::Standardizer<double>::fit_inputs(gn::Dataset(X).with_weights(weights).select_rows(first_rows));

  const Eigen::ArrayXd fractions = weights.head(30) / weights.head(30).sum();
  for (gn::Index j = 0; j < X.cols(); ++j) {
    const Eigen::ArrayXd column = X.col(j).head(30);
    const double mean = (fractions * column).sum();
    CHECK(standardizer.mean()[j] == Approx(mean).epsilon(1e-14));
    CHECK(standardizer.scale()[j] ==
          Approx(j == 4 ? 7 : std::sqrt((fractions * (column - mean).square()).sum())).epsilon(1e-9));
  }
  CHECK(standardizer.constant_columns() == std::vector<gn::Index>{4});
  CHECK(test::distance(standardizer.inverse_transform(standardizer.transform(X)), X) < 1e-9);
  CHECK(test::distance(gn::Standardizer<double>::fit(X).transform(X).colwise().mean(),
                       Eigen::RowVectorXd::Zero(11)) < 1e-9);
  X(3, 2) = test::nan<double>();
  CHECK_ERROR("row 3, column 2", gn::Standardizer<double>::fit(X));
}
