// Lays out the title, the legend, the axes and the color bar around a plot's frame.
#pragma once

#include "ganglion/io/plot/marks.hpp"

namespace ganglion::detail {

struct ColorBar {
  ColorScale scale;
  Range range;
  std::string label;
};

/// Steps of a heat map's scale; odd, so that the middle of a diverging scale is one of them.
inline constexpr int color_level_count = 65;

class PlotLayout {
 public:
  PlotLayout(const PlotOptions& options, const std::vector<Mark>& marks, const std::optional<ColorBar>& bar)
      : options_(options), marks_(marks), bar_(bar) {}

  GANGLION_COLD std::string svg() {
    fit_scales();
    compute_margins();
    canvas_.draw_text({left_, 16}, options_.title, "start", Canvas::text_color, 14);
    lay_out_legend(true);
    if (options_.axes) draw_axes();
    // A nested <svg> clips its contents.
    append(canvas_.out, {"<svg x='", format_pixels(left_), "' y='", format_pixels(top_), "' width='",
                         format_pixels(frame_.width), "' height='", format_pixels(frame_.height), "'>\n"});
    for (const Mark& mark : marks_) draw_mark(canvas_, frame_, mark);
    canvas_.out += "</svg>\n";
    if (options_.axes) {
      SvgPath border;
      border.add_rectangle({left_, top_}, {right(), bottom()});
      canvas_.stroke_path(border, Canvas::frame_color);
    }
    canvas_.draw_text({left_ + frame_.width / 2, bottom() + bottom_margin_ - 14}, options_.x_label, "middle");
    canvas_.draw_text({14, top_ + frame_.height / 2}, options_.y_label, "middle", Canvas::text_color, 12,
                      -90);
    if (bar_) draw_color_bar();

    const double title_end = left_ + estimate_text_width(options_.title) * 1.1;
    const std::string width =
        format_pixels(std::ceil(std::max({right() + right_margin_, title_end, legend_end_})));
    const std::string height = format_pixels(std::ceil(bottom() + bottom_margin_));
    std::string document;
    append(document,
           {"<svg xmlns='http://www.w3.org/2000/svg' width='", width, "' height='", height, "' viewBox='0 0 ",
            width, " ", height,
            "' font-family='Helvetica, Arial, sans-serif' stroke-linejoin='round' role='img'>\n<title>",
            escape_markup(options_.title), "</title>\n<rect width='100%' height='100%' fill='#fff'/>\n",
            canvas_.out, "</svg>\n"});
    return document;
  }

 private:
  static double find_max_label_width(const std::vector<Tick>& ticks) {
    double width = 0;
    for (const Tick& tick : ticks) width = std::max(width, estimate_text_width(tick.label));
    return width;
  }

  double right() const { return left_ + frame_.width; }
  double bottom() const { return top_ + frame_.height; }

  void fit_scales() {
    frame_ = {PlotScale(options_.log_x), PlotScale(options_.log_y), options_.y_down};
    for (const Mark& mark : marks_) {
      const bool is_unpadded = mark.kind == Mark::cells;
      for (std::size_t i = 0; i < mark.x.size(); ++i) {
        if (!frame_.can_plot(mark, i) && mark.kind != Mark::bars) continue;
        frame_.x.include_value(mark.x[i], is_unpadded || (mark.kind == Mark::bars && mark.x[i] == 0));
        frame_.y.include_value(mark.y[i], is_unpadded || (mark.kind == Mark::bars && mark.y[i] == 0));
      }
    }
    frame_.x.finalize_range(options_.x_range);
    frame_.y.finalize_range(options_.y_range);
  }

  void choose_ticks() {
    if (options_.axes) {
      x_ticks_ = frame_.x.make_ticks(frame_.width / (options_.x_names.empty() ? 70 : 16), options_.x_names);
      y_ticks_ = frame_.y.make_ticks(frame_.height / (options_.y_names.empty() ? 45 : 13), options_.y_names);
    }
    if (bar_) bar_ticks_ = bar_scale_.make_ticks(frame_.height / 45, {});
  }

  /// Margins and ticks depend on each other; two iterations are enough.
  void compute_margins() {
    if (bar_) bar_scale_.finalize_range(bar_->range);
    frame_.width = options_.width - 70;
    frame_.height = options_.height - 80;
    for (int iteration = 0; iteration < 2; ++iteration) {
      choose_ticks();
      const double x_width = find_max_label_width(x_ticks_);
      has_rotated_labels_ = x_width * static_cast<double>(x_ticks_.size()) > frame_.width;
      left_ = 14 + find_max_label_width(y_ticks_) + (options_.y_label.empty() ? 0 : 20);
      if (has_rotated_labels_) left_ = std::max(left_, x_width * 0.7);
      right_margin_ = bar_ ? 42 + find_max_label_width(bar_ticks_) + (bar_->label.empty() ? 0 : 18) : 20;
      bottom_margin_ = (!options_.axes        ? 12
                        : has_rotated_labels_ ? 24 + x_width * 0.7
                                              : 28) +
                       (options_.x_label.empty() ? 0 : 18);
      top_ = lay_out_legend(false);
      frame_.width = std::max<double>(options_.width - left_ - right_margin_, 40);
      frame_.height = std::max<double>(options_.height - top_ - bottom_margin_, 40);
      if (options_.equal_aspect) {
        constexpr double max_aspect_ratio = 1e3;
        const double ratio =
            std::clamp(frame_.y.span() / frame_.x.span(), 1 / max_aspect_ratio, max_aspect_ratio);
        frame_.width = std::min(frame_.width, frame_.height / ratio);
        frame_.height = frame_.width * ratio;
      }
    }
  }

  /// The legend runs in rows above the frame, where it hides no data. Returns the top of the frame.
  double lay_out_legend(bool should_draw) {
    double x = left_, y = options_.title.empty() ? 14 : 38;
    for (const Mark& mark : marks_) {
      if (mark.style.label.empty()) continue;
      const double width = 30 + estimate_text_width(mark.style.label);
      if (x > left_ && x + width > options_.width) x = left_, y += 17;
      if (should_draw) {
        SvgPath swatch;
        if (mark.kind == Mark::line) {
          swatch.add_segment({x, y}, {x + 17, y});
        } else if (mark.kind == Mark::points) {
          swatch.add_marker(mark.style.marker, {x + 10, y}, std::min<double>(marker_radius(mark.style), 5));
        } else {
          swatch.add_rectangle({x + 4, y - 5}, {x + 16, y + 5});
        }
        paint_path(canvas_, swatch, mark);
        canvas_.draw_text({x + 22, y}, mark.style.label, "start");
        legend_end_ = std::max(legend_end_, x + width);
      }
      x += width;
    }
    return x > left_ ? y + 14 : y - 4;
  }

  void draw_axes() {
    SvgPath grid;
    for (const Tick& tick : x_ticks_) {
      const double x = left_ + frame_.x_to_pixel(tick.value);
      if (options_.x_names.empty()) grid.add_segment({x, top_}, {x, bottom()});
      canvas_.draw_text({x, bottom() + 12}, tick.label, has_rotated_labels_ ? "end" : "middle",
                        Canvas::secondary_color, 11, has_rotated_labels_ ? -45 : 0);
    }
    for (const Tick& tick : y_ticks_) {
      const double y = top_ + frame_.y_to_pixel(tick.value);
      if (options_.y_names.empty()) grid.add_segment({left_, y}, {right(), y});
      canvas_.draw_text({left_ - 6, y}, tick.label, "end", Canvas::secondary_color, 11);
    }
    canvas_.stroke_path(grid, Canvas::grid_color);
  }

  void draw_color_bar() {
    const double x = right() + 12;
    // Each step reaches the top and is covered by the next, so no seam shows.
    for (int level = 0; level < color_level_count; ++level) {
      SvgPath step;
      step.add_rectangle({x, top_}, {x + 12, bottom() - frame_.height * level / color_level_count});
      canvas_.fill_path(step, color_at(bar_->scale, level / (color_level_count - 1.0)));
      if (level == 0) canvas_.stroke_path(step, Canvas::frame_color);
    }
    for (const Tick& tick : bar_ticks_) {
      const double y = bottom() - frame_.height * bar_scale_.position(tick.value);
      canvas_.draw_text({x + 17, y}, tick.label, "start", Canvas::secondary_color, 11);
    }
    canvas_.draw_text({right() + right_margin_ - 16, top_ + frame_.height / 2}, bar_->label, "middle",
                      Canvas::text_color, 12, -90);
  }

  const PlotOptions& options_;
  const std::vector<Mark>& marks_;
  const std::optional<ColorBar>& bar_;
  Canvas canvas_;
  PlotFrame frame_{PlotScale(), PlotScale()};
  PlotScale bar_scale_;
  std::vector<Tick> x_ticks_, y_ticks_, bar_ticks_;
  double left_ = 0, top_ = 0, right_margin_ = 0, bottom_margin_ = 0, legend_end_ = 0;
  bool has_rotated_labels_ = false;
};

}  // namespace ganglion::detail
