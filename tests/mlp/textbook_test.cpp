#include <algorithm>

#include "mlp/oracle.hpp"

namespace {

gn::Mlp<double> make_printed_xor(Activation f) {
  gn::Mlp<double> net({2, 2, 1}, {.hidden = f, .output = f});
  net.set_weights(0, MatrixD{{5.24, 5.23}, {6.68, 6.64}});
  net.set_thresholds(0, Eigen::Vector2d(8.01, 2.98));
  net.set_weights(1, MatrixD{{-10, 10}});
  net.set_thresholds(1, Eigen::VectorXd::Constant(1, 4.79));
  return net;
}

gn::Mlp<double> make_example_4_1_network() {
  return gn::Mlp<double>({1, 5, 1},
                         {.hidden = Activation::sigmoid, .output_thresholds = false, .gains = true});
}

const Eigen::VectorXd example_x{{0, 0.1, 0.2, 0.3, 0.4}}, example_t{{4, 2, 2, 2, 2}};

}  // namespace

TEST_CASE("the printed XOR network gives the derived outputs and total error") {
  const auto [X, Y] = oracle::make_xor<double>();
  const gn::Mlp<double> net = make_printed_xor(Activation::sigmoid);
  CHECK(test::distance(net.predict(X), Eigen::Vector4d(0.013256, 0.987568, 0.987618, 0.017929)) < 5e-7);
  CHECK(gn::loss(net, X, Y, {.measure = gn::Measure::total_error}) == Approx(0.0560).margin(5e-5));

  const MatrixD W = net.weights(0);
  const Eigen::Vector4d lines(W(0, 1) / W(0, 0), net.thresholds(0)[0] / W(0, 0), W(1, 1) / W(1, 0),
                              net.thresholds(0)[1] / W(1, 0));
  CHECK(test::distance(lines, Eigen::Vector4d(0.998, 1.529, 0.994, 0.446)) < 5e-4);
}

TEST_CASE("with thresholds, the printed hidden layer makes XOR separable") {
  const auto [X, Y] = oracle::make_xor<double>();
  const gn::Mlp<double> net = make_printed_xor(Activation::threshold);
  gn::Mlp<double> hidden({2, 2}, {.output = Activation::threshold});
  hidden.set_weights(0, net.weights(0));
  hidden.set_thresholds(0, net.thresholds(0));
  CHECK(test::distance(hidden.predict(X), MatrixD{{0, 0}, {0, 1}, {0, 1}, {1, 1}}) == 0);
  CHECK(test::distance(net.predict(X), Y) == 0);
}

TEST_CASE("a step is the textbook's delta rule") {
  gn::Random random(3);
  for (const std::vector<Index>& sizes : {std::vector<Index>{2, 2, 1}, {5, 19, 8, 3}, {40, 33}}) {
    gn::Mlp<double> net(sizes, {.hidden = Activation::sigmoid, .output = Activation::sigmoid});
    net.randomize(-0.5, 0.5, random.bits());
    const Eigen::VectorXd x = random.uniform_matrix<double>(net.inputs(), 1),
                          t = random.uniform_matrix<double>(net.outputs(), 1, 0, 1);
    std::vector<gn::textbook::SigmoidLayer<double>> layers;
    layers.reserve(static_cast<std::size_t>(net.layers()));
    for (Index l = 0; l < net.layers(); ++l) layers.push_back({net.weights(l), net.thresholds(l)});

    gn::BackpropWorkspace workspace(net, 1);
    workspace.run_backward(net, workspace.run_forward(net, x.transpose()) - t.transpose());
    const auto activations = gn::textbook::compute_activations(layers, x);
    const auto deltas = gn::textbook::compute_deltas(layers, activations, t);

    gn::textbook::apply_delta_rule(layers, x, t, 0.5);
    gn::Mlp<double> online = net, trained = net;
    online.learn(x, t, 0.5);
    gn::train(trained, x.transpose(), t.transpose(), gn::GradientDescent{.rate = 0.5, .batch = 1},
              {.epochs = 1});
    for (std::size_t l = 0; l < layers.size(); ++l) {
      const auto layer = static_cast<Index>(l);
      CHECK(test::distance(workspace.layer_outputs(layer).transpose(), activations[l + 1]) < 1e-15);
      CHECK(test::distance(workspace.layer_deltas(layer).transpose(), -deltas[l]) < 1e-15);
      for (const gn::Mlp<double>& updated : {online, trained}) {
        CHECK(test::distance(updated.weights(layer), layers[l].weights) < 1e-15);
        CHECK(test::distance(updated.thresholds(layer), layers[l].thresholds) < 1e-15);
      }
    }
  }
}

// The derived figures come from other random starts, so these two bound the same statistics.
TEST_CASE("most starts train XOR to a total error of 0.05 in about 18,000 passes") {
  const auto [X, Y] = oracle::make_xor<double>();
  std::vector<std::int64_t> passes;
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    gn::Mlp<double> net({2, 2, 1}, {.hidden = Activation::sigmoid, .output = Activation::sigmoid});
    net.randomize(-0.5, 0.5, seed);
    const gn::Report report = gn::train(net, X, Y, gn::GradientDescent{.rate = 0.5, .batch = 1},
                                        {.epochs = 25000,
                                         .goal = 0.05,
                                         .measure = gn::Measure::total_error,
                                         .scale = false,
                                         .shuffle = false});
    CHECK(report.loss == Approx((net.predict(X) - Y).cwiseAbs().sum()));
    if (report.stop == gn::Stop::goal) passes.push_back(report.epochs);
  }
  REQUIRE(passes.size() >= 14);
  std::ranges::sort(passes);
  CHECK(passes[passes.size() / 2] >= 17293);
  CHECK(passes[passes.size() / 2] <= 19203);
}

TEST_CASE("example 4.1 trains to a median J near 0.0055") {
  std::vector<double> errors;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    gn::Mlp<double> net = make_example_4_1_network();
    net.randomize(0, 1, seed);
    const gn::GradientDescent rule{.batch = 1, .group_rates = {0.2, 0.2, 0.2, 0.4}};
    errors.push_back(
        gn::train(net, example_x, example_t, rule, {.epochs = 1000, .scale = false, .shuffle = false}).loss *
        5 / 2);
  }
  std::ranges::sort(errors);
  CHECK(errors[20] == Approx(0.0055).margin(0.001));
  CHECK(errors[31] < 0.01);
}

TEST_CASE("example 4.1's printed parameters give the derived outputs") {
  const Eigen::VectorXd W1{{-0.4059, 8.5182, -0.5994, -0.1153, -1.1916}};
  gn::Mlp<double> net = make_example_4_1_network();
  net.set_weights(0, W1);
  // NOLINTNEXTLINE(modernize-use-std-numbers): the printed weights.
  net.set_weights(1, MatrixD{{0.6245, 2.8382, 0.6632, 0.5783, 3.5775}});
  net.set_gains(0, Eigen::VectorXd{{1.6219, -4.9403, 1.6041, 1.5145, -0.3858}});
  net.set_thresholds(0, Eigen::VectorXd{{1.5832, 0.1900, 1.5406, 1.6665, -0.1441}});
  CHECK(test::distance(net.predict(example_x),
                       Eigen::VectorXd{{3.918279, 2.015434, 1.946962, 1.979708, 2.014378}}) < 5e-7);
  CHECK(gn::loss(net, example_x, example_t) * 5 / 2 == Approx(0.005174).margin(5e-7));
}

TEST_CASE("Levenberg-Marquardt reaches NIST's certified value for Rat42") {
  const Eigen::VectorXd x{{9, 14, 21, 28, 42, 57, 63, 70, 79}};
  const Eigen::VectorXd y{{8.93, 10.8, 18.59, 22.33, 39.35, 56.11, 61.73, 64.62, 67.08}};
  for (const bool scale : {true, false}) {
    gn::Mlp<double> net({1, 1, 1}, {.hidden = Activation::sigmoid, .output_thresholds = false});
    net.set_parameters(Eigen::Vector3d(0.07, -2.5, 75));
    const gn::Report report = gn::train(net, x, y, gn::LevenbergMarquardt{}, {.scale = scale});
    CHECK(report.stop == gn::Stop::converged);
    CHECK(std::abs(9 * report.loss - 8.0565229338) < 1e-10);
  }
}
