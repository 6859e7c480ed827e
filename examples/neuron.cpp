// One neuron: its activations, logic gates, Hebb's rule and its hyperplane.
#include <set>

#include <ganglion/neuron.hpp>
#include <ganglion/perceptron.hpp>

#include "support/example.hpp"
#include "support/plane.hpp"

using gn::Activation;
using Neuron = gn::Neuron<double>;

void check_activations(example::Checker& check) {
  const Neuron threshold(1), sign(1, {.activation = Activation::sign});
  const Neuron saturating(1, {.activation = Activation::saturating, .gain = 0.5});
  const Neuron hyperbolic(1, {.activation = Activation::tanh});
  const Neuron sigmoid(1, {.activation = Activation::sigmoid, .gain = 2});
  const Neuron gaussian(1, {.activation = Activation::gaussian, .gain = 1 / 1.5});

  check.begin_section("Activations: the textbook names them, and the forms are the standard ones");
  check.expect_ours("threshold at -1, 1", {0, 1}, {threshold.activate(-1), threshold.activate(1)});
  check.expect_ours("sign at -1, 1", {-1, 1}, {sign.activate(-1), sign.activate(1)});
  check.expect_ours("saturating, k = 0.5, at 1, 3", {0.5, 1},
                    {saturating.activate(1), saturating.activate(3)});
  check.expect_ours("hyperbolic at 1", std::tanh(1), hyperbolic.activate(1), 1e-12);
  check.expect_ours("sigmoid, beta = 2, at 1", 1 / (1 + std::exp(-2)), sigmoid.activate(1), 1e-12);
  check.expect_ours("Gaussian, sigma = 1.5, at 1", std::exp(-1 / 2.25), gaussian.activate(1), 1e-12);
  check.expect_printed("threshold at 0, by either convention", {0, 1},
                       {threshold.activate(0), Neuron(1, {.fires_at_zero = true}).activate(0)});

  gn::Plot piecewise_plot({.title = "Piecewise linear activations", .x_label = "z", .y_label = "f(z)"});
  gn::Plot smooth_plot({.title = "Smooth activations", .x_label = "z", .y_label = "f(z)"});
  const auto draw_activation = [](gn::Plot& plot, const Neuron& neuron, const gn::Style& style) {
    plot.curve([&](double z) { return neuron.activate(z); }, {-4, 4}, style);
  };
  draw_activation(piecewise_plot, threshold, {.label = "threshold", .size = 4});
  draw_activation(piecewise_plot, sign, {.label = "sign", .dashed = true});
  draw_activation(piecewise_plot, saturating, {.label = "saturating, k = 0.5"});
  draw_activation(smooth_plot, hyperbolic, {.label = "hyperbolic"});
  draw_activation(smooth_plot, sigmoid, {.label = "sigmoid, β = 2"});
  draw_activation(smooth_plot, gaussian, {.label = "Gaussian, σ = 1.5"});
  example::save_figure(piecewise_plot, "neuron_corners");
  example::save_figure(smooth_plot, "neuron_smooth");
}

void check_gates_and_hebb(example::Checker& check) {
  check.begin_section("McCulloch-Pitts units on (0,0), (0,1), (1,0), (1,1)");
  const gn::Matrix<double> X{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  check.expect_ours("AND", {0, 0, 0, 1}, gn::and_gate<double>().predict(X));
  check.expect_ours("OR", {0, 1, 1, 1}, gn::or_gate<double>().predict(X));
  check.expect_ours("NOT of the first input", {1, 1, 0, 0}, gn::not_gate<double>().predict(X.col(0)));

  check.begin_section("Hebb's rule at rate 1, where units 1 and 2 of four are active");
  const gn::Matrix<double> weight_updates = gn::hebb(Eigen::RowVector4d(1, 1, 0, 0));
  check.expect_printed("both active", 1, weight_updates(0, 1));
  check.expect_printed("one active, and neither", {0, 0}, {weight_updates(0, 2), weight_updates(2, 3)});
}

void check_geometry(example::Checker& check) {
  check.begin_section("A neuron is a hyperplane: 3 x1 + 4 x2 - 5 = 0");
  const Neuron plane({3, 4}, 5);
  check.expect_equal("(3, 4) lies", "above", to_string(plane.side(Eigen::Vector2d(3, 4))));
  check.expect_equal("(3, -1) lies", "on", to_string(plane.side(Eigen::Vector2d(3, -1))));
  check.expect_equal("(0, 0) lies", "below", to_string(plane.side(Eigen::Vector2d(0, 0))));
  check.expect_ours("distance of (3, 4)", 4, plane.distance(Eigen::Vector2d(3, 4)), 1e-12);

  gn::Perceptron<double> planes(3, 3);
  planes.set_weights(gn::Matrix<double>{{1, 0.2, 0}, {-0.3, 1, 0.1}, {0.2, 0.4, 1}});
  const gn::Matrix<double> points = gn::Random(1).uniform_matrix<double>(1000, 3);
  std::set<std::string> codes;
  for (gn::Index row = 0; row < points.rows(); ++row) codes.insert(planes.region(points.row(row)));
  check.expect_printed("region codes of three planes in 3-D", 8, static_cast<double>(codes.size()));

  gn::Perceptron<double> lines(2, 3);
  lines.set_weights(gn::Matrix<double>{{0, 1}, {1.7, -1}, {-1.7, -1}});
  lines.set_thresholds(Eigen::Vector3d(-0.5, -1, -1));
  const gn::Box box{{-3, 3}, {-2.2, 2.6}};
  gn::Plot plot(example::make_plane_options("Three neurons give each region a code", box));
  for (gn::Index unit = 0; unit < 3; ++unit) {
    example::draw_half_plane(plot, lines.unit(unit), box, gn::palette(unit),
                             "unit " + std::to_string(unit + 1));
  }
  const gn::Matrix<double> label_positions{{0, 0},      {0, 2},      {0, -1.4},   {1.8, 0.7},
                                           {-1.8, 0.7}, {2.2, -1.1}, {-2.2, -1.1}};
  for (gn::Index row = 0; row < label_positions.rows(); ++row) {
    plot.text(label_positions(row, 0), label_positions(row, 1), lines.region(label_positions.row(row)));
  }
  example::save_figure(plot, "neuron_regions");
}

int main() {
  example::Checker check;
  check_activations(check);
  check_gates_and_hebb(check);
  check_geometry(check);
  return check.print_summary();
}
