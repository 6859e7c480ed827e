// Measures the test error of each kind of shift on a smooth function, after train() with its defaults.
#include <ganglion/cmac.hpp>

#include "benchmarks/support/timing.hpp"

namespace gn = ganglion;

/// Sums sinusoids in eight random directions, so that neither the axes nor the diagonal are favored.
gn::Vector<float> sum_sinusoids(const gn::Matrix<float>& X) {
  const gn::Matrix<float> directions = gn::Random(7).uniform_matrix<float>(X.cols(), 8, -4, 4);
  return X.lazyProduct(directions).array().sin().rowwise().sum() / 2;
}

int main() {
  gn::Random random(1);
  for (const gn::Index input_count : {2, 4, 6}) {
    const gn::Matrix<float> X = random.uniform_matrix<float>(30000, input_count, 0, 1);
    const gn::Matrix<float> test_inputs = random.uniform_matrix<float>(10000, input_count, 0, 1);
    const std::vector<gn::Axis> axes(static_cast<std::size_t>(input_count), {.levels = 256 / input_count});
    for (const gn::Field field : {gn::Field::binary, gn::Field::linear}) {
      for (const gn::Shifts shifts : {gn::Shifts::odd, gn::Shifts::diagonal}) {
        gn::Cmac<float> cmac(axes, {.layers = 16, .field = field, .shifts = shifts});
        gn::train(cmac, X, sum_sinusoids(X));
        bench::print_result(
            "CMAC's error, " + std::to_string(input_count) + " inputs, " +
                (field == gn::Field::binary ? "binary" : "linear"),
            shifts == gn::Shifts::odd ? "ganglion" : "ganglion, diagonal shifts",
            std::sqrt((cmac.predict(test_inputs) - sum_sinusoids(test_inputs)).squaredNorm() / 10000),
            "RMSE");
      }
    }
  }
}
