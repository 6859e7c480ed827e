// How a learning rate or a radius changes during training.
#pragma once

#include "ganglion/core/check.hpp"
#include "ganglion/core/enumeration.hpp"

#include <cmath>
#include <numbers>

namespace ganglion {

/// How a Ramp interpolates between its start and its end.
enum class Decay {
  geometric,  ///< By equal factors.
  linear,     ///< By equal amounts.
  inverse,    ///< As 1 / (1 + c t): quickly at first, and slowly near the end.
  cosine      ///< Along half a cosine wave.
};

constexpr auto enumerator_names(Decay) { return std::array{"geometric", "linear", "inverse", "cosine"}; }

/// A value over the course of training: a constant, as in `0.6`, or a range, as in `{3, 0.5}`.
class Ramp {
 public:
  /// The method decides.
  Ramp() = default;
  Ramp(double constant) : Ramp(constant, constant) {}
  Ramp(double start, double end, Decay decay = Decay::geometric)
      : start_(start), end_(end), decay_(decay), is_set_(true) {}

  bool is_set() const { return is_set_; }
  double start() const { return start_; }
  double end() const { return end_; }

  /// The value after this fraction of the course, from 0 to 1.
  double interpolate(double fraction) const {
    if (start_ == end_) return end_;
    switch (decay_) {
      case Decay::linear: return start_ + (end_ - start_) * fraction;
      case Decay::inverse: return start_ / (1 + (start_ / end_ - 1) * fraction);
      case Decay::cosine: return end_ + (start_ - end_) * (1 + std::cos(std::numbers::pi * fraction)) / 2;
      default: return start_ * std::pow(end_ / start_, fraction);
    }
  }

  /// The value at step `index` of `length`, from 0. The last step, and any later one, gets the end.
  double at(std::int64_t index, std::int64_t length) const {
    if (index >= length - 1 || start_ == end_) return end_;
    return std::clamp(interpolate(static_cast<double>(index) / static_cast<double>(length - 1)),
                      std::min(start_, end_), std::max(start_, end_));
  }

  /// Fails unless every value is between 0 and `max_value`.
  void check(const char* name, double max_value) const {
    constexpr double min_divisor = 1e-100;
    for (const double value : {start_, end_})
      detail::require(detail::is_finite(value) && value >= 0 && value <= max_value, name, ": expected 0 to ",
                      max_value, ", got ", value);
    detail::require(decay_ == Decay::linear || decay_ == Decay::cosine || start_ == end_ ||
                        std::min(start_, end_) >= min_divisor,
                    name, ": expected values above 0 for this decay, got ", start_, " to ", end_,
                    "; Decay::linear can reach 0");
  }

 private:
  double start_ = 0, end_ = 0;
  Decay decay_ = Decay::geometric;
  bool is_set_ = false;
};

/// How a learning rate decreases over the epochs, as a multiplier from 1. By default it is constant.
class Schedule {
 public:
  Schedule() = default;

  /// Decreases along half a cosine wave to `last` times the rate at the end of the last epoch.
  static Schedule cosine(double last = 0) { return {Kind::ramp, last, 1, Decay::cosine}; }

  /// Decreases geometrically to `last` times the rate at the end of the last epoch.
  static Schedule exponential(double last = 0.01) { return {Kind::ramp, last, 1}; }

  /// Multiplies the rate by `factor` every `epochs` epochs.
  static Schedule step(std::int64_t epochs, double factor = 0.1) { return {Kind::step, factor, epochs}; }

  /// Multiplies the rate by `factor` whenever the loss has decreased by less than 1% in `epochs` epochs.
  /// Training has converged once the rate is below a hundredth of its start.
  static Schedule plateau(std::int64_t epochs, double factor = 0.5) {
    return {Kind::plateau, factor, epochs};
  }

  bool is_constant() const { return kind_ == Kind::constant; }

  /// The rate's multiplier after `elapsed` epochs, which may be fractional, out of `epochs`.
  double multiplier(double elapsed, std::int64_t epochs) const {
    if (kind_ == Kind::ramp) return ramp_.interpolate(elapsed / static_cast<double>(epochs));
    return kind_ == Kind::step ? ramp_.interpolate(std::floor(elapsed / static_cast<double>(period_)))
                               : plateau_multiplier_;
  }

  /// Records an epoch's loss. Returns false once a plateau schedule has ended.
  bool observe(double loss) {
    constexpr double min_improvement = 0.01, min_multiplier = 0.01;
    if (kind_ != Kind::plateau) return true;
    if (best_loss_ < 0 || loss < (1 - min_improvement) * best_loss_) {
      best_loss_ = loss;
      stalled_epochs_ = 0;
    } else if (++stalled_epochs_ == period_) {
      plateau_multiplier_ *= ramp_.end();
      stalled_epochs_ = 0;
    }
    return plateau_multiplier_ >= min_multiplier;
  }

 private:
  enum class Kind { constant, ramp, step, plateau };

  Schedule(Kind kind, double factor, std::int64_t period, Decay decay = Decay::geometric)
      : kind_(kind), ramp_(1, factor, decay), period_(period) {
    detail::require_fraction("schedule's factor", factor);
    if (decay != Decay::cosine) detail::require_positive("schedule's factor", factor);
    detail::require_at_least("schedule's epochs", period, 1);
  }

  Kind kind_ = Kind::constant;
  Ramp ramp_;
  double plateau_multiplier_ = 1, best_loss_ = -1;
  std::int64_t period_ = 1, stalled_epochs_ = 0;
};

}  // namespace ganglion
