#include <clocale>

#include "model_file/fixtures.hpp"
#include "support/allocations.hpp"

namespace {

using Net = gn::Mlp<float>;

struct DecimalComma : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  std::string do_grouping() const override { return "\1"; }
};

}  // namespace

TEST_CASE("A newer, wrong or corrupted file gets an error that says so") {
  const std::string original = test::save_to_string(test::load_fixture<Net>());
  const auto load_edited = [&](const char* from, const char* to) {
    return test::load_from_string<Net>(test::replace_first(original, from, to));
  };
  const std::int64_t initial_bytes = test::allocated_bytes();
  CHECK_ERROR("newer ganglion", load_edited("\"version\": 2", "\"version\": 3"));
  CHECK_ERROR("expected a model of the kind \"mlp\", got \"som\"", load_edited("\"mlp\"", "\"som\""));
  CHECK_ERROR("not a ganglion model file", load_edited("ganglion", "other"));
  CHECK_ERROR("model.layers[0].weights: expected 400000000 x 3 values, got 12",
              load_edited("[4,3]", "[400000000,3]"));
  CHECK_ERROR("expected an integer", load_edited("[4,3]", "[4e9,3]"));
  CHECK_ERROR("corrupted: weights: expected 2 x 3, got 2 x 4", load_edited("[4,3]", "[3,4]"));
  CHECK_ERROR("model.hidden: expected a name", load_edited("silu", "selu"));
  CHECK_ERROR("the key \"seed\"", load_edited("seed", "sead"));
  CHECK_ERROR("duplicate key", load_edited("\"seed\"", "\"gains\""));
  CHECK_ERROR("names.inputs: expected 3 names", load_edited("\"inputs\": [", "\"inputs\": [\"more\","));
  CHECK_ERROR("nested too deeply", test::load_from_string<Net>(std::string(100000, '[')));
  CHECK_ERROR("at most 100 bytes", test::load_from_string<Net>(original, {.max_bytes = 100}));
  const std::string cmac = test::save_to_string(test::load_fixture<gn::Cmac<float>>());
  CHECK_ERROR("corrupted: weights", test::load_from_string<gn::Cmac<float>>(test::replace_first(
                                        cmac, "\"hash_size\": 30", "\"hash_size\": 100000000")));
  CHECK(test::allocated_bytes() - initial_bytes < 10'000'000);
}

TEST_CASE("A truncated file is rejected, in either encoding") {
  const std::string original =
      test::save_to_string(test::load_fixture<Net>(), GENERATE(gn::Encoding::json, gn::Encoding::binary));
  for (std::size_t size = 1; size + 1 < original.size(); size += 13)
    CHECK_ERROR("truncated", test::load_from_string<Net>(original.substr(0, size)));
}

TEST_CASE("Doubles keep every bit, and change type only on request") {
  gn::Mlp<double> net({2, 2}, {.seed = 3});
  net.set_thresholds(0, Eigen::Vector2d(1e-300, 0.1));
  const std::string bytes = test::save_to_string(net, GENERATE(gn::Encoding::json, gn::Encoding::binary));
  CHECK(test::load_from_string<gn::Mlp<double>>(bytes).parameters() == net.parameters());
  CHECK_ERROR("expected a model of float, got one of double", test::load_from_string<Net>(bytes));
  CHECK(test::load_from_string<Net>(bytes, {.convert = true}).parameters() == net.parameters().cast<float>());
  net.set_thresholds(0, Eigen::Vector2d(1e300, 0));
  CHECK_ERROR("expected finite numbers",
              test::load_from_string<Net>(test::save_to_string(net), {.convert = true}));
}

TEST_CASE("A file is the same under a decimal-comma locale") {
  const Net net = test::load_fixture<Net>();
  const std::string expected = test::save_to_string(net);
  const std::locale previous_locale;
#ifdef __cpp_rtti  // The standard library needs it to look up a facet of ours.
  std::locale::global(std::locale(std::locale::classic(), new DecimalComma));
#endif
  std::setlocale(LC_NUMERIC, "de_DE.UTF-8");  // The C library's too, where it is installed.
  const std::string written = test::save_to_string(net),
                    reread = test::save_to_string(test::load_from_string<Net>(expected));
  std::locale::global(previous_locale);
  CHECK((written == expected && reread == expected));
}

TEST_CASE("The path's extension selects the encoding, and a failed save leaves the old file") {
  Net net = test::load_fixture<Net>();
  gn::save(net, "saved.msgpack");
  const std::string binary = test::save_to_string(net, gn::Encoding::binary);
  net.set_names({{"a", "b", "L\xE4nge"}});
  CHECK_ERROR("expected UTF-8", gn::save(net, "saved.msgpack"));
  CHECK(gn::detail::read_source("saved.msgpack", 1 << 20).bytes == binary);
  std::filesystem::remove("saved.msgpack");
  std::ostringstream stream;
  CHECK_ERROR("expected UTF-8", gn::save(net, stream));
  CHECK(stream.str().empty());

  gn::Neuron<float> neuron(1);
  neuron.set_function([](float z) { return z; });
  CHECK_ERROR("a file cannot hold", test::save_to_string(neuron));
}

TEST_CASE("A model beyond the reader's limits is not saved") {
  test::Counter counter;
  counter.groups.resize((1 << 15) - 4);  // The root, the model and its two arrays make 2^15 containers.
  CHECK(test::load_from_string<test::Counter>(test::save_to_string(counter)).groups == counter.groups);
  counter.groups.emplace_back();
  CHECK_ERROR("objects and arrays", test::save_to_string(counter));
  CHECK_ERROR("groups: expected at least 0", test::save_to_string(test::Counter{.groups = {{-1}}}));
}
