// The perceptron cannot learn XOR; a back-propagation network with two hidden units solves it.
#include <algorithm>

#include <ganglion/mlp.hpp>
#include <ganglion/perceptron.hpp>

#include "support/example.hpp"
#include "support/plane.hpp"

const gn::Matrix<double> xor_inputs{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
const gn::Vector<double> xor_targets{{0, 1, 1, 0}};
const gn::MlpOptions sigmoid_options{.hidden = gn::Activation::sigmoid, .output = gn::Activation::sigmoid};
const gn::Box box{{-0.5, 1.5}, {-0.5, 1.5}};

void check_perceptron_cycle(example::Checker& check) {
  check.begin_section("The perceptron: no threshold, weights (0, 0), rate 1");
  const gn::Matrix<double> printed{{0, 0}, {0, 1}, {1, 1}, {0, 0}};
  const auto check_step = [&](const gn::PerceptronStep& step) {
    check.expect_printed("weights after " + example::format_point(xor_inputs.row(step.row)),
                         printed.row(step.row), step.weights);
  };
  gn::Perceptron<double> perceptron(2, 1, {.thresholds = false, .spread = 0});
  const gn::Report report =
      gn::train(perceptron, xor_inputs, xor_targets, gn::PerceptronRule{.trace = check_step});
  check.expect_equal("stop reason", "cycle", to_string(report.stop));
}

/// Returns a copy of `layer` with threshold units in place of its sigmoids.
gn::Perceptron<double> make_threshold_layer(const gn::Mlp<double>& net, gn::Index layer) {
  gn::Perceptron<double> units(2, net.weights(layer).rows());
  units.set_weights(net.weights(layer));
  units.set_thresholds(net.thresholds(layer));
  return units;
}

void check_printed_network(example::Checker& check) {
  check.begin_section("The printed 2-2-1 network");
  gn::Mlp<double> net({2, 2, 1}, sigmoid_options);
  net.set_weights(0, gn::Matrix<double>{{5.24, 5.23}, {6.68, 6.64}});
  net.set_thresholds(0, gn::Vector<double>{{8.01, 2.98}});
  net.set_weights(1, gn::Matrix<double>{{-10, 10}});
  net.set_thresholds(1, gn::Vector<double>::Constant(1, 4.79));
  check.expect_derived("outputs", {0.013256, 0.987568, 0.987618, 0.017929}, net.predict(xor_inputs), 5e-7);
  check.expect_derived("total error", 0.0560, (net.predict(xor_inputs) - xor_targets).cwiseAbs().sum(), 5e-5);

  const gn::Perceptron<double> hidden = make_threshold_layer(net, 0), output = make_threshold_layer(net, 1);
  const gn::Matrix<double> W = hidden.weights(), codes = hidden.predict(xor_inputs);
  const gn::Vector<double> theta = hidden.thresholds();
  check.expect_printed("b, c of line 1: x1 + b x2 - c = 0", {0.998, 1.529},
                       {W(0, 1) / W(0, 0), theta[0] / W(0, 0)}, 5e-4);
  check.expect_printed("b, c of line 2", {0.994, 0.446}, {W(1, 1) / W(1, 0), theta[1] / W(1, 0)}, 5e-4);
  const gn::Matrix<double> printed_codes{{0, 0}, {0, 1}, {0, 1}, {1, 1}};
  for (gn::Index row = 0; row < 4; ++row) {
    check.expect_printed("hidden code of " + example::format_point(xor_inputs.row(row)),
                         printed_codes.row(row), codes.row(row));
  }
  check.expect_printed("one line separates the codes", xor_targets, output.predict(codes));

  gn::Plot input_plot(example::make_plane_options("The hidden lines and their regions", box));
  example::draw_half_plane(input_plot, hidden.unit(0), box, gn::palette(0), "y1");
  example::draw_half_plane(input_plot, hidden.unit(1), box, gn::palette(1), "y2");
  for (const double position : {-0.25, 0.5, 1.25})
    input_plot.text(position, position, hidden.region(Eigen::Vector2d(position, position)));
  example::draw_samples(input_plot, xor_inputs, xor_targets);
  example::save_figure(input_plot, "xor_regions");

  gn::Plot hidden_plot(example::make_plane_options("The samples after the hidden layer", box, "y"));
  example::draw_half_plane(hidden_plot, output.unit(0), box, gn::palette(2), "z");
  example::draw_samples(hidden_plot, codes, xor_targets);
  example::save_figure(hidden_plot, "xor_hidden");
}

gn::Report train_from_scratch(gn::Mlp<double>& net, std::uint64_t seed) {
  net.randomize(-0.5, 0.5, seed);
  return gn::train(
      net, xor_inputs, xor_targets, gn::GradientDescent{.rate = 0.5, .batch = 1},
      {.epochs = 40000, .goal = 0.05, .measure = gn::Measure::total_error, .scale = false, .shuffle = false});
}

void check_random_initializations(example::Checker& check) {
  check.begin_section(
      "Training from scratch to a total error of 0.05: rate 0.5, weights uniform in [-0.5, 0.5), seeds 0 to "
      "99");
  gn::Plot error_plot({.title = "Error per epoch, seeds 0 to 9",
                       .x_label = "epoch",
                       .y_label = "total error",
                       .height = 380,
                       .log_y = true});
  gn::Mlp<double> net({2, 2, 1}, sigmoid_options), first_converged = net;
  std::vector<double> epoch_counts;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const gn::Report report = train_from_scratch(net, seed);
    if (seed < 10) error_plot.history(report.history, {.size = 1.5});
    if (report.stop != gn::Stop::goal) continue;
    if (epoch_counts.empty()) first_converged = net;
    epoch_counts.push_back(static_cast<double>(report.epochs));
  }
  check.expect_at_least("runs that converge in 40,000 epochs", 75, static_cast<double>(epoch_counts.size()));
  if (epoch_counts.empty()) return;
  check.expect_ours("outputs of the first converged run", xor_targets, first_converged.predict(xor_inputs),
                    0.05);
  std::ranges::sort(epoch_counts);
  std::printf("  They take %.0f to %.0f epochs, and %.0f at the median.\n", epoch_counts.front(),
              epoch_counts.back(), epoch_counts[epoch_counts.size() / 2]);
  std::puts("  The textbook prints 16745, but neither its initial weights nor its rate.");
  example::save_figure(error_plot, "xor_errors");

  gn::Matrix<double> surface(100, 100);
  for (int i = 0; i < 100; ++i) {
    for (int j = 0; j < 100; ++j)
      surface(i, j) = first_converged(Eigen::Vector2d(j / 50.0 - 0.49, i / 50.0 - 0.49))[0];
  }
  gn::Plot plot(example::make_plane_options("The output of the first converged run", box));
  plot.heat_map(surface, {.box = box, .scale = gn::ColorScale::diverging, .range = {{0, 1}}});
  example::draw_samples(plot, xor_inputs, xor_targets);
  example::save_figure(plot, "xor_output");
}

int main() {
  example::Checker check;
  check_perceptron_cycle(check);
  check_printed_network(check);
  check_random_initializations(check);
  return check.print_summary();
}
