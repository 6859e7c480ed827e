// Any bytes give a model or an Error. A loaded model runs, and survives a round trip in both encodings.
#include "ganglion/io/model_file.hpp"

#include "fuzz/support.hpp"
#include "model_file/files.hpp"

namespace {

template <class Model>
void check_model(const std::string& bytes) {
  // For another kind, loading would only parse the file again and reject it.
  if (!bytes.contains(gn::detail::Stored<Model>::kind)) return;
  std::optional<Model> model;
  allow_error([&] { model.emplace(test::load_from_string<Model>(bytes, {.convert = true})); });
  if (!model) return;
  const std::string binary = test::save_to_string(*model, gn::Encoding::binary);
  for (const std::string& saved : {binary, test::save_to_string(*model)})
    expect(test::save_to_string(test::load_from_string<Model>(saved), gn::Encoding::binary) == binary);
  allow_error([&] {
    if constexpr (std::is_same_v<Model, gn::Som<float>>) {
      expect(model->winner(gn::Vector<float>::Ones(model->inputs())) < model->nodes());
    } else if constexpr (!std::is_same_v<Model, gn::Optimizer<float>>) {
      (*model)(gn::Vector<float>::Ones(model->inputs()));
    }
  });
}

/// Without this, every mutation of a version 2 binary file would stop at the checksum.
void repair_checksum(std::string& bytes) {
  if (!gn::detail::has_checksum(bytes)) return;
  bytes.resize(bytes.size() - gn::detail::checksum_size);
  const std::uint32_t checksum = gn::detail::compute_crc32(bytes);
  gn::detail::append_little_endian(bytes, std::span(&checksum, 1));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string bytes(data, data + size);
  repair_checksum(bytes);
  check_model<gn::Mlp<float>>(bytes);
  check_model<gn::Neuron<float>>(bytes);
  check_model<gn::Perceptron<float>>(bytes);
  check_model<gn::Som<float>>(bytes);
  check_model<gn::Cmac<float>>(bytes);
  check_model<gn::Hopfield<float>>(bytes);
  check_model<gn::Rbf<float>>(bytes);
  check_model<gn::Optimizer<float>>(bytes);
  return 0;
}
