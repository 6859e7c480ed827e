#include "som/oracle.hpp"

namespace {

/// The number of rows whose node or distance differs from brute force by more than rounding error.
template <class T>
int count_wrong_matches(const gn::Som<T>& som, const gn::Matrix<T>& X, const gn::Matches<T>& matches,
                        gn::Index step = 1) {
  const double rounding = 16 * test::epsilon<T>;
  int wrong_count = 0;
  for (gn::Index row = 0; row < X.rows(); row += step) {
    if (std::ranges::all_of(X.row(row), [](T value) { return gn::detail::is_nan(value); })) {
      wrong_count += matches.winners[row] != -1 || !gn::detail::is_nan(matches.distances[row]);
      continue;
    }
    const auto sorted_nodes = oracle::rank_nodes(som, &X(row, 0));
    const auto exceeds_tolerance = [&](double actual, double best) {
      const bool is_cosine = som.options().distance == gn::Distance::cosine;
      return std::abs(actual - best) > rounding * (best + (is_cosine ? std::sqrt(best) + rounding : 0));
    };
    const auto get_distance = [&](int node) {
      return oracle::compute_distance(&X(row, 0), &som.weights()(node, 0), X.cols(), som.options().distance);
    };
    wrong_count +=
        exceeds_tolerance(get_distance(matches.winners[row]), sorted_nodes[0].first) ||
        exceeds_tolerance(matches.distances[row], sorted_nodes[0].first) ||
        (som.nodes() > 1 && (exceeds_tolerance(get_distance(matches.seconds[row]), sorted_nodes[1].first) ||
                             matches.seconds[row] == matches.winners[row]));
  }
  return wrong_count;
}

/// Clusters with a large offset, a very small or large scale, or an outlier.
template <class T>
gn::Matrix<T> sample_ill_conditioned_rows(gn::Index rows, gn::Index column_count, int trial) {
  gn::Matrix<T> X = oracle::sample_clusters<T>(rows, column_count, 7, trial % 5 == 1 ? 1e-4 : 0.2,
                                               static_cast<std::uint64_t>(trial));
  if (trial % 5 == 2) X.array() += T(1e4);
  if (trial % 5 == 3) X *= trial % 2 == 0 ? T(1e13) : T(1e-12);
  if (trial % 5 == 4) X.row(0) *= T(1e8);
  return X;
}

}  // namespace

TEMPLATE_TEST_CASE("winners, seconds and distances equal brute force", "[som]", float, double) {
  using T = TestType;
  gn::Random random(2);
  for (int trial = 0; trial < 120; ++trial) {
    const gn::Index column_count = 1 + random.below(trial % 16 == 0  ? 600
                                                    : trial % 4 == 0 ? 90
                                                                     : 20),
                    nodes = 1 + random.below(trial % 7 == 0 ? 20 : 150);
    const gn::Index rows = 1 + random.below(trial % 11 == 0 ? 7 : 300);
    const gn::Matrix<T> all = sample_ill_conditioned_rows<T>(nodes + rows, column_count, trial);
    const gn::SomOptions options{.distance = oracle::all_distances[trial % 3],
                                 .missing = random.below(3) == 0};
    const gn::Som<T> som = oracle::make_line_map<T>(all.topRows(nodes), options);
    gn::Matrix<T> X = all.bottomRows(rows);
    X.row(0).setZero();
    if (options.missing) oracle::insert_missing_values(X, trial % 2 == 0 ? 0.3 : 0.001, random);
    CAPTURE(trial, column_count, nodes, rows, options.missing);
    const gn::Matches<T> matches = som.matches(X);
    CHECK(count_wrong_matches(som, X, matches) == 0);
    CHECK(som.winners(Eigen::Matrix<T, -1, -1>(X)) == matches.winners);
    CHECK(std::ranges::equal(som.distances(X), matches.distances, [](T a, T b) {
      return gn::detail::is_nan(a) ? gn::detail::is_nan(b) : a == b;
    }));
    Eigen::VectorXi incremental(rows);
    for (gn::Index row = 0; row < rows; ++row) incremental[row] = som.winner(X.row(row));
    CHECK(incremental == matches.winners);
  }
}

TEMPLATE_TEST_CASE("every kind of bounds finds the same nodes, with ties to the lowest", "[som]", float,
                   double) {
  using T = TestType;
  using gn::detail::BoundKind;
  gn::Random random(3);
  for (int trial = 0; trial < 30; ++trial) {
    const gn::Index column_count = 17 + random.below(400), nodes = 17 + random.below(200), rows = 12;
    gn::Matrix<T> all = sample_ill_conditioned_rows<T>(nodes + rows, column_count, trial);
    for (gn::Index node = nodes / 2; node < nodes + 4; ++node)
      all.row(node) = all.row(random.below(nodes / 2));
    const gn::kernel::Codebook<T> points{all.data(), nodes, column_count,
                                         trial % 3 == 0 ? gn::Distance::cosine : gn::Distance::euclidean};
    const std::vector<int> present_count(rows, static_cast<int>(column_count));
    std::vector<std::vector<int>> results;
    for (const auto kind :
         {BoundKind::none, BoundKind::projected, BoundKind::product, BoundKind::differences}) {
      const gn::detail::DistanceBounds<T> bounds(points, kind);
      auto workspace = bounds.make_workspace();
      gn::kernel::Nearest<T> matches[rows];
      bounds.find_matches(gn::detail::make_view(all).middle_rows(nodes, rows), present_count.data(), true,
                          workspace, matches);
      results.emplace_back();
      for (const auto& nearest : matches) {
        results.back().insert(results.back().end(), {nearest.first, nearest.second});
        CHECK(nearest.first < nodes / 2);
      }
      CAPTURE(trial, kind);
      CHECK(results.back() == results.front());
    }
  }
}

TEST_CASE("a projection leaves few exact distances on high-dimensional data of low rank", "[som]") {
  gn::Random random(4);
  const gn::Matrix<float> mixing = random.uniform_matrix<float>(8, 200);
  gn::Matrix<float> X = random.uniform_matrix<float>(2400, 8).lazyProduct(mixing);
  X += random.uniform_matrix<float>(2400, 200, 99.9, 100.1);
  const gn::Som<float> som = oracle::make_line_map<float>(X.bottomRows(300));
  CHECK(count_wrong_matches(som, X, som.matches(X), 23) == 0);

  const gn::detail::DistanceBounds<float> bounds(get_impl(som).codebook(), gn::detail::BoundKind::projected);
  auto workspace = bounds.make_workspace();
  const std::vector<int> present_count(12, 200);
  gn::kernel::Nearest<float> matches[12];
  CHECK(bounds.find_matches(gn::detail::make_view(X).middle_rows(0, 12), present_count.data(), false,
                            workspace, matches) < 36);
}

TEST_CASE("a map of many panels, all of whose nodes tie, gives the lowest two", "[som]") {
  gn::Matrix<float> W = gn::Matrix<float>::Ones(5000, 2);
  const gn::Matrix<float> X = gn::Matrix<float>::Zero(20, 2);
  CHECK(oracle::make_line_map(W).matches(X).seconds == Eigen::VectorXi::Ones(20));
  W(4998, 0) = 0.5;
  CHECK(oracle::make_line_map(W).winners(X) == Eigen::VectorXi::Constant(20, 4998));
}

TEST_CASE("Manhattan distance is used by every call", "[som]") {
  const gn::Matrix<float> W = oracle::make_matrix<float>({{3, 0}, {2, 2}}), X = gn::Matrix<float>::Zero(1, 2);
  CHECK(oracle::make_line_map(W).winners(X)[0] == 1);
  gn::Som<float> som = oracle::make_line_map(W, {.distance = gn::Distance::manhattan, .missing = true});
  CHECK(som.winner(X.row(0)) == 0);
  CHECK(som.winners(X)[0] == 0);
  CHECK(som.matches(X).seconds[0] == 1);
  CHECK(gn::quantization_error(som, X) == 3);
  CHECK(gn::hits(som, X)(0, 0) == 1);
  CHECK(gn::u_matrix(som)(0, 0) == 3);
  CHECK(gn::majority_labels(som, X, Eigen::VectorXi::Ones(1)) == Eigen::Vector2i(1, -1));
  CHECK(gn::classify(som, X, Eigen::Vector2i(7, 8))[0] == 7);
  CHECK(gn::find_clusters(som, X, 2).samples[0] == 0);
  gn::Som<float> batch = som, online = som;
  CHECK(som.learn(X.row(0), 1, 0) == 0);
  gn::train(batch, X, gn::BatchSom{.radius = 0}, {.epochs = 1});
  gn::train(online, X, gn::OnlineSom{.rate = 1, .radius = 0}, {.epochs = 1});
  for (const auto* map : {&som, &batch, &online})
    CHECK(map->weights() == oracle::make_matrix<float>({{0, 0}, {2, 2}}));
}

TEST_CASE("any layout of the data gives the same winners", "[som]") {
  const gn::Matrix<float> wide = oracle::sample_clusters<float>(2100, 11, 5, 0.5), X = wide.middleCols(1, 5);
  const gn::Som<float> som(5, gn::Grid::hexagonal(5, 7));
  const Eigen::VectorXi expected = som.winners(X);
  CHECK(som.winners(wide.middleCols(1, 5)) == expected);
  CHECK(som.winners(X * 1) == expected);
  const Eigen::Map<const gn::Matrix<float>, 0, Eigen::Stride<11, 2>> strided(wide.data(), 2100, 5);
  CHECK(som.winners(strided) == som.winners(gn::Matrix<float>(strided)));
  CHECK(som.winners(X.topRows(0)).size() == 0);
  CHECK_ERROR("is it transposed?", som.winners(X.transpose()));
  CHECK_ERROR("threads", som.winners(X, -1));
}
