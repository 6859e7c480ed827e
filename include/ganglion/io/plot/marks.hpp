// The marks of a plot, and how each kind is drawn inside the frame.
#pragma once

#include "ganglion/io/plot/canvas.hpp"
#include "ganglion/io/plot/scale.hpp"

namespace ganglion::detail {

struct Mark {
  enum Kind { line, points, polygon, bars, text, cells };

  Kind kind;
  std::vector<double> x, y;  ///< For bars, pairs of opposite corners; for cells, those of the whole table.
  Style style;
  std::string content{};
  Index columns = 0;
  std::vector<Color> colors{};  ///< Of the cells, row by row.
};

/// The area inside the axes, with its origin at the top left.
struct PlotFrame {
  PlotScale x, y;
  bool y_down = false;
  double width = 0, height = 0;

  bool can_plot(const Mark& mark, std::size_t i) const {
    return x.can_plot(mark.x[i]) && y.can_plot(mark.y[i]);
  }
  double x_to_pixel(double value) const { return width * x.position(value); }
  double y_to_pixel(double value) const {
    return height * (y_down ? y.position(value) : 1 - y.position(value));
  }
  Pixel to_pixel(const Mark& mark, std::size_t i) const {
    return {x_to_pixel(mark.x[i]), y_to_pixel(mark.y[i])};
  }
};

inline double marker_radius(const Style& style) { return style.size.value_or(3.5); }

/// Paints a path as a mark of this kind and style, in the frame or in the legend.
GANGLION_COLD inline void paint_path(Canvas& canvas, const SvgPath& path, const Mark& mark) {
  const Style& style = mark.style;
  const Color color = style.color.value_or(Canvas::text_color);
  const bool is_points = mark.kind == Mark::points;
  const double width = is_points ? 1.5 : style.size.value_or(mark.kind == Mark::line ? 2 : 1);
  if (mark.kind == Mark::line || (is_points && style.marker == Marker::cross)) {
    return canvas.stroke_path(path, color, width, style.dashed, style.opacity);
  }
  if (style.opacity > 0) canvas.fill_path(path, color, style.opacity);
  if (style.outline) canvas.stroke_path(path, *style.outline, width, style.dashed);
}

/// A value that cannot be plotted breaks the line. A point close to the previous one is skipped.
inline void build_line_path(SvgPath& path, const PlotFrame& frame, const Mark& mark) {
  constexpr double min_pixel_distance = 0.33;
  Pixel previous_position{};
  for (std::size_t i = 0; i < mark.x.size(); ++i) {
    if (!frame.can_plot(mark, i)) continue;
    const Pixel position = frame.to_pixel(mark, i);
    const bool starts_segment = i == 0 || !frame.can_plot(mark, i - 1);
    const bool ends_segment = i + 1 == mark.x.size() || !frame.can_plot(mark, i + 1);
    if (!starts_segment && !ends_segment &&
        std::abs(position.x - previous_position.x) + std::abs(position.y - previous_position.y) <
            min_pixel_distance)
      continue;
    if (starts_segment && ends_segment) {
      path.add_marker(Marker::circle, position, 1);
    } else {
      path.add_command(starts_segment ? "M" : "L", previous_position = position);
    }
  }
}

/// One path for each color, in units of cells, with a stroke for each run along a row.
inline void draw_cells(Canvas& canvas, const PlotFrame& frame, const Mark& mark) {
  const Index rows = std::ssize(mark.colors) / mark.columns;
  std::vector<std::uint32_t> colors;
  std::vector<SvgPath> paths;
  for (Index row = 0; row < rows; ++row) {
    const Color* cells = &mark.colors[to_size(row * mark.columns)];
    for (Index first = 0, end = 0; first < mark.columns; first = end) {
      while (end < mark.columns && cells[end].rgb == cells[first].rgb) ++end;
      std::size_t color_index = 0;
      while (color_index < colors.size() && colors[color_index] != cells[first].rgb) ++color_index;
      if (color_index == colors.size()) {
        colors.push_back(cells[first].rgb);
        paths.emplace_back();
      }
      append(paths[color_index].data,
             {"M", std::to_string(first), " ", std::to_string(row), "h", std::to_string(end - first)});
    }
  }
  const Pixel from = frame.to_pixel(mark, 0), to = frame.to_pixel(mark, 1);
  const Pixel cell{(to.x - from.x) / static_cast<double>(mark.columns),
                   (to.y - from.y) / static_cast<double>(rows)};
  append(canvas.out, {"<g fill='none' shape-rendering='crispEdges' transform='matrix(", format_number(cell.x),
                      " 0 0 ", format_number(cell.y), " ", format_pixels(from.x), " ",
                      format_pixels(from.y + cell.y / 2), ")' stroke-width='1.02'>"});
  for (std::size_t color_index = 0; color_index < colors.size(); ++color_index) {
    append(canvas.out, {"<path stroke='", to_string(Color(colors[color_index])), "' d='",
                        paths[color_index].data, "'/>"});
  }
  canvas.out += "</g>\n";
}

GANGLION_COLD inline void draw_mark(Canvas& canvas, const PlotFrame& frame, const Mark& mark) {
  const Style& style = mark.style;
  SvgPath path;
  if (mark.kind == Mark::line) build_line_path(path, frame, mark);
  for (std::size_t i = 0; mark.kind != Mark::line && i < mark.x.size(); ++i) {
    if (!frame.can_plot(mark, i)) continue;
    const Pixel position = frame.to_pixel(mark, i);
    if (mark.kind == Mark::points) {
      path.add_marker(style.marker, position, marker_radius(style));
    } else if (mark.kind == Mark::polygon) {
      path.add_command(path.data.empty() ? "M" : "L", position);
    } else if (mark.kind == Mark::text) {
      canvas.draw_text(position, mark.content, "middle", style.color.value_or(Canvas::text_color),
                       style.size.value_or(12), 0, style.opacity);
    } else if (mark.kind == Mark::cells) {
      if (i == 1 && frame.can_plot(mark, 0)) draw_cells(canvas, frame, mark);
    } else if (i % 2 == 1) {
      // On a log axis a bar cannot start at zero, so it starts at the frame.
      const double left = frame.x.can_plot(mark.x[i - 1]) ? frame.x_to_pixel(mark.x[i - 1]) : 0;
      const double baseline = frame.y_down ? 0 : frame.height;
      path.add_rectangle({left, frame.y.can_plot(mark.y[i - 1]) ? frame.y_to_pixel(mark.y[i - 1]) : baseline},
                         position);
    }
  }
  if (path.data.empty()) return;
  if (mark.kind == Mark::polygon) path.data += 'z';
  paint_path(canvas, path, mark);
}

}  // namespace ganglion::detail
