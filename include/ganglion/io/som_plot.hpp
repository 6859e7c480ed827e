// Plots of a self-organizing map, on its grid's true shape. Needs only Eigen.
#pragma once

#include <numbers>
#include <numeric>

#include "ganglion/io/plot.hpp"
#include "ganglion/models/som/detail/row_sample.hpp"
#include "ganglion/models/som/measures.hpp"

namespace ganglion {
namespace detail {

inline constexpr int map_plot_size = 440;

GANGLION_COLD inline Plot make_map_plot(const std::string& title, int size = map_plot_size) {
  PlotOptions options;
  options.title = title;
  options.width = size + 60;
  options.height = size;
  options.equal_aspect = options.y_down = true;
  options.axes = false;
  return Plot(options);
}

GANGLION_COLD inline void draw_node(Plot& plot, const Grid& grid, Index node, Color color,
                                    const std::string& label = "") {
  const double x = grid.position(node).x(), y = grid.position(node).y(),
               circumradius = std::numbers::inv_sqrt3;
  Style style;
  style.label = label;
  style.color = color;
  style.outline = color;  // Covers the seams between cells.
  style.size = 0.5;
  if (!grid.is_hexagonal()) {
    plot.rectangle({{x - 0.5, x + 0.5}, {y - 0.5, y + 0.5}}, style);
    return;
  }
  plot.polygon({x, x + 0.5, x + 0.5, x, x - 0.5, x - 0.5},
               {y - circumradius, y - circumradius / 2, y + circumradius / 2, y + circumradius,
                y + circumradius / 2, y - circumradius / 2},
               style);
}

/// Draws text in a node, unless it would be too small to read.
GANGLION_COLD inline void draw_node_text(Plot& plot, const Grid& grid, Index node, const std::string& text,
                                         Color background) {
  const double cell_size = 0.8 * map_plot_size / static_cast<double>(std::max(grid.rows(), grid.columns()));
  Style style;
  style.color = text_color_on(background);
  style.size = std::min(11.0, 11 * cell_size / estimate_text_width(text + " "));
  if (*style.size >= 6) plot.text(grid.position(node).x(), grid.position(node).y(), text, style);
}

GANGLION_COLD inline Plot plot_values(const Grid& grid, const Matrix<double>& values,
                                      const std::string& title, const std::string& label,
                                      bool shows_numbers) {
  const bool is_vector = values.size() == grid.nodes() && (values.rows() == 1 || values.cols() == 1);
  if (!is_vector) require_shape("values", values.rows(), values.cols(), grid.rows(), grid.columns());
  std::optional<Range> range;
  for (Index node = 0; node < grid.nodes(); ++node) {
    if (is_finite(values.data()[node])) extend_range(range, values.data()[node]);
  }
  PlotScale scale;
  scale.finalize_range(range.value_or(Range{}));
  const auto get_node_color = [&](Index node) {
    return color_at(ColorScale::sequential, scale.position(values.data()[node]));
  };
  Plot plot = make_map_plot(title);
  for (Index node = 0; node < grid.nodes(); ++node) draw_node(plot, grid, node, get_node_color(node));
  for (Index node = 0; shows_numbers && node < grid.nodes(); ++node) {
    draw_node_text(plot, grid, node, format_number(values.data()[node], 12), get_node_color(node));
  }
  return plot.color_bar(ColorScale::sequential, range.value_or(Range{}), label);
}

}  // namespace detail

/// Colors each node by its value. The values are a table of rows x columns, or a vector in node order.
template <class Derived>
Plot plot_nodes(const Grid& grid, const Eigen::DenseBase<Derived>& values, const std::string& title = "",
                const std::string& label = "") {
  return detail::plot_values(grid, values.derived().template cast<double>(), title, label, false);
}

/// The color scale ends at three times the value that nine nodes in ten are below, so that a few distant
/// nodes do not compress it.
template <class T>
Plot plot_u_matrix(const Som<T>& som) {
  constexpr double typical_fraction = 0.9, max_ratio = 3;
  Matrix<double> values = u_matrix(som).template cast<double>();
  const double limit =
      max_ratio * detail::compute_quantile({values.data(), values.data() + values.size()}, typical_fraction);
  const bool is_clipped = limit > 0 && values.maxCoeff() > limit;
  if (is_clipped) values = values.cwiseMin(limit);
  return plot_nodes(
      som.grid(), values, "U-matrix",
      is_clipped ? "mean distance to the neighbors, clipped" : "mean distance to the neighbors");
}

template <class T, class Derived>
Plot plot_hits(const Som<T>& som, const Eigen::DenseBase<Derived>& X) {
  return detail::plot_values(som.grid(), hits(som, X).template cast<double>(), "Hits", "samples won", true);
}

/// One component plane, titled with the input's name.
template <class T>
Plot plot_component(const Som<T>& som, Index input) {
  const Matrix<T> plane = component_plane(som, input);
  const std::vector<std::string>& names = som.names().inputs;
  return plot_nodes(som.grid(), plane,
                    names.empty() ? detail::text("Input ", input) : names[detail::to_size(input)], "weight");
}

/// Colors each node by its label or cluster, and those with a negative one light gray. The legend shows
/// `names`, if given. Colors repeat after ten, so nodes show their numbers too where there is room.
GANGLION_COLD inline Plot plot_labels(const Grid& grid, const Eigen::VectorXi& labels,
                                      const std::vector<std::string>& names = {},
                                      const std::string& title = "Labels") {
  detail::require(labels.size() == grid.nodes(), "labels: expected ", grid.nodes(),
                  ", one for each node, got ", labels.size());
  detail::require(names.empty() || labels.maxCoeff() < std::ssize(names), "names: expected one for label ",
                  labels.maxCoeff(), ", got ", names.size(), " names");
  std::vector<Index> order(detail::to_size(grid.nodes()));
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](Index node) { return labels[node]; });
  Plot plot = detail::make_map_plot(title);
  int previous_label = -1;
  for (const Index node : order) {
    const int label = labels[node];
    std::string legend_label;
    if (label > previous_label)
      legend_label =
          names.empty() ? detail::text(label) : detail::text(label, ": ", names[detail::to_size(label)]);
    detail::draw_node(plot, grid, node, label < 0 ? detail::missing_color : palette(label), legend_label);
    if (label >= 0) detail::draw_node_text(plot, grid, node, detail::text(label), palette(label));
    previous_label = std::max(previous_label, label);
  }
  return plot;
}

/// Draws each node's weights as a gray picture of `height` rows, all on one scale.
template <class T>
Plot plot_pictures(const Som<T>& som, Index height, const std::string& title = "Nodes") {
  detail::require(height > 0 && som.inputs() % height == 0, "height: expected a divisor of ", som.inputs(),
                  ", got ", height);
  const Range range{som.weights().minCoeff(), som.weights().maxCoeff()};
  const Index width = som.inputs() / height;
  const double half_pixel_size =
      (som.grid().is_hexagonal() ? 0.42 : 0.48) / static_cast<double>(std::max(height, width));
  const double half_width = half_pixel_size * static_cast<double>(width),
               half_height = half_pixel_size * static_cast<double>(height);
  Plot plot = detail::make_map_plot(title, 2 * detail::map_plot_size);
  for (Index node = 0; node < som.nodes(); ++node) {
    const double x = som.grid().position(node).x(), y = som.grid().position(node).y();
    plot.picture(Eigen::Map<const Matrix<T>>(&som.weights()(node, 0), height, width),
                 {{x - half_width, x + half_width}, {y - half_height, y + half_height}}, range);
  }
  return plot;
}

}  // namespace ganglion
