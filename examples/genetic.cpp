// A genetic algorithm trains networks that have no gradient: XOR with threshold units, and a controller
// that balances a pole on a cart.
#include <algorithm>
#include <print>

#include <ganglion/mlp.hpp>

#include "support/cart_pole.hpp"
#include "support/example.hpp"

void solve_xor(example::Checker& check) {
  check.begin_section("XOR on a 2-2-1 network of threshold units, seeds 0 to 99");
  const gn::Matrix<double> X{{0, 0}, {0, 1}, {1, 0}, {1, 1}}, Y{{0}, {1}, {1}, {0}};
  std::vector<std::int64_t> generations;
  int solved_count = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    gn::Mlp<double> net(
        {2, 2, 1}, {.hidden = gn::Activation::threshold, .output = gn::Activation::threshold, .seed = seed});
    generations.push_back(gn::train(net, X, Y, gn::Genetic{}, {.goal = 0, .seed = seed}).epochs);
    solved_count += net.predict(X) == Y;
  }
  check.expect_at_least("seeds that solve it", 95, solved_count);
  std::ranges::sort(generations);
  std::println("  They take {} generations at the median, and {} at most.", generations[50],
               generations.back());
}

using cart_pole::advance_state, cart_pole::max_position, cart_pole::State, cart_pole::time_step;
constexpr double max_angle = 0.5;

/// Returns the states until the position or the angle exceeds its limit. The network applies -10 N or 10 N.
gn::Matrix<double> simulate_episode(const gn::Mlp<double>& net, State state, gn::Index step_count) {
  gn::Matrix<double> states(step_count, 4);
  gn::Vector<double> direction(1);
  for (gn::Index step = 0; step < step_count; ++step) {
    if (std::abs(state[0]) > max_position || std::abs(state[2]) > max_angle) return states.topRows(step);
    states.row(step) = state;
    net.evaluate(state, direction);
    state = advance_state(state, 10 * direction[0]);
  }
  return states;
}

/// The mean square of the position and the angle, relative to their limits; 2 per step after a failure.
double compute_cost(const gn::Mlp<double>& net) {
  constexpr gn::Index step_count = 500;
  double sum = 0;
  for (const State& initial_state :
       {State(1, 0, 0.2, 0), State(-1, 0, -0.2, 0), State(-1, 0, 0.1, 0), State(1, 0, -0.1, 0)}) {
    const gn::Matrix<double> states = simulate_episode(net, initial_state, step_count);
    sum += (states.col(0) / max_position).squaredNorm() + (states.col(2) / max_angle).squaredNorm();
    sum += 2 * static_cast<double>(step_count - states.rows());
  }
  return sum / (4 * step_count);
}

void balance_pole(example::Checker& check) {
  check.begin_section("Balancing a pole with a 4-3-1 network whose output is -1 or 1");
  gn::Mlp<double> net({4, 3, 1}, {.output = gn::Activation::sign});
  const gn::Report report = gn::minimize(net, compute_cost, gn::Genetic{}, {.epochs = 60});
  const gn::Matrix<double> states = simulate_episode(net, State(0.5, 0, -0.15, 0), 30000);
  check.expect_at_least("seconds upright from an unseen state", 600,
                        static_cast<double>(states.rows()) * time_step);

  gn::Plot cost_plot(
      {.title = "The best cost so far", .x_label = "generation", .y_label = "cost", .log_y = true});
  example::save_figure(cost_plot.history(report.history), "genetic_costs");
  const gn::Matrix<double> plotted_states = states.topRows(std::min<gn::Index>(states.rows(), 400));
  const Eigen::VectorXd time = Eigen::VectorXd::LinSpaced(
      plotted_states.rows(), 0, static_cast<double>(plotted_states.rows() - 1) * time_step);
  gn::Plot trajectory_plot({.title = "From the unseen initial state", .x_label = "seconds"});
  trajectory_plot.line(time, plotted_states.col(0), {.label = "cart, m"})
      .line(time, plotted_states.col(2), {.label = "pole, radians"});
  example::save_figure(trajectory_plot, "genetic_pole");
}

int main() {
  example::Checker check;
  solve_xor(check);
  balance_pole(check);
  return check.print_summary();
}
