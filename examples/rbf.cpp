// Fits the peaks surface with Gaussian and wavelet bases, and then learns it online. The formulation is ours.
#include <ganglion/rbf.hpp>
#include <iostream>

#include "support/example.hpp"
#include "support/peaks.hpp"

namespace {

void draw_surface(const gn::Rbf<float>& net) {
  constexpr gn::Index resolution = 60;
  gn::Matrix<float> heights(resolution, resolution);
  const auto to_coordinate = [](gn::Index cell) {
    return 6 * (static_cast<float>(cell) + 0.5f) / resolution - 3;
  };
  for (gn::Index i = 0; i < resolution; ++i) {
    for (gn::Index j = 0; j < resolution; ++j)
      heights(i, j) = net(Eigen::Vector2f(to_coordinate(j), to_coordinate(i)))[0];
  }
  gn::Plot plot({.title = "The fitted surface and its centers",
                 .x_label = "x",
                 .y_label = "y",
                 .height = 400,
                 .equal_aspect = true});
  plot.heat_map(heights, {.box = gn::Box{{-3, 3}, {-3, 3}}, .scale = gn::ColorScale::diverging});
  plot.points(net.centres().col(0), net.centres().col(1), {.color = 0x000000, .size = 1.5});
  example::save_figure(plot, "rbf_surface");
}

}  // namespace

int main() {
  const auto [X, Y] = example::sample_peaks<float>(2000, 1);
  const auto test = example::sample_peaks<float>(2000, 2);
  example::Checker check;

  for (const gn::Basis basis : {gn::Basis::gaussian, gn::Basis::wavelet}) {
    check.begin_section(std::string("200 units, ") + to_string(basis));
    gn::Rbf<float> net(2, 200, 1, {.basis = basis});
    std::cout << "  " << gn::train(net, X, Y) << '\n' << std::flush;
    check.expect_at_most("RMSE on test points", 0.02, gn::rmse(test.Y, net.predict(test.X)));
    if (basis == gn::Basis::gaussian) draw_surface(net);
  }

  check.begin_section("Online, with centers fixed on a 15 x 15 grid");
  gn::Matrix<float> centers(15 * 15, 2);
  const Eigen::VectorXf coordinates = Eigen::VectorXf::LinSpaced(15, -3, 3);
  for (gn::Index i = 0; i < centers.rows(); ++i) centers.row(i) << coordinates[i / 15], coordinates[i % 15];
  gn::Rbf<float> net(2, centers.rows());
  net.set_centres(centers);
  const auto stream = example::sample_peaks<float>(100000, 3);
  for (gn::Index i = 0; i < stream.X.rows(); ++i) net.learn(stream.X.row(i), stream.Y(i, 0), 0.5f);
  check.expect_at_most("RMSE after 100,000 steps", 0.02, gn::rmse(test.Y, net.predict(test.X)));
  return check.print_summary();
}
