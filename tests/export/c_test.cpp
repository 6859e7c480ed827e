// Tests of the generated text. check.py compiles and runs it.
#include "export/networks.hpp"
#include "ganglion/io/c_export.hpp"
#include "support/catch.hpp"

TEST_CASE("Names are escaped in a C string literal") {
  const std::string source = gn::c_source(test::make_network<float>(gn::Activation::tanh));
  CHECK(source.contains(R"(  "<b>&\042\052/=1+1\077\077/\134\012$@T\303\244",)"));
  CHECK(source.find("<b>") == source.rfind("<b>"));
}

TEST_CASE("The prefix is derived from the file name, and an explicit one is validated") {
  const gn::Perceptron<double> model(2);
  gn::save_c(model, "2nd try.c");
  CHECK(gn::detail::read_source("2nd try.c", 1 << 20)
            .bytes.contains("int model_2nd_try_evaluate(const double"));
  std::filesystem::remove("2nd try.c");
  CHECK_ERROR("prefix: expected a letter", gn::c_source(model, {.prefix = "a;b"}));
}
