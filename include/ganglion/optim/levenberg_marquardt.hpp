// Levenberg-Marquardt with Nielsen's damping rule (1999), and MacKay's evidence rule (1992) for the decay.
#pragma once

#include <limits>
#include <optional>
#include <utility>

#include "ganglion/kernel/cholesky.hpp"
#include "ganglion/optim/objective.hpp"

namespace ganglion {

/// Damped Gauss-Newton steps over all rows at once, for the squared loss and up to a few thousand parameters.
struct LevenbergMarquardt {
  bool bayesian = false;  ///< Estimates the noise from the data, and sets the weight decay to match.
  double damping = 1e-2;  ///< The initial damping, as a fraction of the largest curvature.
};

namespace detail {

/// Its matrices take about 16 bytes times the square of this in float.
inline constexpr Index max_second_order_parameters = 8192;

inline void check_method(const LevenbergMarquardt& method) { require_positive("damping", method.damping); }

template <class T>
class LevenbergMarquardtSolver : public Solver {
 public:
  /// Minimizes half the sum of squared residuals, plus half the sum of decay[i] times the square of parameter
  /// i.
  LevenbergMarquardtSolver(LeastSquares<T>& problem, const LevenbergMarquardt& method, Buffer<T> decay,
                           double min_bayesian_decay)
      : problem_(problem), method_(method), decay_(std::move(decay)), min_decay_(min_bayesian_decay) {
    if (method.bayesian) set_decay(std::max(initial_decay, min_decay_));
    set_value(problem.evaluate(nullptr));
  }

  bool step() override {
    const Buffer<T> origin = problem_.parameters();
    const Index size = origin.size();
    View<T> curvature = problem_.normal_equations();
    curvature.rows = curvature.columns = size;
    Buffer<T> gradient(size);
    double max_curvature = 0;
    for (Index i = 0; i < size; ++i) {
      gradient[i] = curvature(i, size);
      max_curvature = std::max(max_curvature, static_cast<double>(curvature(i, i)));
    }
    if (!is_finite(max_curvature) || max_curvature == 0) return false;
    rounding_error_ = max_curvature * static_cast<double>(std::numeric_limits<T>::epsilon());
    if (step_count_++ == 0) damping_ = method_.damping * max_curvature;
    const bool has_decay_changed = method_.bayesian && estimate_decay(curvature, origin);
    for (Index i = 0; i < size; ++i) gradient[i] += decay_[i] * origin[i];

    const std::optional<double> ratio = search_damping(curvature, gradient, origin);
    // The decay shifts the objective between steps, so progress_ is the product of each step's ratio of new
    // to old.
    progress_ *= ratio.value_or(1);
    const bool is_improving = !has_converged(progress_, relative_tolerance, convergence_window) && ratio;
    if (!ratio) damping_ = method_.damping * max_curvature;
    if (!is_improving && method_.bayesian && step_count_ <= warmup_steps) {
      step_count_ = warmup_steps;
      return true;
    }
    return is_improving || has_decay_changed;
  }

  /// The number of parameters that the data determine, if the method is Bayesian.
  const std::optional<double>& effective_parameters() const { return effective_parameters_; }

 private:
  void set_decay(double decay) { std::fill_n(decay_.data(), decay_.size(), static_cast<T>(decay)); }

  double compute_penalty(const Buffer<T>& parameters) const {
    double sum = 0;
    for (Index i = 0; i < decay_.size(); ++i)
      sum += static_cast<double>(decay_[i] * parameters[i] * parameters[i]);
    return sum / 2;
  }

  /// Raises the damping until a step lowers the objective. Returns the ratio of new to old, if one did.
  std::optional<double> search_damping(const View<T>& curvature, const Buffer<T>& gradient,
                                       const Buffer<T>& origin) {
    Buffer<T>& parameters = problem_.parameters();
    const double old_objective = value().objective * problem_.row_count() + compute_penalty(origin);
    double growth = 2;
    for (int trial = 0; trial < max_trials; ++trial, damping_ *= growth, growth *= 2) {
      if (!cholesky_.factor(curvature, static_cast<T>(damping_), decay_.data())) continue;
      Buffer<T> step_vector = gradient;
      cholesky_.solve(step_vector.data());
      assign_step(parameters, origin, -1, step_vector);
      const ObjectiveValue trial_value = problem_.evaluate(nullptr);
      const double new_objective = trial_value.objective * problem_.row_count() + compute_penalty(parameters);
      if (!is_finite(new_objective) || new_objective >= old_objective) continue;

      const double predicted_decrease = (static_cast<double>(dot(step_vector, gradient)) +
                                         damping_ * static_cast<double>(dot(step_vector, step_vector))) /
                                        2;
      const double centered_gain_ratio = 2 * (old_objective - new_objective) / predicted_decrease - 1;
      damping_ = std::max(
          damping_ * std::max(1.0 / 3, 1 - centered_gain_ratio * centered_gain_ratio * centered_gain_ratio),
          rounding_error_ / 16);
      set_value(trial_value);
      return new_objective / old_objective;
    }
    parameters = origin;
    return std::nullopt;
  }

  /// One step of the evidence rule. Returns whether the decay changed by more than decay_tolerance.
  bool estimate_decay(const View<T>& curvature, const Buffer<T>& parameters) {
    const Index size = parameters.size();
    const auto decay = static_cast<double>(decay_[0]);
    double shift = std::max(decay, 4 * rounding_error_);
    for (int trial = 0; !cholesky_.factor(curvature, static_cast<T>(shift), nullptr, true); ++trial) {
      if (trial == max_trials) return false;
      shift *= 4;
    }
    const double count = problem_.residual_count();
    effective_parameters_ =
        std::min(std::max<double>(static_cast<double>(size) - shift * cholesky_.inverse_trace(), 0), count);
    const auto squares = static_cast<double>(dot(parameters, parameters));
    if (squares == 0 || step_count_ <= warmup_steps) return false;
    const double estimate = *effective_parameters_ / std::max(count - *effective_parameters_, 0.1) * 2 *
                            value().objective * problem_.row_count() / squares;
    const double next = std::min(
        {std::max({estimate, decay / 2, min_decay_, rounding_error_ / 1024}), 2 * decay, 100 * count});
    set_decay(next);
    return std::abs(next - decay) > decay_tolerance * decay;
  }

  static constexpr double relative_tolerance = 1e-3, decay_tolerance = 0.01;
  static constexpr int convergence_window = 10, max_trials = 12;
  // Before the network fits, the evidence rule would take its errors for noise, and decay the weights to 0.
  static constexpr std::int64_t warmup_steps = 30;
  static constexpr double initial_decay = 0.01;

  LeastSquares<T>& problem_;
  LevenbergMarquardt method_;
  Buffer<T> decay_;
  double min_decay_;
  kernel::Cholesky<T> cholesky_;
  std::optional<double> effective_parameters_;
  double damping_ = 0, progress_ = 1;
  /// Below this, errors in the curvature outweigh anything added to its diagonal.
  double rounding_error_ = 0;
  std::int64_t step_count_ = 0;
};

}  // namespace detail
}  // namespace ganglion
