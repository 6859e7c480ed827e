// Mountain car, as in Sutton and Barto's "Reinforcement Learning": an underpowered car must build momentum
// to climb a hill. Sarsa(lambda) learns the three action values in a CMAC, with eligibility traces on its
// slots.
#include <algorithm>

#include <ganglion/cmac.hpp>

#include "support/example.hpp"

constexpr int layer_count = 8, max_steps = 5000, seed_count = 10, training_episodes = 500,
              test_episodes = 100;
constexpr double lambda = 0.9, min_eligibility = 0.01;

struct EligibilityTrace {
  int slot;
  gn::Index action;
  double eligibility;
};

/// Advances `state` (position, velocity) under `action`: 0 is left, 1 neutral, 2 right. True at the goal.
bool advance_state(Eigen::Vector2d& state, gn::Index action) {
  state[1] = std::clamp(state[1] + 0.001 * static_cast<double>(action - 1) - 0.0025 * std::cos(3 * state[0]),
                        -0.07, 0.07);
  state[0] += state[1];
  if (state[0] < -1.2) state << -1.2, 0;
  return state[0] >= 0.5;
}

/// Runs one episode and returns the visited states. Each step costs 1, so values that start at 0
/// are optimistic, and the greedy policy explores without random actions.
std::vector<Eigen::Vector2d> run_episode(gn::Cmac<double>& action_values, gn::Random& random, double rate) {
  Eigen::Vector2d state(random.uniform(-0.6, -0.4), 0);
  std::vector<Eigen::Vector2d> trajectory;
  std::vector<EligibilityTrace> traces;
  gn::CmacFeatures<double> features;
  gn::Index action = 0;
  action_values(state).maxCoeff(&action);
  for (bool is_terminal = false; !is_terminal && trajectory.size() < max_steps;) {
    trajectory.push_back(state);
    action_values.features(state, features);
    const auto is_expired = [&](const EligibilityTrace& trace) {
      return trace.eligibility < min_eligibility || (features.slots.array() == trace.slot).any();
    };
    std::erase_if(traces, is_expired);
    for (const int slot : features.slots) traces.push_back({slot, action, 1});

    double td_error = -1 - action_values(state)[action];
    is_terminal = advance_state(state, action);
    if (!is_terminal) td_error += action_values(state).maxCoeff(&action);
    for (EligibilityTrace& trace : traces) {
      action_values.add_to_weight(trace.slot, trace.action,
                                  rate / layer_count * td_error * trace.eligibility);
      trace.eligibility *= lambda;
    }
  }
  return trajectory;
}

void draw_values(const gn::Cmac<double>& action_values, const std::vector<Eigen::Vector2d>& trajectory) {
  gn::Matrix<double> cost(64, 64);
  for (int i = 0; i < 64; ++i) {
    for (int j = 0; j < 64; ++j) {
      cost(i, j) = -action_values(Eigen::Vector2d(-1.2 + 1.7 * (j + 0.5) / 64, -0.07 + 0.14 * (i + 0.5) / 64))
                        .maxCoeff();
    }
  }
  const auto states = Eigen::Matrix2Xd::Map(trajectory[0].data(), 2, std::ssize(trajectory));
  gn::Plot plot({.title = "The learned cost-to-go and one trajectory",
                 .x_label = "position",
                 .y_label = "velocity",
                 .x_range = gn::Range{-1.2, 0.5}});
  plot.heat_map(cost, {.box = gn::Box{{-1.2, 0.5}, {-0.07, 0.07}}, .label = "expected steps to the goal"});
  example::save_figure(plot.line(states.row(0), states.row(1), {.color = gn::palette(1)}),
                       "mountain_car_values");
}

int main() {
  const gn::Cmac<double> untrained(
      {{.min = -1.2, .max = 0.5, .levels = 64}, {.min = -0.07, .max = 0.07, .levels = 64}},
      {.layers = layer_count, .outputs = 3});
  gn::Cmac<double> action_values = untrained;
  std::vector<Eigen::Vector2d> trajectory;
  Eigen::MatrixXd step_counts(seed_count, training_episodes + test_episodes);
  for (int seed = 0; seed < seed_count; ++seed) {
    gn::Random random(static_cast<std::uint64_t>(seed));
    action_values = untrained;
    for (int episode = 0; episode < training_episodes + test_episodes; ++episode) {
      trajectory = run_episode(action_values, random, episode < training_episodes ? 0.3 : 0);
      step_counts(seed, episode) = static_cast<double>(trajectory.size());
    }
  }

  example::Checker check;
  check.begin_section("Steps to the goal, averaged over 10 seeds");
  std::printf("  the first episode: %.0f\n", step_counts.col(0).mean());
  check.expect_at_most("episodes 401 to 500", 130,
                       step_counts.middleCols(training_episodes - 100, 100).mean());
  check.expect_at_most("100 episodes without learning", 130, step_counts.rightCols(test_episodes).mean());

  gn::Plot history_plot(
      {.title = "Steps to the goal, over 10 seeds", .x_label = "episode", .y_label = "steps", .log_y = true});
  example::save_figure(history_plot.history(step_counts.leftCols(training_episodes).colwise().mean()),
                       "mountain_car_steps");
  draw_values(action_values, trajectory);
  return check.print_summary();
}
