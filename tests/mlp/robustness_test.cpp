// Default training on data as it really comes.
#include "mlp/oracle.hpp"

namespace robustness {

template <class T>
gn::Matrix<T> compute_surface(const gn::Matrix<T>& X) {
  gn::Matrix<T> Y(X.rows(), 1);
  for (Index i = 0; i < X.rows(); ++i) Y(i) = std::sin(2 * X(i, 0)) + (X(i, 0) + 1) * X(i, 1);
  return Y;
}

template <class T>
gn::Matrix<T> sample_uniform(std::uint64_t seed, Index row_count, Index column_count, double radius = 1) {
  return gn::Random(seed).uniform_matrix<T>(row_count, column_count, -radius, radius);
}

/// R squared against the true surface, after default training.
template <class T>
double measure_r_squared(gn::Mlp<T> net, const gn::Matrix<T>& X, const gn::Matrix<T>& Y) {
  const gn::Matrix<T> test_X = sample_uniform<T>(99, 1000, X.cols());
  UNSCOPED_INFO(gn::train(net, X, Y));
  return gn::r_squared(compute_surface(test_X), net.predict(test_X));
}

TEST_CASE("an outlying input or target costs about its own row") {
  using T = double;
  const gn::Mlp<T> net({2, 8, 1}, {.hidden = GENERATE(Activation::tanh, Activation::relu)});
  const T outlier = GENERATE(T(-12), T(9999));
  const gn::Matrix<T> X = sample_uniform<T>(1, 200, 2),
                      Y = compute_surface(X) + sample_uniform<T>(2, 200, 1, 0.05);
  gn::Matrix<T> faulty_X = X, faulty_Y = Y;
  faulty_X(7, 1) = faulty_Y(11) = faulty_Y(150) = outlier;
  CHECK(measure_r_squared(net, faulty_X, Y) > 0.99);
  CHECK(measure_r_squared(net, X, faulty_Y) > 0.99);
}

TEST_CASE("rare large targets that the inputs explain are not outliers") {
  gn::Matrix<float> X = sample_uniform<float>(1, 400, 3), Y = compute_surface(X);
  X.col(2).setZero();
  for (Index i = 0; i < 400; i += 50) {
    X(i, 2) = 1;
    Y(i) += 200;
  }
  gn::Mlp<float> net({3, 8, 1});
  gn::train(net, X, Y);
  CHECK(gn::r_squared(Y, net.predict(X)) > 0.999);
}

TEST_CASE("copies of noisy rows are no evidence of a clean function") {
  const gn::Matrix<float> X = sample_uniform<float>(3, 60, 2),
                          Y = compute_surface(X) + sample_uniform<float>(4, 60, 1, 0.5);
  const gn::Mlp<float> net({2, 16, 1});
  const double once = measure_r_squared(net, X, Y);
  CHECK(once > 0.9);
  CHECK(measure_r_squared<float>(net, X.replicate(5, 1), Y.replicate(5, 1)) == Approx(once).margin(0.01));
}

TEST_CASE("Bayesian regularization does not take a small noisy table for a clean function") {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    const auto data = oracle::make_wave<double>(25, 1, 1, 0.3, seed);
    gn::Mlp<double> net({1, 20, 1}, {.seed = seed});
    CHECK(gn::train(net, data.X, data.Y, gn::LevenbergMarquardt{.bayesian = true}).loss > 0.3 * 0.3 / 4);
  }
}

TEST_CASE("irrelevant inputs and spare units cost little") {
  const gn::Matrix<float> X = sample_uniform<float>(5, 300, 20),
                          Y = compute_surface(X) + sample_uniform<float>(6, 300, 1, 0.3);
  CHECK(measure_r_squared(gn::Mlp<float>({20, 128, 1}), X, Y) > 0.98);
}

TEST_CASE("pure noise is reported as no better than a constant, and is not fitted") {
  const gn::Matrix<float> X = sample_uniform<float>(7, 150, 4), Y = sample_uniform<float>(8, 150, 1);
  gn::Mlp<float> net({4, 8, 1});
  const gn::Report report = gn::train(net, X, Y);
  CHECK(!report.beats_constant());
  CHECK(report.held_out_loss.value_or(0) == Approx(1.0 / 3).epsilon(0.2));
  CHECK(net.predict(X).cwiseAbs().maxCoeff() < 0.3);
}

TEST_CASE("the report has the loss of the best constant, under each loss") {
  const gn::Matrix<double> X = sample_uniform<double>(1, 5, 1), Y{{1}, {2}, {3}, {4}, {20}};
  const auto get_constant_loss = [&](gn::Mlp<double> net, const auto& targets, gn::Loss loss) {
    return gn::train(net, X, targets, gn::Adam{}, {.epochs = 1, .loss = loss}).constant_loss.value_or(0);
  };
  const gn::Mlp<double> linear({1, 1});
  CHECK(get_constant_loss(linear, Y, gn::Loss::squared) == Approx(50));
  CHECK(get_constant_loss(linear, Y, gn::Loss::absolute) == Approx(21.0 / 5));
  CHECK(get_constant_loss(linear, Y, gn::Loss::huber) == Approx(19.0 / 5));
  const Eigen::VectorXi labels{{0, 1, 1, 1, 1}};
  const double entropy = -0.2 * std::log(0.2) - 0.8 * std::log(0.8);
  CHECK(get_constant_loss(gn::Mlp<double>({1, 2}, {.output = Activation::softmax}), labels,
                          gn::Loss::automatic) == Approx(entropy));
  CHECK(get_constant_loss(gn::Mlp<double>({1, 1}, {.output = Activation::sigmoid}), labels,
                          gn::Loss::automatic) == Approx(entropy));
}

TEST_CASE("parity is fitted with any two input values and any two target values") {
  const int bit_count = GENERATE(4, 5);
  const auto [low, high] = GENERATE(std::pair(0.0F, 5.0F), std::pair(-300.0F, 0.25F));
  gn::Matrix<float> X(1 << bit_count, bit_count), Y(X.rows(), 1);
  for (unsigned i = 0; i < X.rows(); ++i) {
    for (int bit = 0; bit < bit_count; ++bit) X(i, bit) = (i >> bit & 1) != 0 ? 3.3F : low;
    Y(i) = std::popcount(i) % 2 != 0 ? high : low;
  }
  gn::Mlp<float> net({bit_count, 16, 1});
  gn::train(net, X, Y);
  CHECK(gn::r_squared(Y, net.predict(X)) > 0.999);
}

TEST_CASE("an encoder learns each of its rows") {
  const gn::Matrix<float> X = gn::Matrix<float>::Identity(12, 12);
  const Eigen::VectorXi labels = Eigen::VectorXi::LinSpaced(12, 0, 11);
  gn::Mlp<float> linear({12, 8, 12}), softmax({12, 3, 12}, {.output = Activation::softmax});
  gn::train(linear, X, X);
  gn::train(softmax, X, labels);
  CHECK(gn::r_squared(X, linear.predict(X)) == Approx(8.0 / 11).margin(0.01));  // The best of rank 8.
  CHECK(softmax.classify(X) == labels);
}

TEST_CASE("a deep narrow network of rectifiers does not end as a constant") {
  const gn::Matrix<float> X = Eigen::VectorXf::LinSpaced(100, 0, 6.28F), Y = X.array().sin();
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    gn::Mlp<float> net({1, 4, 4, 4, 4, 4, 4, 1}, {.hidden = Activation::relu, .seed = seed});
    gn::train(net, X, Y);
    CHECK(gn::r_squared(Y, net.predict(X)) > 0.9);
  }
}

TEST_CASE("the largest limit on epochs is no limit") {
  const gn::Matrix<float> X = sample_uniform<float>(1, 50, 2), Y = compute_surface(X);
  const gn::TrainOptions options{.epochs = std::numeric_limits<std::int64_t>::max()};
  gn::Mlp<float> net({2, 4, 1}), other = net;
  gn::train(net, X, Y, options);
  CHECK(gn::r_squared(Y, net.predict(X)) > 0.99);
  CHECK(gn::train(other, X, Y, gn::Lbfgs{}, options).epochs > 10);
}

TEST_CASE("the search for settings reports progress, and stops at the call that cancels it") {
  const gn::Matrix<float> X = sample_uniform<float>(1, 500, 2), Y = compute_surface(X);
  const int last_call = GENERATE(1, 10);
  int call_count = 0;
  const auto callback = [&](const gn::Progress& progress) {
    CHECK(progress.epoch == 0);
    return ++call_count < last_call;
  };
  gn::Mlp<float> net({2, 16, 1});
  const gn::Report report = gn::train(net, X, Y, {.callback = callback});
  CHECK(report.stop == gn::Stop::cancelled);
  CHECK(call_count == last_call);
  CHECK(report.loss == Approx(gn::loss(net, X, Y)));
  CHECK((last_call == 1 ? net.is_untrained() : gn::r_squared(Y, net.predict(X)) > 0.9));
}

}  // namespace robustness
