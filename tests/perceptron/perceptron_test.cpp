#include "ganglion/perceptron.hpp"

#include <thread>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/threads.hpp"

namespace {

/// Integers, so that sums are exact in any order.
template <class T>
gn::Matrix<T> make_integers(gn::Random& random, gn::Index rows, gn::Index columns) {
  return random.uniform_matrix<T>(rows, columns, -4, 4).array().round();
}

/// Points on both sides of a plane, with one wrong target in every `flip_period` rows.
std::pair<gn::Matrix<double>, gn::Vector<double>> make_two_classes(gn::Index rows, gn::Index flip_period) {
  gn::Matrix<double> X = gn::Random(3).uniform_matrix<double>(rows, 5);
  gn::Vector<double> Y(rows);
  for (gn::Index row = 0; row < rows; ++row) {
    const bool is_above = X.row(row).sum() > 0.3;
    X(row, 0) += is_above ? 0.1 : -0.1;
    Y[row] = is_above != (row % flip_period == flip_period - 1) ? 1 : 0;
  }
  return {X, Y};
}

}  // namespace

static_assert(gn::SupervisedModel<gn::Perceptron<float>>);

TEMPLATE_TEST_CASE("Training equals the rule header at unaligned sizes", "", float, double) {
  using T = TestType;
  constexpr gn::Index row_count = 61;
  gn::Random random(1);
  for (const gn::Index inputs : {1, 7, 16, 35}) {
    for (const gn::Index outputs : {1, 2, 5, 13}) {
      gn::textbook::ThresholdLayer<T> layer{.weights = gn::Matrix<T>::Zero(outputs, inputs),
                                            .thresholds = gn::Vector<T>::Zero(outputs),
                                            .off_value = random.below(2) == 0 ? T(-1) : T(0),
                                            .fires_at_zero = random.below(2) == 0,
                                            .learns_thresholds = random.below(3) > 0};
      const gn::Matrix<T> X = make_integers<T>(random, row_count, inputs);
      gn::Matrix<T> Y(row_count, outputs), expected = gn::Matrix<T>::Zero(row_count, outputs);
      for (gn::Index i = 0; i < Y.size(); ++i) Y.data()[i] = random.below(2) == 0 ? layer.off_value : 1;
      gn::Perceptron<T> batch(
          inputs, outputs,
          {.activation = layer.off_value < 0 ? gn::Activation::sign : gn::Activation::threshold,
           .thresholds = layer.learns_thresholds,
           .fires_at_zero = layer.fires_at_zero,
           .spread = 0});
      gn::Perceptron<T> online = batch;
      const Eigen::Matrix<T, -1, -1> column_major = X;
      const gn::Report report =
          gn::train(batch, column_major, Y, gn::PerceptronRule{.rate = 0.5}, {.epochs = 3});

      for (gn::Index step = 0; step < row_count * report.epochs; ++step) {
        const gn::Vector<T> x = X.row(step % row_count), target = Y.row(step % row_count);
        REQUIRE(online.learn(x, target, T(0.5)) ==
                gn::textbook::apply_perceptron_rule(layer, x, target, T(0.5)));
      }
      for (gn::Index row = 0; row < row_count; ++row)
        expected.row(row) = gn::textbook::compute_perceptron_outputs(layer, X.row(row));
      for (const auto& perceptron : {batch, online}) {
        CHECK(perceptron.weights() == layer.weights);
        CHECK(perceptron.thresholds() == layer.thresholds);
      }
      CHECK(batch.predict(X) == expected);
      CHECK(batch(X.row(60)).transpose() == expected.row(60));
      CHECK(report.loss == Approx((expected - Y).squaredNorm() / static_cast<T>(Y.size())));
      CHECK(gn::loss(batch, X, Y) == Approx(report.loss));
    }
  }
}

TEST_CASE("A layer larger than the cache equals Eigen") {
  gn::Random random(2);
  const gn::Matrix<double> X = make_integers<double>(random, 39, 1001),
                           W = make_integers<double>(random, 62, 1001);
  gn::Perceptron<double> layer(1001, 62, {.spread = 0});
  layer.set_weights(W);
  CHECK(test::distance(layer.predict(X), (X.lazyProduct(W.transpose()).array() > 0).cast<double>()) == 0);
}

TEST_CASE("Separable data converges, in order or shuffled, and a seed fixes the result") {
  const auto [X, Y] = make_two_classes(2000, 9999);
  gn::Perceptron<double> ordered(5), first = ordered, same_seed = ordered, other_seed = ordered;
  CHECK(gn::train(ordered, X, Y, gn::PerceptronRule{}).stop == gn::Stop::converged);
  CHECK(gn::train(first, X, Y, gn::PerceptronRule{}, {.shuffle = true, .seed = 1}).stop ==
        gn::Stop::converged);
  gn::train(same_seed, X, Y, gn::PerceptronRule{}, {.shuffle = true, .seed = 1});
  gn::train(other_seed, X, Y, gn::PerceptronRule{}, {.shuffle = true, .seed = 2});
  CHECK(test::distance(ordered.predict(X), Y) == 0);
  CHECK(test::distance(first.predict(X), Y) == 0);
  CHECK(test::distance(first.weights(), same_seed.weights()) == 0);
  CHECK(test::distance(first.weights(), other_seed.weights()) > 0);
}

TEST_CASE("A cycle longer than one pass is found") {
  gn::Random random(5);
  int long_cycle_count = 0;
  for (int trial = 0; trial < 30; ++trial) {
    const gn::Matrix<double> X = make_integers<double>(random, 12, 2);
    const gn::Matrix<double> Y = random.uniform_matrix<double>(12, 1, 0, 1).array().round();
    gn::Perceptron<double> perceptron(2, 1, {.spread = 0});
    const gn::Report report = gn::train(perceptron, X, Y, gn::PerceptronRule{});
    REQUIRE(report.stop != gn::Stop::epochs);
    const gn::Perceptron<double> stopped = perceptron;
    int period = 0;
    do {
      gn::train(perceptron, X, Y, gn::PerceptronRule{}, {.epochs = 1});
    } while (++period <= report.epochs &&
             (perceptron.weights() != stopped.weights() || perceptron.thresholds() != stopped.thresholds()));
    CHECK(period <= report.epochs);
    long_cycle_count += period > 1;
  }
  CHECK(long_cycle_count > 0);
}

TEST_CASE("keep_best gives the best weights seen on few rows, and good ones on many") {
  const auto [X, Y] = make_two_classes(100, 10);
  gn::Perceptron<double> perceptron(5);
  double best_loss = 1;
  const auto record_best_loss = [&](const gn::PerceptronStep&) {
    best_loss = std::fmin(best_loss, (perceptron.predict(X) - Y).squaredNorm() / 100);
  };
  const gn::Report small_report = gn::train(
      perceptron, X, Y, gn::PerceptronRule{.keep_best = true, .trace = record_best_loss}, {.epochs = 5});
  CHECK(small_report.loss == Approx(best_loss));
  CHECK((perceptron.predict(X) - Y).squaredNorm() / 100 == Approx(best_loss));

  const auto [large_X, large_Y] = make_two_classes(3000, 10);
  gn::Perceptron<double> pocket(5);
  const gn::Report large_report = gn::train(pocket, large_X, large_Y, gn::PerceptronRule{.keep_best = true},
                                            {.epochs = 30, .shuffle = true});
  CHECK(large_report.loss < 0.13);  // A tenth of the targets are wrong.
  CHECK((pocket.predict(large_X) - large_Y).squaredNorm() / 3000 == Approx(large_report.loss));
}

TEST_CASE("The goal is tested on the final weights") {
  const auto [X, Y] = make_two_classes(500, 20);
  gn::Perceptron<double> perceptron(5);
  const gn::Report report = gn::train(perceptron, X, Y, gn::PerceptronRule{}, {.goal = 0.1, .shuffle = true});
  CHECK(report.stop == gn::Stop::goal);
  CHECK((perceptron.predict(X) - Y).squaredNorm() / 500 <= 0.1);
}

TEST_CASE("Labels train one unit for two classes, or one for each of several") {
  const gn::Matrix<double> X{{5, 1}, {5, 2}, {-4, 4}, {-5, 3}, {0, -5}, {1, -6}};
  const Eigen::VectorXi three{{0, 0, 1, 1, 2, 2}}, two{{0, 0, 1, 1, 0, 0}};
  gn::Perceptron<double> several(2, 3), single(2, 1, {.activation = gn::Activation::sign});
  gn::train(several, X, three);
  gn::train(single, X, two);
  CHECK(test::distance(several.classify(X), three) == 0);
  CHECK(test::distance(single.classify(X), two) == 0);
  CHECK_ERROR("labels from 0 to 1", gn::train(single, X, three));
}

TEST_CASE("A single row is learned, and equal rows that disagree cycle") {
  gn::Perceptron<double> perceptron(2, 1, {.spread = 0});
  const auto check_method = [&](const auto&... method) {
    auto copy = perceptron;
    CHECK(gn::train(copy, Eigen::RowVector2d(5, 1), gn::Vector<double>::Ones(1), method...).loss == 0);
    CHECK(gn::train(copy, gn::Matrix<double>::Ones(2, 2), Eigen::Vector2d(0, 1), method...).stop ==
          gn::Stop::cycle);
  };
  check_method();
  check_method(gn::PerceptronRule{});
}

TEST_CASE("Divergence is reported, and the last finite weights are restored") {
  const auto [X, Y] = make_two_classes(200, 10);
  gn::Perceptron<double> perceptron(5), initial = perceptron;
  const gn::Matrix<double> large = 100 * X;
  CHECK(gn::train(perceptron, large, Y, gn::PerceptronRule{.rate = 1e307}).stop == gn::Stop::diverged);
  CHECK(test::distance(perceptron.weights(), initial.weights()) == 0);
}

TEST_CASE("Perceptrons are values, and single samples do not allocate") {
  const auto [X, Y] = make_two_classes(300, 9999);
  const gn::Perceptron<double> original(5);
  const gn::Matrix<double> before = original.predict(X);
  gn::Perceptron<double> copy = original;
  gn::train(copy, X, Y);
  std::vector<gn::Matrix<double>> results(4);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (auto& result : results) threads.emplace_back([&] { result = original.predict(X); });
  for (auto& thread : threads) thread.join();
  for (const auto& result : results) CHECK(test::distance(result, before) == 0);

  gn::Vector<double> x = X.row(0), y(1);
  CHECK(test::count_allocations([&] { copy.evaluate(x, y); }) == 0);
  CHECK(y[0] == Y[0]);
  CHECK(test::count_allocations([&] { copy.learn(x, 1 - y[0], 1); }) == 0);
}

TEST_CASE("A perceptron refuses bad input and is unchanged") {
  using Perceptron = gn::Perceptron<double>;
  CHECK_ERROR("outputs", Perceptron(2, 0));
  CHECK_ERROR("at most", Perceptron(1 << 20, 1 << 20));
  CHECK_ERROR("activation", Perceptron(2, 1, {.activation = gn::Activation::tanh}));
  CHECK_ERROR("has none",
              Perceptron(2, 1, {.thresholds = false}).set_thresholds(gn::Vector<double>::Ones(1)));

  Perceptron perceptron(2), initial = perceptron;
  gn::Matrix<double> X = gn::Matrix<double>::Ones(10000, 2), Y = gn::Matrix<double>::Ones(10000, 1);
  CHECK_ERROR("transposed", gn::train(perceptron, X.transpose(), Y));
  CHECK_ERROR("Y: expected 10000 x 1, got 9 x 1", gn::train(perceptron, X, Y.topRows(9)));
  CHECK_ERROR("X: expected at least one row", gn::train(perceptron, X.topRows(0), Y.topRows(0)));
  CHECK_ERROR("rate", gn::train(perceptron, X, Y, gn::PerceptronRule{.rate = 0}));
  CHECK_ERROR("restarts", gn::train(perceptron, X, Y, {.restarts = 2}));
  CHECK_ERROR("expected 0 or 1, got -1", gn::train(perceptron, X, -Y));
  CHECK_ERROR("target", perceptron.learn(X.row(0), 0.5, 1));
  CHECK_ERROR("rate", perceptron.learn(X.row(0), 1, -1));
  CHECK_ERROR("integer label", Perceptron(2, 3).learn(X.row(0), 3, 1));
  CHECK_ERROR("y: ", perceptron.evaluate(X.row(0), Y));
  CHECK_ERROR("weights", perceptron.set_weights(X));
  CHECK_ERROR("index", perceptron.unit(1));
  X(9876, 1) = test::nan<double>();
  CHECK_ERROR("row 9876, column 1", gn::train(perceptron, X, Y));
  CHECK_ERROR("row 9876, column 1", perceptron.predict(X));
  CHECK_ERROR("column 1", perceptron.learn(X.row(9876), 1, 1));
  CHECK(test::distance(perceptron.weights(), initial.weights()) == 0);
}

TEST_CASE("learn takes a label among several outputs, and a rate of 0 changes no weight") {
  gn::Perceptron<double> perceptron(2, 3, {.activation = gn::Activation::sign, .spread = 0});
  const Eigen::Vector2d x(1, 2);
  CHECK(perceptron.learn(x, 1, 0));
  CHECK(perceptron.weights().isZero(0));
  CHECK(perceptron.thresholds().isZero(0));
  CHECK(perceptron.learn(x, 1, 0.5));
  CHECK(perceptron.weights() == gn::Matrix<double>{{0, 0}, {1, 2}, {0, 0}});
  CHECK(!perceptron.learn(x, 1, 0.5));
}

TEST_CASE("A perceptron whose scratch memory exceeds the stack limit does not allocate") {
  gn::Perceptron<double> perceptron(1, 5000);
  gn::Vector<double> x{{1}}, y(5000);
  CHECK(test::count_allocations([&] {
          perceptron.evaluate(x, y);
          perceptron.learn(x, y, 1);
          perceptron.learn(x, 7, 1);
        }) == 0);
}

TEST_CASE("Perceptron predictions do not depend on the thread count") {
  const gn::Matrix<float> X = gn::Random(6).uniform_matrix<float>(2000, 64);
  const gn::Perceptron<float> perceptron(64, 40);
  CHECK(test::starts_thread([&] { CHECK(perceptron.predict(X, 2) == perceptron.predict(X, 1)); }));
  CHECK(test::starts_thread([&] { CHECK(perceptron.classify(X, 2) == perceptron.classify(X, 1)); }));
}

#if GANGLION_EXCEPTIONS
TEST_CASE("An exception from the trace restores the perceptron") {
  const auto [X, Y] = make_two_classes(50, 10);
  gn::Perceptron<double> perceptron(5);
  const gn::Matrix<double> initial = perceptron.weights();
  const auto throw_error = [&](const gn::PerceptronStep&) {
    if (perceptron.weights() != initial) throw gn::Error("from the trace");
  };
  CHECK_ERROR("from the trace", gn::train(perceptron, X, Y, gn::PerceptronRule{.trace = throw_error}));
  CHECK(perceptron.weights() == initial);
}
#endif
