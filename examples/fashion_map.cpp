// Maps Fashion-MNIST's 60,000 images onto 20 x 20 nodes, and draws each node as an image.
// Usage: fashion_map [directory of the four IDX files]
#include <ganglion/io/som_plot.hpp>
#include <ganglion/som.hpp>
#include <iostream>

#include "support/example.hpp"
#include "support/fashion_mnist.hpp"

int main(int argc, char** argv) {
  const std::string directory = argc > 1 ? argv[1] : fashion_mnist::get_default_directory();
  const auto training = fashion_mnist::load_split("train", directory),
             test = fashion_mnist::load_split("t10k", directory);

  gn::Som<float> som(fashion_mnist::pixel_count, gn::Grid::rectangular(20, 20));
  const gn::Report report = gn::train(som, training.images, {.epochs = 10});
  std::cout << report << "\n";

  // Training is unsupervised. Each node is assigned the most frequent label among the images mapped to it.
  const Eigen::VectorXi labels = gn::majority_labels(som, training.images, training.labels);

  example::Checker check;
  check.expect_at_most("quantization error", 4.20, report.loss);
  check.expect_at_most("topographic error", 0.10, gn::topographic_error(som, training.images));
  check.expect_at_least("test accuracy of the nodes' labels", 0.72,
                        gn::accuracy(test.labels, gn::classify(som, test.images, labels)));

  const std::vector<std::string> names(std::from_range, fashion_mnist::class_names);
  example::save_figure(gn::plot_pictures(som, fashion_mnist::image_width, "Each node's weights as an image"),
                       "fashion_map_nodes");
  example::save_figure(gn::plot_labels(som.grid(), labels, names, "Majority labels"), "fashion_map_labels");
  example::save_figure(gn::plot_u_matrix(som), "fashion_map_u_matrix");
  example::save_figure(gn::plot_hits(som, training.images), "fashion_map_hits");
  return check.print_summary();
}
