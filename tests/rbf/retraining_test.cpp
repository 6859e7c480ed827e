// Default training of a network that has already learned something.
#include "rbf/samples.hpp"

namespace rbf_retraining {

using rbf_samples::Samples;

TEMPLATE_TEST_CASE("A few like rows change an Rbf little", "", float, double) {
  using Data = Samples<TestType>;
  gn::Random random(1);
  const double noise = GENERATE(0.0, 0.2);
  const Data expected(random, 300), data(random, 600, noise);
  const auto net = data.train_network();
  const double max_rmse = 1.3 * expected.compute_rmse(net);
  CHECK(net.prior_weight() == 600);
  CHECK(Data(random, 1, noise).train_network(net).prior_weight() == Approx(601).margin(1));
  Data bad_input(random, 3, noise), bad_target(random, 3, noise);
  bad_input.X(0) = bad_target.Y(0) = 9999;
  for (const Data& rows : {Data(random, 1, noise), Data(random, 10, noise), Data(random, 50, noise, 0.2, 0.4),
                           Data(random, 50, noise, 0.8, 1), bad_input, bad_target, data}) {
    CAPTURE(noise, rows.X.rows(), rows.X(0), rows.Y(0));
    CHECK(expected.compute_rmse(rows.train_network(net)) < max_rmse);
  }
}

TEST_CASE("An extreme input among a few rows does not harm an Rbf's later training") {
  gn::Random random(10);
  const Samples<float> expected(random, 300), data(random, 600, 0.2);
  Samples<float> bad_input(random, 3, 0.2);
  bad_input.X(0) = GENERATE(9999.0F, 3e38F);
  gn::Rbf<float> net =
      bad_input.train_network(data.train_network(Samples<float>(random, 60, 0.2).train_network()));
  for (int batch = 0; batch < 10; ++batch) net = Samples<float>(random, 50, 0.2).train_network(net);
  CHECK(expected.compute_rmse(net) < expected.compute_rmse(data.train_network()) * 1.3);
  CHECK(net.centres().cwiseAbs().maxCoeff() < 1.5);
}

TEST_CASE("A few rows do not destroy an Rbf's given or on-line weights") {
  gn::Random random(2);
  const Samples<float> expected(random, 300), data(random, 2000);
  const gn::Rbf<float> trained = data.train_network();
  gn::Rbf<float> given(2, 30), online = given;
  given.set_weights(trained.weights());
  given.set_thresholds(trained.thresholds());
  given.set_centres(trained.centres());
  given.set_widths(trained.widths());
  online.set_centres(trained.centres());
  for (gn::Index row = 0; row < 2000; ++row) online.learn(data.X.row(row), data.Y(row), 0.5F);
  CHECK(given.prior_weight() == 0);
  for (const gn::Rbf<float>& net : {given, online}) {
    for (const gn::Index row_count : {2, 11}) {
      const gn::Rbf<float> updated = Samples<float>(random, row_count).train_network(net);
      CHECK(expected.compute_rmse(updated) < 1.3 * expected.compute_rmse(net));
      CHECK(updated.centres() == net.centres());
    }
  }
}

TEST_CASE("Rows that show a drift correct an Rbf everywhere") {
  gn::Random random(3);
  const gn::Rbf<float> net = Samples<float>(random, 1000, 0.02).train_network();
  const auto measure_error = [&](Samples<float> rows, const auto& apply_drift) {
    Samples<float> expected(random, 300);
    apply_drift(rows);
    apply_drift(expected);
    return expected.compute_rmse(rows.train_network(net)) / expected.compute_rmse(net);
  };
  const auto add_offset = [](Samples<float>& rows) { rows.Y.array() += 0.5F; };
  CHECK(measure_error({random, 5, 0.02}, add_offset) < 0.05);
  CHECK(measure_error({random, 20, 0.02, 0.2, 0.4}, add_offset) < 0.05);
  CHECK(measure_error({random, 20, 0.02}, [](auto& rows) { rows.Y *= 1.5F; }) < 0.05);
  CHECK(measure_error({random, 20, 0.02}, [](auto& rows) { rows.Y += 0.5F * rows.X.col(0); }) < 0.05);
  CHECK(measure_error({random, 40, 0.02}, [](auto& rows) { rows.Y += 0.3F * rows.X.col(1).cwiseAbs2(); }) <
        0.2);
}

TEMPLATE_TEST_CASE("On unlike rows, a trained Rbf is about as good as a new one", "", float, double) {
  using Data = Samples<TestType>;
  gn::Random random(4);
  const double noise = GENERATE(0.0, 0.1);
  const auto net = Data(random, 1000, noise).train_network();
  const std::function<void(Data&)> changes[] = {
      [](Data& rows) { rows.X.array() += 100; }, [](Data& rows) { rows.X /= 1000; },
      [](Data& rows) { rows.X.col(1) *= 50; }, [](Data& rows) { rows.X.col(0).swap(rows.X.col(1)); },
      [](Data& rows) { rows.Y = (rows.Y - 3 * rows.X.col(0).cwiseAbs2()) / 1000; }};
  for (const auto& apply_change : changes) {
    Data rows(random, 300, noise), expected(random, 300);
    apply_change(rows);
    apply_change(expected);
    CHECK(expected.compute_rmse(rows.train_network(net)) < 1.5 * expected.compute_rmse(rows.train_network()));
  }
}

TEST_CASE("Rows from an adjacent range extend an Rbf") {
  gn::Random random(5);
  const Samples<float> expected(random, 300), expected_extension(random, 300, 0, 0.8, 2);
  const gn::Rbf<float> net = Samples<float>(random, 200, 0.05, 0.8, 2)
                                 .train_network(Samples<float>(random, 500, 0.05).train_network());
  CHECK(expected.compute_rmse(net) < 0.05);
  CHECK(expected_extension.compute_rmse(net) < 0.05);
}

TEST_CASE("Many small batches bring an Rbf near one training on all") {
  gn::Random random(6);
  const Samples<float> expected(random, 300), data(random, 600, 0.2);
  const gn::Index batch_size = GENERATE(3, 20, 100);
  gn::Rbf<float> net(2, 30);
  for (gn::Index row = 0; row < 600; row += batch_size)
    gn::train(net, data.X.middleRows(row, batch_size), data.Y.middleRows(row, batch_size));
  CHECK(expected.compute_rmse(net) < 2 * expected.compute_rmse(data.train_network()));
  CHECK(net.prior_weight() == Approx(600).epsilon(0.1));
}

TEST_CASE("An Rbf of a few rows adds new inputs, and replaces repeated ones") {
  const gn::Matrix<float> corners{{0, 0}, {0, 1}, {1, 0}, {1, 1}}, parity{{0}, {1}, {1}, {0}},
      conjunction{{0}, {0}, {0}, {1}};
  gn::Rbf<float> net(2, 4);
  for (gn::Index row = 0; row < 4; ++row) gn::train(net, corners.row(row), parity.row(row));
  CHECK(test::distance(net.predict(corners), parity) < 1e-3);
  gn::train(net, corners, conjunction);
  CHECK(test::distance(net.predict(corners), conjunction) < 1e-3);
}

TEST_CASE("Rows of one class do not bias an Rbf classifier") {
  gn::Random random(7);
  const Samples<float> expected(random, 500), data(random, 1000, 0.3);
  const auto get_labels = [](const Samples<float>& rows) -> Eigen::VectorXi {
    return (rows.Y.array() > 0).cast<int>();
  };
  gn::Rbf<float> net(2, 30, 2);
  gn::train(net, data.X, get_labels(data));
  const double accuracy = gn::accuracy(get_labels(expected), net.classify(expected.X));
  const Samples<float> positives(random, 30, 0, 0.2, 1);
  gn::train(net, positives.X, get_labels(positives));
  CHECK(gn::accuracy(get_labels(expected), net.classify(expected.X)) > accuracy - 0.01);
}

TEST_CASE("A reset, new centers or zero weights discard an Rbf's prior") {
  gn::Random random(8);
  gn::Rbf<float> net = Samples<float>(random, 300).train_network();
  net.set_weights(net.weights());
  net.set_centres(net.centres());
  net.set_state(net.state());
  CHECK(net.prior_weight() == 300);
  SECTION("state") { net.set_state({}); }
  SECTION("centers") { net.set_centres(2 * net.centres()); }
  SECTION("weights") { net.set_weights(0 * net.weights()); }
  CHECK(net.prior_weight() == 0);
  CHECK(Samples<float>(random, 20).train_network(net).prior_weight() == 20);
}

TEST_CASE("Cancelling any epoch leaves an Rbf with the best network so far") {
  gn::Random random(9);
  const Samples<float> data(random, 300, 0.05);
  const gn::Rbf<float> trained = data.train_network();
  Samples<float> rows(random, 50, 0.05);
  rows.X.array() += 100;
  gn::Rbf<float> net = trained;
  const gn::Report complete = gn::train(net, rows.X, rows.Y);
  for (std::int64_t epoch = 1; epoch < complete.epochs; ++epoch) {
    const auto should_continue = [&](const gn::Progress& progress) { return progress.epoch < epoch; };
    const gn::Report report = gn::train(net = trained, rows.X, rows.Y, {.callback = should_continue});
    CHECK((report.stop == gn::Stop::cancelled && report.epochs == epoch));
    CHECK(report.loss == Approx(gn::loss(net, rows.X, rows.Y)));
    CHECK(report.loss <= gn::loss(trained, rows.X, rows.Y));
    if (epoch == 1) CHECK(data.compute_rmse(net) < 1.3 * data.compute_rmse(trained));
  }
}

}  // namespace rbf_retraining
