// One axis of a plot: its range, its ticks, and where a value lies along it.
#pragma once

#include <cmath>

#include "ganglion/io/markup.hpp"
#include "ganglion/io/plot/options.hpp"

namespace ganglion::detail {

struct Tick {
  double value;
  std::string label;
};

inline void extend_range(std::optional<Range>& range, double value) {
  range = range ? Range{std::min(range->min, value), std::max(range->max, value)} : Range{value, value};
}

class PlotScale {
 public:
  explicit PlotScale(bool logarithmic = false) : is_logarithmic_(logarithmic) {}

  bool can_plot(double value) const { return is_finite(value) && (!is_logarithmic_ || value > 0); }

  /// Extends the range to include `value`, with a margin unless `is_unpadded`.
  void include_value(double value, bool is_unpadded) {
    if (!can_plot(value)) return;
    extend_range(data_range_, transform_value(value));
    if (!is_unpadded) extend_range(padded_range_, transform_value(value));
  }

  /// Computes the final range, after all values have been included.
  void finalize_range(const std::optional<Range>& requested_range) {
    range_ = requested_range
                 ? Range{transform_value(requested_range->min), transform_value(requested_range->max)}
                 : data_range_.value_or(Range{});
    const double magnitude = std::max(std::abs(range_.min), std::abs(range_.max));
    if (span() <= std::max(magnitude * min_relative_span, min_span)) {
      const double margin = is_logarithmic_ || magnitude < min_magnitude ? 1 : magnitude / 10;
      range_ = {range_.min - margin, range_.max + margin};
    } else if (!requested_range && padded_range_) {
      const double margin = span() / 25;
      range_ = {std::min(range_.min, padded_range_->min - margin),
                std::max(range_.max, padded_range_->max + margin)};
    }
  }

  double span() const { return range_.max - range_.min; }

  /// From 0 at the range's start to 1 at its end; clamped, so that pixel coordinates stay in the range that
  /// viewers support.
  double position(double value) const {
    return std::min(std::max((transform_value(value) - range_.min) / span(), -max_position), max_position);
  }

  /// About `count` ticks at round numbers; or the names, subsampled to at most `count`.
  std::vector<Tick> make_ticks(double count, const std::vector<std::string>& names) const {
    std::vector<Tick> ticks;
    const auto add_tick = [&](double value, const std::string& label) {
      if (can_plot(value) && std::abs(position(value) - 0.5) < 0.5 + 1e-9) ticks.push_back({value, label});
    };
    count = std::max<double>(count, 2);
    if (!names.empty()) {
      const auto step = static_cast<std::size_t>(std::ceil(static_cast<double>(names.size()) / count));
      for (std::size_t i = 0; i < names.size(); i += step) add_tick(static_cast<double>(i), names[i]);
    } else if (is_logarithmic_ && span() >= 1) {
      const int step = static_cast<int>(std::ceil(span() / count));
      for (int power = (static_cast<int>(range_.min) / step - 1) * step; power <= range_.max; power += step) {
        for (const double mantissa : {1, 2, 5}) {
          const double value = mantissa * std::pow(10.0, power);
          if (mantissa == 1 || span() * 2.5 < std::max<double>(count, 5))
            add_tick(value, format_number(value, 5));
        }
      }
    } else {
      const double low = is_logarithmic_ ? std::pow(10.0, range_.min) : range_.min;
      const double high =
          std::min(is_logarithmic_ ? std::pow(10.0, range_.max) : range_.max, 2 * max_magnitude);
      const double step = round_step(std::max((high - low) / count, 1e-300));
      const double size = std::max({std::abs(low), std::abs(high), step});
      const int digits = std::max(static_cast<int>(std::log10(size / step)) + 2, 6);
      for (int i = 0; i < 2 * count + 2; ++i) {
        const double multiple = std::floor(low / step) + i;
        add_tick(multiple * step, multiple == 0 ? "0" : format_number(multiple * step, digits));
      }
    }
    return ticks;
  }

 private:
  static constexpr double max_magnitude = 4e307;  // Spans and margins must not overflow.
  static constexpr double min_relative_span = 1e-13,
                          min_span = 1e-290;       // A smaller range counts as one value.
  static constexpr double min_magnitude = 1e-280;  // A smaller constant is drawn as zero.
  static constexpr double max_position = 1e4;

  /// The nearest of 1, 2 or 5 times a power of ten.
  static double round_step(double step) {
    const double power = std::pow(10.0, std::floor(std::log10(step))), mantissa = step / power;
    return power * (mantissa < 1.5 ? 1 : mantissa < 3.2 ? 2 : mantissa < 7.1 ? 5 : 10);
  }

  double transform_value(double value) const {
    return is_logarithmic_ ? std::log10(value) : std::min(std::max(value, -max_magnitude), max_magnitude);
  }

  bool is_logarithmic_;
  std::optional<Range> data_range_, padded_range_;
  Range range_;
};

}  // namespace ganglion::detail
