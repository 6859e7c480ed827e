// A search for a step that meets the strong Wolfe conditions (Nocedal and Wright, Numerical
// Optimization, 3.5).
#pragma once

#include <cmath>
#include <optional>

#include "ganglion/core/check.hpp"

namespace ganglion::detail {

/// The objective and its derivative at a step along a line.
struct LinePoint {
  double step = 0, value = 0, derivative = 0;
};

/// The minimum of the cubic through two points, kept well inside the interval between them.
inline double interpolate_step(const LinePoint& a, const LinePoint& b) {
  const double interval = b.step - a.step;
  if (!is_finite(b.value) || !is_finite(b.derivative)) return a.step + interval / 10;
  const double d1 = a.derivative + b.derivative - 3 * (b.value - a.value) / interval;
  const double discriminant = d1 * d1 - a.derivative * b.derivative;
  const double d2 = std::copysign(std::sqrt(std::max<double>(discriminant, 0)), interval);
  const double fraction = 1 - (b.derivative + d2 - d1) / (b.derivative - a.derivative + 2 * d2);
  return a.step +
         interval * (discriminant >= 0 && is_finite(fraction) ? std::min(std::max(fraction, 0.1), 0.9) : 0.5);
}

/// Searches from `origin`, whose derivative is negative; evaluate(step) gives a LinePoint. Failing the
/// conditions, it returns the lowest point that it evaluated, if any was lower. What it returns is the last
/// point evaluated.
template <class Evaluate>
std::optional<LinePoint> search_line(const LinePoint& origin, double step, const Evaluate& evaluate) {
  constexpr double min_decrease = 1e-4, curvature_tolerance = 0.9;
  constexpr int max_trials = 20;
  LinePoint low = origin, high;
  bool is_bracketed = false;
  for (int trial = 0; trial < max_trials; ++trial) {
    const LinePoint point = evaluate(step);
    if (!is_finite(point.value) || !is_finite(point.derivative) || point.value >= low.value ||
        point.value > origin.value + min_decrease * step * origin.derivative) {
      high = point;
      is_bracketed = true;
    } else {
      if (std::abs(point.derivative) <= -curvature_tolerance * origin.derivative) return point;
      if (point.derivative * (is_bracketed ? high.step - low.step : 1) >= 0) {
        high = low;
        is_bracketed = true;
      }
      low = point;
    }
    step = is_bracketed ? interpolate_step(low, high) : 4 * step;
  }
  if (low.step == 0) return std::nullopt;
  return evaluate(low.step);
}

}  // namespace ganglion::detail
