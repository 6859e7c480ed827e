#include "ganglion/io/som_plot.hpp"
#include "som/oracle.hpp"

namespace {

int count_occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto offset = text.find(part); offset != std::string::npos; offset = text.find(part, offset + 1))
    ++count;
  return count;
}

}  // namespace

TEST_CASE("one distant node does not compress the colors of the U-matrix", "[som]") {
  gn::Matrix<float> W = Eigen::VectorXf::LinSpaced(40, 0, 39);
  W(39) = 1e6;
  const std::string svg = gn::plot_u_matrix(oracle::make_line_map(W)).svg();
  CHECK(svg.contains("clipped"));
  CHECK(
      gn::plot_nodes(gn::Grid::line(40),
                     Eigen::VectorXf::NullaryExpr(40, [](gn::Index node) { return node < 38 ? 1.0F : 3.0F; }),
                     "U-matrix", "mean distance to the neighbors, clipped")
          .svg() == svg);
}

TEST_CASE("a map's plots have a cell for each node, in its color, and keep names as text", "[som]") {
  const gn::Grid grid = gn::Grid::hexagonal(2, 3);
  const auto W = oracle::make_matrix<float>({{0, 0}, {1, 0}, {2, 0}, {3, 0}, {4, 0}, {8, 1}});
  gn::Som<float> som = oracle::make_map(W, grid);
  som.set_names({.inputs = {"a<b", "c"}});
  const std::string plane = gn::plot_component(som, 0).svg();
  CHECK(count_occurrences(plane, "a&lt;b") > 0);
  CHECK(count_occurrences(
            plane, "stroke='" + gn::to_string(gn::color_at(gn::ColorScale::sequential, 3.0 / 8))) == 1);
  CHECK(gn::plot_nodes(grid, W.col(0), "a<b", "weight").svg() == plane);
  CHECK(gn::plot_nodes(gn::Grid::rectangular(2, 3), W.col(0), "a<b", "weight").svg() != plane);
  CHECK(count_occurrences(gn::plot_hits(som, W.row(0).replicate(137, 1)).svg(), ">137<") == 1);
  CHECK(count_occurrences(gn::plot_u_matrix(som).svg(), "mean distance") == 1);

  const Eigen::VectorXi labels = Eigen::Vector<int, 6>(1, 1, -1, 0, 1, 0);
  const std::string classes = gn::plot_labels(grid, labels, {"<i>", "two"}).svg();
  CHECK(count_occurrences(classes, "0: &lt;i&gt;") == 1);
  CHECK(count_occurrences(classes, ">1<") == 3);
  CHECK_ERROR("names: expected one for label 1", gn::plot_labels(grid, labels, {"one"}));
  CHECK_ERROR("one for each node", gn::plot_labels(grid, labels.head(5)));
  CHECK_ERROR("is it transposed?", gn::plot_nodes(grid, gn::u_matrix(som).transpose()));
  CHECK_ERROR("divisor of 2", gn::plot_pictures(som, 3));
}
