#include "som/oracle.hpp"

TEST_CASE("measures equal brute force on 3 x 7 and 7 x 3 maps", "[som]") {
  const gn::Matrix<double> X = gn::Random(11).uniform_matrix<double>(250, 3, 0, 1);
  for (const auto& grid : {gn::Grid::rectangular(3, 7), gn::Grid::rectangular(7, 3),
                           gn::Grid::hexagonal(3, 7), gn::Grid::hexagonal(6, 4).wrapped()}) {
    for (const gn::Distance kind : oracle::all_distances) {
      const gn::Som<double> som(3, grid, {.distance = kind});
      const gn::Matrix<double>& W = som.weights();
      gn::Matrix<double> hits = gn::Matrix<double>::Zero(grid.rows(), grid.columns()), mean_distances = hits,
                         plane = hits;
      double distance = 0, nonadjacent_count = 0;
      for (gn::Index row = 0; row < X.rows(); ++row) {
        const auto sorted_nodes = oracle::rank_nodes(som, &X(row, 0));
        distance += sorted_nodes[0].first;
        nonadjacent_count +=
            oracle::compute_grid_distance(grid, sorted_nodes[0].second, sorted_nodes[1].second) > 1.5 ? 1 : 0;
        ++hits(sorted_nodes[0].second / grid.columns(), sorted_nodes[0].second % grid.columns());
      }
      for (gn::Index node = 0; node < grid.nodes(); ++node) {
        double sum = 0, count = 0;
        for (gn::Index other = 0; other < grid.nodes(); ++other) {
          if (other == node || oracle::compute_grid_distance(grid, node, other) > 1.5) continue;
          sum += oracle::compute_distance(&W(node, 0), &W(other, 0), 3, kind);
          ++count;
        }
        mean_distances(node / grid.columns(), node % grid.columns()) = sum / count;
        plane(node / grid.columns(), node % grid.columns()) = W(node, 2);
      }
      CHECK(gn::quantization_error(som, X) == Approx(distance / 250));
      CHECK(gn::topographic_error(som, X) == Approx(nonadjacent_count / 250));
      CHECK(test::distance(gn::hits(som, X), hits) == 0);
      CHECK(test::distance(gn::u_matrix(som), mean_distances) < 1e-14);
      CHECK(test::distance(gn::component_plane(som, 2), plane) == 0);
      CHECK(test::distance(gn::response(som, X), X.lazyProduct(W.transpose())) < 1e-14);
    }
  }
}

TEST_CASE("the U-matrix of an even line is 1 at its borders too", "[som]") {
  CHECK(gn::u_matrix(oracle::make_line_map(oracle::make_matrix<float>({{0}, {1}, {2}, {3}}))) ==
        gn::Matrix<float>::Ones(1, 4));
  const auto single = oracle::make_matrix<float>({{5}});
  CHECK(gn::u_matrix(oracle::make_line_map(single))(0, 0) == 0);
  CHECK(gn::topographic_error(oracle::make_line_map(single), single) == 0);
}

TEST_CASE("nodes take the majority's label, and rows that of the nearest labeled node", "[som]") {
  const gn::Som<float> som = oracle::make_line_map(oracle::make_matrix<float>({{0}, {10}, {20}}));
  const auto X = oracle::make_matrix<float>({{0}, {1}, {2}, {19}, {21}});
  const Eigen::VectorXi labels = gn::majority_labels(som, X, Eigen::Vector<int, 5>(4, 1, 4, 2000000000, 3));
  CHECK(labels == Eigen::Vector3i(4, -1, 3));
  CHECK(gn::classify(som, oracle::make_matrix<float>({{9}, {11}}), labels) == Eigen::Vector2i(4, 3));
  CHECK(som.classify(oracle::make_matrix<float>({{9}, {11}}), std::vector<long>{4, -1, 3}) ==
        Eigen::Vector2i(4, 3));
  CHECK_ERROR("labels: expected 5 rows", gn::majority_labels(som, X, labels));
  CHECK_ERROR("got -1 in row 1", gn::majority_labels(som, X.topRows(3), labels));
  CHECK_ERROR("one for each node", gn::classify(som, X, Eigen::Vector2i(0, 1)));
  CHECK_ERROR("got none", gn::classify(som, X, Eigen::Vector3i(-1, -1, -1)));
}

TEST_CASE("missing values are left out of training, and imputed from the winner", "[som]") {
  const auto nan = test::nan<float>();
  const auto column = oracle::make_matrix<float>({{10}, {10}, {nan}});
  for (const bool batch : {true, false}) {
    gn::Som<float> som(1, gn::Grid::line(1), {.missing = true});
    CHECK((batch ? gn::train(som, column) : gn::train(som, column, gn::OnlineSom{})).loss == 0);
    CHECK(gn::impute(som, column) == gn::Matrix<float>::Constant(3, 1, 10));
    CHECK_ERROR("not missing", gn::train(som, column.bottomRows(1)));
  }
  const auto W = oracle::make_matrix<float>({{1, 0, 5}, {0, 1, 7}}),
             X = oracle::make_matrix<float>({{0, 3, nan}});
  CHECK(gn::impute(oracle::make_line_map(W, {.missing = true}), X) ==
        oracle::make_matrix<float>({{0, 3, 7}}));
  CHECK(gn::impute(oracle::make_line_map(W, {.distance = gn::Distance::cosine, .missing = true}), X)(0, 2) ==
        Approx(21));
  CHECK(gn::response(oracle::make_line_map(W, {.missing = true}), X) == oracle::make_matrix<float>({{0, 3}}));
  CHECK_ERROR("SomOptions::missing", gn::impute(oracle::make_line_map(W), X));
}
