// SVG elements, in pixels. They use no ids and no style sheet, so that figures can share a page.
#pragma once

#include "ganglion/io/markup.hpp"
#include "ganglion/io/plot/options.hpp"

namespace ganglion::detail {

struct Pixel {
  double x, y;
};

/// A length to two decimals. Integer arithmetic is fast and independent of the locale.
GANGLION_COLD inline std::string format_pixels(double length) {
  const long long hundredths = std::llround(std::abs(length) * 100);
  std::string text = length < 0 && hundredths > 0 ? "-" : "";
  text += std::to_string(hundredths / 100);
  if (hundredths % 100 != 0) (text += '.') += static_cast<char>('0' + hundredths / 10 % 10);
  if (hundredths % 10 != 0) text += static_cast<char>('0' + hundredths % 10);
  return text;
}

/// An estimate for 12-pixel text, since the viewer chooses the font.
inline double estimate_text_width(std::string_view text) {
  constexpr double mean_character_width = 6.8;
  double width = 0;
  for (const char c : text) width += (c & 0xC0) == 0x80 ? 0 : mean_character_width;
  return width;
}

/// The outline of a line, a shape or a set of markers.
struct SvgPath {
  GANGLION_COLD void add_command(const char* command, Pixel position) {
    append(data, {command, format_pixels(position.x), " ", format_pixels(position.y)});
  }

  void add_segment(Pixel from, Pixel to) {
    add_command("M", from);
    add_command("L", to);
  }

  void add_rectangle(Pixel from, Pixel to) {
    add_command("M", from);
    append(data, {"H", format_pixels(to.x), "V", format_pixels(to.y), "H", format_pixels(from.x), "z"});
  }

  GANGLION_COLD void add_marker(Marker shape, Pixel position, double radius) {
    if (shape == Marker::circle) {
      add_command("M", {position.x - radius, position.y});
      for (const double offset : {2 * radius, -2 * radius})
        add_command("a.1 .1 0 0 0 ", {offset, 0});  // Viewers scale a too small arc radius up.
    } else if (shape == Marker::square) {
      add_rectangle({position.x - 0.9 * radius, position.y - 0.9 * radius},
                    {position.x + 0.9 * radius, position.y + 0.9 * radius});
    } else if (shape == Marker::triangle) {
      add_segment({position.x - 1.2 * radius, position.y + 0.8 * radius},
                  {position.x, position.y - 1.3 * radius});
      add_command("L", {position.x + 1.2 * radius, position.y + 0.8 * radius});
      data += 'z';
    } else {
      for (const double offset : {radius, -radius})
        add_segment({position.x - radius, position.y - offset}, {position.x + radius, position.y + offset});
    }
  }

  std::string data;
};

struct Canvas {
  static constexpr Color text_color = 0x1F2933, secondary_color = 0x616E7C, frame_color = 0xB8C0CA,
                         grid_color = 0xECEFF3;

  GANGLION_COLD void stroke_path(const SvgPath& path, Color color, double width = 1, bool dashed = false,
                                 double opacity = 1) {
    append(out, {"<path fill='none' stroke='", to_string(color), "' stroke-width='", format_pixels(width)});
    if (dashed) out += "' stroke-dasharray='6 4";
    finish_path(path, opacity);
  }

  GANGLION_COLD void fill_path(const SvgPath& path, Color color, double opacity = 1) {
    append(out, {"<path fill='", to_string(color)});
    finish_path(path, opacity);
  }

  /// Text centered vertically on a point; the anchor is "start", "middle" or "end".
  GANGLION_COLD void draw_text(Pixel position, std::string_view content, const char* anchor,
                               Color color = text_color, double size = 12, int angle = 0,
                               double opacity = 1) {
    if (content.empty()) return;
    append(out,
           {"<text transform='translate(", format_pixels(position.x), " ", format_pixels(position.y), ")"});
    if (angle != 0) append(out, {" rotate(", std::to_string(angle), ")"});
    if (opacity < 1) append(out, {"' opacity='", format_pixels(opacity)});
    append(out, {"' dy='.35em' text-anchor='", anchor, "' font-size='", format_pixels(size), "' fill='",
                 to_string(color), "'>", escape_markup(content), "</text>\n"});
  }

  std::string out;

 private:
  void finish_path(const SvgPath& path, double opacity) {
    if (opacity < 1) append(out, {"' opacity='", format_pixels(opacity)});
    append(out, {"' d='", path.data, "'/>\n"});
  }
};

}  // namespace ganglion::detail
