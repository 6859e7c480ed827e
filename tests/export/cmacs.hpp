// Trained CMACs of every storage and field, for the C export's checks.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "ganglion/cmac.hpp"

namespace test {

/// Named CMACs, trained on the first 150 rows in [-3, 3] that seed 1 generates.
template <class T>
std::vector<std::pair<std::string, ganglion::Cmac<T>>> make_trained_cmacs() {
  namespace gn = ganglion;
  const std::vector<gn::Axis> short_key_axes{{.min = -2, .max = 2.5, .levels = 40},
                                             {.min = 0, .max = 1.5, .levels = 30, .periodic = true},
                                             {.min = -3, .max = 3, .levels = 12, .closed_right = true}};
  const std::vector<gn::Axis> long_key_axes(9, {.min = -3, .max = 3, .levels = 200});  // Keys of two words.
  std::vector<std::pair<std::string, gn::Cmac<T>>> cmacs;
  const auto add_cmac = [&](const std::string& name, const std::vector<gn::Axis>& axes,
                            const gn::CmacOptions& options) {
    gn::Cmac<T> cmac(axes, options);
    const gn::Matrix<T> X = gn::Random(1).uniform_matrix<T>(150, cmac.inputs(), -3, 3);
    const gn::Matrix<T> Y = gn::Random(2).uniform_matrix<T>(150, cmac.outputs());
    for (gn::Index row = 0; row < X.rows(); ++row) cmac.learn(X.row(row), Y.row(row), 1);
    cmacs.emplace_back("cmac_" + name, cmac);
  };
  for (int variant = 0; variant < 9; ++variant) {
    add_cmac(std::to_string(variant), short_key_axes,
             {.layers = 7,
              .hash_size = variant < 3 ? 0 : 500,
              .checked = variant >= 6,
              .outputs = 1 + variant % 2,
              .field = gn::Field(variant % 3)});
  }
  const std::vector<gn::Axis> mixed_axes{{.min = -2, .max = 2, .discrete = true},
                                         {.min = 0, .max = 2, .periodic = true, .discrete = true},
                                         {.ignored = true},
                                         {.min = -3, .max = 3, .levels = 20}};
  for (int variant = 0; variant < 3; ++variant) {
    add_cmac("mixed_" + std::to_string(variant), mixed_axes,
             {.hash_size = variant == 0 ? 0 : 200,
              .checked = variant == 2,
              .outputs = 2,
              .field = gn::Field(variant),
              .initial_value = 1.5});
  }
  cmacs.back().second.set_intercept(std::array{T(-2), T(3)});
  add_cmac("long_hashed", long_key_axes, {.layers = 12, .hash_size = 997, .seed = 5});
  add_cmac("long_checked", long_key_axes, {.layers = 12, .hash_size = 2000, .checked = true});
  cmacs.emplace_back("cmac_empty", gn::Cmac<T>(short_key_axes, {.hash_size = 100, .checked = true}));
  return cmacs;
}

}  // namespace test
