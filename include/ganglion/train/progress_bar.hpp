#pragma once

#include <chrono>
#include <cstdio>
#include <iomanip>
#include <string>

#include "ganglion/train/report.hpp"

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace ganglion {

/// A callback for TrainOptions that redraws one line, at most ten times a second.
class ProgressBar {
 public:
  /// Draws on the standard error stream if that is a terminal, and otherwise draws nothing.
  ProgressBar() : stream_(stderr_is_terminal() ? stderr : nullptr) {}

  /// Draws on this stream, terminal or not.
  explicit ProgressBar(std::FILE* stream) : stream_(stream) {}

  bool operator()(const Progress& progress) {
    if (stream_ == nullptr) return true;
    const Clock::time_point now = Clock::now();
    if (progress.epoch != 1 && !progress.last && now - last_draw_time_ < std::chrono::milliseconds(100))
      return true;
    std::string line = format_line(progress);
    line.resize(std::max(line.size(), length_), ' ');  // Overwrites the rest of the last line.
    std::fprintf(stream_, "\r%s%s", line.c_str(), progress.last ? "\n" : "");
    std::fflush(stream_);
    length_ = progress.last ? 0 : line.size();
    last_draw_time_ = now;
    return true;
  }

 private:
  using Clock = std::chrono::steady_clock;

  static bool stderr_is_terminal() {
#ifdef _WIN32
    return _isatty(_fileno(stderr)) != 0;
#else
    return isatty(STDERR_FILENO) != 0;
#endif
  }

  static std::string format_line(const Progress& progress) {
    std::string bar(20, '.');
    for (std::size_t i = 0; i < bar.size(); ++i) {
      const double threshold = static_cast<double>(i + 1) * static_cast<double>(progress.epochs) / 20;
      if (static_cast<double>(progress.epoch) >= threshold) bar[i] = '#';
    }
    std::string line = detail::text(std::setprecision(4), '[', bar, "] ", progress.epoch, '/',
                                    progress.epochs, "  loss ", progress.loss);
    if (progress.validation_loss)
      line += detail::text(std::setprecision(4), "  validation ", *progress.validation_loss);
    return line;
  }

  std::FILE* stream_;
  Clock::time_point last_draw_time_{};
  std::size_t length_ = 0;
};

}  // namespace ganglion
