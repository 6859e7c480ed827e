// A substitute for RTNeural, which is not packaged: Eigen layers whose sizes are compile-time constants.
#include <Eigen/Core>

#include "support/problems.hpp"
#include "support/timing.hpp"

namespace {

template <int Inputs, int Outputs, int... Rest>
struct Layers {
  struct NoLayer {};
  template <int Count, int... Sizes>
  struct Next {
    using Type = Layers<Sizes...>;
  };
  template <int... Sizes>
  struct Next<0, Sizes...> {
    using Type = NoLayer;
  };

  Eigen::Matrix<float, Outputs, Inputs> weights = Eigen::Matrix<float, Outputs, Inputs>::Random() / 4;
  Eigen::Matrix<float, Outputs, 1> bias = Eigen::Matrix<float, Outputs, 1>::Random();
  typename Next<sizeof...(Rest), Outputs, Rest...>::Type next;

  auto operator()(const Eigen::Matrix<float, Inputs, 1>& x) const {
    Eigen::Matrix<float, Outputs, 1> z = bias;
    z.noalias() += weights * x;
    if constexpr (sizeof...(Rest) == 0) {
      return z;
    } else {
      return next(z.array().tanh().matrix());
    }
  }
};

template <int Inputs, int... Rest>
void time_single_sample(const std::string& name) {
  const Layers<Inputs, Rest...> net;
  const ganglion::Matrix<float> X = bench::make_smooth_data<float>(256, Inputs, 1).X;
  const double seconds = bench::measure_seconds(31, [&] {
    for (Eigen::Index i = 0; i < 20000; ++i)
      bench::do_not_optimize(net(Eigen::Matrix<float, Inputs, 1>::Map(&X(i & 255, 0))));
  });
  bench::print_result("One sample, " + name, "fixed-size Eigen", seconds / 2e4 * 1e9, "ns",
                      "stand-in, -O3 -march=native");
}

}  // namespace

int main() {
  time_single_sample<8, 16, 1>("8-16-1");
  time_single_sample<16, 32, 32, 4>("16-32-32-4");
  time_single_sample<16, 64, 64, 1>("16-64-64-1");
}
