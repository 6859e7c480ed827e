// The interface between a model and the full-batch solvers.
#pragma once

#include "ganglion/core/view.hpp"
#include "ganglion/kernel/vector.hpp"

namespace ganglion::detail {

template <class T>
T dot(const Buffer<T>& a, const Buffer<T>& b) {
  return kernel::dot(a.data(), b.data(), a.size());
}

/// to = x + factor * y.
template <class T>
void assign_step(Buffer<T>& to, const Buffer<T>& x, std::type_identity_t<T> factor, const Buffer<T>& y) {
  kernel::combine(to.data(), factor, y.data(), 1, x.data(), x.size());
}

struct ObjectiveValue {
  double objective = 0;  ///< What is minimized.
  double loss = 0;       ///< What is reported for the same parameters.
};

/// A function of a flat vector of parameters, which solvers update in place.
template <class T>
class Objective {
 public:
  virtual ~Objective() = default;
  virtual Buffer<T>& parameters() = 0;

  /// The value at the current parameters, and the gradient unless it is null.
  virtual ObjectiveValue evaluate(T* gradient) = 0;
};

/// An objective that is half a sum of squared residuals r, with Jacobian J, divided by a number of rows.
template <class T>
class LeastSquares : public Objective<T> {
 public:
  /// The upper triangle of transpose(A) * A for A = [J r], valid until the next call.
  virtual View<T> normal_equations() = 0;

  virtual double row_count() const = 0;

  virtual double residual_count() const = 0;
};

/// The state of a full-batch method.
class Solver {
 public:
  virtual ~Solver() = default;

  /// Takes one step. Returns false once the solver has converged.
  virtual bool step() = 0;

  /// The value at the current parameters.
  const ObjectiveValue& value() const { return value_; }

 protected:
  /// Whether the objective has decreased by less than the fraction `tolerance` over the last `window` calls.
  bool has_converged(double objective, double tolerance, int window) {
    if (stalled_steps_ < 0 || objective < reference_objective_ - tolerance * std::abs(reference_objective_)) {
      reference_objective_ = objective;
      stalled_steps_ = 0;
    }
    return stalled_steps_++ >= window;
  }

  void set_value(const ObjectiveValue& value) { value_ = value; }

 private:
  ObjectiveValue value_;
  double reference_objective_ = 0;
  int stalled_steps_ = -1;
};

}  // namespace ganglion::detail
