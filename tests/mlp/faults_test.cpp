#include "mlp/oracle.hpp"

TEST_CASE("huge net inputs saturate, with finite derivatives") {
  const gn::Matrix<float> X{{1e4F}, {-1e4F}};
  for (const Activation f : {Activation::sigmoid, Activation::tanh}) {
    gn::Mlp<float> net({1, 1}, {.output = f});
    net.set_parameters(Eigen::Vector2f(1, 0));
    CHECK(test::distance(net.predict(X), Eigen::Vector2f(1, f == Activation::tanh ? -1 : 0)) < 2e-7);
    CHECK(test::distance(gn::loss_gradient(net, X, X).gradient, Eigen::Vector2f::Zero()) < 1e-20);
  }
  gn::Mlp<float> net({2, 2}, {.output = Activation::softmax});
  net.set_weights(0, Eigen::Matrix2f::Identity());
  CHECK(test::distance(net(Eigen::Vector2f(1000, 0)), Eigen::Vector2f(1, 0)) < 1e-7);
  CHECK(test::distance(net.jacobian(Eigen::Vector2f(1000, 0)), Eigen::Matrix2f::Zero()) < 1e-7);
}

TEST_CASE("a confident wrong prediction has a finite loss and gradient") {
  const Eigen::VectorXi second = Eigen::VectorXi::Ones(1);
  gn::Mlp<float> net({1, 2}, {.output = Activation::softmax}),
      single({1, 1}, {.output = Activation::sigmoid});
  net.set_weights(0, Eigen::Vector2f(200, -200));
  single.set_parameters(Eigen::Vector2f(-400, 0));
  const gn::Matrix<float> x{{1}};
  CHECK(gn::loss(net, x, second) == Approx(400));
  CHECK(test::distance(gn::loss_gradient(net, x, second).gradient, Eigen::Vector4f(1, -1, 1, -1)) < 1e-6);
  CHECK(gn::loss(single, x, second) == Approx(400));
  CHECK(test::distance(gn::loss_gradient(single, x, second).gradient, Eigen::Vector2f(-1, -1)) < 1e-6);
}

TEST_CASE("degenerate data give sensible values") {
  using MatrixF = gn::Matrix<float>;
  gn::Mlp<float> net({2, 6, 1});
  SECTION("a constant column") {
    gn::train(net, MatrixF{{5, 1}, {5, 2}, {5, 3}}, Eigen::Vector3f(10, 20, 30));
    CHECK(test::distance(net.predict(MatrixF{{6, 2}, {-600, 2}}), Eigen::Vector2f(20, 20)) < 1e-2);
  }
  SECTION("a single row") {
    gn::train(net, MatrixF{{5, 1}}, MatrixF{{7e-9F}});
    CHECK(net(Eigen::Vector2f(6, 2))[0] == Approx(7e-9).epsilon(1e-3));
  }
  SECTION("equal rows") {
    gn::train(net, MatrixF::Constant(40, 2, 3), Eigen::VectorXf::LinSpaced(40, 0, 2));
    CHECK(net(Eigen::Vector2f(3, 3))[0] == Approx(1).margin(0.05));
  }
  SECTION("a single class") {
    gn::Mlp<float> classifier({2, 4, 3}, {.output = Activation::softmax});
    const MatrixF X = gn::Random(1).uniform_matrix<float>(30, 2);
    gn::train(classifier, X, Eigen::VectorXi::Constant(30, 2));
    CHECK(classifier.classify(X) == Eigen::VectorXi::Constant(30, 2));
  }
}

TEST_CASE("divergence is reported, and the last good weights are kept") {
  const Index rows = GENERATE(40, 3000);
  const auto data = oracle::make_wave<float>(rows, 2, 1);
  const auto check = [&](Activation hidden, const auto& method) {
    gn::Mlp<float> net({2, 8, 1}, {.hidden = hidden});
    gn::train(net, data.X, data.Y, gn::Lbfgs{}, {.epochs = 20});
    const double before = gn::loss(net, data.X, data.Y);
    const gn::Report report = gn::train(net, data.X, data.Y, method);
    CHECK(report.stop == gn::Stop::diverged);
    CHECK(report.loss == Approx(gn::loss(net, data.X, data.Y)));
    CHECK(report.loss == Approx(before));
  };
  check(Activation::relu, gn::GradientDescent{.rate = 1e4});
  check(Activation::tanh, gn::GradientDescent{.rate = 1e30});
  check(Activation::tanh, gn::Adam{.rate = 1e3});

  gn::Mlp<float> net({2, 8, 1});
  CHECK_ERROR("diverges", for (int i = 0; i < 1000; ++i) net.learn(data.X.row(0), 1.0F, 1e3F));
  CHECK(gn::kernel::all_finite(net.parameters().data(), net.parameter_count()));
}

TEST_CASE("non-finite input is an error that names its row and column, and changes nothing") {
  const auto clean = oracle::make_wave<float>(10000, 3, 2);
  const float bad = GENERATE(test::nan<float>(), test::infinity<float>());
  gn::Matrix<float> X = clean.X, Y = clean.Y;
  X(9876, 2) = Y(17, 1) = bad;
  const Eigen::MatrixXf column_major = X;
  gn::Mlp<float> net({3, 4, 2});
  const Eigen::VectorXf before = net.parameters();
  Eigen::VectorXf y = Eigen::VectorXf::Zero(2);
  CHECK_ERROR("row 9876, column 2", gn::train(net, X, clean.Y));
  CHECK_ERROR("row 9876, column 2", gn::train(net, column_major, clean.Y));
  CHECK_ERROR("Y: expected finite", gn::train(net, clean.X, Y));
  CHECK_ERROR("validation inputs", gn::train(net, clean.X, clean.Y, {.validation = {X, clean.Y}}));
  CHECK_ERROR("row 9876, column 2", net.predict(X));
  CHECK_ERROR("row 9876, column 2", net.classify(column_major));
  CHECK_ERROR("column 2", net.evaluate(X.row(9876), y));
  CHECK_ERROR("column 2", net.jacobian(X.row(9876)));
  CHECK_ERROR("column 2", net.learn(X.row(9876), y, 0.1F));
  CHECK_ERROR("target", net.learn(X.row(0), Y.row(17), 0.1F));
  CHECK_ERROR("rate", net.learn(X.row(0), y, bad));
  CHECK_ERROR("thresholds", net.set_thresholds(1, Y.row(17)));
  CHECK(net.parameters() == before);
  CHECK(net.is_untrained());
  CHECK(y.isZero());
}

TEST_CASE("an invalid argument is a clear error before any work") {
  const auto data = oracle::make_wave<float>(20, 3, 2);
  const gn::Matrix<float>&X = data.X, &Y = data.Y;
  gn::Mlp<float> net({3, 4, 2}), classifier({3, 2}, {.output = Activation::softmax});
  CHECK_ERROR("layer size", gn::Mlp<float>({3, 0, 1}));
  CHECK_ERROR("sizes", gn::Mlp<float>({3}));
  CHECK_ERROR("parameters", gn::Mlp<float>({100000, 100000}));
  CHECK_ERROR("softmax", gn::Mlp<float>({3, 1}, {.output = Activation::softmax}));
  CHECK_ERROR("softmax", gn::Mlp<float>({3, 2, 1}, {.hidden = Activation::softmax}));
  CHECK_ERROR("activations", gn::Mlp<float>({3, 2, 1}, {.activations = {Activation::relu}}));
  CHECK_ERROR("alphas", gn::Mlp<float>({3, 2, 1}, {.alphas = {1, 2, 3}}));
  CHECK_ERROR("batch", gn::train(net, X, Y, gn::Adam{.batch = 0}));
  CHECK_ERROR("rate", gn::train(net, X, Y, gn::GradientDescent{.rate = -1}));
  CHECK_ERROR("group_rates", gn::train(net, X, Y, gn::GradientDescent{.group_rates = {0.1}}));
  CHECK_ERROR("memory", gn::train(net, X, Y, gn::Lbfgs{0}));
  CHECK_ERROR("epochs", gn::train(net, X, Y, {.epochs = 0}));
  CHECK_ERROR("0.1 of 2 rows", gn::train(net, X.topRows(2), Y.topRows(2), {.validation = 0.1}));
  CHECK_ERROR("scalar type float, got double",
              gn::train(net, X, Y, {.validation = {X.cast<double>(), Y.cast<double>()}}));
  CHECK_ERROR("transposed", gn::train(net, X.transpose(), Y));
  CHECK_ERROR("transposed", gn::train(net, X, Y.transpose()));
  CHECK_ERROR("transposed", net.predict(X.transpose()));
  CHECK_ERROR("at least one row", gn::train(net, X.topRows(0), Y.topRows(0)));
  CHECK_ERROR("sample_weights", gn::train(net, X, Y, {.sample_weights = Eigen::VectorXd::Zero(20)}));
  CHECK_ERROR("sample_weights", gn::train(net, X, Y, {.sample_weights = Eigen::VectorXd::Ones(3)}));
  CHECK_ERROR("softmax", gn::train(net, X, Y, {.loss = gn::Loss::cross_entropy}));
  CHECK_ERROR("Levenberg", gn::train(net, X, Y, gn::LevenbergMarquardt{}, {.loss = gn::Loss::absolute}));
  CHECK_ERROR("got 2 in row 0", gn::train(classifier, X, Eigen::VectorXi::Constant(20, 2)));
  CHECK_ERROR("from 0 to 1", gn::train(classifier, X, Y));
  CHECK_ERROR("label", classifier.learn(X.row(0), 2, 0.1F));
  CHECK_ERROR("target", classifier.learn(X.row(0), Eigen::Vector2f(3, 1), 0.1F));
  CHECK_ERROR("vector of 3", net(Y.row(0)));
  CHECK_ERROR("layer", net.weights(2));
  CHECK_ERROR("gains", net.set_gains(0, Eigen::Vector4f::Ones()));
  CHECK(net.is_untrained());
  CHECK(classifier.is_untrained());

  gn::Mlp<float> steps({3, 2}, {.output = Activation::threshold}),
      bounded({3, 2}, {.output = Activation::sigmoid});
  CHECK_ERROR("no gradient", gn::train(steps, X, Y));
  CHECK_ERROR("no gradient", steps.learn(X.row(0), Y.row(0), 0.1F));
  CHECK_ERROR("cannot reach", gn::train(bounded, X, 100 * Y));
}
