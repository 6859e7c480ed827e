// Trains a 784-128-10 network on Fashion-MNIST. Usage: fashion_mnist [directory of the four IDX files]
#include "support/fashion_mnist.hpp"

#include <chrono>
#include <format>
#include <ganglion/ganglion.hpp>
#include <print>

#include "support/example.hpp"

int main(int argc, char** argv) try {
  const std::string directory = argc > 1 ? argv[1] : fashion_mnist::get_default_directory();
  const auto training = fashion_mnist::load_split("train", directory),
             test = fashion_mnist::load_split("t10k", directory);

  gn::Mlp<float> net({784, 128, 10},
                     {.hidden = gn::Activation::relu, .output = gn::Activation::softmax, .seed = 1});
  const auto start = std::chrono::steady_clock::now();
  const gn::Report report =
      gn::train(net, training.images, training.labels, gn::Adam{.rate = 1e-3, .batch = 64},
                {.epochs = 5, .callback = gn::ProgressBar{}});
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  const Eigen::VectorXi predictions = net.classify(test.images);

  example::Checker check;
  check.begin_section(std::format("5 epochs over {} images took {:.2g} s on {}", training.images.rows(),
                                  elapsed.count(), to_string(gn::instruction_set())));
  check.expect_at_least("test accuracy, %", 86.5, 100 * gn::accuracy(test.labels, predictions));

  gn::Plot loss_plot({.title = "Training loss", .x_label = "epoch", .y_label = "cross-entropy"});
  loss_plot.history(report.history);
  example::save_figure(loss_plot, "fashion_mnist_loss");

  const std::vector<std::string> names(std::from_range, fashion_mnist::class_names);
  gn::Plot confusion_plot({.title = "Test images",
                           .x_label = "prediction",
                           .y_label = "label",
                           .width = 620,
                           .height = 420,
                           .y_down = true,
                           .x_names = names,
                           .y_names = names});
  confusion_plot.heat_map(gn::confusion_matrix(test.labels, predictions, 10).cast<double>());
  example::save_figure(confusion_plot, "fashion_mnist_confusion");
  return check.print_summary();
} catch (const gn::Error& error) {
  std::println(stderr, "{}", error.what());
  return 1;
}
