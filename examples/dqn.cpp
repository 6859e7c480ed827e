// Deep Q-learning balances a pole on a cart (Mnih and others, 2015), with a replay buffer, a target network
// and double Q-learning (van Hasselt, Guez and Silver, 2016). It shows a loss of one's own through
// BackpropWorkspace and Optimizer.
#include <print>

#include <ganglion/mlp.hpp>

#include "support/cart_pole.hpp"
#include "support/example.hpp"

using cart_pole::State;
using Network = gn::Mlp<float>;

constexpr double max_angle = 0.2094;  // 12 degrees
constexpr int max_episode_steps = 500, max_training_steps = 60000, batch_size = 64;
constexpr float discount = 0.99F;

/// The state in units that make each value about 1 at its limit.
Eigen::Vector4f observe_state(const State& state) {
  return (state.array() / Eigen::Array4d(cart_pole::max_position, 2, max_angle, 2)).cast<float>();
}

bool has_fallen(const State& state) {
  return std::abs(state[0]) > cart_pole::max_position || std::abs(state[2]) > max_angle;
}

State draw_initial_state(gn::Random& random) { return random.uniform_matrix<double>(4, 1, -0.05, 0.05); }

/// Action 0 pushes left with 10 N, and action 1 right.
State apply_action(const State& state, int action) {
  return cart_pole::advance_state(state, action == 1 ? 10 : -10);
}

int choose_best_action(const Network& net, const State& state) {
  std::array<float, 2> values{};
  net.evaluate(observe_state(state), values);
  return values[1] > values[0] ? 1 : 0;
}

/// The mean length of greedy episodes.
double evaluate_policy(const Network& net, gn::Random& random, int episode_count) {
  int step_count = 0;
  for (int episode = 0; episode < episode_count; ++episode) {
    State state = draw_initial_state(random);
    for (int step = 0; step < max_episode_steps && !has_fallen(state); ++step, ++step_count)
      state = apply_action(state, choose_best_action(net, state));
  }
  return static_cast<double>(step_count) / episode_count;
}

struct Transition {
  Eigen::Vector4f observation, next_observation;
  int action;
  bool is_terminal;
};

class Agent {
 public:
  explicit Agent(std::uint64_t seed) : net_({4, 64, 64, 2}, {.hidden = gn::Activation::relu, .seed = seed}) {}

  const Network& net() const { return net_; }
  void store_transition(const Transition& transition) { replay_buffer_.push_back(transition); }
  void update_target_network() { target_net_ = net_; }

  /// One step on the Huber loss of the temporal-difference errors of a random batch. The reward is 1 -
  /// discount for each step, so that a value is between 0 and 1.
  void learn_from_replay(gn::Random& random) {
    std::array<const Transition*, batch_size> batch{};
    for (int i = 0; auto& transition : batch) {
      transition = &replay_buffer_[static_cast<std::size_t>(random.below(std::ssize(replay_buffer_)))];
      observations_.row(i) = transition->observation;
      next_observations_.row(i++) = transition->next_observation;
    }
    // The current network chooses the next action, and the target network values it.
    const Values next_values = workspace_.run_forward(net_, next_observations_);
    const Values target_values = workspace_.run_forward(target_net_, next_observations_);
    const auto& values = workspace_.run_forward(net_, observations_);
    Values gradient = Values::Zero();
    for (int i = 0; const Transition* transition : batch) {
      const float next_value =
          transition->is_terminal ? 0 : target_values(i, next_values(i, 1) > next_values(i, 0) ? 1 : 0);
      const float error = values(i, transition->action) - (1 - discount + discount * next_value);
      gradient(i++, transition->action) = std::clamp(error, -1.0F, 1.0F) / batch_size;
    }
    workspace_.run_backward(net_, gradient);
    adam_.apply_gradient(net_, workspace_);
  }

 private:
  using Values = Eigen::Matrix<float, batch_size, 2>;

  Network net_, target_net_ = net_;
  gn::BackpropWorkspace<float> workspace_{net_, batch_size};
  gn::Optimizer<float> adam_{net_, gn::Adam{.rate = 1e-3}};
  std::vector<Transition> replay_buffer_;
  gn::Matrix<float> observations_{batch_size, 4}, next_observations_{batch_size, 4};
};

/// Trains until 20 greedy episodes all reach the step limit. Returns the mean episode length of each
/// evaluation.
std::vector<double> train_agent(Agent& agent, gn::Random& random, int evaluation_interval) {
  constexpr int warmup_steps = 1000, exploration_steps = 8000, target_interval = 100;
  std::vector<double> history;
  State state = draw_initial_state(random);
  for (int step = 1, episode_step = 1; step <= max_training_steps; ++step, ++episode_step) {
    const double exploration = std::max(0.05, 1 - static_cast<double>(step) / exploration_steps);
    const int action = random.uniform() < exploration ? static_cast<int>(random.below(2))
                                                      : choose_best_action(agent.net(), state);
    const State next_state = apply_action(state, action);
    agent.store_transition({observe_state(state), observe_state(next_state), action, has_fallen(next_state)});
    state = next_state;
    if (has_fallen(state) || episode_step == max_episode_steps) {
      state = draw_initial_state(random);
      episode_step = 0;
    }
    if (step > warmup_steps) agent.learn_from_replay(random);
    if (step % target_interval == 0) agent.update_target_network();
    if (step % evaluation_interval != 0) continue;
    history.push_back(evaluate_policy(agent.net(), random, 20));
    if (history.back() == max_episode_steps) break;
  }
  return history;
}

int main() {
  constexpr int evaluation_interval = 1000;
  constexpr double solved_length = 475;  // The usual criterion: this mean over 100 episodes.
  example::Checker check;
  check.begin_section("Cart-pole by deep Q-learning, within 60,000 steps");
  gn::Plot plot(
      {.title = "The greedy policy", .x_label = "thousands of training steps", .y_label = "steps upright"});
  int solved_count = 0;
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    gn::Random random(seed + 100);
    Agent agent(seed);
    const std::vector<double> history = train_agent(agent, random, evaluation_interval);
    const double mean_length = evaluate_policy(agent.net(), random, 100);
    std::println("  seed {}: after {} steps, 100 new episodes last {:.1f} steps on average", seed,
                 std::ssize(history) * evaluation_interval, mean_length);
    solved_count += mean_length >= solved_length ? 1 : 0;
    plot.history(history, {.label = std::format("seed {}", seed)});
  }
  check.expect_at_least("seeds that balance the pole", 4, solved_count);
  example::save_figure(plot, "dqn");
  return check.print_summary();
}
