// The library's side of check.py.
//   exchange write DIRECTORY   exports models as C and ONNX, each with a CSV of inputs, outputs and labels
//   exchange read FILE CSV     prints an ONNX model's outputs for the first columns of the CSV
#include <iostream>

#include "export/cmacs.hpp"
#include "export/networks.hpp"
#include "ganglion/io/c_export.hpp"
#include "ganglion/io/onnx.hpp"
#include "ganglion/io/table.hpp"

namespace gn = ganglion;
namespace fs = std::filesystem;

namespace {

std::vector<std::string> make_column_names(const char* prefix, gn::Index count) {
  std::vector<std::string> names(gn::detail::to_size(count));
  for (int index = 0; std::string& name : names) name = prefix + std::to_string(index++);
  return names;
}

template <class Model>
void write_c(const Model& model, const std::string& stem) {
  using T = Model::Scalar;
  auto X = gn::Random(1).uniform_matrix<T>(200, model.inputs(), -3, 3);
  // The ends of a CMAC's range, and net inputs whose exponential, cube or square overflows.
  X.row(0).setZero();
  X.row(1).setConstant(3);
  X.row(2).setConstant(-3);
  for (gn::Index row = 3; const double factor : {40.0, 1e4, 1e20, -1e20})
    X.row(row++) *= static_cast<T>(factor);
  gn::Sheet cases;
  cases.add(make_column_names("x", model.inputs()), X)
      .add(make_column_names("y", model.outputs()), model.predict(X));
  if constexpr (!std::is_same_v<Model, gn::Cmac<T>>) cases.add({"label"}, model.classify(X));
  gn::write_table(cases, stem + ".csv");
  gn::save_c(model, stem + ".c");
}

template <class T>
void write_models(const std::string& stem) {
  const auto write_network = [&](const gn::Mlp<T>& net, const std::string& name) {
    write_c(net, stem + name);
    gn::save_onnx(net, stem + name + ".onnx");
  };
  for (int index = 0; index < gn::activation_count; ++index) {
    const auto activation = static_cast<gn::Activation>(index);
    write_network(test::make_network<T>(activation), gn::to_string(activation));
  }
  write_network(gn::Mlp<T>({3, 1}, {.output = gn::Activation::tanh, .output_thresholds = false}), "single");
  write_c(gn::Perceptron<T>(4, 3, {.activation = gn::Activation::sign}), stem + "perceptron");
  write_c(gn::Perceptron<T>(2, 1, {.thresholds = false, .fires_at_zero = true}), stem + "unit");
  for (const auto& [name, cmac] : test::make_trained_cmacs<T>()) write_c(cmac, stem + name);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 3) {
    write_models<float>((fs::path(argv[2]) / "float_").string());
    write_models<double>((fs::path(argv[2]) / "double_").string());
    return 0;
  }
  if (argc != 4) return 2;
  try {
    const auto net = gn::load_onnx<float>(argv[2]);
    const gn::Matrix<float> outputs =
        net.predict(gn::read_table(argv[3]).numbers(make_column_names("x", net.inputs())));
    gn::write_table(gn::Sheet().add(make_column_names("y", net.outputs()), outputs), std::cout);
  } catch (const gn::Error& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
