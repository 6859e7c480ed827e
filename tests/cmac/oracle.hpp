// Random CMACs, and their activation matrix by brute force from the definitions.
#pragma once

#include <cmath>
#include <vector>

#include "ganglion/cmac.hpp"
#include "support/catch.hpp"

namespace test {

template <class T>
gn::Vector<T> make_vector(std::initializer_list<double> values) {
  gn::Vector<T> x(static_cast<gn::Index>(values.size()));
  T* next = x.data();
  for (const double value : values) *next++ = static_cast<T>(value);
  return x;
}

inline std::vector<gn::Axis> make_unit_axes(gn::Index inputs, gn::Index levels) {
  return std::vector<gn::Axis>(static_cast<std::size_t>(inputs), {.min = 0, .max = 1, .levels = levels});
}

/// A small CMAC with every option but the storage's drawn at random.
template <class T>
gn::Cmac<T> make_random_cmac(gn::Random& random, gn::Storage storage, gn::Field field,
                             bool has_simple_rule = true) {
  gn::CmacOptions options{.layers = 2 + random.below(random.below(2) == 0 ? 6 : 40), .field = field};
  std::vector<gn::Axis> axes(static_cast<std::size_t>(1 + random.below(3)));
  for (gn::Axis& axis : axes) {
    axis.min = random.uniform(-3, 3);
    axis.max = axis.min + random.uniform(1, 4);
    axis.levels = 1 + random.below(3 * options.layers);
    axis.periodic = random.below(3) == 0;
    axis.closed_right = random.below(2) == 0;
  }
  options.checked = storage == gn::Storage::checked;
  if (storage != gn::Storage::plain)
    options.hash_size = options.checked ? 3000 : 1 + random.below(3 * options.layers);
  options.outputs = random.below(2) == 0 ? 1 : 1 + random.below(random.below(2) == 0 ? 4 : 20);
  const gn::Index shifts = random.below(3);
  if (shifts == 1) options.shifts = gn::Shifts::diagonal;
  if (shifts == 2) {
    options.custom_shifts.resize(options.layers, static_cast<gn::Index>(axes.size()));
    for (int& shift : options.custom_shifts.reshaped())
      shift = static_cast<int>(random.below(options.layers));
  }
  options.credit = !has_simple_rule && random.below(2) == 0;
  options.leakage = !has_simple_rule && random.below(2) == 0 ? 0.01 : 0;
  options.seed = random.bits();
  return gn::Cmac<T>(axes, options);
}

/// An input that is sometimes out of range, and never close to the edge of a level.
template <class T>
gn::Vector<T> make_random_input(gn::Random& random, const gn::Cmac<T>& cmac) {
  gn::Vector<T> x(cmac.inputs());
  T* next = x.data();
  for (const gn::Axis& axis : cmac.axes()) {
    const auto levels = static_cast<double>(axis.levels);
    const double margin = axis.periodic ? 2 : cmac.options().field == gn::Field::binary ? 0.2 : 0;
    const double level = std::floor(random.uniform(-margin, 1 + margin) * levels) + random.uniform(0.1, 0.4);
    *next++ = static_cast<T>(axis.min + level / levels * (axis.max - axis.min));
  }
  return x;
}

/// Rows that are within the range of each axis.
template <class T>
gn::Matrix<T> make_rows_in_range(gn::Random& random, const gn::Cmac<T>& cmac, gn::Index row_count) {
  gn::Matrix<T> X(row_count, cmac.inputs());
  for (gn::Index i = 0; const gn::Axis& axis : cmac.axes())
    X.col(i++) = random.uniform_matrix<T>(row_count, 1, axis.min, axis.max);
  return X;
}

/// The cardinal B-spline on [0, order), by the recurrence of Cox and de Boor.
inline double evaluate_b_spline(int order, double s) {
  if (order == 1) return s >= 0 && s < 1 ? 1 : 0;
  return (s * evaluate_b_spline(order - 1, s) + (order - s) * evaluate_b_spline(order - 1, s - 1)) /
         (order - 1);
}

/// The row of C for an input: the strength of every cell at that point.
template <class T>
Eigen::VectorXd compute_activation_row(const gn::Cmac<T>& cmac, const gn::Vector<T>& x) {
  const auto width = static_cast<double>(cmac.layers());
  const int order = 1 + static_cast<int>(cmac.options().field);
  std::vector<double> row;
  for (gn::Index layer = 0; layer < cmac.layers(); ++layer) {
    std::vector<double> cells{1};
    for (gn::Index i = 0; i < cmac.inputs(); ++i) {
      const gn::Axis& axis = cmac.axes()[static_cast<std::size_t>(i)];
      const auto levels = static_cast<double>(axis.levels);
      double position = (static_cast<double>(x[i]) - axis.min) / (axis.max - axis.min) * levels;
      if (!axis.periodic) position = std::fmin(std::fmax(position, 0), levels - 1e-9);
      const double last_start = axis.periodic ? levels - width : levels - 1 + (width - 1);
      std::vector<double> extended_cells;
      for (const double strength : cells) {
        for (gn::Index block = 0; static_cast<double>(block) * width <= last_start; ++block) {
          double depth = position + cmac.shifts()(layer, i) - static_cast<double>(block) * width;
          if (axis.periodic) depth -= levels * std::floor(depth / levels);
          extended_cells.push_back(strength * evaluate_b_spline(order, depth / width * order));
        }
      }
      cells = extended_cells;
    }
    row.insert(row.end(), cells.begin(), cells.end());
  }
  const Eigen::VectorXd strengths = Eigen::VectorXd::Map(row.data(), static_cast<gn::Index>(row.size()));
  return strengths * width / strengths.sum();
}

/// The row of C H: each slot's summed strength.
template <class T>
Eigen::VectorXd compute_slot_row(const gn::Cmac<T>& cmac, const gn::Vector<T>& x) {
  const Eigen::VectorXd cells = compute_activation_row(cmac, x);
  Eigen::VectorXd slots = Eigen::VectorXd::Zero(cmac.slots());
  for (gn::Index cell = 0; cell < cells.size(); ++cell) {
    if (cells[cell] != 0) slots[gn::slot_of(cmac, cell)] += cells[cell];
  }
  return slots;
}

template <class T>
bool has_same_state(const gn::Cmac<T>& a, const gn::Cmac<T>& b) {
  const gn::CmacState<T> left = a.state(), right = b.state();
  return distance(left.weights, right.weights) == 0 && distance(left.visits, right.visits) == 0 &&
         left.keys.rows() == right.keys.rows() && left.keys == right.keys && left.dropped == right.dropped &&
         distance(left.intercept, right.intercept) == 0 && left.prior_weight == right.prior_weight &&
         distance(left.prior_counts, right.prior_counts) == 0 &&
         distance(left.prior_errors, right.prior_errors) == 0;
}

/// The sum of sin(frequency * x) over the first `input_count` inputs.
template <class T>
gn::Matrix<T> sum_sines(const gn::Matrix<T>& X, double frequency = 3, gn::Index input_count = 1024) {
  gn::Matrix<T> Y(X.rows(), 1);
  for (gn::Index row = 0; row < X.rows(); ++row) {
    double sum = 0;
    for (gn::Index i = 0; i < std::min(input_count, X.cols()); ++i)
      sum += std::sin(frequency * static_cast<double>(X(row, i)));
    Y(row, 0) = static_cast<T>(sum);
  }
  return Y;
}

/// gain * values + offset, plus normal noise with this standard deviation.
template <class T>
gn::Matrix<T> transform_values(gn::Matrix<T> values, double gain, double offset, double noise = 0,
                               std::uint64_t seed = 99) {
  gn::Random random(seed);
  for (T& value : values.reshaped())
    value = static_cast<T>(gain * static_cast<double>(value) + offset +
                           (noise > 0 ? noise * random.normal() : 0));
  return values;
}

template <class T = float>
gn::Matrix<T> draw_inputs(std::uint64_t seed, gn::Index row_count, gn::Index input_count, double max = 1) {
  return gn::Random(seed).uniform_matrix<T>(row_count, input_count, 0, max);
}

template <class T = float>
gn::Cmac<T> make_default_cmac(gn::Index input_count, const gn::CmacOptions& options = {}) {
  return gn::Cmac<T>(std::vector<gn::Axis>(static_cast<std::size_t>(input_count)), options);
}

/// Calls check(storage, field) for every pair.
template <class Check>
void for_each_kind(const Check& check) {
  for (int kind = 0; kind < 9; ++kind) {
    INFO("storage " << kind / 3 << ", field " << kind % 3);
    check(static_cast<gn::Storage>(kind / 3), static_cast<gn::Field>(kind % 3));
  }
}

}  // namespace test
