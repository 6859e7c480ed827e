// Small SVG plots. Needs only Eigen.
#pragma once

#include <utility>

#include "ganglion/io/plot/layout.hpp"
#include "ganglion/io/write_file.hpp"

namespace ganglion {

/// A figure. Marks are drawn in the order in which they are added, in data coordinates.
/// Values that are not finite, or not positive on a log axis, are skipped.
///
///   gn::Plot({.title = "Loss", .log_y = true}).history(report.history).save("loss.svg");
class Plot {
 public:
  GANGLION_COLD explicit Plot(PlotOptions options = {}) : options_(std::move(options)) {
    detail::require_between("width", options_.width, 100, 100000);
    detail::require_between("height", options_.height, 100, 100000);
    require_range("x_range", options_.x_range, options_.log_x);
    require_range("y_range", options_.y_range, options_.log_y);
  }

  /// A line through the points.
  Plot& line(const Series& x, const Series& y, const Style& style = {}) {
    return add_mark(Mark::line, x, y, style);
  }

  /// A line through the values at x = 1, 2, 3, ..., such as a Report's history.
  GANGLION_COLD Plot& history(const Series& y, const Style& style = {}) {
    Series x = y;
    for (std::size_t i = 0; i < x.values.size(); ++i) x.values[i] = static_cast<double>(i + 1);
    return line(x, y, style);
  }

  /// The graph of a function that takes a double and returns a number.
  template <class Function>
  Plot& curve(const Function& f, Range range, const Style& style = {}) {
    constexpr int segment_count = 400;
    std::vector<double> x, y;
    for (int i = 0; i <= segment_count; ++i) {
      x.push_back(options_.log_x ? range.min * std::pow(range.max / range.min, i / double{segment_count})
                                 : interpolate(range, i / double{segment_count}));
      y.push_back(static_cast<double>(f(x.back())));
    }
    return line(x, y, style);
  }

  /// A marker at each point.
  Plot& points(const Series& x, const Series& y, const Style& style = {}) {
    return add_mark(Mark::points, x, y, style);
  }

  /// A filled polygon with these corners.
  Plot& polygon(const Series& x, const Series& y, const Style& style = {}) {
    return add_mark(Mark::polygon, x, y, style);
  }

  /// A filled rectangle.
  GANGLION_COLD Plot& rectangle(const Box& box, const Style& style = {}) {
    const auto [x, y] = box;
    return polygon({x.min, x.max, x.max, x.min}, {y.min, y.min, y.max, y.max}, style);
  }

  /// Text, centered on a point.
  GANGLION_COLD Plot& text(double x, double y, const std::string& content, const Style& style = {}) {
    add_mark(Mark::text, {x}, {y}, style).marks_.back().content = content;
    return *this;
  }

  /// Vertical bars at x = 0, 1, 2, ..., which PlotOptions::x_names can name.
  Plot& bars(const Series& heights, const Style& style = {}) { return add_bars(heights, style, true); }

  /// Horizontal bars at y = 0, 1, 2, ..., which PlotOptions::y_names can name.
  Plot& horizontal_bars(const Series& lengths, const Style& style = {}) {
    return add_bars(lengths, style, false);
  }

  /// A table as colored cells. Columns go along x and rows along y, so set y_down to see it as printed.
  template <class Derived>
  Plot& heat_map(const Eigen::DenseBase<Derived>& table, const HeatMapOptions& options = {}) {
    return add_cells(table.derived().template cast<double>(), options);
  }

  /// A small picture in a box, from black to white over the range, or over its own values. Set y_down.
  template <class Derived>
  Plot& picture(const Eigen::DenseBase<Derived>& pixels, const Box& box, std::optional<Range> range = {}) {
    return heat_map(pixels, {box, ColorScale::gray, range, "", false});
  }

  /// A legend for colors from color_at(); a heat map adds its own.
  GANGLION_COLD Plot& color_bar(ColorScale scale, Range range, const std::string& label = "") {
    require_range("range", range, false);
    bar_ = detail::ColorBar{scale, range, label};
    return *this;
  }

  /// The figure as an SVG document, which can also be embedded in an HTML page.
  std::string svg() const { return detail::PlotLayout(options_, marks_, bar_).svg(); }

  /// Writes the figure as an SVG file.
  void save(const std::filesystem::path& path) const { detail::write_file(path, svg()); }

 private:
  using Mark = detail::Mark;

  static double interpolate(Range range, double fraction) {
    return range.min * (1 - fraction) + range.max * fraction;
  }

  static void require_range(const char* name, const std::optional<Range>& range, bool logarithmic) {
    if (!range) return;
    const detail::PlotScale scale(logarithmic);
    detail::require(scale.can_plot(range->min) && scale.can_plot(range->max) && range->min <= range->max,
                    name, logarithmic ? ": expected finite 0 < min <= max" : ": expected finite min <= max",
                    ", got ", range->min, " to ", range->max);
  }

  GANGLION_COLD Plot& add_mark(Mark::Kind kind, const Series& x, const Series& y, Style style) {
    detail::require(x.values.size() == y.values.size(), "y: expected ", x.values.size(),
                    " values, one for each x, got ", y.values.size());
    const double size = style.size.value_or(1);
    detail::require(detail::is_finite(size) && size >= 0 && size <= 1e4, "size: expected 0 to 10000, got ",
                    size);
    detail::require(detail::is_finite(style.opacity) && style.opacity >= 0 && style.opacity <= 1,
                    "opacity: expected 0 to 1, got ", style.opacity);
    if (!style.color && kind != Mark::text && kind != Mark::cells) style.color = palette(used_color_count_++);
    marks_.push_back({kind, x.values, y.values, std::move(style)});
    return *this;
  }

  GANGLION_COLD Plot& add_bars(const Series& lengths, const Style& style, bool is_vertical) {
    constexpr double half_width = 0.38;
    std::vector<double> positions, extents;
    for (std::size_t i = 0; i < 2 * lengths.values.size(); ++i) {
      const std::size_t bar = i / 2;
      positions.push_back(static_cast<double>(bar) + (i % 2 == 0 ? -half_width : half_width));
      extents.push_back(i % 2 == 0 ? 0 : lengths.values[bar]);
    }
    return add_mark(Mark::bars, is_vertical ? positions : extents, is_vertical ? extents : positions, style);
  }

  static Range find_value_range(const Matrix<double>& table, bool is_centered) {
    std::optional<Range> range;
    for (Index i = 0; i < table.size(); ++i) {
      const double value = table.data()[i];
      if (!detail::is_finite(value)) continue;
      detail::extend_range(range, value);
      if (is_centered) detail::extend_range(range, -value);
    }
    return range.value_or(Range{});
  }

  GANGLION_COLD Plot& add_cells(const Matrix<double>& table, const HeatMapOptions& options) {
    require_range("range", options.range, false);
    detail::require(!options_.log_x && !options_.log_y, "heat_map: expected linear axes, got a log axis");
    if (table.size() == 0) return *this;
    const auto rows = static_cast<double>(table.rows()), columns = static_cast<double>(table.cols());
    const Box box = options.box.value_or(Box{{-0.5, columns - 0.5}, {-0.5, rows - 0.5}});
    const Range range =
        options.range.value_or(find_value_range(table, options.scale == ColorScale::diverging));
    detail::PlotScale scale;
    scale.finalize_range(range);

    const std::size_t mark_index = marks_.size();
    add_mark(Mark::cells, {box.x.min, box.x.max}, {box.y.min, box.y.max}, {}).marks_[mark_index].columns =
        table.cols();
    for (Index i = 0; i < table.rows(); ++i) {
      for (Index j = 0; j < table.cols(); ++j) {
        const double value = table(i, j), steps = detail::color_level_count - 1;
        const double position =
            detail::is_nan(value) ? value : std::round(scale.position(value) * steps) / steps;
        marks_[mark_index].colors.push_back(color_at(options.scale, position));
        if (!options.numbers || detail::is_nan(value)) continue;
        text(interpolate(box.x, (static_cast<double>(j) + 0.5) / columns),
             interpolate(box.y, (static_cast<double>(i) + 0.5) / rows),
             format_number(value, value == std::round(value) ? 9 : 3),
             {"", text_color_on(marks_[mark_index].colors.back()), 11});
      }
    }
    return options.color_bar ? color_bar(options.scale, range, options.label) : *this;
  }

  PlotOptions options_;
  std::vector<Mark> marks_;
  std::optional<detail::ColorBar> bar_;
  Index used_color_count_ = 0;
};

}  // namespace ganglion
