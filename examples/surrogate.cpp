// Fits a surrogate to a simulated throw with air drag, compares the training methods, and inverts the
// surrogate with its Jacobian.
#include <ganglion/mlp.hpp>
#include <iostream>

#include "support/example.hpp"

namespace {

/// Returns the range in meters of a throw at (speed in m/s, angle in radians, drag in 1/m).
double simulate_range(const Eigen::Vector3d& x) {
  constexpr double time_step = 1e-3;
  Eigen::Vector2d position(0, 0), velocity(x[0] * std::cos(x[1]), x[0] * std::sin(x[1]));
  do {
    velocity -= time_step * (x[2] * velocity.norm() * velocity + Eigen::Vector2d(0, 9.81));
    position += time_step * velocity;
  } while (position.y() > 0);
  return position.x() - position.y() * velocity.x() / velocity.y();
}

void generate_samples(gn::Index row_count, std::uint64_t seed, gn::Matrix<double>& X, Eigen::VectorXd& y) {
  gn::Random random(seed);
  X.resize(row_count, 3);
  y.resize(row_count);
  for (gn::Index i = 0; i < row_count; ++i) {
    X(i, 0) = random.uniform(10, 60);
    X(i, 1) = random.uniform(0.15, 1.3);
    X(i, 2) = random.uniform(0.002, 0.02);
    y[i] = simulate_range(X.row(i));
  }
}

}  // namespace

int main() {
  gn::Matrix<double> X, test_x;
  Eigen::VectorXd y, test_y;
  generate_samples(1000, 1, X, y);
  generate_samples(300, 2, test_x, test_y);
  const gn::Mlp<double> untrained({3, 16, 1});

  example::Checker check;
  check.begin_section("The methods, 300 epochs each");
  gn::Plot loss_plot({.title = "Fitting the range of a throw",
                      .x_label = "epoch",
                      .y_label = "mean squared error, m²",
                      .width = 600,
                      .height = 400,
                      .log_y = true});
  const auto run_method = [&](const auto& method) {
    gn::Mlp<double> net = untrained;
    const gn::Report report = gn::train(net, X, y, method, {.epochs = 300});
    std::cout << "  " << report << '\n' << std::flush;
    loss_plot.history(report.history, {.label = report.method});
  };
  run_method(gn::GradientDescent{.momentum = 0.9, .nesterov = true});
  run_method(gn::Adam{.rate = 0.02, .schedule = gn::Schedule::cosine()});
  run_method(gn::Rprop{});
  run_method(gn::Lbfgs{});
  run_method(gn::LevenbergMarquardt{});
  example::save_figure(loss_plot, "surrogate_methods");

  check.begin_section("With defaults, on raw data");
  gn::Mlp<double> net = untrained;
  std::cout << "  " << gn::train(net, X, y) << '\n' << std::flush;
  check.expect_at_most("RMSE on test throws, m", 0.2, gn::rmse(test_y, net.predict(test_x)));

  check.begin_section("Newton's method on the surrogate: which speed reaches 70 m?");
  Eigen::Vector3d x(20, 0.6, 0.01);
  for (int step = 0; step < 6; ++step) x[0] -= (net(x)[0] - 70) / net.jacobian(x)(0, 0);
  std::printf("  %.2f m/s\n", x[0]);
  check.expect_ours("simulated range at that speed, m", 70, simulate_range(x), 0.2);
  return check.print_summary();
}
