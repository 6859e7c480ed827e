// A pole of 1 m and 0.1 kg, hinged on a cart of 1 kg.
#pragma once

#include <Eigen/Core>
#include <cmath>

namespace cart_pole {

/// The cart's position and velocity, then the pole's angle and angular velocity.
using State = Eigen::Vector4d;
inline constexpr double time_step = 0.02, max_position = 2.4;

/// The state after one time step under a horizontal force, in newtons.
inline State advance_state(const State& state, double force) {
  const double sine = std::sin(state[2]), cosine = std::cos(state[2]);
  const double force_per_mass = (force + 0.05 * state[3] * state[3] * sine) / 1.1;
  const double angular_acceleration =
      (9.8 * sine - cosine * force_per_mass) / (0.5 * (4.0 / 3 - 0.1 * cosine * cosine / 1.1));
  return state + time_step * State(state[1], force_per_mass - 0.05 * angular_acceleration * cosine / 1.1,
                                   state[3], angular_acceleration);
}

}  // namespace cart_pole
