#include "support/catch.hpp"

#if GANGLION_EXCEPTIONS

#include "export/networks.hpp"
#include "ganglion/io/onnx.hpp"
#include "ganglion/io/table.hpp"

namespace {

const std::filesystem::path fixture_directory = EXPORT_FIXTURES;

std::string read_fixture(const std::filesystem::path& name) {
  return gn::detail::read_source(fixture_directory / name, 1 << 20).bytes;
}

/// The models that must be imported, or those that must be refused.
std::vector<std::filesystem::path> list_fixtures(bool refused) {
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(fixture_directory)) {
    if (entry.path().extension() == ".onnx" &&
        entry.path().filename().string().starts_with("refused_") == refused)
      paths.push_back(entry.path());
  }
  REQUIRE(!paths.empty());
  return paths;
}

std::string replace_last(std::string bytes, const std::string& pattern, const std::string& replacement) {
  REQUIRE(bytes.contains(pattern));
  return bytes.replace(bytes.rfind(pattern), pattern.size(), replacement);
}

gn::Mlp<float> import_bytes(const std::string& bytes) {
  std::istringstream stream(bytes);
  return gn::load_onnx<float>(stream);
}

}  // namespace

TEMPLATE_TEST_CASE("Imported models agree with PyTorch, scikit-learn and onnxruntime", "", float, double) {
  for (std::filesystem::path path : list_fixtures(false)) {
    INFO(path);
    const auto net = gn::load_onnx<TestType>(path);
    const auto cases = gn::read_table<TestType>(path.replace_extension(".csv")).numbers();
    const gn::Matrix<TestType> expected = cases.rightCols(cases.cols() - net.inputs());
    const double magnitude = std::max(1.0, static_cast<double>(expected.cwiseAbs().maxCoeff()));
    CHECK(test::distance(net.predict(cases.leftCols(net.inputs())), expected) < 3e-6 * magnitude);
  }
}

TEST_CASE("A graph that no Mlp computes is refused with the cause") {
  constexpr gn::detail::onnx::Tag doc_string = 6;  // graphs.py stores the expected message there.
  for (const std::filesystem::path& path : list_fixtures(true)) {
    INFO(path);
    const std::string bytes = read_fixture(path),
                      expected(gn::detail::onnx::Message(bytes).string(doc_string));
    REQUIRE(!expected.empty());
    CHECK_ERROR(expected, import_bytes(bytes));
  }
}

TEST_CASE("A decomposed activation becomes one layer") {
  using enum gn::Activation;
  for (const char* name : {"torch_gelu_decomposed_script.onnx", "torch_gelu_decomposed_dynamo.onnx"}) {
    INFO(name);
    CHECK(import_bytes(read_fixture(name)).options().activations == std::vector{gelu, gelu_tanh, linear});
  }
}

TEST_CASE("A scikit-learn classifier's labels become the class names") {
  CHECK(import_bytes(read_fixture("sklearn_classes.onnx")).names().classes ==
        std::vector<std::string>{"ash", "elm", "oak"});
  CHECK(import_bytes(read_fixture("sklearn_binary.onnx")).names().classes ==
        std::vector<std::string>{"0", "7"});
  CHECK(import_bytes(read_fixture("sklearn_multilabel.onnx")).names().classes.empty());
}

TEMPLATE_TEST_CASE("A round trip preserves the activations, the scaling and the names", "", float, double) {
  const auto X = gn::Random(1).uniform_matrix<TestType>(50, 5, -3, 3);
  for (int index = 0; index < gn::activation_count; ++index) {
    const auto activation = static_cast<gn::Activation>(index);
    INFO(gn::to_string(activation));
    const auto net = test::make_network<TestType>(activation);
    std::stringstream stream;
    gn::save_onnx(net, stream);
    const auto loaded = gn::load_onnx<TestType>(stream);
    CHECK(test::distance(loaded.predict(X), net.predict(X)) < 300 * test::epsilon<TestType>);
    REQUIRE(loaded.sizes() == net.sizes());
    CHECK(loaded.has_scaling() == net.has_scaling());
    CHECK((loaded.names().inputs == net.names().inputs && loaded.names().classes == net.names().classes));
    for (gn::Index layer = 0; layer < net.layers(); ++layer) {
      CHECK(loaded.activation(layer) == net.activation(layer));
      CHECK(static_cast<TestType>(loaded.alpha(layer)) == static_cast<TestType>(net.alpha(layer)));
    }
  }
}

TEST_CASE("Corrupt and oversized files are refused") {
  CHECK_ERROR("not an ONNX file", import_bytes(R"({"format": "ganglion"})"));
  CHECK_ERROR("wrong wire type", import_bytes("\x38\x01"));
  CHECK_ERROR("at most 100 bytes",
              gn::load_onnx<float>(fixture_directory / "sklearn_binary.onnx", {.max_bytes = 100}));
  const std::string bytes = read_fixture("torch_softmax_script.onnx");
  CHECK_ERROR("has a shape of 45 values, and holds 15",
              import_bytes(replace_last(bytes, "\x08\x03\x08\x05", "\x08\x09\x08\x05")));
  for (std::size_t size = 0; size < bytes.size(); size += 7)
    CHECK_ERROR("stream: ", import_bytes(bytes.substr(0, size)));
}

TEST_CASE("An external data file must be complete, and in the model's directory") {
  const std::filesystem::path directory = "external_data";
  std::filesystem::remove_all(directory);
  std::filesystem::create_directories(directory / "inner");
  const std::string name = "torch_regression_dynamo.onnx.data",
                    model = read_fixture("torch_regression_dynamo.onnx");
  CHECK_ERROR("load the model by its path", import_bytes(model));
  gn::detail::write_file(directory / "net.onnx", model);
  CHECK_ERROR("is missing", gn::load_onnx<float>(directory / "net.onnx"));
  gn::detail::write_file(directory / name, read_fixture(name).substr(9));
  CHECK_ERROR("is truncated", gn::load_onnx<float>(directory / "net.onnx"));

  gn::detail::write_file(directory / name.substr(3), read_fixture(name));
  gn::detail::write_file(directory / "inner" / name, read_fixture(name));
  gn::detail::write_file(directory / "inner/net.onnx", replace_last(model, name, "../" + name.substr(3)));
  CHECK_ERROR("outside the model's directory", gn::load_onnx<float>(directory / "inner/net.onnx"));
  std::filesystem::remove_all(directory);
}

#endif
