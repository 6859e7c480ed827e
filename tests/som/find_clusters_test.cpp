#include "som/oracle.hpp"
#include "support/allocations.hpp"

namespace {

/// Unweighted agglomerative clustering from the linkages' definitions.
Eigen::VectorXi cluster_by_definition(const gn::Matrix<double>& points, int count, gn::Linkage linkage) {
  std::vector<std::vector<int>> clusters;
  clusters.reserve(gn::detail::to_size(points.rows()));
  for (int row = 0; row < points.rows(); ++row) clusters.push_back({row});
  const auto sum_squares = [&](const std::vector<int>& rows) {
    const gn::Matrix<double> members = points(rows, Eigen::seqN(0, points.cols()));
    return (members.rowwise() - members.colwise().mean()).squaredNorm();
  };
  const auto compute_linkage = [&](std::vector<int> first, const std::vector<int>& second) {
    double sum = 0, largest = 0;
    for (const int a : first) {
      for (const int b : second) {
        sum += (points.row(a) - points.row(b)).norm();
        largest = std::max(largest, (points.row(a) - points.row(b)).norm());
      }
    }
    if (linkage != gn::Linkage::ward)
      return linkage == gn::Linkage::complete ? largest
                                              : sum / static_cast<double>(first.size() * second.size());
    const double before = sum_squares(first) + sum_squares(second);
    first.append_range(second);
    return sum_squares(first) - before;
  };
  while (std::ssize(clusters) > count) {
    std::tuple<double, std::size_t, std::size_t> best{1e300, 0, 0};
    for (std::size_t a = 0; a < clusters.size(); ++a) {
      for (std::size_t b = a + 1; b < clusters.size(); ++b)
        best = std::min(best, {compute_linkage(clusters[a], clusters[b]), a, b});
    }
    clusters[std::get<1>(best)].append_range(clusters[std::get<2>(best)]);
    clusters.erase(clusters.begin() + static_cast<gn::Index>(std::get<2>(best)));
  }
  Eigen::VectorXi labels(points.rows());
  for (int cluster = 0; cluster < count; ++cluster)
    labels(clusters[gn::detail::to_size(cluster)]).setConstant(cluster);
  return labels;
}

}  // namespace

TEST_CASE("clusters of nodes recover separate clusters, and their number", "[som]") {
  for (const gn::Distance kind : oracle::all_distances) {
    for (const int count : {2, 4, 7}) {
      const gn::Matrix<float> X = oracle::sample_clusters<float>(700, 12, count, 0.15);
      gn::Som<float> som(12, gn::Grid::hexagonal(10, 12), {.distance = kind});
      gn::train(som, X);
      const gn::Clusters clusters = gn::find_clusters(som, X);
      CAPTURE(kind, count);
      REQUIRE(clusters.count == count);
      CHECK(clusters.samples.tail(700 - count) == clusters.samples.head(700 - count));
      CHECK(clusters.samples.head(count).sum() == count * (count - 1) / 2);
      CHECK(clusters.nodes == gn::find_clusters(som, X, count).nodes);
    }
  }
}

TEST_CASE("without hits, clusters are connected, and numbered by their first nodes", "[som]") {
  const auto W = oracle::make_matrix<float>({{0}, {1}, {20}, {22}, {0.5}});
  CHECK(gn::find_clusters(oracle::make_line_map(W), 3).nodes == Eigen::Vector<int, 5>(0, 0, 1, 1, 2));
  CHECK(gn::find_clusters(oracle::make_map(W, gn::Grid::line(5).wrapped()), 2).nodes ==
        Eigen::Vector<int, 5>(0, 0, 1, 1, 0));
  CHECK(gn::find_clusters(gn::Som<float>(2, gn::Grid::line(1))).count == 1);
  CHECK_ERROR("count: expected 0 to 5, got 6", gn::find_clusters(oracle::make_line_map(W), 6));
}

TEST_CASE("each linkage equals its definition where no gap separates the rows", "[som]") {
  const gn::Matrix<double> W = oracle::sample_normal<double>(24, 3, 4);
  const gn::Som<double> som = oracle::make_line_map(W);
  for (const gn::Linkage linkage : {gn::Linkage::average, gn::Linkage::complete, gn::Linkage::ward}) {
    for (const int count : {2, 3, 5, 9, 24}) {
      CAPTURE(linkage, count);
      CHECK(gn::find_clusters(som, W, count, linkage).nodes == cluster_by_definition(W, count, linkage));
    }
  }
  CHECK_ERROR("linkage", gn::find_clusters(som, W, 2, static_cast<gn::Linkage>(9)));
}

TEST_CASE("the cluster count is that of the separate groups, also beyond the root of the nodes", "[som]") {
  for (const auto& [count, side] : {std::pair(12, 10), std::pair(20, 10), std::pair(30, 20)}) {
    const gn::Matrix<float> X = oracle::sample_clusters<float>(gn::Index{40} * count, 10, count, 0.08, 2);
    const gn::Som<float> som = oracle::train_map(X, gn::Grid::rectangular(side, side));
    const gn::Clusters clusters = gn::find_clusters(som, X);
    CAPTURE(count);
    CHECK(clusters.count == count);
    CHECK(clusters.samples.tail(X.rows() - count) == clusters.samples.head(X.rows() - count));
    CHECK(gn::find_clusters(som).count == count);
  }
}

TEST_CASE("one group gives one cluster, whatever its shape", "[som]") {
  for (const gn::Index column_count : {2, 6, 40}) {
    const gn::Matrix<float> normal = oracle::sample_normal<float>(600, column_count, 3);
    gn::Matrix<float> elongated = normal;
    elongated.col(0) *= 6;
    for (const gn::Matrix<float>& X : {normal, elongated, gn::Matrix<float>(normal.array().exp()),
                                       gn::Random(3).uniform_matrix<float>(600, column_count)}) {
      CAPTURE(column_count, X(0, 0));
      CHECK(gn::find_clusters(oracle::train_map(X, gn::Grid::hexagonal(8, 9)), X).count == 1);
    }
  }
}

TEST_CASE("no linkage cuts a wide group while small separate ones share a cluster", "[som]") {
  gn::Matrix<float> X = oracle::sample_normal<float>(1200, 2, 5);
  X.topRows(1000).col(0) *= 3;
  X.bottomRows(200) *= 0.1F;
  X.middleRows(1000, 100).rowwise() += Eigen::RowVector2f(-1, 9);
  X.bottomRows(100).rowwise() += Eigen::RowVector2f(1, 9);
  const gn::Som<float> som = oracle::train_map(X, gn::Grid::hexagonal(10, 10));
  for (int linkage = 0; linkage < 4; ++linkage) {
    const Eigen::VectorXi clusters = gn::find_clusters(som, X, 3, static_cast<gn::Linkage>(linkage)).samples;
    CAPTURE(linkage);
    CHECK((clusters.array() == clusters[0]).count() == 1000);
    CHECK((clusters.tail(100).array() == clusters[1199]).count() == 100);
    CHECK(clusters[1000] != clusters[1199]);
  }
}

TEST_CASE("a map of many nodes gives any number of clusters, in memory linear in its nodes", "[som]") {
  const gn::Som<float> som(2, gn::Grid::rectangular(50, 60));
  const gn::Matrix<float> X = gn::Random(1).uniform_matrix<float>(500, 2, 0, 1);
  const std::int64_t before = test::allocated_bytes();
  for (const int count : {7, 600}) CHECK(gn::find_clusters(som, X, count).count == count);
  CHECK(test::allocated_bytes() - before < som.nodes() * som.nodes() / 2);
}
