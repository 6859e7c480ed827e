// A two-link arm with friction tracks an aperiodic trajectory under PD control. A CMAC learns the
// feedforward torque online, with the PD controller's feedback torque as its error signal.
#include <algorithm>
#include <numbers>
#include <ranges>

#include <ganglion/cmac.hpp>

#include "support/example.hpp"

using JointVector = Eigen::Vector2d;

constexpr double time_step = 0.002;  // Seconds.
constexpr int steps_per_window = 5000, learning_windows = 12;

/// Links of 0.5 m in a vertical plane, with 2 kg at the elbow and 1 kg at the hand.
struct Arm {
  void apply_torque(const JointVector& torque) {
    const double coupling = 0.25 * std::cos(angle[1]), coriolis_factor = 0.25 * std::sin(angle[1]);
    // The entries of the mass matrix.
    const double shoulder_inertia = 1 + 2 * coupling, cross_inertia = 0.25 + coupling, elbow_inertia = 0.25;
    const double hand_gravity_torque = 4.905 * std::cos(angle.sum());
    const JointVector gravity(14.715 * std::cos(angle[0]) + hand_gravity_torque, hand_gravity_torque);
    const JointVector coriolis(-coriolis_factor * velocity[1] * (2 * velocity[0] + velocity[1]),
                               coriolis_factor * velocity[0] * velocity[0]);
    const JointVector friction = 0.5 * velocity.array() + (velocity.array() / 0.1).tanh();
    const JointVector net_torque = torque - gravity - coriolis - friction;
    velocity += time_step / (shoulder_inertia * elbow_inertia - cross_inertia * cross_inertia) *
                JointVector(elbow_inertia * net_torque[0] - cross_inertia * net_torque[1],
                            shoulder_inertia * net_torque[1] - cross_inertia * net_torque[0]);
    angle += time_step * velocity;
  }

  JointVector angle{0, 0}, velocity{0, 0};
};

struct TrackingLog {
  std::vector<double> times, errors;  // For each window: its end, and its root-mean-square error in radians.
  // The shoulder joint during the last window.
  std::vector<double> last_times, last_errors, last_feedback, last_feedforward;
};

/// Simulates `window_count` windows of ten seconds. If `rate` is 0, the CMAC's output remains 0.
TrackingLog simulate_tracking(int window_count, double rate, double leakage) {
  // The inputs are the reference angles and velocities, and the outputs are the two torques.
  const gn::Axis angle{.min = -1, .max = 1, .levels = 128}, velocity{.min = -3, .max = 3, .levels = 256};
  gn::Cmac<double> cmac({angle, angle, velocity, velocity},
                        {.layers = 32, .hash_size = 1 << 16, .outputs = 2, .leakage = leakage});
  const Eigen::Array2d frequency(2, 2 * std::numbers::sqrt2);
  gn::Random random(1);
  Arm arm;
  TrackingLog log;
  Eigen::Vector4d previous_reference = Eigen::Vector4d::Zero();
  double time = 0;
  for (int window = 0; window < window_count; ++window) {
    double squared_error_sum = 0;
    for (int step = 0; step < steps_per_window; ++step, time += time_step) {
      Eigen::Vector4d reference;
      reference << (frequency * time).sin(), frequency * (frequency * time).cos();
      const JointVector error = reference.head<2>() - arm.angle;
      const JointVector sensor_noise(random.uniform(-0.01, 0.01), random.uniform(-0.01, 0.01));
      // Learning is stable where the damping gain squared exceeds stiffness times inertia.
      const JointVector feedback = 100 * error + 25 * (reference.tail<2>() - arm.velocity + sensor_noise);

      // The feedback results from the previous step's torque, so it is the error for the previous input.
      cmac.learn(previous_reference, cmac(previous_reference) + feedback, rate);
      previous_reference = reference;
      const JointVector feedforward = cmac(reference);
      arm.apply_torque(feedforward + feedback);

      squared_error_sum += error.squaredNorm() / 2;
      if (window + 1 < window_count || step % 10 != 0) continue;
      log.last_times.push_back(step * time_step);
      log.last_errors.push_back(error[0]);
      log.last_feedback.push_back(feedback[0]);
      log.last_feedforward.push_back(feedforward[0]);
    }
    log.times.push_back(time);
    log.errors.push_back(std::sqrt(squared_error_sum / steps_per_window));
  }
  return log;
}

int main() {
  const double rate = 0.05, leakage = 0.005;
  const TrackingLog pd_only = simulate_tracking(learning_windows, 0, 0),
                    learning = simulate_tracking(learning_windows, rate, leakage);
  const TrackingLog long_run = simulate_tracking(100 * learning_windows, rate, leakage);

  example::Checker check;
  check.begin_section("Tracking error over ten seconds, relative to the minimum with PD control alone");
  const double baseline = std::ranges::min(pd_only.errors);
  const double max_error = std::ranges::max(long_run.errors | std::views::drop(learning_windows));
  std::printf("  PD alone: %.4f rad\n", baseline);
  check.expect_at_most("after two minutes of learning", 0.1, learning.errors.back() / baseline);
  check.expect_at_most("maximum from then to 200 minutes", 0.1, max_error / baseline);
  check.expect_at_most("at the end", 0.1, long_run.errors.back() / baseline);

  gn::Plot history_plot({.title = "Tracking error",
                         .x_label = "time (s)",
                         .y_label = "root mean square (rad)",
                         .log_x = true,
                         .log_y = true});
  history_plot.line(pd_only.times, pd_only.errors, {.label = "PD alone"})
      .line(long_run.times, long_run.errors, {.label = "with the CMAC"});
  history_plot.line({10, long_run.times.back()}, {baseline / 10, baseline / 10},
                    {.label = "a tenth of PD alone", .dashed = true});
  example::save_figure(history_plot, "robot_arm_history");

  gn::Plot error_plot(
      {.title = "The shoulder's error after two minutes", .x_label = "time (s)", .y_label = "rad"});
  error_plot.line(pd_only.last_times, pd_only.last_errors, {.label = "PD alone"});
  example::save_figure(error_plot.line(learning.last_times, learning.last_errors, {.label = "with the CMAC"}),
                       "robot_arm_errors");

  gn::Plot torque_plot(
      {.title = "Shoulder torque by source after two minutes", .x_label = "time (s)", .y_label = "N m"});
  torque_plot.line(learning.last_times, learning.last_feedback, {.label = "PD"});
  example::save_figure(torque_plot.line(learning.last_times, learning.last_feedforward, {.label = "CMAC"}),
                       "robot_arm_torques");
  return check.print_summary();
}
