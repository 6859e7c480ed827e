// What is saved is what is loaded. nlohmann's own tree is the independent reader and writer.
#include "model_file/fixtures.hpp"

namespace {

using Json = nlohmann::json;

using test::Counter;

/// Sets some weights and thresholds to `value`. Indices 1 and 3 keep a 3 x 3 table symmetric.
void set_parameters_to(Json& node, double value) {
  if (node.contains("layers") && node["layers"].is_array()) {
    for (Json& layer : node["layers"]) set_parameters_to(layer, value);
    return;
  }
  Json& weights = node["weights"]["values"];
  weights[1] = value;
  if (weights.size() > 3) weights[3] = value;
  if (node.contains("threshold")) node["threshold"] = value;
  if (node.contains("thresholds") && !node["thresholds"]["values"].empty())
    node["thresholds"]["values"][0] = value;
}

}  // namespace

TEMPLATE_TEST_CASE("A version 1 file keeps every field, and its outputs", "", STORED_MODELS(float)) {
  const auto model = test::load_fixture<TestType>(GENERATE(".json", ".msgpack"));
  for (const Json& change :
       Json::diff(Json::parse(test::read_fixture<TestType>()), Json::parse(test::save_to_string(model)))) {
    INFO(change.dump());
    CHECK((change["op"] == "add" || change["path"] == "/version"));
  }

  const Json recorded = Json::parse(test::read_version_1_file("outputs.json"));
  const auto expected = recorded.at(gn::detail::Stored<TestType>::kind).template get<std::vector<float>>();
  gn::Matrix<float> X = gn::Random(3).uniform_matrix<float>(24, 3).topRows(6), outputs;
  if constexpr (std::is_same_v<TestType, gn::Hopfield<float>>) X = X.array().sign();
  if constexpr (std::is_same_v<TestType, gn::Som<float>>) {
    outputs = model.distances(X);
  } else {
    outputs = model.predict(X);
  }
  CHECK(test::distance(gn::Vector<float>::Map(outputs.data(), outputs.size()),
                       gn::Vector<float>::Map(expected.data(), std::ssize(expected))) < 1e-5);
}

#ifndef __FAST_MATH__  // It has no signed zeros, and flushes subnormals.
TEMPLATE_TEST_CASE("Signed zeros and subnormals keep every bit", "", STORED_MODELS(float), gn::Mlp<double>,
                   gn::Cmac<double>) {
  using T = TestType::Scalar;
  using Limits = std::numeric_limits<T>;
  // The shortest digits of 7.038531e-26f give another float when they are parsed through a double.
  for (const T value : {T(-0.0), T(0), Limits::denorm_min(), Limits::denorm_min() - Limits::min(),
                        T(7.038531e-26f), T(1e15)}) {
    Json file = Json::parse(test::save_to_string(test::load_fixture<TestType>()));
    set_parameters_to(file["model"], static_cast<double>(value));
    auto model = test::load_from_string<TestType>(file.dump());
    for (const auto encoding : {gn::Encoding::binary, gn::Encoding::json})
      model = test::load_from_string<TestType>(test::save_to_string(model, encoding));
    CHECK(Json::parse(test::save_to_string(model)).dump() == file.dump());
  }
}
#endif

TEST_CASE("The alphas of version 2 are saved, and are unset in version 1") {
  const auto encoding = GENERATE(gn::Encoding::json, gn::Encoding::binary);
  const gn::Mlp<float> net({2, 3, 3, 2}, {.activations = {gn::Activation::elu, gn::Activation::gelu_tanh,
                                                          gn::Activation::leaky_relu},
                                          .alphas = {0.5, 0, -0.2}});
  const auto restored = test::load_from_string<gn::Mlp<float>>(test::save_to_string(net, encoding));
  CHECK(restored.options().activations == net.options().activations);
  CHECK(restored.options().alphas == net.options().alphas);
  CHECK(restored.is_untrained());
  for (const std::optional<double> alpha : {std::optional(0.3), std::optional<double>()}) {
    const gn::Neuron<float> neuron(2, {.activation = gn::Activation::elu, .alpha = alpha});
    CHECK(test::load_from_string<gn::Neuron<float>>(test::save_to_string(neuron, encoding)).options().alpha ==
          alpha);
  }
  CHECK(test::load_fixture<gn::Mlp<float>>().options().alphas.empty());
  CHECK_FALSE(test::load_fixture<gn::Neuron<float>>().options().alpha.has_value());
  CHECK_ERROR("the key \"alphas\"", test::load_from_string<gn::Mlp<float>>(
                                        test::replace_first(test::save_to_string(net), "alphas", "other")));
}

TEST_CASE("Both encodings are standard, for long arrays, long strings and control characters") {
  Counter counter{~std::uint64_t{0}, std::vector<std::string>(40, std::string(3000, 'x'))};
  counter.labels[1] = std::string("\"\\\n\x1F\x7F\xC3\xA4\0", 8);
  const Json expected = {{"labels", counter.labels}, {"groups", Json::array()}, {"limit", *counter.limit}};
  const std::string json = test::save_to_string(counter),
                    binary = test::save_to_string(counter, gn::Encoding::binary);
  CHECK(Json::parse(json)["model"] == expected);
  CHECK(Json::from_msgpack(binary)["model"] == expected);
  CHECK(test::load_from_string<Counter>(binary).labels == counter.labels);
  CHECK(test::load_from_string<Counter>(json).limit == counter.limit);
  CHECK(
      test::load_from_string<Counter>(test::replace_first(json, "\"version\": 2", "\"version\": 1")).limit ==
      7);
}

TEST_CASE("A table larger than the write buffer keeps its order") {
  const gn::Mlp<float> net({150, 130, 2}, {.seed = 5});
  const std::string bytes = test::save_to_string(net, GENERATE(gn::Encoding::json, gn::Encoding::binary));
  CHECK(test::load_from_string<gn::Mlp<float>>(bytes).parameters() == net.parameters());
}

TEST_CASE("Custom shifts, a column-major table, are saved row by row") {
  const Eigen::MatrixXi shifts{{0, 1}, {2, 0}, {1, 2}};
  const gn::Cmac<float> cmac({{0, 1, 6}, {0, 1, 6}}, {.layers = 3, .custom_shifts = shifts});
  CHECK(Json::parse(test::save_to_string(cmac))["model"]["custom_shifts"]["values"] ==
        Json{0, 1, 2, 0, 1, 2});
  const std::string binary = test::save_to_string(cmac, gn::Encoding::binary);
  CHECK(test::load_from_string<gn::Cmac<float>>(binary).options().custom_shifts == shifts);
}
