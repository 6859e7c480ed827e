// Default training of a new network on imperfect data, and its report.
#include "rbf/samples.hpp"

namespace rbf_defaults {

using rbf_samples::Samples;

TEMPLATE_TEST_CASE("An outlier costs an Rbf about that one row", "", float, double) {
  gn::Random random(1);
  const Samples<TestType> expected(random, 300);
  for (const gn::Index row_count : {80, 400}) {
    const Samples<TestType> data(random, row_count, 0.02);
    const auto measure_without_rows = [&](std::initializer_list<gn::Index> rows) {
      Eigen::VectorXd weights = Eigen::VectorXd::Ones(row_count);
      for (const gn::Index row : rows) weights[row] = 0;
      gn::Rbf<TestType> net(2, 30);
      gn::train(net, data.X, data.Y, {.sample_weights = weights});
      return Approx(expected.compute_rmse(net)).epsilon(0.01);
    };
    for (const double value : {9999.0, -1e20, 100.0}) {
      auto bad_input = data;
      bad_input.X(7, 0) = static_cast<TestType>(value);
      CHECK(expected.compute_rmse(bad_input.train_network()) == measure_without_rows({7}));
    }
    for (const double error : {9999.0, -1e20, 8.0}) {
      auto bad_targets = data;
      bad_targets.Y(7) += static_cast<TestType>(error);
      bad_targets.Y(50) -= static_cast<TestType>(error);
      CHECK(expected.compute_rmse(bad_targets.train_network()) == measure_without_rows({7, 50}));
    }
  }
}

TEST_CASE("An Rbf keeps the rows of a step, a long tail and a rare event") {
  const gn::Matrix<float> X = gn::Random(2).uniform_matrix<float>(500, 2);
  const Eigen::ArrayXf x = X.col(0);
  for (const Eigen::ArrayXf& y : {(x > 0).cast<float>().eval(), (8 * x).exp().eval(),
                                  (X.rowwise().norm().array() < 0.15F).cast<float>().eval()}) {
    gn::Rbf<float> net(2, 30);
    gn::train(net, X, y);
    CHECK(net.prior_weight() == 500);
  }
}

TEST_CASE("Copies of a row count once as evidence for an Rbf") {
  gn::Random random(GENERATE(1U, 2U));
  const Samples<float> expected(random, 300), data(random, 60, 0.5);
  const gn::Rbf<float> untrained(2, 60), net = data.train_network(untrained);
  auto copies = data;
  copies.X = data.X.replicate(5, 1);
  copies.Y = data.Y.replicate(5, 1);
  CHECK(test::distance(copies.train_network(untrained).predict(expected.X), net.predict(expected.X)) < 1e-4);
  copies.X += random.uniform_matrix<float>(300, 2, -1e-6, 1e-6);
  CHECK(expected.compute_rmse(copies.train_network(untrained)) < 1.5 * expected.compute_rmse(net));
}

TEST_CASE("Repeated measurements do not collapse an Rbf's widths") {
  gn::Random random(3);
  const Samples<float> expected(random, 300), points(random, 30);
  for (const gn::Index repeat_count : {2, 5}) {
    for (const float jitter : {0.0F, 1e-6F, 1e-3F}) {
      const gn::Index row_count = 30 * repeat_count;
      auto data = points;
      data.X = points.X.replicate(repeat_count, 1) + jitter * random.uniform_matrix<float>(row_count, 2);
      data.Y = points.Y.replicate(repeat_count, 1) + random.uniform_matrix<float>(row_count, 1, -0.05, 0.05);
      CHECK(expected.compute_rmse(data.train_network({2, row_count})) < 0.2);
    }
  }
}

TEMPLATE_TEST_CASE("An Rbf ignores a column that is constant up to rounding", "", float, double) {
  using T = TestType;
  gn::Random random(4);
  const auto sample_rows = [&](gn::Index row_count, T value) {
    Samples<T> data(random, row_count, 0.02);
    data.X.conservativeResize(row_count, 3);
    data.X.col(2).setConstant(value);
    data.X(3, 2) = std::nextafter(value, T(1));
    return data;
  };
  const T value = GENERATE(T(0), T(0.3), T(-4e6));
  const Samples<T> expected = sample_rows(200, value), changed = sample_rows(200, 77);
  gn::Rbf<T> net = sample_rows(60, value).train_network({3, 30});
  CHECK(expected.compute_rmse(net) < 0.1);
  CHECK(changed.compute_rmse(net) < 0.1);
  CHECK(net.jacobian(changed.X.row(0))(0, 2) == Approx(0).margin(1e-20));
  net = sample_rows(60, 5).train_network(net);
  CHECK(changed.compute_rmse(net) < 0.05);
}

TEST_CASE("On-line steps before training do not fix an Rbf's centers") {
  gn::Random random(5);
  Samples<float> data(random, 200);
  gn::Rbf<float> net(2, 30);
  for (gn::Index row = 0, step_count = GENERATE(1, 200); row < step_count; ++row)
    net.learn(data.X.row(row), data.Y(row), 0.1F);
  CHECK(data.compute_rmse(data.train_network(net)) < 0.01);
  data.X = 1000 * data.X.array() + 3000;
  CHECK(data.train_network(net).predict(data.X) == data.train_network().predict(data.X));
}

TEST_CASE("An Rbf's held-out loss is the leave-one-out error") {
  gn::Random random(6);
  const Samples<double> data(random, 25, 0.3);
  gn::Rbf<double> net(2, 8);
  const gn::Report report = gn::train(net, data.X, data.Y);
  const double penalty = 25 * std::stod(report.method.substr(report.method.rfind(' ')));
  double squares = 0;
  for (gn::Index row = 0; row < 25; ++row) {
    Eigen::VectorXd weights = Eigen::VectorXd::Ones(25);
    weights[row] = 0;
    gn::train(net, data.X, data.Y, {.weight_decay = penalty / 24, .sample_weights = weights});
    squares += std::pow(net(data.X.row(row))[0] - data.Y(row), 2);
  }
  CHECK(report.held_out_loss.value_or(0) == Approx(squares / 25).epsilon(1e-4));
  CHECK(report.constant_loss.value_or(0) == Approx((data.Y.array() - data.Y.mean()).square().mean()));
}

TEST_CASE("An Rbf's report tells noise from a pattern, with or without an outlier") {
  gn::Random random(7);
  Samples<float> data(random, 400, 1);
  gn::Matrix<float> noise = random.uniform_matrix<float>(400, 1);
  if (GENERATE(false, true)) data.Y(3) = noise(3) = 9999;
  gn::Rbf<float> net(2, 30), other = net;
  const gn::Report report = gn::train(net, data.X, data.Y);
  CHECK(report.beats_constant());
  CHECK(report.loss == Approx(gn::loss(net, data.X, data.Y)));
  CHECK(!gn::train(other, data.X, noise).beats_constant());
}

TEST_CASE("An Rbf trains with the largest epoch limit") {
  gn::Random random(8);
  const Samples<float> data(random, 200);
  gn::Rbf<float> net(2, 30);
  CHECK(gn::train(net, data.X, data.Y, {.epochs = INT64_MAX}).stop == gn::Stop::converged);
  CHECK(net.predict(data.X) == data.train_network().predict(data.X));
}

TEST_CASE("A long k-means reports progress, and can be cancelled") {
  const gn::Matrix<float> X = gn::Random(9).uniform_matrix<float>(4000, 200);
  gn::Rbf<float> net(200, 64);
  std::vector<std::int64_t> epochs;
  const auto cancel_training = [&](const gn::Progress& progress) {
    epochs.push_back(progress.epoch);
    return progress.epoch > 0;
  };
  const gn::Report report = gn::train(net, X, X.col(0), {.callback = cancel_training});
  CHECK(report.stop == gn::Stop::cancelled);
  CHECK(epochs == std::vector<std::int64_t>{0, 1});
  CHECK(report.loss == Approx(gn::loss(net, X, X.col(0))));
}

}  // namespace rbf_defaults
