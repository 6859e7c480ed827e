// Shared by the examples: compares computed values with expected ones, and saves figures.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include <ganglion/io/plot.hpp>

namespace gn = ganglion;

namespace example {

/// The values of a scalar, a braced list, a std::vector or an Eigen vector.
struct ValueList : std::vector<double> {
  ValueList(double value) : vector(1, value) {}
  ValueList(std::initializer_list<double> values) : vector(values) {}
  ValueList(const std::vector<double>& values) : vector(values) {}
  template <class Derived>
  ValueList(const Eigen::DenseBase<Derived>& expression) {
    const auto& values = expression.eval();
    assign(values.data(), values.data() + values.size());
  }
};

/// Prints one line for each check, and counts the failures.
///
///     example::Checker check;
///     check.expect_at_most("RMSE", 0.02, rmse);
///     return check.print_summary();
class Checker {
 public:
  /// Starts a group of checks.
  void begin_section(const std::string& title) {
    std::printf("%s%s\n", has_output_ ? "\n" : "", title.c_str());
    has_output_ = true;
  }

  /// Compares with values that the textbook prints. `tolerance` is absolute.
  void expect_printed(const std::string& label, const ValueList& expected, const ValueList& computed,
                      double tolerance = 0) {
    compare_values(label, "printed", expected, computed, tolerance);
  }

  /// Compares with values that were derived from printed ones.
  void expect_derived(const std::string& label, const ValueList& expected, const ValueList& computed,
                      double tolerance = 0) {
    compare_values(label, "derived", expected, computed, tolerance);
  }

  /// Compares with our own values, where the textbook specifies none.
  void expect_ours(const std::string& label, const ValueList& expected, const ValueList& computed,
                   double tolerance = 0) {
    compare_values(label, "ours", expected, computed, tolerance);
  }

  void expect_at_most(const std::string& label, double upper_bound, double computed) {
    record_result(label, "at most", format_values(upper_bound), format_values(computed),
                  is_finite(computed) && computed <= upper_bound);
  }

  void expect_at_least(const std::string& label, double lower_bound, double computed) {
    record_result(label, "at least", format_values(lower_bound), format_values(computed),
                  is_finite(computed) && computed >= lower_bound);
  }

  /// Compares two strings, such as stop reasons.
  void expect_equal(const std::string& label, const std::string& expected, const std::string& computed) {
    record_result(label, "expected", expected, computed, expected == computed);
  }

  /// Prints the totals, and returns the exit code: 0 if every check passed, and 1 otherwise.
  [[nodiscard]] int print_summary() const {
    if (failure_count_ == 0) std::printf("\nAll %d checks passed.\n", check_count_);
    if (failure_count_ > 0) std::printf("\n%d of %d checks FAILED.\n", failure_count_, check_count_);
    return failure_count_ == 0 ? 0 : 1;
  }

 private:
  /// Tests the exponent bits, because -ffast-math folds std::isfinite to true.
  static bool is_finite(double value) {
    constexpr std::uint64_t exponent_mask = 0x7FFULL << 52;
    const volatile auto bits = std::bit_cast<std::uint64_t>(value);
    return (bits & exponent_mask) != exponent_mask;
  }

  static std::string format_values(const ValueList& values) {
    std::string text;
    for (const double value : values) {
      const bool is_integer = value == std::round(value);
      if (!text.empty()) text += ' ';
      text += value == 0 ? "0" : gn::format_number(value, is_integer ? 12 : 7);
    }
    return text;
  }

  void compare_values(const std::string& label, const char* category, const ValueList& expected,
                      const ValueList& computed, double tolerance) {
    const bool passed = std::ranges::equal(expected, computed, [&](double reference, double value) {
      return is_finite(value) && std::abs(reference - value) <= tolerance;
    });
    record_result(label, category, format_values(expected), format_values(computed), passed);
  }

  /// If `expected` overflows its column, `computed` is aligned below it.
  void record_result(const std::string& label, const char* category, const std::string& expected,
                     const std::string& computed, bool passed) {
    constexpr int column_width = 14;
    std::printf("  %-4s %-38s %8s %-*s", passed ? "ok" : "FAIL", label.c_str(), category, column_width,
                expected.c_str());
    if (expected.size() > column_width) std::printf("\n%45s", "");
    std::printf(" computed %s\n", computed.c_str());
    std::fflush(stdout);
    has_output_ = true;
    ++check_count_;
    if (!passed) ++failure_count_;
  }

  int check_count_ = 0, failure_count_ = 0;
  bool has_output_ = false;
};

/// Formats `coordinates` as "(1, 0)".
inline std::string format_point(const ValueList& coordinates) {
  std::string text;
  for (const double value : coordinates) text += (text.empty() ? "(" : ", ") + gn::format_number(value);
  return text + ")";
}

/// Writes `name`.svg into the working directory.
inline void save_figure(const gn::Plot& plot, const std::string& name) {
  plot.save(name + ".svg");
  std::printf("  figure: %s.svg\n", name.c_str());
}

}  // namespace example
