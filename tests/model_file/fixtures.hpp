// Trained models of every kind, from the files that release 0.1.0 wrote.
#pragma once

#include "model_file/files.hpp"
#include "support/catch.hpp"

#define STORED_MODELS(T) \
  gn::Mlp<T>, gn::Neuron<T>, gn::Perceptron<T>, gn::Som<T>, gn::Cmac<T>, gn::Hopfield<T>, gn::Rbf<T>

namespace test {

inline std::string read_version_1_file(const std::string& name) {
  return gn::detail::read_source(std::filesystem::path(VERSION_1_FILES) / name, 1 << 20).bytes;
}

template <class Model>
std::string read_fixture(const char* extension = ".json") {
  return read_version_1_file(std::string(gn::detail::Stored<Model>::kind) + extension);
}

template <class Model>
Model load_fixture(const char* extension = ".json") {
  return load_from_string<Model>(read_fixture<Model>(extension), {.convert = true});
}

inline std::string replace_first(std::string text, const std::string& from, const std::string& to) {
  REQUIRE(text.contains(from));
  return text.replace(text.find(from), from.size(), to);
}

/// A saveable type without names, which has the kinds of field that no model has.
struct Counter {
  using Scalar = double;
  std::optional<std::uint64_t> limit{};
  std::vector<std::string> labels{};
  std::vector<std::vector<int>> groups{};
};

}  // namespace test

template <>
struct ganglion::detail::Stored<test::Counter> {
  static constexpr const char* kind = "counter";
  test::Counter counter;

  template <class Archive>
  void visit_fields(Archive& archive) {
    archive("labels", counter.labels)("groups", counter.groups);
    archive.visit_since(2, "limit", counter.limit, {7});
  }
  test::Counter build_model() const { return counter; }
};
