// The perceptron learns OR, step by step as the textbook prints it.
#include <ganglion/perceptron.hpp>

#include "support/example.hpp"
#include "support/plane.hpp"

int main() {
  example::Checker check;
  const gn::Matrix<double> X{{0, 0}, {0, 1}, {1, 0}, {1, 1}};
  const Eigen::Vector4d Y(0, 1, 1, 1);

  check.begin_section("No threshold, weights (0, 0), rate 1, f(0) = 0");
  const gn::Matrix<double> printed{{0, 0}, {0, 1}, {1, 1}, {1, 1}};
  const auto check_step = [&](const gn::PerceptronStep& step) {
    if (step.epoch > 1) return;
    check.expect_printed("weights after " + example::format_point(X.row(step.row)), printed.row(step.row),
                         step.weights);
  };
  gn::Perceptron<double> textbook(2, 1, {.thresholds = false, .spread = 0});
  const gn::Report report = gn::train(textbook, X, Y, gn::PerceptronRule{.rate = 1, .trace = check_step});
  check.expect_derived("mean squared error per epoch", {0.5, 0}, report.history);
  check.expect_equal("stop reason", "converged", to_string(report.stop));
  check.expect_printed("outputs", Y, textbook.predict(X));

  check.begin_section("With a threshold, from small random weights, rate 0.01");
  gn::Perceptron<double> randomized(2);
  const gn::Report randomized_report = gn::train(randomized, X, Y, gn::PerceptronRule{.rate = 0.01});
  check.expect_equal("stop reason", "converged", to_string(randomized_report.stop));
  check.expect_printed("outputs", Y, randomized.predict(X));

  gn::Plot error_plot(
      {.title = "Error per epoch", .x_label = "epoch", .y_label = "mean squared error", .height = 380});
  error_plot.history(report.history, {.label = "printed initial weights"})
      .history(randomized_report.history, {.label = "random initial weights"});
  example::save_figure(error_plot, "or_errors");

  const gn::Box box{{-0.6, 1.6}, {-0.6, 1.6}};
  gn::Plot boundary_plot(example::make_plane_options("The learned decision boundaries", box));
  example::draw_half_plane(boundary_plot, textbook.unit(0), box, gn::palette(0), "printed initial weights");
  example::draw_half_plane(boundary_plot, randomized.unit(0), box, gn::palette(1), "random initial weights");
  example::draw_samples(boundary_plot, X, Y);
  example::save_figure(boundary_plot, "or_lines");
  return check.print_summary();
}
