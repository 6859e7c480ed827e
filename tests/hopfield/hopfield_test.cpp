#include "ganglion/hopfield.hpp"

#include <algorithm>
#include <thread>

#include "support/catch.hpp"
#include "support/threads.hpp"

namespace {

template <class T>
gn::Matrix<T> make_patterns(gn::Random& random, gn::Index count, gn::Index units,
                            double active_fraction = 0.5) {
  gn::Matrix<T> patterns(count, units);
  for (gn::Index i = 0; i < patterns.size(); ++i)
    patterns.data()[i] = random.uniform() < active_fraction ? 1 : -1;
  return patterns;
}

/// The fraction of stored patterns that recall returns with fewer than 5% of their units wrong.
double measure_retrieved_fraction(gn::Random& random, gn::Index count, gn::Index units) {
  const gn::Matrix<float> patterns = make_patterns<float>(random, count, units);
  gn::Hopfield<float> net(units);
  gn::train(net, patterns, gn::Hebb{});
  const gn::Matrix<float> states = net.predict(patterns);
  double retrieved_count = 0;
  for (gn::Index row = 0; row < count; ++row)
    retrieved_count += states.row(row).dot(patterns.row(row)) > 0.9F * static_cast<float>(units);
  return retrieved_count / static_cast<double>(count);
}

}  // namespace

TEST_CASE("Hebb's rule adds each pattern's outer product, in one call or in several") {
  gn::Random random(1);
  const gn::Matrix<double> patterns = make_patterns<double>(random, 5, 37);
  gn::Matrix<double> expected = patterns.transpose().lazyProduct(patterns);
  expected.diagonal().setZero();
  gn::Hopfield<double> net(37);
  gn::train(net, patterns.topRows(2), gn::Hebb{});
  gn::train(net, patterns.bottomRows(3), gn::Hebb{});
  CHECK(test::distance(net.weights(), expected) == 0);
  CHECK(test::distance(net.patterns(), patterns) == 0);
}

TEST_CASE("The pseudo-inverse rule is the projection onto the patterns") {
  gn::Random random(2);
  const gn::Matrix<double> patterns = make_patterns<double>(random, 2, 21, 0.8);
  const double overlap = patterns.row(0).dot(patterns.row(1));
  const gn::Matrix<double> inverse_gram =
      gn::Matrix<double>{{21, -overlap}, {-overlap, 21}} / (21 * 21 - overlap * overlap);
  const gn::Matrix<double> dual = inverse_gram.lazyProduct(patterns);
  gn::Matrix<double> expected = 21 * patterns.transpose().lazyProduct(dual);
  expected.diagonal().setZero();
  gn::Hopfield<double> net(21);
  gn::train(net, patterns.row(0));
  gn::train(net, patterns.row(1));
  CHECK(test::distance(net.weights(), expected) < 1e-12);
  gn::train(net, -patterns);  // These depend on the first two.
  gn::train(net, net.patterns());
  CHECK(test::distance(net.weights(), expected) < 1e-12);
}

TEMPLATE_TEST_CASE("The pseudo-inverse rule stores correlated patterns that Hebb's rule cannot", "", float,
                   double) {
  gn::Random random(3);
  for (const gn::Index count : {20, 60, 150}) {
    const gn::Matrix<TestType> patterns = make_patterns<TestType>(random, count, 67, 0.8);
    gn::Hopfield<TestType> projection(67), hebbian(67);
    CHECK(gn::train(projection, patterns).loss == 0);
    CHECK(test::distance(projection.predict(patterns), patterns) == 0);
    CHECK(gn::train(hebbian, patterns, gn::Hebb{.rate = 0.1}).loss > 0.05);
    for (const auto& W : {projection.weights(), hebbian.weights()})
      CHECK(test::distance(W, W.transpose()) == 0);
  }
}

TEMPLATE_TEST_CASE("The energy never increases in asynchronous recall", "", float, double) {
  using T = TestType;
  gn::Random random(4);
  for (std::uint64_t trial = 0; trial < 60; ++trial) {
    const gn::Index units = 2 + random.below(60);
    const gn::Matrix<T> asymmetric = random.uniform_matrix<T>(units, units);
    gn::Matrix<T> W = asymmetric + asymmetric.transpose();
    W.diagonal().setZero();
    const gn::Vector<T> theta = random.uniform_matrix<T>(units, 1);
    gn::Hopfield<T> net(units);
    net.set_weights(W);
    net.set_thresholds(theta);
    const auto compute_energy = [&](const gn::Vector<T>& s) {
      return static_cast<double>(theta.dot(s) - s.dot(W.lazyProduct(s)) / 2);
    };
    gn::Vector<T> cue = make_patterns<T>(random, units, 1);
    cue[0] = 0;

    const gn::Recall<T> recall = net.recall(cue, {.seed = trial});
    const double tolerance = 1e4 * test::epsilon<T>;
    CHECK(recall.stop == gn::Stop::converged);
    CHECK(std::is_sorted(recall.energies.rbegin(), recall.energies.rend()));
    CHECK(std::abs(recall.energies.front() - compute_energy(cue)) < tolerance);
    CHECK(std::abs(recall.energies.back() - compute_energy(recall.state)) < tolerance);
    CHECK(std::abs(net.energy(recall.state) - compute_energy(recall.state)) < tolerance);
    const gn::Vector<T> fields = W.lazyProduct(recall.state) - theta;
    CHECK((fields.array() * recall.state.array() > static_cast<T>(-tolerance)).all());
    // The same from the states themselves, sweep by sweep.
    double previous_energy = compute_energy(cue);
    for (std::int64_t sweeps = 1; sweeps < recall.sweeps; ++sweeps) {
      const double current_energy = compute_energy(net.recall(cue, {.sweeps = sweeps, .seed = trial}).state);
      CHECK(current_energy <= previous_energy + tolerance);
      previous_energy = current_energy;
    }
  }
}

TEST_CASE("Synchronous recall equals sign(W s), and reports a cycle") {
  gn::Random random(5);
  gn::Hopfield<double> net(50);
  gn::train(net, make_patterns<double>(random, 9, 50), gn::Hebb{});  // An odd sum of odd terms: no ties.
  const gn::Vector<double> cue = make_patterns<double>(random, 50, 1);
  const gn::Recall<double> one_sweep = net.recall(cue, {.synchronous = true, .sweeps = 1});
  CHECK(test::distance(one_sweep.state, net.weights().lazyProduct(cue).array().sign()) == 0);
  CHECK(one_sweep.stop == gn::Stop::epochs);

  gn::Hopfield<double> pair(2);
  gn::train(pair, Eigen::RowVector2d(1, -1), gn::Hebb{});
  CHECK(pair.recall(Eigen::Vector2d(1, 1), {.synchronous = true}).stop == gn::Stop::cycle);
  CHECK(pair.recall(Eigen::Vector2d(1, 1)).stop == gn::Stop::converged);
  CHECK(test::distance(pair(Eigen::Vector2d(0, 1)), Eigen::Vector2d(-1, 1)) == 0);
}

TEST_CASE("The capacity under Hebb's rule is near 0.14 patterns a unit") {
  gn::Random random(6);
  CHECK(measure_retrieved_fraction(random, 120, 1000) > 0.95);
  CHECK(measure_retrieved_fraction(random, 140, 1000) > 0.5);
  CHECK(measure_retrieved_fraction(random, 180, 1000) < 0.5);
}

TEST_CASE("Noisy cues are restored, identically in a batch, alone, in a copy and on four threads") {
  gn::Random random(7);
  const gn::Matrix<float> patterns = make_patterns<float>(random, 10, 150);
  const Eigen::MatrixXf cues = patterns.cwiseProduct(make_patterns<float>(random, 10, 150, 0.85));
  gn::Hopfield<float> net(150);
  gn::train(net, patterns);
  gn::Hopfield<float> copy = net;
  gn::train(copy, make_patterns<float>(random, 100, 150));
  CHECK(test::distance(net.predict(cues, {.synchronous = true}), patterns) == 0);
  CHECK(test::distance(copy.predict(cues).row(3).transpose(), copy(cues.row(3))) == 0);

  std::vector<gn::Matrix<float>> results(4);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (auto& result : results) threads.emplace_back([&] { result = net.predict(cues); });
  for (auto& thread : threads) thread.join();
  for (const auto& result : results) CHECK(test::distance(result, patterns) == 0);
}

TEST_CASE("A Hopfield network refuses bad input and is unchanged") {
  CHECK_ERROR("units", gn::Hopfield<float>(0));
  CHECK_ERROR("units", gn::Hopfield<float>(1000000));
  gn::Hopfield<double> net(3);
  gn::Matrix<double> patterns{{1, -1, 1}, {1, 1, -1}};
  gn::train(net, patterns);
  const gn::Hopfield<double> before = net;
  CHECK(gn::train(net, patterns, gn::Hebb{.rate = 1e308}).stop == gn::Stop::diverged);
  CHECK_ERROR("transposed", gn::train(net, patterns.transpose()));
  CHECK_ERROR("rate", gn::train(net, patterns, gn::Hebb{.rate = -1}));
  CHECK_ERROR("epochs", gn::train(net, patterns, {.epochs = 5}));
  CHECK_ERROR("validation", gn::train(net, patterns, {.validation = 0.5}));
  CHECK_ERROR("sweeps", net.predict(patterns, {.sweeps = 0}));
  CHECK_ERROR("symmetric", net.set_weights(gn::Matrix<double>::Identity(3, 3)));
  CHECK_ERROR("symmetric", net.set_weights(gn::Matrix<double>{{0, 1, 0}, {2, 0, 0}, {0, 0, 0}}));
  CHECK_ERROR("got 0.5", net(Eigen::Vector3d(1, 0.5, 1)));
  patterns(1, 2) = 0;
  CHECK_ERROR("expected -1 or 1, got 0 in row 1, column 2", gn::train(net, patterns));
  patterns(1, 2) = test::nan<double>();
  CHECK_ERROR("row 1, column 2", net.predict(patterns));
  CHECK(test::distance(net.weights(), before.weights()) == 0);
  CHECK(test::distance(net.patterns(), before.patterns()) == 0);
}

TEST_CASE("Hopfield predictions do not depend on the thread count") {
  gn::Random random(8);
  const gn::Matrix<float> patterns = make_patterns<float>(random, 8, 128), cues = patterns.replicate(40, 1);
  gn::Hopfield<float> net(128);
  gn::train(net, patterns);
  CHECK(test::starts_thread([&] { CHECK(net.predict(cues, 2) == cues); }));
  const gn::Matrix<float> noise = make_patterns<float>(random, 320, 128);
  CHECK(net.predict(noise, 2) == net.predict(noise, 1));
  CHECK(test::starts_thread([&] { CHECK(net.unstable_share(noise, 2) == net.unstable_share(noise, 1)); }));
}

#if GANGLION_EXCEPTIONS
TEST_CASE("A failed training call keeps the weights, and the patterns at their address") {
  gn::Hopfield<double> net(3);
  gn::train(net, Eigen::RowVector3d(1, -1, 1));
  const gn::Hopfield<double> before = net;
  const double* const address = net.patterns().data();
  const auto throw_error = [&](const gn::Progress&) {
    CHECK(net.patterns().rows() == 2);
    throw gn::Error("from the callback");
  };
  CHECK_ERROR("from the callback", gn::train(net, Eigen::RowVector3d(1, 1, 1), {.callback = throw_error}));
  CHECK_ERROR("got 2", gn::train(net, Eigen::RowVector3d(1, 2, 1)));
  CHECK(net.patterns().data() == address);
  CHECK(test::distance(net.patterns(), before.patterns()) == 0);
  CHECK(net.weights() == before.weights());
}
#endif
