// Every model's operations at three problem sizes, in each scalar type and storage order.
#include <format>
#include <functional>
#include <ganglion/ganglion.hpp>
#include <map>

#include "support/problems.hpp"
#include "support/timing.hpp"

namespace gn = ganglion;
using gn::Index;

namespace {

/// `unit_count` is the number of hidden units, map nodes or Hopfield units.
struct ProblemSize {
  const char* name;
  Index row_count, input_count, unit_count;
};

/// Nanoseconds per row, by operation.
using Times = std::map<std::string, double>;

template <class T, int Order>
class Sweep {
 public:
  explicit Sweep(const ProblemSize& size)
      : size_(size),
        X_(bench::make_smooth_data<T>(size.row_count, size.input_count, 1).X),
        Y_(bench::make_smooth_data<T>(size.row_count, size.input_count, 1).Y),
        labels_((Y_.array() > 0).template cast<int>()) {
    time_perceptron_and_neuron();
    time_mlp();
    time_som();
    time_cmac();
    time_rbf();
    time_hopfield();
  }

  const Times& times() const { return times_; }

 private:
  void time_operation(const std::string& name, const std::function<void()>& operation, Index row_count = 0) {
    constexpr double min_run_seconds = 2e-3, max_repeated_seconds = 0.1;
    const double first_run_seconds = bench::measure_seconds(1, operation);
    const int repeat_count = 1 + static_cast<int>(min_run_seconds / first_run_seconds);
    const auto run_repeatedly = [&] {
      for (int i = 0; i < repeat_count; ++i) operation();
    };
    const double seconds = first_run_seconds > max_repeated_seconds
                               ? first_run_seconds
                               : bench::measure_seconds(3, run_repeatedly) / repeat_count;
    times_[name] = 1e9 * seconds / static_cast<double>(row_count > 0 ? row_count : size_.row_count);
  }

  template <class Step>
  void time_rows(const std::string& name, const Step& step) {
    const Index row_count = std::min<Index>(size_.row_count, 2000);
    time_operation(
        name,
        [&] {
          for (Index i = 0; i < row_count; ++i) step(X_.row(i), Y_[i]);
        },
        row_count);
  }

  /// Times the operations that the supervised models share, starting from `untrained`.
  template <class Model>
  Model time_supervised_model(const std::string& name, const Model& untrained,
                              const std::function<void(Model&)>& train) {
    Model model = untrained;
    time_operation(name + " train", [&] { train(model = untrained); });
    time_operation(name + " predict", [&] { bench::do_not_optimize(model.predict(X_)); });
    gn::Vector<T> y(1);
    time_rows(name + " evaluate", [&](const auto& x, T) { model.evaluate(x, y); });
    time_rows(name + " learn", [&](const auto& x, T target) { model.learn(x, T(target > 0), T(0.01)); });
    return model;
  }

  void time_perceptron_and_neuron() {
    const auto perceptron = time_supervised_model<gn::Perceptron<T>>(
        "Perceptron", gn::Perceptron<T>(size_.input_count),
        [&](auto& model) { gn::train(model, X_, labels_, gn::PerceptronRule{}, {.epochs = 3}); });
    time_operation("Perceptron classify", [&] { bench::do_not_optimize(perceptron.classify(X_)); });
    time_operation("Perceptron train, default", [&] {
      gn::Perceptron<T> model(size_.input_count);
      gn::train(model, X_, labels_);
    });
    const gn::Neuron<T> untrained(size_.input_count, {.activation = gn::Activation::tanh});
    gn::Neuron<T> neuron = untrained;
    time_operation("Neuron train", [&] { gn::train(neuron, X_, Y_, gn::Hebb{}); });
    time_operation("Neuron train, default", [&] { gn::train(neuron = untrained, X_, Y_); });
    time_operation("Neuron predict", [&] { bench::do_not_optimize(neuron.predict(X_)); });
  }

  void time_mlp() {
    const gn::Mlp<T> untrained({size_.input_count, size_.unit_count, 1});
    const auto net = time_supervised_model<gn::Mlp<T>>(
        "Mlp", untrained, [&](auto& model) { gn::train(model, X_, Y_, gn::Adam{}, {.epochs = 3}); });
    time_operation("Mlp classify", [&] { bench::do_not_optimize(net.classify(X_)); });
    time_operation("Mlp loss_gradient", [&] { bench::do_not_optimize(gn::loss_gradient(net, X_, Y_)); });
    gn::Matrix<T> J(1, size_.input_count);
    time_rows("Mlp jacobian", [&](const auto& x, T) { net.jacobian(x, J); });
    time_operation("rmse and r_squared",
                   [&] { bench::do_not_optimize(gn::rmse(X_, X_) + gn::r_squared(X_, X_)); });
  }

  void time_som() {
    const gn::Som<T> untrained(size_.input_count, gn::Grid::hexagonal(4, size_.unit_count / 4));
    gn::Som<T> som = untrained;
    time_operation("Som train", [&] { gn::train(som = untrained, X_, {.epochs = 3}); });
    time_operation("Som winners", [&] { bench::do_not_optimize(som.winners(X_)); });
    time_operation("Som matches", [&] { bench::do_not_optimize(som.matches(X_)); });
    time_operation("Som topographic_error", [&] { bench::do_not_optimize(gn::topographic_error(som, X_)); });
    time_operation("Som response", [&] { bench::do_not_optimize(gn::response(som, X_)); });
    time_operation("Som majority_labels",
                   [&] { bench::do_not_optimize(gn::majority_labels(som, X_, labels_)); });
    time_operation("Som find_clusters", [&] { bench::do_not_optimize(gn::find_clusters(som, X_)); });
    time_operation("Som suggest_grid", [&] { bench::do_not_optimize(gn::suggest_grid(X_)); });
    time_operation("Som u_matrix, a node", [&] { bench::do_not_optimize(gn::u_matrix(som)); }, som.nodes());
    time_rows("Som winner", [&](const auto& x, T) { bench::do_not_optimize(som.winner(x)); });
    time_rows("Som learn", [&](const auto& x, T) { som.learn(x, 0.1, 1); });
  }

  void time_cmac() {
    const std::vector<gn::Axis> axes(static_cast<std::size_t>(size_.input_count),
                                     {.min = -1, .max = 1, .levels = 32});
    const auto cmac =
        time_supervised_model<gn::Cmac<T>>("Cmac", gn::Cmac<T>(axes, {.hash_size = size_.row_count}),
                                           [&](auto& model) { gn::train(model, X_, Y_, {.epochs = 3}); });
    gn::CmacFeatures<T> features;
    time_rows("Cmac features", [&](const auto& x, T) { cmac.features(x, features); });
  }

  void time_rbf() {
    time_supervised_model<gn::Rbf<T>>("Rbf", {size_.input_count, size_.unit_count},
                                      [&](auto& model) { gn::train(model, X_, Y_, {.epochs = 3}); });
  }

  void time_hopfield() {
    const Index pattern_count = 1 + size_.unit_count / 10;
    const Eigen::Matrix<T, -1, -1, Order> patterns =
        gn::Random(1).uniform_matrix<T>(pattern_count, size_.unit_count).array().sign();
    const gn::Hopfield<T> untrained(size_.unit_count);
    gn::Hopfield<T> trained = untrained;
    time_operation(
        "Hopfield train, Hebb", [&] { gn::train(trained = untrained, patterns, gn::Hebb{}); }, pattern_count);
    time_operation(
        "Hopfield train, pseudo-inverse", [&] { gn::train(trained = untrained, patterns); }, pattern_count);
    time_operation(
        "Hopfield predict", [&] { bench::do_not_optimize(trained.predict(patterns)); }, pattern_count);
  }

  ProblemSize size_;
  Eigen::Matrix<T, -1, -1, Order> X_;
  gn::Vector<T> Y_;
  Eigen::VectorXi labels_;
  Times times_;
};

}  // namespace

int main() {
  for (const ProblemSize size :
       {ProblemSize{"tiny", 20, 2, 8}, {"usual", 5000, 10, 100}, {"large", 50000, 30, 300}}) {
    const Times float_times = Sweep<float, Eigen::RowMajor>(size).times(),
                double_times = Sweep<double, Eigen::RowMajor>(size).times(),
                column_major_times = Sweep<float, Eigen::ColMajor>(size).times();
    for (const auto& [name, nanoseconds] : float_times) {
      bench::print_result(
          name, std::format("ganglion, {}", size.name), nanoseconds, "ns",
          std::format("double {:.2g} times; column-major {:.2g} times", double_times.at(name) / nanoseconds,
                      column_major_times.at(name) / nanoseconds));
    }
  }
}
