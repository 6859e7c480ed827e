// Recognizes an activation that a graph decomposes into elementwise operators. The subgraph is expanded to
// a polynomial in the net input z and in function calls, so the order and grouping of its operands are
// irrelevant.
#pragma once

#include <numbers>
#include <optional>

#include "ganglion/core/activation.hpp"
#include "ganglion/io/onnx/node.hpp"

namespace ganglion::detail::onnx {

/// gelu_tanh(z) = z / 2 * (1 + tanh(gelu_tanh_scale * (z + gelu_tanh_cubic * z^3))).
inline constexpr double gelu_tanh_scale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi,
                        gelu_tanh_cubic = 0.044715;

/// The function output_scale * activation(input_scale * z) + output_shift.
struct ScaledActivation {
  Activation activation = Activation::linear;
  double alpha = 0, input_scale = 1, output_scale = 1, output_shift = 0;
};

class Polynomial {
 public:
  using Monomial = std::vector<std::size_t>;  ///< The sorted indices of its variables, with repetition.

  Polynomial(double constant = 0) { add_term({}, constant); }

  static Polynomial make_variable(std::size_t index) {
    Polynomial result;
    result.add_term({index}, 1);
    return result;
  }

  const std::map<Monomial, double>& terms() const { return terms_; }
  double constant() const { return coefficient({}); }
  bool is_constant() const { return (*this - constant()).terms_.empty(); }

  double coefficient(const Monomial& monomial) const {
    const auto term = terms_.find(monomial);
    return term == terms_.end() ? 0 : term->second;
  }

  /// Whether the coefficients are equal up to their rounding to float.
  bool is_close_to(const Polynomial& other) const {
    return std::ranges::equal(terms_, other.terms_, [](const auto& left, const auto& right) {
      return left.first == right.first &&
             std::abs(left.second - right.second) <= relative_tolerance * std::abs(left.second);
    });
  }

  friend Polynomial operator+(Polynomial left, const Polynomial& right) {
    for (const auto& [monomial, factor] : right.terms_) left.add_term(monomial, factor);
    return left;
  }

  friend Polynomial operator-(const Polynomial& left, const Polynomial& right) { return left + right * -1; }

  friend Polynomial operator*(const Polynomial& left, const Polynomial& right) {
    Polynomial product;
    for (const auto& [left_monomial, left_factor] : left.terms_) {
      for (const auto& [right_monomial, right_factor] : right.terms_) {
        Monomial monomial;
        std::ranges::merge(left_monomial, right_monomial, std::back_inserter(monomial));
        product.add_term(monomial, left_factor * right_factor);
      }
    }
    return product;
  }

  static constexpr std::size_t max_degree = 8, max_term_count = 32;
  static constexpr double relative_tolerance = 0x1p-22;

 private:
  void add_term(const Monomial& monomial, double factor) {
    const double sum = terms_[monomial] += factor;
    require_finite_number("coefficient", sum);
    if (sum == 0) terms_.erase(monomial);
    require(monomial.size() <= max_degree && terms_.size() <= max_term_count,
            "expected part of an activation, got a polynomial of too high a degree or too many terms");
  }

  std::map<Monomial, double> terms_;
};

/// The variables of one subgraph: variable 0 is z, and each other one is a function call.
class ExpressionContext {
 public:
  static Polynomial get_net_input() { return Polynomial::make_variable(0); }

  /// The result of an elementwise node. A boolean is 0 or 1.
  Polynomial apply_operator(const Node& node, const std::vector<Polynomial>& operands) {
    const Polynomial &a = operands.front(), &b = operands.back();
    if (operands.size() == 1 && node.is_any_of("Sum Max Min Identity Dropout Cast CastLike")) return a;
    if (node.is_any_of("Add Sum")) return a + b;
    if (node.op == "Sub") return a - b;
    if (node.op == "Mul") return a * b;
    if (node.op == "Div") return a * invert(b);
    if (node.op == "Neg") return a * -1;
    if (node.op == "Reciprocal") return invert(a);
    if (node.op == "Greater") return call_step(a - b);
    if (node.op == "Relu") return a * call_step(a);
    if (node.op == "Max") return b + (a - b) * call_step(a - b);
    if (node.op == "Min") return a - (a - b) * call_step(a - b);
    if (node.op == "Where") return is_softplus_cutoff(a, operands[1], b) ? b : a * operands[1] + (1 - a) * b;
    if (node.op == "Pow") {
      const double exponent = b.constant();
      require(b.is_constant() && exponent >= 1 && exponent <= Polynomial::max_degree &&
                  exponent == std::trunc(exponent),
              "expected a small positive integer exponent");
      Polynomial power = a;
      for (int i = 1; i < static_cast<int>(exponent); ++i) power = power * a;
      return power;
    }
    if (const auto exponent = find_argument("Exp", a - 1); exponent && node.op == "Log")
      return call_function("Softplus", *exponent);
    return call_function(node.op, a);
  }

  /// The activation that `expression` equals up to scaling. One that needs no scaling is preferred.
  std::optional<ScaledActivation> match_activation(const Polynomial& expression) {
    std::optional<ScaledActivation> match;
    for (const double input_scale : {1.0, infer_input_scale(expression)}) {
      for (const auto& [activation, alpha, formula] :
           list_candidates(expression, get_net_input() * input_scale)) {
        const Polynomial variable_part = formula - formula.constant();
        if (variable_part.terms().empty()) continue;
        const auto& [monomial, factor] = *variable_part.terms().rbegin();
        const double scale = expression.coefficient(monomial) / factor;
        if (!(expression - expression.constant()).is_close_to(variable_part * scale)) continue;
        const double shift = expression.constant() - scale * formula.constant();
        if (!match || (scale == 1 && shift == 0)) match = {activation, alpha, input_scale, scale, shift};
        if (scale == 1 && shift == 0) return match;
      }
      if (match) break;
    }
    return match;
  }

 private:
  struct Call {
    std::string_view function;
    Polynomial argument;
  };

  struct Candidate {
    Activation activation;
    double alpha;
    Polynomial formula;
  };

  /// The coefficient of z in the argument of the last call that `expression` contains, or 1 if it contains
  /// none.
  double infer_input_scale(const Polynomial& expression) const {
    std::size_t last_variable = 0;
    for (const Polynomial::Monomial& monomial : expression.terms() | std::views::keys) {
      if (!monomial.empty()) last_variable = std::max(last_variable, monomial.back());
    }
    return last_variable == 0 ? 1 : calls_[last_variable - 1].argument.coefficient({0});
  }

  /// Each activation of `u`, with the alpha that `expression` would imply.
  std::vector<Candidate> list_candidates(const Polynomial& expression, const Polynomial& u) {
    const Polynomial step = call_step(u), exponential = call_function("Exp", u);
    const double slope = expression.coefficient({0});
    const double elu_alpha = expression.coefficient(exponential.terms().begin()->first);
    return {{Activation::linear, 0, u},
            {Activation::threshold, 0, step},
            {Activation::sign, 0, 2 * step - 1},
            {Activation::relu, 0, u * step},
            {Activation::leaky_relu, slope, u * step + (1 - step) * u * slope},
            {Activation::elu, elu_alpha, u * step + (1 - step) * (exponential - 1) * elu_alpha},
            {Activation::tanh, 0, call_function("Tanh", u)},
            {Activation::sigmoid, 0, call_function("Sigmoid", u)},
            {Activation::softplus, 0, call_function("Softplus", u)},
            {Activation::gaussian, 0, call_function("Exp", u * u * -1)},
            {Activation::silu, 0, u * call_function("Sigmoid", u)},
            {Activation::gelu, 0, 0.5 * u * (1 + call_function("Erf", u * (1 / std::numbers::sqrt2)))},
            {Activation::gelu_tanh, 0,
             0.5 * u * (1 + call_function("Tanh", gelu_tanh_scale * (u + gelu_tanh_cubic * u * u * u)))}};
  }

  Polynomial call_function(std::string_view function, const Polynomial& argument) {
    const auto index = to_size(std::ranges::find_if(calls_,
                                                    [&](const Call& call) {
                                                      return call.function == function &&
                                                             call.argument.is_close_to(argument);
                                                    }) -
                               calls_.begin());
    if (index == calls_.size()) calls_.emplace_back(function, argument);
    return Polynomial::make_variable(index + 1);
  }

  /// 1 if `argument` > 0, else 0. The argument is normalized so that z has the coefficient 1, -1 or 0.
  Polynomial call_step(const Polynomial& argument) {
    const double scale = std::abs(argument.coefficient({0}));
    return call_function("Step", scale > 0 ? argument * (1 / scale) : argument);
  }

  Polynomial invert(const Polynomial& divisor) {
    if (divisor.is_constant()) return 1 / divisor.constant();
    if (const auto exponent = find_argument("Exp", divisor - 1))
      return call_function("Sigmoid", *exponent * -1);
    return call_function("Reciprocal", divisor);
  }

  /// The u for which `expression` is `scale` * function(u).
  std::optional<Polynomial> find_argument(std::string_view function, const Polynomial& expression,
                                          double scale = 1) const {
    for (std::size_t index = 0; index < calls_.size(); ++index) {
      if (calls_[index].function == function &&
          expression.is_close_to(Polynomial::make_variable(index + 1) * scale))
        return calls_[index].argument;
    }
    return std::nullopt;
  }

  /// Whether the operands of Where are u > cutoff, k u and k softplus(u). PyTorch avoids overflow so, and
  /// from its cutoff of 20 the branches differ by at most 2e-9.
  bool is_softplus_cutoff(const Polynomial& condition, const Polynomial& if_true,
                          const Polynomial& if_false) const {
    constexpr double min_cutoff = 20 * (1 - Polynomial::relative_tolerance);
    if (if_false.terms().size() != 1) return false;
    const double k = if_false.terms().begin()->second;
    const auto u = find_argument("Softplus", if_false, k), difference = find_argument("Step", condition);
    if (!u || !difference || !if_true.is_close_to(*u * k)) return false;
    const Polynomial excess = *difference * std::abs(u->coefficient({0}));  // u - cutoff
    return (excess - excess.constant()).is_close_to(*u) && -excess.constant() >= min_cutoff;
  }

  std::vector<Call> calls_;
};

}  // namespace ganglion::detail::onnx
