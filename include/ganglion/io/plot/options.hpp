// The arguments of a plot: data series, styles and options.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "ganglion/io/plot/color.hpp"

namespace ganglion {

/// Numbers to plot, from an Eigen row or column, a std::vector or a braced list.
class Series {
 public:
  Series(std::initializer_list<double> list) : values(list) {}

  template <class T>
  Series(const std::vector<T>& list) : values(list.begin(), list.end()) {}

  template <class Derived>
  Series(const Eigen::DenseBase<Derived>& vector) {
    detail::require(vector.rows() <= 1 || vector.cols() <= 1, "series: expected a row or a column, got ",
                    vector.rows(), " x ", vector.cols());
    // eval() does not compile for some indexed views in Eigen 3.4.
    const Matrix<double> evaluated = vector.derived().template cast<double>();
    values.assign(evaluated.data(), evaluated.data() + evaluated.size());
  }

  std::vector<double> values;
};

/// An interval of an axis or of a color scale.
struct Range {
  double min = 0, max = 1;
};

/// A rectangle in the data's coordinates.
struct Box {
  Range x{}, y{};
};

enum class Marker { circle, square, triangle, cross };

/// How a line, a set of points, a shape or a text looks.
struct Style {
  std::string label{};           ///< Its entry in the legend, if any.
  std::optional<Color> color{};  ///< By default the palette's next; dark for text.
  /// In pixels: a line's or outline's width, a marker's radius, a text's height.
  std::optional<double> size{};
  bool dashed = false;             ///< For lines and outlines.
  Marker marker = Marker::circle;  ///< For points.
  double opacity = 1;              ///< Of a line, a text or a fill; at 0 a shape is only its outline.
  std::optional<Color> outline{};  ///< For shapes and points.
};

struct HeatMapOptions {
  std::optional<Box> box{};  ///< What the table covers; by default cell (i, j) is centered on x = j, y = i.
  ColorScale scale = ColorScale::sequential;
  std::optional<Range> range{};  ///< The values at the scale's ends; by default the table's own.
  std::string label{};           ///< Of the color bar.
  bool color_bar = true;
  bool numbers = false;  ///< Whether each cell shows its value.
};

struct PlotOptions {
  std::string title{};
  std::string x_label{}, y_label{};
  int width = 480, height = 340;  ///< In pixels.
  bool log_x = false, log_y = false;
  bool equal_aspect = false;                  ///< A unit is as long on both axes; the figure shrinks to fit.
  bool y_down = false;                        ///< y grows downwards, as the rows of a table or a picture do.
  bool axes = true;                           ///< Whether the frame, the grid and the ticks are drawn.
  std::optional<Range> x_range{}, y_range{};  ///< By default, the range of the data.
  std::vector<std::string> x_names{}, y_names{};  ///< Shown at 0, 1, 2, ... in place of numbers.
};

}  // namespace ganglion
