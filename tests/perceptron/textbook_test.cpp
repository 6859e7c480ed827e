#include <set>

#include "ganglion/perceptron.hpp"
#include "support/catch.hpp"

namespace {

const gn::Matrix<double> corners{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
const Eigen::Vector4d or_targets(0, 1, 1, 1), xor_targets(0, 1, 1, 0);

gn::Perceptron<double> make_textbook_perceptron() {
  return gn::Perceptron<double>(2, 1, {.thresholds = false, .spread = 0});
}

/// Trains from the textbook's initial weights, and returns the weights after each sample of the first epoch.
gn::Matrix<double> trace_first_epoch(const Eigen::Vector4d& targets, gn::Report& report) {
  gn::Perceptron<double> perceptron = make_textbook_perceptron();
  gn::Matrix<double> weights = gn::Matrix<double>::Constant(4, 2, -1);
  const auto record_weights = [&](const gn::PerceptronStep& step) {
    if (step.epoch == 1) weights.row(step.row) = step.weights;
  };
  report = gn::train(perceptron, corners, targets, gn::PerceptronRule{.trace = record_weights});
  return weights;
}

}  // namespace

TEST_CASE("OR follows the textbook's trace, and makes no error on its second epoch") {
  gn::Report report;
  CHECK(test::distance(trace_first_epoch(or_targets, report),
                       gn::Matrix<double>{{0, 0}, {0, 1}, {1, 1}, {1, 1}}) == 0);
  CHECK(report.stop == gn::Stop::converged);
  CHECK(report.history == std::vector<double>{0.5, 0});
  CHECK(report.loss == 0);
}

TEST_CASE("XOR follows the textbook's trace, and is reported as a cycle") {
  gn::Report report;
  CHECK(test::distance(trace_first_epoch(xor_targets, report),
                       gn::Matrix<double>{{0, 0}, {0, 1}, {1, 1}, {0, 0}}) == 0);
  CHECK(report.stop == gn::Stop::cycle);
  CHECK(report.history == std::vector<double>{0.75});
  CHECK(report.loss == 0.5);
}

TEST_CASE("An error that changes no weight is not convergence") {
  gn::Perceptron<double> perceptron(2, 1, {.thresholds = false, .fires_at_zero = true, .spread = 0});
  const gn::Report report = gn::train(perceptron, corners, or_targets, gn::PerceptronRule{});
  CHECK(report.stop == gn::Stop::cycle);
  CHECK(report.loss == 0.25);
}

TEST_CASE("The best weights of the XOR cycle lie inside an epoch, and can be kept") {
  gn::Perceptron<double> perceptron = make_textbook_perceptron();
  const gn::Report report =
      gn::train(perceptron, corners, xor_targets, gn::PerceptronRule{.keep_best = true});
  CHECK(report.stop == gn::Stop::cycle);
  CHECK(report.loss == 0.25);
  CHECK((perceptron.predict(corners) - xor_targets).squaredNorm() == 1);
}

TEST_CASE("From random starts OR converges and XOR cycles") {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    gn::Perceptron<double> first(2, 1, {.seed = seed}), second = first;
    CHECK(gn::train(first, corners, or_targets, gn::PerceptronRule{.rate = 0.1}).stop == gn::Stop::converged);
    CHECK(gn::train(second, corners, xor_targets, gn::PerceptronRule{.rate = 0.1}).stop == gn::Stop::cycle);
  }
}

TEST_CASE("Three planes in general position give the eight codes") {
  gn::Perceptron<double> layer(3, 3);
  layer.set_weights(gn::Matrix<double>{{1, 0.2, 0}, {-0.3, 1, 0.1}, {0.2, 0.4, 1}});
  layer.set_thresholds(Eigen::Vector3d(0.1, -0.2, 0.15));
  const gn::Matrix<double> X = gn::Random(1).uniform_matrix<double>(300, 3);
  std::set<std::string> codes;
  for (gn::Index row = 0; row < X.rows(); ++row) {
    const std::string code = layer.region(X.row(row));
    CHECK((code[1] == '1') == (layer.unit(1).side(X.row(row)) == gn::Side::above));
    codes.insert(code);
  }
  CHECK(codes == std::set<std::string>{"000", "001", "010", "011", "100", "101", "110", "111"});
}

TEST_CASE("The hidden layer of the textbook's XOR network gives linearly separable codes") {
  gn::Perceptron<double> hidden(2, 2), output(2);
  hidden.set_weights(gn::Matrix<double>{{5.24, 5.23}, {6.68, 6.64}});
  hidden.set_thresholds(Eigen::Vector2d(8.01, 2.98));
  const gn::Matrix<double> codes = hidden.predict(corners);
  CHECK(test::distance(codes, gn::Matrix<double>{{0, 0}, {0, 1}, {0, 1}, {1, 1}}) == 0);
  CHECK(gn::train(output, codes, xor_targets).stop == gn::Stop::converged);
}

TEST_CASE("The rule header follows the textbook's XOR trace") {
  gn::textbook::ThresholdLayer<double> layer{.weights = gn::Matrix<double>::Zero(1, 2),
                                             .thresholds = gn::Vector<double>::Zero(1),
                                             .learns_thresholds = false};
  const gn::Matrix<double> expected{{0, 0}, {0, 1}, {1, 1}, {0, 0}};
  for (gn::Index row = 0; row < 4; ++row) {
    CHECK(gn::textbook::apply_perceptron_rule(layer, corners.row(row), xor_targets.segment(row, 1), 1) ==
          (row > 0));
    CHECK(layer.weights == expected.row(row));
  }
}
