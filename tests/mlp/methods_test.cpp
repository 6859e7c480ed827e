#include "mlp/oracle.hpp"

namespace {

/// Two epochs over 10 rows in order, with step(parameters, gradient, step_index) as the rule.
template <class Method, class Rule>
void check_rule(const Method& method, double weight_decay, Rule step) {
  const auto [X, Y] = oracle::make_wave<double>(10, 2, 2);
  gn::Mlp<double> net({2, 3, 2}), plain = net;
  gn::train(net, X, Y, method, {.epochs = 2, .weight_decay = weight_decay, .scale = false, .shuffle = false});
  Eigen::VectorXd decays = Eigen::VectorXd::Ones(17);
  decays.segment(6, 3).setZero();
  decays.tail(2).setZero();
  int step_index = 0;
  for (int epoch = 0; epoch < 2; ++epoch) {
    for (Index first = 0; first < 10; first += method.batch) {
      const Index rows = std::min<Index>(method.batch, 10 - first);
      Eigen::ArrayXd w = plain.parameters();
      // With two outputs, the mean squared error is the textbook's half sum.
      const Eigen::ArrayXd g =
          oracle::compute_gradient(plain, X.middleRows(first, rows), Y.middleRows(first, rows));
      step(w, g + weight_decay * decays.array() * w, decays.array(), ++step_index);
      plain.set_parameters(w.matrix());
    }
  }
  CHECK(test::distance(net.parameters(), plain.parameters()) < 1e-7);
}

}  // namespace

TEST_CASE("each update rule equals the plain computation, with ragged batches") {
  using Array = Eigen::ArrayXd;
  const Index batch = GENERATE(1, 4, 64);
  const double decay = GENERATE(0.0, 0.3);
  Array velocity = Array::Zero(17), square = Array::Zero(17);
  SECTION("a rate for each group") {
    Array rates(17);
    rates << Array::Constant(6, 0.1), Array::Constant(3, 0), Array::Constant(6, 0.3),
        Array::Constant(2, 0.05);
    check_rule(gn::GradientDescent{.batch = batch, .group_rates = {0.1, 0, 0.3, 0.05}}, decay,
               [&](Array& w, const Array& g, const Array&, int) { w -= rates * g; });
  }
  SECTION("momentum and Nesterov's") {
    const bool nesterov = GENERATE(false, true);
    check_rule(gn::GradientDescent{.rate = 0.1, .batch = batch, .momentum = 0.8, .nesterov = nesterov}, decay,
               [&](Array& w, const Array& g, const Array&, int) {
                 velocity = 0.8 * velocity + g;
                 w -= 0.1 * (nesterov ? Array(g + 0.8 * velocity) : velocity);
               });
  }
  SECTION("a schedule") {
    const int steps = static_cast<int>((9 + batch) / batch);
    check_rule(gn::GradientDescent{.rate = 0.1, .batch = batch, .schedule = gn::Schedule::step(1, 0.5)},
               decay, [&](Array& w, const Array& g, const Array&, int step_index) {
                 w -= (step_index > steps ? 0.05 : 0.1) * g;
               });
  }
  SECTION("Adam and AdamW") {
    const double adamw_decay = GENERATE(0.0, 0.5);
    const auto rule = [&](Array& w, const Array& g, const Array& decays, int step_index) {
      velocity = 0.9 * velocity + 0.1 * g;
      square = 0.999 * square + 0.001 * g * g;
      w -= 0.01 *
           (adamw_decay * decays * w + velocity / (1 - std::pow(0.9, step_index)) /
                                           ((square / (1 - std::pow(0.999, step_index))).sqrt() + 1e-8));
    };
    if (adamw_decay == 0) check_rule(gn::Adam{.rate = 0.01, .batch = batch}, decay, rule);
    if (adamw_decay > 0)
      check_rule(gn::AdamW{.rate = 0.01, .batch = batch, .decay = adamw_decay}, decay, rule);
  }
}

TEST_CASE("a step on any size of batch and layer is the mean gradient") {
  for (const Index rows : {3, 200, 700}) {
    const auto [X, Y] = oracle::make_wave<double>(rows, 150, 2);
    gn::Mlp<double> net({150, 270, 2});
    const Eigen::VectorXd expected = net.parameters() - 0.01 * gn::loss_gradient(net, X, Y).gradient;
    gn::train(net, X, Y, gn::GradientDescent{.rate = 0.01, .batch = rows}, {.epochs = 1, .scale = false});
    CHECK(test::distance(net.parameters(), expected) < 1e-13);
  }
}

TEMPLATE_TEST_CASE("every method fits a wave and reports the loss of its weights", "", float, double) {
  const auto data = oracle::make_wave<TestType>(200, 2, 1);
  const auto fit = [&](const auto& method, std::int64_t epochs) {
    gn::Mlp<TestType> net({2, 10, 1});
    const gn::Report report = gn::train(net, data.X, data.Y, method, {.epochs = epochs, .goal = 1e-3});
    CAPTURE(report);
    CHECK(report.stop == gn::Stop::goal);
    CHECK(report.loss <= 1e-3);
    CHECK(report.loss == Approx(std::pow(gn::rmse(data.Y, net.predict(data.X)), 2)).epsilon(1e-3));
    CHECK(report.epochs == std::ssize(report.history));
  };
  fit(gn::GradientDescent{.momentum = 0.9, .nesterov = true}, 2000);
  fit(gn::AdamW{.rate = 0.02, .schedule = gn::Schedule::cosine()}, 1000);
  fit(gn::Rprop{}, 2000);
  fit(gn::Lbfgs{}, 300);
  fit(gn::LevenbergMarquardt{}, 30);
}

TEST_CASE("full-batch methods find the ridge solution of a linear network") {
  const auto [X, Y] = oracle::make_wave<double>(60, 1, 1, 0.1);
  const double expected = X.col(0).dot(Y.col(0)) / (X.squaredNorm() + 60 * 0.2);
  const auto solve = [&](const auto& method) {
    gn::Mlp<double> net({1, 1}, {.output_thresholds = false});
    CHECK(gn::train(net, X, Y, method, {.weight_decay = 0.2, .scale = false}).stop == gn::Stop::converged);
    CHECK(net.weights(0)(0, 0) == Approx(expected).epsilon(1e-6));
  };
  solve(gn::Rprop{});
  solve(gn::Lbfgs{});
  solve(gn::LevenbergMarquardt{});
}

TEST_CASE("Bayesian regularization counts the parameters that the data determine") {
  const auto noisy = oracle::make_wave<double>(200, 1, 1, 0.2),
             clean = oracle::make_wave<double>(500, 1, 1, 0, 2);
  gn::Mlp<double> net({1, 30, 1});
  const gn::Report report = gn::train(net, noisy.X, noisy.Y, gn::LevenbergMarquardt{.bayesian = true});
  CHECK(report.effective_parameters.value_or(0) > 4);
  CHECK(report.effective_parameters.value_or(0) < 15);
  CHECK(gn::rmse(clean.Y, net.predict(clean.X)) < 0.07);

  const MatrixD X = gn::Random(1).uniform_matrix<double>(300, 4);
  gn::Mlp<double> line({4, 1});
  const MatrixD Y = X.rowwise().sum() + gn::Random(2).uniform_matrix<double>(300, 1, -0.01, 0.01);
  CHECK(gn::train(line, X, Y, gn::LevenbergMarquardt{.bayesian = true}).effective_parameters.value_or(0) ==
        Approx(5).margin(0.01));
}

TEST_CASE("a sample weight of 2 equals a repeated row, and one of 0 an omitted row") {
  auto [X, Y] = oracle::make_wave<double>(30, 2, 1);
  MatrixD repeated_x = X, repeated_y = Y;
  repeated_x.row(0) = X.row(1);
  repeated_y.row(0) = Y.row(1);
  Y(0, 0) = 1e6;
  Eigen::VectorXd weights = Eigen::VectorXd::Ones(30);
  weights.head(2) << 0, 2;
  gn::Mlp<double> weighted({2, 4, 1}), repeated = weighted;
  gn::train(weighted, X, Y, gn::LevenbergMarquardt{}, {.epochs = 5, .sample_weights = weights});
  gn::train(repeated, repeated_x, repeated_y, gn::LevenbergMarquardt{}, {.epochs = 5});
  CHECK(test::distance(weighted.predict(X), repeated.predict(X)) < 1e-8);
}

TEST_CASE("the absolute and Huber losses resist outliers") {
  auto [X, Y] = oracle::make_wave<double>(200, 1, 1);
  const MatrixD clean = Y;
  for (Index i = 0; i < 200; i += 20) Y(i, 0) += 10;
  const auto error = [&](gn::Loss loss) {
    gn::Mlp<double> net({1, 5, 1});
    gn::train(net, X, Y, gn::Lbfgs{}, {.loss = loss, .huber_delta = 0.1});
    return gn::rmse(clean, net.predict(X));
  };
  CHECK(error(gn::Loss::squared) > 0.3);
  CHECK(error(gn::Loss::absolute) < 0.05);
  CHECK(error(gn::Loss::huber) < 0.05);
}
