// The CMAC at the edges of its vectors, axis groups, register cache, key groups and limits.
#include <cstdlib>
#include <map>
#include <stdexcept>

#include "ganglion/cmac.hpp"
#include "support/catch.hpp"

namespace cmac_boundaries {

/// A CMAC by its definition, on unit axes. Each cell has its own weights, as in a plain or checked table.
class Oracle {
 public:
  Oracle(gn::CmacOptions options, Eigen::MatrixXi shifts, gn::Index level_count)
      : options_(std::move(options)),
        shifts_(std::move(shifts)),
        level_count_(static_cast<double>(level_count)) {}

  /// The active cell of each layer, as its layer and blocks, and the cells' strengths.
  std::pair<std::vector<std::vector<int>>, Eigen::VectorXd> find_cells(const Eigen::VectorXd& x) const {
    const auto width = static_cast<double>(options_.layers);
    std::vector<std::vector<int>> cells;
    Eigen::VectorXd strengths = Eigen::VectorXd::Ones(options_.layers);
    for (int layer = 0; layer < options_.layers; ++layer) {
      std::vector<int>& cell = cells.emplace_back(1, layer);
      for (gn::Index i = 0; i < x.size(); ++i) {
        const double position = (x[i] * level_count_ + shifts_(layer, i)) / width;
        cell.push_back(static_cast<int>(position));
        if (options_.field == gn::Field::linear)
          strengths[layer] *= 1 - std::abs(2 * (position - cell.back()) - 1);
      }
    }
    return {cells, strengths * width / strengths.sum()};
  }

  Eigen::VectorXd evaluate(const Eigen::VectorXd& x) const {
    const auto [cells, strengths] = find_cells(x);
    Eigen::VectorXd y = Eigen::VectorXd::Zero(options_.outputs);
    for (gn::Index layer = 0; const std::vector<int>& cell : cells) {
      if (weights_.contains(cell)) y += strengths[layer] * weights_.at(cell);
      ++layer;
    }
    return y;
  }

  void learn(const Eigen::VectorXd& x, const Eigen::VectorXd& target, double rate) {
    const auto [cells, strengths] = find_cells(x);
    const Eigen::VectorXd step = rate * (target - evaluate(x)) / strengths.squaredNorm();
    for (gn::Index layer = 0; const std::vector<int>& cell : cells)
      weights_.try_emplace(cell, Eigen::VectorXd::Zero(step.size())).first->second +=
          strengths[layer++] * step;
  }

 private:
  gn::CmacOptions options_;
  Eigen::MatrixXi shifts_;
  double level_count_;
  std::map<std::vector<int>, Eigen::VectorXd> weights_;
};

template <class T>
void check_calls(gn::Index input_count, const gn::CmacOptions& options) {
  INFO(input_count << " inputs, " << options.layers << " layers, " << options.outputs << " outputs, "
                   << options.field << ", hash_size " << options.hash_size << ", checked "
                   << options.checked);
  constexpr gn::Index level_count = 8;
  constexpr double tolerance = 1e-3, finite_difference = 1e-6;
  gn::Random random(1);
  gn::Cmac<T> cmac(std::vector<gn::Axis>(static_cast<std::size_t>(input_count), {.levels = level_count}),
                   options);
  Oracle oracle(options, cmac.shifts(), level_count);
  // The rows are in the interior of levels, and differ by one level on the last axis.
  gn::Matrix<T> X(2, input_count);
  for (gn::Index i = 0; i < input_count; ++i)
    X(0, i) = X(1, i) = static_cast<T>(
        (static_cast<double>(random.below(level_count - 1)) + random.uniform(0.2, 0.4)) / level_count);
  X(1, input_count - 1) += T(1) / level_count;
  const gn::Matrix<T> Y = random.uniform_matrix<T>(2, options.outputs);
  const gn::Vector<T> x = X.row(0), target = Y.row(0);
  const Eigen::VectorXd x_double = X.row(0).template cast<double>();

  cmac.learn(x, target, T(0.5));
  oracle.learn(x_double, target.template cast<double>(), 0.5);
  gn::train(cmac, X, Y, gn::Lms{.rate = 0.5}, {.epochs = 1, .shuffle = false});
  for (const gn::Index row : {0, 1})
    oracle.learn(X.row(row).template cast<double>(), Y.row(row).template cast<double>(), 0.5);
  cmac.learn(x, options.outputs == 1 ? 1 : options.outputs - 1, T(0.5));
  oracle.learn(x_double, Eigen::VectorXd::Unit(options.outputs, options.outputs - 1), 0.5);
  cmac.set_state(cmac.state());

  const Eigen::VectorXd expected = oracle.evaluate(x_double);
  gn::Vector<T> y(options.outputs);
  cmac.evaluate(x, y);
  CHECK(test::distance(y, expected) < tolerance);
  CHECK(test::distance(cmac(x + gn::Vector<T>::Zero(input_count)), expected) < tolerance);
  CHECK(test::distance(cmac.predict(X).row(0).transpose(), expected) < tolerance);
  CHECK(cmac.classify(X)[0] == (options.outputs > 1 ? std::ranges::max_element(y) - y.begin() : y[0] > 0.5));

  gn::CmacFeatures<T> features;
  cmac.claim(x, features);
  CHECK(features.slots == cmac.features(x).slots);
  const auto [cells, strengths] = oracle.find_cells(x_double);
  CHECK(test::distance(features.strengths, strengths) < tolerance * strengths.maxCoeff());
  CHECK(gn::active_blocks(cmac, x)(options.layers - 1, input_count - 1) == cells.back().back());
  CHECK(gn::collisions(cmac, x.transpose()).cells == options.layers);
  if (options.field == gn::Field::binary) return;

  Eigen::MatrixXd expected_jacobian(options.outputs, input_count);
  for (gn::Index i = 0; i < input_count; ++i) {
    expected_jacobian.col(i) =
        (oracle.evaluate(x_double + finite_difference * Eigen::VectorXd::Unit(input_count, i)) - expected) /
        finite_difference;
  }
  CHECK(test::distance(cmac.jacobian(x), expected_jacobian) < tolerance * (1 + expected_jacobian.norm()));
}

TEMPLATE_TEST_CASE("CMAC: every call matches its definition at the edges of each size", "", float, double) {
  for (const gn::Field field : {gn::Field::binary, gn::Field::linear}) {
    for (const gn::Index layers : {2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 20, 23, 24, 25, 31, 32, 33, 1023, 1024}) {
      check_calls<TestType>(2, {.layers = layers, .field = field});
      check_calls<TestType>(3, {.layers = layers, .hash_size = 2 * layers, .checked = true, .field = field});
      // On one axis the two rows differ in one cell, which is unlikely to collide in a partition of 64 slots.
      check_calls<TestType>(1, {.layers = layers, .hash_size = 64 * layers, .field = field});
    }
    for (const gn::Index input_count : {1, 3, 4, 5, 7, 8, 9, 18, 19, 31, 32})
      check_calls<TestType>(input_count, {.layers = 5, .hash_size = 10, .checked = true, .field = field});
    for (const gn::Index outputs : {2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 255, 256})
      check_calls<TestType>(2, {.layers = 5, .outputs = outputs, .field = field});
  }
  check_calls<TestType>(1, {.layers = 1});
  check_calls<TestType>(970,
                        {.layers = 17, .hash_size = 34, .checked = true, .outputs = 256});  // 32 key words.
  for (const gn::Index input_count : {1023, 1024})
    check_calls<TestType>(input_count, {.layers = 17, .hash_size = 1 << 16});
}

TEST_CASE("CMAC: predict matches single calls at the edges of its tasks") {
  gn::Random random(2);
  gn::Cmac<float> cmac(std::vector<gn::Axis>(2), {.outputs = 5});
  cmac.set_weights(random.uniform_matrix<float>(cmac.slots(), 5));
  for (const gn::Index row_count : {0, 1, 2047, 2048, 2049, 4097}) {
    const Eigen::MatrixXf X = random.uniform_matrix<float>(row_count, 2, 0, 1);
    Eigen::MatrixXf expected(row_count, 5);
    for (gn::Index row = 0; row < row_count; ++row) cmac.evaluate(X.row(row), expected.row(row));
    CHECK(test::distance(cmac.predict(X, 2), expected) == 0);
  }
}

gn::Cmac<float> make_random_cmac() {
  gn::Cmac<float> cmac(std::vector<gn::Axis>(2), {.hash_size = 50, .outputs = 2, .field = gn::Field::linear});
  cmac.set_weights(gn::Random(3).uniform_matrix<float>(50, 2, 0, 1));
  return cmac;
}

TEST_CASE("CMAC: an argument may be the model's own weights") {
  gn::Cmac<float> cmac = make_random_cmac(), expected = cmac;
  const auto weights = cmac.weights();
  gn::Matrix<float> copy = weights;
  gn::train(cmac, weights, weights);
  gn::train(expected, copy, copy);
  CHECK(test::distance(weights, expected.weights()) == 0);

  copy = weights;
  for (gn::Index row = 0; row < copy.rows(); ++row) {
    copy.row(row) = weights.row(row);
    cmac.learn(weights.row(row), weights.row(row), 0.5F);
    expected.learn(copy.row(row), copy.row(row), 0.5F);
  }
  CHECK(test::distance(weights, expected.weights()) == 0);

  const Eigen::Map<const Eigen::MatrixXf> column_major(weights.data(), 50, 2);
  copy = column_major;
  cmac.set_weights(column_major);
  CHECK(test::distance(weights, copy) == 0);
}

TEST_CASE("CMAC: an output may overlap the input") {
  const gn::Cmac<float> cmac = make_random_cmac();
  const Eigen::Vector2f x(0.3F, 0.6F);
  Eigen::Vector2f y = x;
  cmac.evaluate(y, y);
  CHECK(test::distance(y, cmac(x)) == 0);
  gn::Matrix<float> J = x.transpose().replicate(2, 1);
  cmac.evaluate(J.row(0), y, J);
  CHECK(test::distance(J, cmac.jacobian(x)) == 0);
  gn::CmacFeatures<float> features{.strengths = x};
  cmac.features(features.strengths, features);
  CHECK(features.strengths == cmac.features(x).strengths);
}

TEST_CASE("CMAC: a view of the weights stays valid through training") {
  gn::Cmac<float> cmac = make_random_cmac();
  const auto weights = cmac.weights();
  const gn::Matrix<float> X = weights;
#if GANGLION_EXCEPTIONS
  CHECK_THROWS_AS(
      gn::train(cmac, X, X, {.callback = [](const gn::Progress&) { throw std::logic_error("stop"); }}),
      std::logic_error);
  REQUIRE(weights.data() == cmac.weights().data());
  CHECK(test::distance(weights, X) == 0);
#endif
  gn::train(cmac, X, X, {.validation = 0.2});
  CHECK(weights.data() == cmac.weights().data());
}

/// Calls a CMAC from a static destructor, which runs after the destructors of thread-local objects.
struct StaticUser {
  ~StaticUser() {
    cmac.learn(x, x, 1);
    if (test::distance(cmac(x), x) > 100 * test::epsilon<float>) std::abort();
  }

  gn::Cmac<float> cmac = make_random_cmac();
  Eigen::Vector2f x{0.3F, 0.6F};
};

TEST_CASE("CMAC: calls work in a static destructor") {
  static StaticUser user;
  CHECK(test::distance(user.cmac(user.x), user.x) > 1);
}

}  // namespace cmac_boundaries
