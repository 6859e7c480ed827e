#include "mlp/oracle.hpp"

namespace {

const Activation differentiable_activations[] = {
    Activation::linear,   Activation::saturating, Activation::tanh,       Activation::sigmoid,
    Activation::gaussian, Activation::relu,       Activation::leaky_relu, Activation::softplus,
    Activation::silu,     Activation::elu,        Activation::gelu,       Activation::gelu_tanh};

gn::Mlp<double> make_random_network(gn::Random& random, Activation hidden, Activation output, Index outputs) {
  gn::Mlp<double> net({3, 1 + random.below(11), 1 + random.below(5), outputs},
                      {.hidden = hidden,
                       .output = output,
                       .hidden_thresholds = random.below(4) > 0,
                       .output_thresholds = random.below(4) > 0,
                       .gains = random.below(2) > 0,
                       .alphas = {random.uniform(-1, 2)}});
  net.randomize(-1, 1, random.bits());
  return net;
}

}  // namespace

TEST_CASE("gradients agree with finite differences for every activation, loss and group") {
  gn::Random random(1);
  for (const Activation hidden : differentiable_activations) {
    for (const gn::Loss loss : {gn::Loss::squared, gn::Loss::absolute, gn::Loss::huber,
                                gn::Loss::binary_cross_entropy, gn::Loss::cross_entropy}) {
      for (int trial = 0; trial < 4; ++trial) {
        const Activation output_choices[] = {Activation::linear, hidden, Activation::softmax,
                                             Activation::linear};
        const Activation output = loss == gn::Loss::cross_entropy          ? Activation::softmax
                                  : loss == gn::Loss::binary_cross_entropy ? Activation::sigmoid
                                                                           : output_choices[trial];
        const Index outputs = (output == Activation::softmax ? 2 : 1) + random.below(3),
                    rows = 1 + random.below(9);
        const gn::Mlp<double> net = make_random_network(random, hidden, output, outputs);
        const MatrixD X = random.uniform_matrix<double>(rows, 3);
        MatrixD Y = random.uniform_matrix<double>(rows, outputs, 0, 1);
        if (loss == gn::Loss::cross_entropy) Y = Y.array().colwise() / Y.rowwise().sum().array().eval();
        gn::TrainOptions options{.loss = loss, .huber_delta = trial < 2 ? 0.3 : 1.2};
        if (trial % 2 == 1) options.sample_weights = random.uniform_matrix<double>(rows, 1, 0, 3);

        CAPTURE(to_string(hidden), loss, trial);
        const auto actual = gn::loss_gradient(net, X, Y, options);
        CHECK(actual.loss ==
              Approx(oracle::compute_loss(oracle::predict(net, X), Y, options)).epsilon(1e-12));
        CHECK(test::distance(actual.gradient, oracle::compute_gradient(net, X, Y, options)) < 1e-7);
      }
    }
  }
}

TEST_CASE("the loss and gradient of a scaled network are in the user's units") {
  auto [X, Y] = oracle::make_wave<double>(700, 2, 2);
  X = 3 * X.array() + 5;
  Y.col(1) = 4 * Y.col(1).array() - 2;
  gn::Mlp<double> net({2, 3, 2});
  gn::train(net, X, Y, gn::Adam{}, {.epochs = 1});
  REQUIRE(net.has_scaling());
  for (const gn::Loss loss : {gn::Loss::squared, gn::Loss::absolute, gn::Loss::huber}) {
    const gn::TrainOptions options{.loss = loss, .huber_delta = 2};
    CHECK(gn::loss(net, X, Y, options) ==
          Approx(oracle::compute_loss(net.predict(X), Y, options)).epsilon(1e-12));
    CHECK(test::distance(gn::loss_gradient(net, X, Y, options).gradient,
                         oracle::compute_gradient(net, X, Y, options)) < 1e-6);
  }
}

TEST_CASE("the normal equations agree with a Jacobian by finite differences") {
  gn::Random random(2);
  for (const Activation output :
       {Activation::linear, Activation::sigmoid, Activation::softmax, Activation::log_softmax}) {
    for (const Index rows : {5, 1100}) {
      gn::Mlp<double> net = make_random_network(random, Activation::silu, output, 2);
      const auto [X, Y] = oracle::make_wave<double>(rows, 3, 2);
      const gn::TrainOptions options{.loss = gn::Loss::squared,
                                     .sample_weights = random.uniform_matrix<double>(rows, 1, 0, 2)};
      const Index size = net.parameter_count();
      const Eigen::VectorXd origin = net.parameters(),
                            roots = (options.sample_weights / options.sample_weights.mean()).cwiseSqrt();
      const auto residuals = [&](const Eigen::VectorXd& parameters) {
        gn::Mlp<double> perturbed = net;
        perturbed.set_parameters(parameters);
        const MatrixD errors = (oracle::predict(perturbed, X) - Y).array().colwise() * roots.array();
        return Eigen::VectorXd(Eigen::VectorXd::Map(errors.data(), errors.size()));
      };
      Eigen::MatrixXd A(2 * rows, size + 1);
      for (Index i = 0; i < size; ++i) {
        const Eigen::VectorXd step = 1e-5 * Eigen::VectorXd::Unit(size, i);
        A.col(i) = (residuals(origin + step) - residuals(origin - step)) / 2e-5;
      }
      A.col(size) = residuals(origin);

      gn::detail::Evaluator<double> evaluator(get_impl(net), gn::Loss::squared, options);
      evaluator.evaluate(gn::Dataset(X, Y).with_weights(options.sample_weights),
                         gn::detail::Derivatives::normal_equations);
      double max_error = 0;
      for (Index i = 0; i <= size; ++i) {
        for (Index j = i; j <= size; ++j)
          max_error = std::fmax(max_error, std::abs(evaluator.derivatives()[i * evaluator.stride() + j] -
                                                    A.col(i).dot(A.col(j))));
      }
      CHECK(max_error < 1e-8 * static_cast<double>(rows));
    }
  }
}

TEST_CASE("the Jacobian agrees with finite differences, in the user's units") {
  gn::Random random(3);
  for (const Activation hidden : differentiable_activations) {
    for (const Activation output :
         {Activation::linear, Activation::softmax, Activation::log_softmax, hidden}) {
      gn::Mlp<double> net = make_random_network(random, hidden, output, 3);
      const MatrixD X = random.uniform_matrix<double>(20, 3, 2, 4),
                    Y = random.uniform_matrix<double>(20, 3, 0, output == Activation::linear ? 9 : 1);
      gn::train(net, X, Y, gn::Adam{}, {.epochs = 1, .loss = gn::Loss::squared});
      const Eigen::VectorXd x = X.row(0);
      MatrixD expected(3, 3);
      for (Index i = 0; i < 3; ++i) {
        const Eigen::VectorXd step = 1e-6 * Eigen::VectorXd::Unit(3, i);
        expected.col(i) = (net(x + step) - net(x - step)) / 2e-6;
      }
      CHECK(test::distance(net.jacobian(x), expected) < 1e-6);
    }
  }
}

TEST_CASE("an on-line step descends the gradient") {
  gn::Random random(4);
  for (const Activation hidden : differentiable_activations) {
    for (const Activation output : {Activation::linear, Activation::softmax, hidden}) {
      const bool softmax = output == Activation::softmax;
      const Index outputs = softmax ? 3 : 1 + random.below(9);
      gn::Mlp<double> net = make_random_network(random, hidden, output, outputs);
      const MatrixD x = random.uniform_matrix<double>(1, 3),
                    t = softmax ? MatrixD{{0, 1, 0}} : random.uniform_matrix<double>(1, outputs);
      const Eigen::VectorXd derivatives = oracle::compute_gradient(
          net, x, t, {.loss = softmax ? gn::Loss::cross_entropy : gn::Loss::squared});
      const Eigen::VectorXd expected =
          net.parameters() - 0.1 * (softmax ? 1 : static_cast<double>(outputs) / 2) * derivatives;
      softmax ? net.learn(x, 1, 0.1) : net.learn(x, t, 0.1);
      CHECK(test::distance(net.parameters(), expected) < 1e-7);
    }
  }
}

TEST_CASE("a log-softmax output learns labels as a softmax does") {
  const MatrixD X = gn::Random(1).uniform_matrix<double>(40, 2);
  const Eigen::VectorXi labels = oracle::make_three_classes(X);
  gn::Mlp<double> softmax({2, 4, 3}, {.output = Activation::softmax}),
      logarithmic({2, 4, 3}, {.output = Activation::log_softmax});
  for (gn::Mlp<double>* net : {&softmax, &logarithmic}) {
    gn::train(*net, X, labels, gn::Adam{}, {.epochs = 3});
    net->learn(X.row(0), labels[0], 0.5);
  }
  CHECK(test::distance(logarithmic.predict(X).array().exp(), softmax.predict(X)) < 1e-12);
}

TEST_CASE("wide layers in float have the gradient that double has") {
  gn::Random random(5);
  for (int trial = 0; trial < 12; ++trial) {
    const std::vector<Index> sizes{1 + random.below(200), 1 + random.below(140), 1 + random.below(70),
                                   1 + random.below(20)};
    gn::Mlp<float> single(sizes, {.seed = random.bits()});
    gn::Mlp<double> wide(sizes);
    wide.set_parameters(single.parameters().cast<double>());
    const auto [X, Y] =
        oracle::make_wave<float>(1 + random.below(trial < 6 ? 5 : 300), sizes.front(), sizes.back());
    const MatrixD double_x = X.cast<double>(), double_y = Y.cast<double>();
    const Eigen::VectorXd derivatives = gn::loss_gradient(wide, double_x, double_y).gradient,
                          origin = wide.parameters();
    CHECK(test::distance(gn::loss_gradient(single, X, Y).gradient, derivatives) < 1e-4);

    const Eigen::VectorXd direction = random.uniform_matrix<double>(origin.size(), 1);
    double difference = 0;
    for (const double step : {1e-6, -1e-6}) {
      wide.set_parameters(origin + step * direction);
      difference += oracle::compute_loss(oracle::predict(wide, double_x), double_y, {}) / (2 * step);
    }
    CHECK(derivatives.dot(direction) == Approx(difference).margin(1e-6));
  }
}
