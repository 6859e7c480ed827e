// Figures of units and samples with two inputs.
#pragma once

#include <ganglion/neuron.hpp>

#include "example.hpp"

namespace example {

/// Returns the options of a figure that shows the region `box`.
inline gn::PlotOptions make_plane_options(const std::string& title, const gn::Box& box,
                                          const std::string& axis_name = "x") {
  return {.title = title,
          .x_label = axis_name + "1",
          .y_label = axis_name + "2",
          .height = 380,
          .equal_aspect = true,
          .x_range = box.x,
          .y_range = box.y};
}

/// Draws the decision boundary of `unit`, and shades the half-plane in which it fires.
inline void draw_half_plane(gn::Plot& plot, const gn::Neuron<double>& unit, const gn::Box& box,
                            gn::Color color, const std::string& label) {
  const Eigen::Vector2d w = unit.weights(), closest_point = w * unit.threshold() / w.squaredNorm();
  const double extent = closest_point.norm() + 2 * (box.x.max - box.x.min + box.y.max - box.y.min);
  const Eigen::Vector2d normal = w.normalized() * extent, tangent(-normal[1], normal[0]),
                        a = closest_point - tangent, b = closest_point + tangent;
  plot.polygon({a[0], b[0], b[0] + normal[0], a[0] + normal[0]},
               {a[1], b[1], b[1] + normal[1], a[1] + normal[1]}, {.color = color, .opacity = 0.12});
  plot.line({a[0], b[0]}, {a[1], b[1]}, {.label = label, .color = color});
}

/// Draws samples as filled dots where the target is 1, and as hollow ones where it is 0.
inline void draw_samples(gn::Plot& plot, const gn::Matrix<double>& X, const gn::Vector<double>& targets) {
  for (const bool is_positive : {false, true}) {
    std::vector<double> x, y;
    for (gn::Index row = 0; row < X.rows(); ++row) {
      if ((targets[row] > 0) != is_positive) continue;
      x.push_back(X(row, 0));
      y.push_back(X(row, 1));
    }
    plot.points(x, y,
                {.label = is_positive ? "target 1" : "target 0",
                 .color = is_positive ? 0x1F2933U : 0xFFFFFFU,
                 .size = 6,
                 .outline = 0x1F2933U});
  }
}

}  // namespace example
