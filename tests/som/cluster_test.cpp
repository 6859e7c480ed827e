#include "som/oracle.hpp"
#include "support/ranks.hpp"
#include "support/threads.hpp"

TEST_CASE("ranks with uneven and empty shards train the map of one process", "[som]") {
  gn::Random random(13);
  for (int trial = 0; trial < 8; ++trial) {
    gn::Matrix<double> X = oracle::sample_clusters<double>(5000, trial % 2 == 0 ? 24 : 3, 6, 0.5);
    const gn::SomOptions options{.start = static_cast<gn::SomStart>(trial / 2 % 2), .missing = trial >= 4};
    if (options.missing) oracle::insert_missing_values(X, 0.05, random);
    Eigen::VectorXd weights;
    if (trial % 3 == 0) weights = random.uniform_matrix<double>(5000, 1, -1, 3).cwiseMax(0);
    const std::vector<gn::Index> ends =
        trial < 3 ? std::vector<gn::Index>{0, 1237, 5000} : std::vector<gn::Index>{0, 0, 4990, 5000};
    gn::Som<double> single_process(X.cols(), gn::Grid::hexagonal(4, 6), options);
    std::vector<gn::Som<double>> maps(ends.size() - 1, single_process);
    std::vector<double> losses(maps.size());
    const double loss = gn::train(single_process, X, {.epochs = 3, .sample_weights = weights}).loss;
    const auto errors = test::run_ranks(static_cast<int>(maps.size()), [&](const gn::Cluster& cluster) {
      const auto rank = static_cast<std::size_t>(cluster.rank());
      const gn::Index first = ends[rank], count = ends[rank + 1] - first;
      gn::TrainOptions rank_options{.epochs = 3, .cluster = cluster};
      if (weights.size() > 0) rank_options.sample_weights = weights.segment(first, count);
      losses[rank] = gn::train(maps[rank], X.middleRows(first, count), rank_options).loss;
    });
    for (std::size_t rank = 0; rank < maps.size(); ++rank) {
      CAPTURE(trial, rank);
      CHECK(errors[rank].empty());
      CHECK(test::distance(maps[rank].weights(), single_process.weights()) < 1e-10);
      CHECK(maps[rank].weights() == maps[0].weights());
      CHECK(losses[rank] == Approx(loss));
    }
  }
}

#if GANGLION_EXCEPTIONS
TEST_CASE("an invalid argument on one rank is an error on all", "[som]") {
  const char* expected[] = {"rank 1: X: expected finite values, got",
                            "rank 1: X: expected finite values, got",
                            "rank 1: X: expected 3 columns",
                            "grid.columns() differs between ranks: 4 on rank 0, 5 on rank 1",
                            "at least one row",
                            "cluster: an on-line map does not take"};
  for (int error_case = 0; error_case < 6; ++error_case) {
    const auto errors = test::run_ranks(3, [&](const gn::Cluster& cluster) {
      const bool is_faulty_rank = cluster.rank() == 1;
      gn::Matrix<float> X = oracle::sample_clusters<float>(error_case == 4 ? 0 : 50,
                                                           is_faulty_rank && error_case == 2 ? 4 : 3, 2, 0.5);
      gn::Som<float> som(3, gn::Grid::line(is_faulty_rank && error_case == 3 ? 5 : 4));
      if (error_case == 1) gn::initialize(som, X, {.cluster = cluster});
      if (is_faulty_rank && error_case < 2) X(7, 1) = test::nan<float>();
      if (error_case == 5) gn::train(som, X, gn::OnlineSom{}, {.cluster = cluster});
      gn::train(som, X, {.cluster = cluster});
    });
    for (const std::string& error : errors) {
      CAPTURE(error);
      CHECK(error.contains(expected[error_case]));
    }
  }
}
#endif

#ifdef _OPENMP
TEST_CASE("the map is bit-identical for any number of threads", "[som]") {
  const gn::Matrix<float> X = oracle::sample_clusters<float>(9000, 70, 9, 0.4);
  for (const gn::Neighbourhood kind : {gn::Neighbourhood::gaussian, gn::Neighbourhood::bubble}) {
    const gn::Som<float> start(70, gn::Grid::hexagonal(24, 26), {.neighbourhood = kind});
    gn::Som<float> one = start;
    const gn::Report report = gn::train(one, X, {.epochs = 2, .threads = 1});
    for (const int threads : {2, 3}) {
      gn::Som<float> multithreaded = start;
      CHECK(test::starts_thread([&] {
        CHECK(gn::train(multithreaded, X, {.epochs = 2, .threads = threads}).history == report.history);
      }));
      CHECK(multithreaded.weights() == one.weights());
      CHECK(test::starts_thread([&] { CHECK(one.distances(X, threads) == one.distances(X, 1)); }));
      CHECK(test::starts_thread(
          [&] { CHECK(gn::quantization_error(one, X, threads) == gn::quantization_error(one, X, 1)); }));
    }
  }
}
#endif
