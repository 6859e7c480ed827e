#include "mlp/oracle.hpp"
#include "support/ranks.hpp"
#include "support/threads.hpp"

TEST_CASE("results are bit-identical for any number of threads") {
  const auto data = oracle::make_wave<float>(3000, 20, 2);
  const auto check = [&](const std::vector<Index>& sizes, const auto& method) {
    gn::Mlp<float> serial(sizes);
    gn::train(serial, data.X, data.Y, method, {.epochs = 2, .threads = 1});
    for (const int threads : {2, 3}) {
      gn::Mlp<float> parallel(sizes);
      CHECK(test::starts_thread(
          [&] { gn::train(parallel, data.X, data.Y, method, {.epochs = 2, .threads = threads}); }));
      CHECK(parallel.parameters() == serial.parameters());
    }
  };
  check({20, 64, 40, 2}, gn::Lbfgs{});
  check({20, 64, 40, 2}, gn::Adam{.batch = 1400});
  check({20, 5, 2}, gn::LevenbergMarquardt{});

  const gn::Mlp<float> net({20, 64, 40, 2});
  CHECK(test::starts_thread([&] { CHECK(net.predict(data.X, 2) == net.predict(data.X, 1)); }));
}

TEST_CASE("every thread keeps its floating-point mode, in callbacks too") {
  const auto keeps_subnormals = [] {
    const volatile float tiny = 1e-37F;
    const volatile float subnormal = tiny / 1024;
    return gn::detail::magnitude_bits(float{subnormal}) != 0;
  };
  const bool expected = keeps_subnormals();
  const auto data = oracle::make_wave<float>(3000, 20, 1);
  gn::Mlp<float> net({20, 64, 40, 1});
  const auto callback = [&](const gn::Progress&) { CHECK(keeps_subnormals() == expected); };
  CHECK(test::starts_thread([&] {
    gn::train(net, data.X, data.Y, gn::Adam{.batch = 3000},
              {.epochs = 2, .threads = 2, .callback = callback});
  }));
  std::array<bool, 2> actual{keeps_subnormals(), expected};
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
  actual[static_cast<std::size_t>(omp_get_thread_num())] = keeps_subnormals();
#endif
  CHECK(actual == std::array{expected, expected});
}

TEST_CASE("ranks on different instruction sets end with the same bits") {
  const auto data = oracle::make_wave<float>(300, 5, 2);
  std::vector<Eigen::VectorXf> parameters(2);
  const auto errors = test::run_ranks(2, [&](const gn::Cluster& cluster) {
    const gn::kernel::InstructionSetScope scope(cluster.rank() == 0 ? gn::instruction_set()
                                                                    : gn::InstructionSet::baseline);
    const auto X = data.X.middleRows(Index{150} * cluster.rank(), 150),
               Y = data.Y.middleRows(Index{150} * cluster.rank(), 150);
    gn::Mlp<float> net({5, 12, 2});
    gn::train(net, X, Y, gn::Adam{}, {.epochs = 2, .cluster = cluster});
    gn::train(net, X, Y, gn::Lbfgs{}, {.epochs = 5, .cluster = cluster});
    gn::train(net, X, Y, gn::LevenbergMarquardt{}, {.epochs = 3, .cluster = cluster});
    parameters[static_cast<std::size_t>(cluster.rank())] = net.parameters();
  });
  CHECK(errors == std::vector<std::string>(2));
  CHECK(parameters[0] == parameters[1]);
}

TEST_CASE("ranks with uneven and empty shards agree with one process") {
  auto data = oracle::make_wave<double>(400, 2, 3, 0.1);
  data.X = 5 * data.X.array() + 2;
  const Eigen::VectorXi labels = oracle::make_three_classes(data.X);
  const Eigen::VectorXd weights = gn::Random(1).uniform_matrix<double>(400, 1, 0.5, 2);
  const auto train_all = [&](Index first, Index rows, const gn::Cluster& cluster) {
    const auto X = data.X.middleRows(first, rows), Y = data.Y.middleRows(first, rows);
    gn::Mlp<double> net({2, 4, 3}), classifier({2, 4, 3}, {.output = Activation::softmax});
    gn::TrainOptions options{
        .epochs = 3, .sample_weights = weights.segment(first, rows), .validation = 0.2, .cluster = cluster};
    gn::train(net, X, Y, gn::Adam{.batch = 50}, options);
    gn::train(net, X, Y, gn::Rprop{}, options);
    gn::train(net, X, Y, gn::Lbfgs{}, options);
    gn::train(net, X, Y, gn::LevenbergMarquardt{.bayesian = true}, options);
    // With so little damping the first trial steps fail, and the later ones reuse the normal equations.
    gn::train(net, X, Y, gn::LevenbergMarquardt{.damping = 1e-6}, options);
    options.weight_decay = 0.01;
    gn::train(classifier, X, labels.segment(first, rows), options);
    return MatrixD(net.predict(data.X) + classifier.predict(data.X));
  };
  const MatrixD single_process = train_all(0, 400, {});
  const Index starts[] = {0, 310, 310, 400};
  std::vector<MatrixD> distributed(3);
  const auto errors = test::run_ranks(3, [&](const gn::Cluster& cluster) {
    const auto rank = static_cast<std::size_t>(cluster.rank());
    distributed[rank] = train_all(starts[rank], starts[rank + 1] - starts[rank], cluster);
  });
  for (std::size_t rank = 0; rank < 3; ++rank) {
    CHECK(errors[rank].empty());
    CHECK(test::distance(distributed[rank], single_process) < 1e-8);
    CHECK(distributed[rank] == distributed[0]);
  }
}

#if GANGLION_EXCEPTIONS
TEST_CASE("bad data or a different model on one rank is an error on all") {
  const int fault = GENERATE(0, 1, 2, 3);
  const auto errors = test::run_ranks(3, [&](const gn::Cluster& cluster) {
    const bool is_faulty_rank = cluster.rank() == 1;
    auto data = oracle::make_wave<double>(20, 2, 1);
    if (is_faulty_rank && fault == 0) data.X(3, 1) = test::nan<double>();
    gn::Mlp<double> net({2, is_faulty_rank && fault == 1 ? 5 : 4, 1},
                        {.seed = is_faulty_rank && fault == 2 ? 1U : 0U});
    gn::train(net, data.X, data.Y, gn::Adam{},
              {.epochs = is_faulty_rank && fault == 3 ? 2 : 1, .cluster = cluster});
  });
  const char* const expected_messages[] = {"rank 1: X", "number of parameters differs", "weights differs",
                                           "options.epochs differs between ranks: 1 on rank 0, 2 on rank 1"};
  for (const std::string& error : errors) CHECK(error.contains(expected_messages[fault]));
}
#endif

TEST_CASE("the default method trains, and trains again, over ranks with uneven and empty shards") {
  auto data = oracle::make_wave<double>(120, 1, 1, 0.1);
  data.Y(100) = 50;
  const auto truth = oracle::make_wave<double>(200, 1, 1, 0, 2);
  const Index starts[] = {0, 0, 90, 120};
  std::vector<MatrixD> predictions(3);
  const auto errors = test::run_ranks(3, [&](const gn::Cluster& cluster) {
    const auto rank = static_cast<std::size_t>(cluster.rank());
    const MatrixD X = data.X.middleRows(starts[rank], starts[rank + 1] - starts[rank]),
                  Y = data.Y.middleRows(starts[rank], X.rows());
    gn::Mlp<double> net({1, 4, 1});
    const gn::TrainOptions options{.epochs = 15, .validation = 0.25, .cluster = cluster};
    gn::train(net, X, Y, options);
    gn::train(net, X, MatrixD(Y.array() + 1), options);
    predictions[rank] = net.predict(truth.X).array() - 1;
  });
  CHECK(errors == std::vector<std::string>(3));
  CHECK(gn::rmse(truth.Y, predictions[0]) < 0.1);
  CHECK(predictions[0] == predictions[2]);
}
