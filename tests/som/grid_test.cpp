#include "som/oracle.hpp"

TEST_CASE("inner nodes of a hexagonal grid have exactly six neighbors at distance 1", "[som]") {
  for (const gn::Index side : {5, 6}) {
    const gn::Grid grid = gn::Grid::hexagonal(side, side);
    for (gn::Index row = 1; row < side - 1; ++row) {
      for (gn::Index node = row * side + 1; node < (row + 1) * side - 1; ++node) {
        std::vector<gn::Index> unit_distance_nodes;
        for (gn::Index other = 0; other < grid.nodes(); ++other) {
          if (grid.distance(node, other) == 1) unit_distance_nodes.push_back(other);
        }
        CHECK(unit_distance_nodes.size() == 6);
        CHECK(unit_distance_nodes == grid.neighbours(node));
      }
    }
  }
}

TEST_CASE("distances and neighbors follow from the nodes' positions", "[som]") {
  gn::Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const gn::Grid grid = oracle::make_random_grid(random);
    const gn::Index node = random.below(grid.nodes());
    std::vector<gn::Index> adjacent_nodes;
    double error = 0;
    for (gn::Index other = 0; other < grid.nodes(); ++other) {
      const double expected = oracle::compute_grid_distance(grid, node, other);
      error += std::abs(grid.distance(node, other) - expected);
      if (other != node && expected < 1.5) adjacent_nodes.push_back(other);
    }
    CHECK(error < 1e-9);
    CHECK(grid.neighbours(node) == adjacent_nodes);
  }
  CHECK(gn::Grid::rectangular(3, 7).position(9) == Eigen::Vector2d(2, 1));
  CHECK(gn::Grid::rectangular(4, 4).wrapped().neighbours(0).size() == 8);
  CHECK(gn::Grid::line(9).wrapped().neighbours(0) == std::vector<gn::Index>{1, 8});
}

TEST_CASE("impossible grids and maps are refused", "[som]") {
  CHECK_ERROR("rows: expected 1 to", gn::Grid::rectangular(0, 3));
  CHECK_ERROR("columns: expected 1 to", gn::Grid::line(-1));
  CHECK_ERROR("columns: expected 1 to", gn::Grid::hexagonal(100000, 100000));
  CHECK_ERROR("even number", gn::Grid::hexagonal(5, 4).wrapped());
  CHECK_ERROR("node: expected 0 to 2, got 3", gn::Grid::line(3).position(3));
  CHECK_ERROR("inputs: expected 1 to", gn::Som<float>(0, gn::Grid::line(3)));
  CHECK_ERROR("weights, got 16000000 nodes", gn::Som<float>(1000, gn::Grid::rectangular(4000, 4000)));
}
