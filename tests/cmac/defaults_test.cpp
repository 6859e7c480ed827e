// The default method of train(), on a new table and on one that has learned.
#include <Eigen/Cholesky>

#include "cmac/oracle.hpp"

namespace {

using MatrixF = gn::Matrix<float>;

/// The root-mean-square error on new rows, against gain * sum_sines(X, frequency) + offset.
double measure_error(const gn::Cmac<float>& cmac, double gain = 1, double offset = 0, double frequency = 3) {
  const MatrixF X = test::draw_inputs(77, 1000, cmac.inputs());
  return gn::rmse(test::transform_values(test::sum_sines(X, frequency), gain, offset), cmac.predict(X));
}

struct SineRows {
  gn::Index count;
  double noise = 0.3, max_input = 1, gain = 1, offset = 0, frequency = 3;
  std::uint64_t seed = 1;
};

gn::Cmac<float> train_on(gn::Cmac<float> cmac, const SineRows& rows) {
  const MatrixF X = test::draw_inputs(rows.seed, rows.count, 2, rows.max_input);
  gn::train(cmac, X,
            test::transform_values(test::sum_sines(X, rows.frequency), rows.gain, rows.offset, rows.noise,
                                   rows.seed + 1000));
  return cmac;
}

}  // namespace

TEST_CASE("one run of conjugate gradients gives the ridge regression of every penalty") {
  const gn::Matrix<double> X = test::draw_inputs<double>(1, 40, 1), Y = test::draw_inputs<double>(2, 40, 1);
  gn::Cmac<double> cmac(test::make_unit_axes(1, 12),
                        {.layers = 5, .field = GENERATE(gn::Field::binary, gn::Field::linear)});
  std::vector<gn::Index> rows(40);
  std::ranges::iota(rows, 0);
  const gn::detail::DesignMatrix design =
      gn::detail::make_design_matrix(get_impl(cmac), gn::detail::make_view(X), rows);
  Eigen::MatrixXd A(40, design.column_count());
  std::vector<double> scales, weights;
  for (gn::Index column = 0; column < A.cols(); ++column)
    scales.push_back(1 + 0.1 * static_cast<double>(column));
  for (gn::Index row = 0; row < 40; ++row) {
    weights.push_back(row < 2 ? 0 : static_cast<double>(1 + row % 3));
    const Eigen::VectorXd slot_row = test::compute_slot_row<double>(cmac, X.row(row).transpose());
    for (std::size_t k = 0; k < scales.size(); ++k)
      A(row, static_cast<gn::Index>(k)) = scales[k] * slot_row[design.slots[k]];
  }
  const gn::detail::ByPenalty penalties = gn::detail::PenaltyGrid(0.1, 1, 1000, 1).values;
  gn::detail::RidgePath path(design, scales, weights, {Y.data(), Y.data() + 40}, penalties, {0, 1});
  std::vector<double> projections;
  for (int iteration = 0; iteration < 60; ++iteration) path.run_iteration(projections);
  const Eigen::MatrixXd weighted = Eigen::VectorXd::Map(weights.data(), 40).asDiagonal() * A;
  for (std::size_t k = 0; k < penalties.size(); ++k) {
    Eigen::MatrixXd normal = weighted.transpose().lazyProduct(A);
    normal.diagonal().array() += penalties[k];
    const Eigen::VectorXd x = normal.ldlt().solve(Eigen::VectorXd(weighted.transpose().lazyProduct(Y)));
    CHECK(path.rows()[1].errors[k] == Approx(Y(1, 0) - A.row(1).dot(x)).margin(1e-5));
  }
}

TEST_CASE("the offset and the units of the targets have no effect") {
  const gn::Cmac<float> untrained = test::make_default_cmac(2);
  const double expected = measure_error(train_on(untrained, {.count = 1000, .noise = 0.05}));
  for (const auto& [gain, offset] : {std::pair(1.0, 293.0), {1, 101325}, {1e-15, 0}, {1e15, -1e16}}) {
    const gn::Cmac<float> cmac =
        train_on(untrained, {.count = 1000, .noise = 0.05 * gain, .gain = gain, .offset = offset});
    CHECK(measure_error(cmac, gain, offset) / gain == Approx(expected).epsilon(0.03));
  }
  // Each output has its own intercept and penalty.
  const MatrixF X = test::draw_inputs(1, 1000, 2);
  MatrixF Y(1000, 2);
  Y << test::sum_sines(X), test::transform_values(test::sum_sines(X), 1e4, 1e6, 5e3);
  gn::Cmac<float> both = test::make_default_cmac(2, {.outputs = 2}), first = untrained, second = untrained;
  gn::train(both, X, Y);
  gn::train(first, X, Y.col(0));
  gn::train(second, X, Y.col(1));
  CHECK(both.weights().col(0) == first.weights());
  CHECK(both.weights().col(1) == second.weights());
}

TEST_CASE("noise is averaged out, and the report gives the error on new rows") {
  const MatrixF X = test::draw_inputs(GENERATE(1U, 2U), 2000, 2);
  gn::Cmac<float> cmac = test::make_default_cmac(2), on_noise = cmac;
  const gn::Report report = gn::train(cmac, X, test::transform_values(test::sum_sines(X), 1, 0, 0.3));
  CHECK(measure_error(cmac) < 0.11);
  CHECK(*report.held_out_loss == Approx(0.3 * 0.3 + std::pow(measure_error(cmac), 2)).epsilon(0.15));
  CHECK(report.beats_constant());
  CHECK(!gn::train(on_noise, X, test::transform_values(test::sum_sines(X), 0, 5, 0.3)).beats_constant());
  CHECK(measure_error(on_noise, 0, 5) < 0.06);
}

TEST_CASE("a few rows, and a table of discrete inputs, are fitted exactly") {
  const MatrixF X = Eigen::VectorXf::LinSpaced(6, 0.2F, 0.4F), Y = test::draw_inputs(2, 36, 1);
  gn::Cmac<float> cmac = test::make_default_cmac(1), table({gn::Axis{.max = 35, .discrete = true}});
  CHECK(gn::train(cmac, X, Y.topRows(6)).loss < 1e-8);
  CHECK(gn::train(table, Eigen::VectorXf::LinSpaced(36, 0, 35), Y).loss < 1e-8);
}

TEST_CASE("sample weights act as repeated rows") {
  const MatrixF X = test::draw_inputs(1, 600, 2), Y = test::transform_values(test::sum_sines(X), 1, 0, 0.1);
  Eigen::VectorXd weights = Eigen::VectorXd::Ones(600);
  std::vector<gn::Index> repeated_rows;
  for (gn::Index row = 0; row < 600; ++row) {
    if (row % 10 == 0) weights[row] = static_cast<double>(row % 4);
    repeated_rows.insert(repeated_rows.end(), static_cast<std::size_t>(weights[row]), row);
  }
  const gn::Dataset<float> repeated = gn::Dataset(X, Y).select_rows(repeated_rows);
  gn::Cmac<float> weighted = test::make_default_cmac(2), copied = weighted;
  gn::train(weighted, X, Y, {.sample_weights = 1e6 * weights});
  gn::train(copied, repeated.inputs(), repeated.targets());
  CHECK(test::distance(weighted.predict(X), copied.predict(X)) < 1e-4);

  weighted = copied = test::make_default_cmac(2);
  const gn::TrainOptions options{.epochs = 2, .shuffle = false};
  gn::train(weighted, gn::Dataset(X, Y).with_weights(weights), gn::Lms{.rate = 0.3}, options);
  gn::train(copied, repeated, gn::Lms{.rate = 0.3}, options);
  CHECK(test::distance(weighted.predict(X), copied.predict(X)) < 1e-4);
}

TEST_CASE("a heavy row, copies and an outlier each cost little") {
  const MatrixF X = test::draw_inputs(1, 1500, 2), Y = test::transform_values(test::sum_sines(X), 1, 0, 0.2);
  const auto measure_training = [](const auto&... arguments) {
    gn::Cmac<float> cmac = test::make_default_cmac(2);
    gn::train(cmac, arguments...);
    return measure_error(cmac);
  };
  const double max_error = 1.1 * measure_training(X, Y);
  for (const double weight : {1e3, 1e6}) {
    Eigen::VectorXd weights = Eigen::VectorXd::Ones(1500);
    weights[7] = weight;
    const gn::Dataset<float> data = gn::Dataset(X, Y).with_weights(weights);
    CHECK(measure_training(data) < max_error);
    CHECK(measure_training(data, gn::Lms{}) < 1.1 * measure_training(X, Y, gn::Lms{}));
  }
  CHECK(measure_training(X.replicate(3, 1), Y.replicate(3, 1)) < max_error);
  MatrixF corrupted = Y;
  for (const gn::Index row : {3, 500, 900}) corrupted(row, 0) = 9999;
  CHECK(measure_training(X, corrupted) < max_error);
}

TEST_CASE("a rare event is no outlier") {
  const MatrixF X = test::draw_inputs(1, 2000, 1);
  const MatrixF Y = test::transform_values<float>((X.array() > 0.97F).cast<float>(), 1000, 0, 1);
  gn::Cmac<float> cmac = test::make_default_cmac(1);
  gn::train(cmac, X, Y);
  CHECK(cmac(std::array{0.99F})[0] == Approx(1000).epsilon(0.05));
}

TEST_CASE("like rows change a trained table little, however it was trained") {
  const gn::Cmac<float> trained = train_on(test::make_default_cmac(2), {.count = 20000});
  CHECK(trained.prior_weight() == 20000);
  gn::Cmac<float> without_prior = test::make_default_cmac(2);
  without_prior.set_weights(trained.weights().array() + trained.intercept()[0] / 16);
  for (const gn::Cmac<float>& cmac : {trained, without_prior}) {
    for (const gn::Index row_count : {1, 3, 11, 50, 500}) {
      for (const double max_input : {1.0, 0.15}) {
        INFO(row_count << " rows up to " << max_input << ", prior_weight " << cmac.prior_weight());
        CHECK(measure_error(train_on(cmac, {.count = row_count, .max_input = max_input, .seed = 2})) <
              1.1 * measure_error(cmac));
      }
    }
  }
  CHECK(train_on(trained, {.count = 50, .seed = 2}).prior_weight() == 20050);
  CHECK(measure_error(train_on(trained, {.count = 20000})) < 1.01 * measure_error(trained));
}

TEST_CASE("a drift is corrected, also where there are no new rows") {
  const gn::Cmac<float> trained = train_on(test::make_default_cmac(2), {.count = 5000, .noise = 0.05});
  for (const auto& [gain, offset] : {std::pair(1.0, 0.3), {1, 200}, {1.5, 0}, {-2, 7}}) {
    INFO("gain " << gain << ", offset " << offset);
    const SineRows rows{
        .count = 30, .noise = 0.05, .max_input = 0.4, .gain = gain, .offset = offset, .seed = 2};
    CHECK(measure_error(train_on(trained, rows), gain, offset) < 0.05 * std::abs(gain));
  }
}

TEST_CASE("rows of another function give what a new table would") {
  const gn::Cmac<float> untrained = test::make_default_cmac(2),
                        trained = train_on(untrained, {.count = 5000});
  gn::Cmac<float> stepped = untrained;
  stepped.learn(std::array{0.5F, 0.5F}, 100, 0.5F);
  for (const gn::Index row_count : {100, 1000}) {
    for (const auto& [gain, offset] : {std::pair(1.0, 0.0), {1e-3, 0}, {1e3, 1e5}}) {
      INFO(row_count << " rows, gain " << gain);
      const SineRows rows{
          .count = row_count, .noise = 0.1 * gain, .gain = gain, .offset = offset, .frequency = 8, .seed = 2};
      CHECK(measure_error(train_on(trained, rows), gain, offset, 8) <
            1.2 * measure_error(train_on(untrained, rows), gain, offset, 8));
    }
  }
  const SineRows kelvin{.count = 1000, .offset = 293};
  CHECK(measure_error(train_on(stepped, kelvin), 1, 293) <
        1.2 * measure_error(train_on(untrained, kelvin), 1, 293));
}

TEST_CASE("rows in one region leave the others as they are") {
  const MatrixF near = test::draw_inputs(3, 500, 2, 0.35), far = test::transform_values(near, -1, 1);
  const gn::Cmac<float> everywhere = train_on(test::make_default_cmac(2), {.count = 5000, .noise = 0});
  const gn::Cmac<float> near_only =
      train_on(test::make_default_cmac(2), {.count = 2000, .noise = 0, .max_input = 0.6});
  const MatrixF far_targets = test::transform_values(test::sum_sines(far, 20), 1, 10);
  for (gn::Cmac<float> cmac : {everywhere, near_only}) {
    const MatrixF expected = cmac.predict(near);
    gn::train(cmac, far, far_targets);
    CHECK(gn::rmse(expected, cmac.predict(near)) < 0.01);
    CHECK(gn::r_squared(far_targets, cmac.predict(far)) > 0.9);
  }
}

TEST_CASE("a batch of one class, or from a plateau, keeps the rest of the function") {
  const MatrixF X = test::draw_inputs(1, 3000, 2);
  const Eigen::VectorXi labels = (X.col(0).array() > 0.5F).cast<int>();
  MatrixF batch = test::draw_inputs(2, 200, 2);
  batch.col(0) /= 2;
  gn::Cmac<float> classifier = test::make_default_cmac(2), regressor = classifier;
  gn::train(classifier, X, labels);
  gn::train(classifier, batch, Eigen::VectorXi::Zero(200));
  CHECK(gn::accuracy(labels, classifier.classify(X)) > 0.98);
  const MatrixF ramp = (X.col(0).array() - 0.5F).max(0);
  gn::train(regressor, X, test::transform_values(ramp, 1, 0, 0.05));
  gn::train(regressor, batch, MatrixF::Zero(200, 1));
  CHECK(gn::r_squared(ramp, regressor.predict(X)) > 0.98);
}

TEST_CASE("many small batches approach one training on all") {
  const MatrixF X = test::draw_inputs(1, 1500, 2),
                Y = test::transform_values(test::sum_sines(X), 1, 293, 0.3);
  gn::Cmac<float> at_once = test::make_default_cmac(2);
  gn::train(at_once, X, Y);
  for (const gn::Index batch_size : {5, 20, 300}) {
    gn::Cmac<float> cmac = test::make_default_cmac(2);
    for (gn::Index first = 0; first < X.rows(); first += batch_size)
      gn::train(cmac, X.middleRows(first, batch_size), Y.middleRows(first, batch_size));
    CHECK(measure_error(cmac, 1, 293) < 1.2 * measure_error(at_once, 1, 293));
  }
}

TEST_CASE("cancelling after the first epoch keeps what was learned") {
  gn::Cmac<float> cmac = train_on(test::make_default_cmac(2), {.count = 5000});
  const double initial_error = measure_error(cmac);
  const MatrixF X = test::draw_inputs(2, 300, 2), Y = test::transform_values(test::sum_sines(X), 1, 0, 0.3);
  const gn::Report report = gn::train(cmac, X, Y, {.callback = [](const gn::Progress&) { return false; }});
  CHECK((report.stop == gn::Stop::cancelled && report.epochs == 1));
  CHECK(report.loss == Approx(gn::loss(cmac, X, Y)));
  CHECK(measure_error(cmac) < 1.05 * initial_error);
}
