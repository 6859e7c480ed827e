#include "ganglion/mlp.hpp"

#include "support/catch.hpp"

TEST_CASE("The genetic algorithm solves XOR with threshold units from at least 95 of 100 seeds") {
  const gn::Matrix<double> X{{0, 0}, {0, 1}, {1, 0}, {1, 1}}, Y{{0}, {1}, {1}, {0}};
  for (const bool scale : {true, false}) {
    int solved = 0;
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
      gn::Mlp<double> net(
          {2, 2, 1},
          {.hidden = gn::Activation::threshold, .output = gn::Activation::threshold, .seed = seed});
      const gn::Report report =
          gn::train(net, X, Y, gn::Genetic{}, {.goal = 0, .scale = scale, .seed = seed});
      solved += report.stop == gn::Stop::goal && test::distance(net.predict(X), Y) == 0;
    }
    CHECK(solved >= 95);
  }
}

TEST_CASE("Genetic training scales its data, takes labels, and reports the loss of the final weights") {
  const gn::Matrix<double> X{{5, 1000}, {5, 1001}, {5, 1002}, {5, 1003}}, Y{{700}, {700}, {900}, {900}};
  gn::Mlp<double> steps({2, 2, 1}, {.hidden = gn::Activation::sign}), again = steps;
  const gn::Report report = gn::train(steps, X, Y, gn::Genetic{}, {.goal = 1});
  gn::train(again, X, Y, gn::Genetic{}, {.goal = 1});
  CHECK(report.stop == gn::Stop::goal);
  CHECK(report.loss == Approx((steps.predict(X) - Y).squaredNorm() / 4));
  CHECK(test::distance(steps.parameters(), again.parameters()) == 0);
  CHECK(steps(Eigen::Vector2d(60, 1000))[0] == Approx(steps(X.row(0))[0]));  // The first input never changed.

  gn::Mlp<double> classifier({2, 2}, {.output = gn::Activation::sign});
  const Eigen::VectorXi labels{{0, 0, 1, 1}};
  gn::train(classifier, X, labels, gn::Genetic{}, {.goal = 0});
  CHECK(test::distance(classifier.classify(X), labels) == 0);
}

TEST_CASE("A network is fitted to any cost") {
  gn::Mlp<double> net({1, 2, 1});
  const auto cost = [](const gn::Mlp<double>& trial) {
    return std::abs(trial(gn::Vector<double>::Ones(1))[0] - 7);
  };
  CHECK(gn::minimize(net, cost, {}, {.goal = 1e-4}).stop == gn::Stop::goal);
  CHECK(cost(net) <= 1e-4);
  CHECK(!net.is_untrained());
}

TEST_CASE("Genetic training refuses bad input and leaves the network as it was") {
  gn::Mlp<double> net({1, 1});
  gn::Matrix<double> X{{1}, {2}, {3}};
  CHECK_ERROR("population", gn::train(net, X, X, gn::Genetic{.population = 0}));
  CHECK_ERROR("weight_decay", gn::train(net, X, X, gn::Genetic{}, {.weight_decay = 0.1}));
  X(2, 0) = test::nan<double>();
  CHECK_ERROR("row 2", gn::train(net, X, X, gn::Genetic{}));
  CHECK(net.is_untrained());
}
