#include "mlp/oracle.hpp"

TEST_CASE("with defaults, 2-4-1 solves XOR from 100 of 100 seeds") {
  const auto [X, Y] = oracle::make_xor<float>();
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    gn::Mlp<float> net({2, 4, 1}, {.seed = seed});
    gn::train(net, X, Y);
    CHECK(test::distance(net.predict(X), Y) < 0.01);
  }
}

TEST_CASE("a whole truth table is fitted, not taken for noise") {
  gn::Matrix<float> X(16, 4);
  Eigen::VectorXi parity(16);
  for (int i = 0; i < 16; ++i) {
    for (int bit = 0; bit < 4; ++bit) X(i, bit) = static_cast<float>(i >> bit & 1);
    parity[i] = static_cast<int>(X.row(i).sum()) % 2;
  }
  gn::Mlp<float> net({4, 10, 1}, {.output = Activation::sigmoid});
  gn::train(net, X, parity);
  CHECK(net.classify(X) == parity);
}

TEST_CASE("defaults fit data of any scale, each output as well as the other") {
  const float scale = GENERATE(1e-20F, 1.0F, 1e20F);
  auto [X, Y] = oracle::make_wave<float>(600, 2, 2);
  X.col(0) = scale * (X.col(0).array() + 50);
  Y.col(1) = scale * (Y.col(1).array() - 20);
  gn::Mlp<float> net({2, 10, 2});
  gn::train(net, X, Y, {.epochs = 80});
  CHECK(gn::r_squared(Y, net.predict(X)) > 0.999);
}

TEST_CASE("defaults neither overfit a small noisy table nor stop early on a clean function") {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    const auto error = [&](Index rows, double noise, double frequency, int calls) {
      const auto data = oracle::make_wave<float>(rows, 1, 1, noise, seed, frequency),
                 truth = oracle::make_wave<float>(500, 1, 1, 0, 99, frequency);
      gn::Mlp<float> net({1, 20, 1}, {.seed = seed});
      while (calls-- > 0) gn::train(net, data.X, data.Y);
      return gn::rmse(truth.Y, net.predict(truth.X));
    };
    CHECK(error(50, 0.3, 3, 1) < 0.2);
    CHECK(error(50, 0.3, 3, 2) < 0.2);
    CHECK(error(150, 0, 12, 1) < 0.02);
  }
}

TEST_CASE("a wide network repeats a narrow one's search, and the report names the units in use") {
  const auto data = oracle::make_wave<float>(200, 2, 1, 0.2);
  gn::Mlp<float> narrow({2, 16, 1}), wide({2, 256, 1});
  const gn::Report narrow_report = gn::train(narrow, data.X, data.Y),
                   wide_report = gn::train(wide, data.X, data.Y);
  CHECK(wide_report.held_out_loss <= narrow_report.held_out_loss);
  CHECK(wide_report.method.contains("of 256 units"));
  CHECK(wide_report.loss == Approx(gn::loss(wide, data.X, data.Y)));
}

TEST_CASE("a problem that is too large for a search is trained by Adam") {
  const gn::Matrix<float> X = gn::Random(1).uniform_matrix<float>(5000, 1200);
  const gn::Matrix<float> Y = X.leftCols(50).rowwise().sum();
  gn::Mlp<float> net({1200, 8, 1}, {.hidden = Activation::relu});
  const gn::Report report = gn::train(net, X, Y, {.epochs = 5, .validation = 0.1});
  CHECK(report.method.starts_with("Adam"));
  CHECK(report.beats_constant());
}

TEST_CASE("validation stops training and restores the best weights") {
  const auto data = oracle::make_wave<double>(25, 1, 1, 0.4),
             validation = oracle::make_wave<double>(100, 1, 1, 0.4, 2);
  gn::Mlp<double> net({1, 30, 1});
  const gn::Report report = gn::train(net, data.X, data.Y, gn::Lbfgs{},
                                      {.validation = {validation.X, validation.Y}, .patience = 7});
  const auto best = std::ranges::min_element(report.validation_history);
  CHECK(report.stop == gn::Stop::validation);
  CHECK(report.validation_history.end() - best == 8);
  CHECK(gn::loss(net, validation.X, validation.Y) == Approx(*best));
  CHECK(report.validation_loss.value_or(0) == Approx(*best));
  CHECK(report.loss == Approx(gn::loss(net, data.X, data.Y)));
}

TEST_CASE("restarts keep the best run") {
  const auto [X, Y] = oracle::make_xor<double>();
  int solved_once = 0, solved_again = 0;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    gn::Mlp<double> once({2, 2, 1}, {.seed = seed}), again = once;
    const double first = gn::train(once, X, Y, gn::Lbfgs{}, {.epochs = 100}).loss;
    const double best =
        gn::train(again, X, Y, gn::Lbfgs{}, {.epochs = 100, .restarts = 10, .seed = seed}).loss;
    CHECK(best <= first);
    CHECK(best == Approx(gn::loss(again, X, Y)).margin(1e-12));
    solved_once += first < 1e-4 ? 1 : 0;
    solved_again += best < 1e-4 ? 1 : 0;
  }
  CHECK(solved_once < solved_again);
}

TEST_CASE("the search for a hidden size finds one that is just large enough") {
  const auto [X, Y] = oracle::make_wave<double>(300, 1, 1, 0.05, 1, 8);
  gn::Mlp<double> net({1, 1, 1});
  const gn::SizeSearch search = gn::search_hidden_size(net, X, Y, {}, {1, 2, 8, 16});
  CHECK(search.size >= 8);
  CHECK(net.sizes()[1] == search.size);
  CHECK(search.validation_losses[0] > 10 * search.report.validation_loss.value_or(1));
  CHECK(gn::rmse(Y, net.predict(X)) < 0.06);
}

TEST_CASE("a callback sees each epoch and can cancel") {
  const auto data = oracle::make_wave<float>(50, 2, 1);
  gn::Mlp<float> net({2, 4, 1});
  std::vector<double> observed_losses;
  const auto callback = [&](const gn::Progress& progress) {
    observed_losses.push_back(progress.loss);
    CHECK(progress.loss == Approx(gn::loss(net, data.X, data.Y)));
    return progress.epoch < 3;
  };
  const gn::Report report = gn::train(net, data.X, data.Y, gn::Adam{}, {.restarts = 2, .callback = callback});
  CHECK(report.stop == gn::Stop::cancelled);
  CHECK(observed_losses == report.history);
  CHECK(observed_losses.size() == 3);
}

TEST_CASE("a seed fixes the result, and training again continues with the stored scaling") {
  const auto data = oracle::make_wave<float>(100, 2, 1);
  const auto run = [&](std::uint64_t seed) {
    gn::Mlp<float> net({2, 4, 1});
    gn::train(net, data.X, data.Y, gn::Adam{.rate = 0.02}, {.epochs = 50, .seed = seed});
    return net;
  };
  gn::Mlp<float> net = run(1);
  CHECK(net.parameters() == run(1).parameters());
  CHECK(net.parameters() != run(2).parameters());
  const double before = gn::loss(net, data.X.topRows(20), data.Y.topRows(20));
  CHECK(gn::train(net, data.X.topRows(20), data.Y.topRows(20), gn::Lbfgs{}, {.epochs = 1}).loss < before);
  CHECK(net.scaling().input_mean == run(1).scaling().input_mean);
}
