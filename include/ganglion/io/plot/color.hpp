#pragma once

#include <cstdint>
#include <string>

#include "ganglion/core/check.hpp"

namespace ganglion {

/// A color, written as 0xRRGGBB.
struct Color {
  constexpr Color(std::uint32_t value) : rgb(value) {}
  std::uint32_t rgb;
};

namespace detail {
inline constexpr Color missing_color = 0xE4E7EB;
}  // namespace detail

/// The colors that a plot assigns to its series; after ten they repeat.
constexpr Color palette(Index index) {
  constexpr std::uint32_t colors[] = {0x2B6CB0, 0xE8772E, 0x2F9E6B, 0xD1425A, 0x8460C2,
                                      0x946547, 0xE07BC0, 0x6B7480, 0xB3AD22, 0x25B2C9};
  return colors[(index % 10 + 10) % 10];
}

/// How numbers become colors.
enum class ColorScale {
  sequential,  ///< Dark blue through green to yellow.
  diverging,   ///< Blue through white to red; centered on zero unless a range is given.
  gray,        ///< Black to white.
  ink          ///< White to black.
};

/// The color at a position from 0 to 1; other positions are clamped, and NaN gives a light gray.
inline Color color_at(ColorScale scale, double position) {
  static constexpr std::uint32_t stops[][5] = {{0x2D1160, 0x36559A, 0x1F948C, 0x6CCB5F, 0xFBE838},
                                               {0x2B6CB0, 0x98BCDF, 0xF8F7F5, 0xF0A78A, 0xC0392F},
                                               {0x000000, 0x404040, 0x808080, 0xC0C0C0, 0xFFFFFF},
                                               {0xFFFFFF, 0xC0C0C0, 0x808080, 0x404040, 0x000000}};
  if (detail::is_nan(position)) return detail::missing_color;
  const double scaled = 4 * std::clamp(position, 0.0, 1.0);
  const int stop_index = std::min(static_cast<int>(scaled), 3);
  const std::uint32_t* pair = stops[static_cast<int>(scale)] + stop_index;
  std::uint32_t rgb = 0;
  for (const int shift : {0, 8, 16}) {
    const double from = (pair[0] >> shift) & 255, to = (pair[1] >> shift) & 255;
    rgb |= static_cast<std::uint32_t>(std::lround(from + (to - from) * (scaled - stop_index))) << shift;
  }
  return rgb;
}

/// Black or white, whichever has more contrast with the background.
constexpr Color text_color_on(Color background) {
  const std::uint32_t rgb = background.rgb;
  return 3 * (rgb >> 16 & 255) + 6 * (rgb >> 8 & 255) + (rgb & 255) > 1350 ? 0x111111 : 0xFFFFFF;
}

/// The color as "#rrggbb".
inline std::string to_string(Color color) {
  std::string text = "#";
  for (int shift = 20; shift >= 0; shift -= 4) text += "0123456789abcdef"[(color.rgb >> shift) & 15];
  return text;
}

}  // namespace ganglion
