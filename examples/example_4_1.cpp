// The textbook's Example 4.1: a 1-5-1 network, whose hidden units have trainable gains, fits five points.
#include <algorithm>

#include <ganglion/mlp.hpp>

#include "support/example.hpp"

using Vector = gn::Vector<double>;

struct Settings {
  gn::Index hidden_count;
  std::vector<double> rates;  // W1, theta, beta, W2
  std::int64_t epochs;
  bool operator==(const Settings&) const = default;
};

int main() {
  // Change these freely. The trained networks are checked only under the textbook's settings.
  const Settings settings{.hidden_count = 5, .rates = {0.2, 0.2, 0.2, 0.4}, .epochs = 1000};
  const bool is_textbook = settings == Settings{5, {0.2, 0.2, 0.2, 0.4}, 1000};

  example::Checker check;
  const Vector x{{0, 0.1, 0.2, 0.3, 0.4}}, t{{4, 2, 2, 2, 2}};
  const auto compute_loss = [&](const gn::Mlp<double>& net) {
    return (net.predict(x) - t).squaredNorm() / 2;
  };

  check.begin_section("The printed parameters in y = sum of W2 sigmoid(beta (W1 x - theta))");
  const gn::MlpOptions options{.hidden = gn::Activation::sigmoid, .output_thresholds = false, .gains = true};
  gn::Mlp<double> printed_net({1, 5, 1}, options);
  printed_net.set_weights(0, Vector{{-0.4059, 8.5182, -0.5994, -0.1153, -1.1916}});
  // NOLINTNEXTLINE(modernize-use-std-numbers): 0.5783 is a printed weight.
  printed_net.set_weights(1, gn::Matrix<double>{{0.6245, 2.8382, 0.6632, 0.5783, 3.5775}});
  printed_net.set_gains(0, Vector{{1.6219, -4.9403, 1.6041, 1.5145, -0.3858}});
  printed_net.set_thresholds(0, Vector{{1.5832, 0.1900, 1.5406, 1.6665, -0.1441}});
  check.expect_derived("outputs", {3.918279, 2.015434, 1.946962, 1.979708, 2.014378}, printed_net.predict(x),
                       5e-7);
  check.expect_derived("J, half the sum of squared errors", 0.005174, compute_loss(printed_net), 5e-7);

  check.begin_section("Training from scratch: from parameters uniform in [0, 1), seeds 0 to 39");
  const gn::GradientDescent descent{.batch = 1, .group_rates = settings.rates};
  gn::Plot loss_plot(
      {.title = "J per epoch, seeds 0 to 4", .x_label = "epoch", .y_label = "J", .log_y = true});
  gn::Plot fit_plot({.title = "The fitted curve", .x_label = "x", .y_label = "y"});
  const auto draw_curve = [&](const gn::Mlp<double>& net, const gn::Style& style) {
    fit_plot.curve([&](double input) { return net(Vector::Constant(1, input))[0]; }, {0, 0.4}, style);
  };
  draw_curve(printed_net, {.label = "printed"});

  std::vector<double> J;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    gn::Mlp<double> net({1, settings.hidden_count, 1}, options);
    net.randomize(0, 1, seed);
    gn::Report report =
        gn::train(net, x, t, descent, {.epochs = settings.epochs, .scale = false, .shuffle = false});
    J.push_back(compute_loss(net));
    for (double& loss : report.history) loss *= 5.0 / 2;
    if (seed < 5) loss_plot.history(report.history, {.size = 1.5});
    if (seed == 0) draw_curve(net, {.label = "trained from seed 0", .dashed = true});
  }
  std::ranges::sort(J);
  const double median = (J[19] + J[20]) / 2;
  const auto solved_count = static_cast<double>(std::ranges::lower_bound(J, 0.01) - J.begin());
  if (is_textbook) {
    check.expect_derived("median J, other initializations", 0.0055, median, 0.002);
    check.expect_at_least("runs that end with J < 0.01", 30, solved_count);
  } else {
    std::printf("  median J %g; %g runs end with J < 0.01\n", median, solved_count);
  }

  example::save_figure(loss_plot, "example_4_1_errors");
  example::save_figure(fit_plot.points(x, t, {.label = "samples", .color = 0x1F2933, .size = 4.5}),
                       "example_4_1_fit");
  return check.print_summary();
}
