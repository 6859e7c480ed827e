// Any input yields a network or an Error. An imported network can be evaluated, exported and imported again.
#include "ganglion/io/onnx.hpp"

#include "fuzz/support.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  allow_error([&] {
    auto stream = make_stream(data, size);
    const auto net = gn::load_onnx<float>(stream);
    expect(net(gn::Vector<float>::Ones(net.inputs())).size() == net.outputs());
    std::stringstream written;
    gn::save_onnx(net, written);
    expect(gn::load_onnx<float>(written).outputs() == net.outputs());
  });
  return 0;
}
