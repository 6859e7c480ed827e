// The perceptron rule and prediction, on Fashion-MNIST and on a matrix of 1,000,000 x 20.
#include <format>
#include <ganglion/perceptron.hpp>

#include "examples/support/fashion_mnist.hpp"
#include "support/timing.hpp"

namespace gn = ganglion;

template <class Matrix>
void time_perceptron(const std::string& data_name, const std::string& implementation, const Matrix& X,
                     const Eigen::VectorXi& labels, gn::Index output_count) {
  gn::Perceptron<typename Matrix::Scalar> model(X.cols(), output_count, {.spread = 0}), untrained = model;
  const double train_seconds = bench::measure_seconds(
      3, [&] { gn::train(model = untrained, X, labels, gn::PerceptronRule{}, {.epochs = 5}); });
  bench::print_result("Five passes, " + data_name, implementation, 1e3 * train_seconds, "ms");
  const double classify_seconds =
      bench::measure_seconds(5, [&] { bench::do_not_optimize(model.classify(X)); });
  bench::print_result("Classify, " + data_name, implementation, 1e3 * classify_seconds, "ms");
}

void time_layouts(const std::string& data_name, const gn::Matrix<float>& X, const Eigen::VectorXi& labels,
                  gn::Index output_count) {
  time_perceptron(data_name, "ganglion", X, labels, output_count);
  gn::Perceptron<float> model(X.cols(), output_count);
  const double default_seconds = bench::measure_seconds(1, [&] { gn::train(model, X, labels); });
  bench::print_result("Default training, " + data_name, "ganglion", 1e3 * default_seconds, "ms",
                      std::format("accuracy {:.4f}", gn::accuracy(labels, model.classify(X))));
  // Summing X approximates the lower bound that memory bandwidth sets on classification.
  const double read_seconds = bench::measure_seconds(5, [&] { bench::do_not_optimize(X.sum()); });
  bench::print_result("Classify, " + data_name, "ganglion, only reading the table", 1e3 * read_seconds, "ms",
                      "the memory's limit");
  time_perceptron(data_name, "ganglion, column-major", Eigen::MatrixXf(X), labels, output_count);
  time_perceptron(data_name, "ganglion, double", gn::Matrix<double>(X.cast<double>()), labels, output_count);
}

int main() {
  const fashion_mnist::Split fashion = fashion_mnist::load_split("train");
  time_layouts("Fashion-MNIST, 10 classes", fashion.images, fashion.labels, 10);

  const gn::Matrix<float> X = gn::Random(1).uniform_matrix<float>(1000000, 20);
  Eigen::VectorXi labels = (X.rowwise().sum().array() > 0).cast<int>();
  for (gn::Index row = 0; row < X.rows(); row += 50) labels[row] = 1 - labels[row];
  time_layouts("1,000,000 x 20, 2 classes", X, labels, 1);
}
