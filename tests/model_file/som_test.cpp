// The fields of a map that version 2 adds.
#include "ganglion/som.hpp"
#include "model_file/files.hpp"
#include "support/catch.hpp"

TEST_CASE("A loaded map has its scaling, prior and outputs, and trains on with the same bits", "[som]") {
  gn::Matrix<float> X = gn::Random(1).uniform_matrix<float>(200, 2);
  const gn::Matrix<float> Y = X.rowwise().squaredNorm();
  X.col(0) *= 500;
  gn::Som<float> som(2, gn::Grid::hexagonal(4, 4));
  gn::train(som, X.topRows(150), Y.topRows(150));
  const std::string file = test::save_to_string(som);
  auto loaded = test::load_from_string<gn::Som<float>>(
      test::save_to_string(som, GENERATE(gn::Encoding::json, gn::Encoding::binary)));
  CHECK((loaded.is_standardized() && loaded.prior_weight() == 150));
  CHECK(loaded.predict(X) == som.predict(X));
  for (auto* map : {&som, &loaded}) gn::train(*map, X.bottomRows(50), Y.bottomRows(50));
  CHECK(test::save_to_string(loaded) == test::save_to_string(som));

  const auto load_edited = [&](const char* pointer, const nlohmann::json& value) {
    nlohmann::json tree = nlohmann::json::parse(file);
    tree["model"].at(nlohmann::json::json_pointer(pointer)) = value;
    return test::load_from_string<gn::Som<float>>(tree.dump());
  };
  for (const std::string key : {"prior_weight", "prior_distance", "prior_radius"})
    CHECK_ERROR(key, load_edited(("/" + key).c_str(), -1.0));
  for (const std::string key : {"input_factors", "prior_node_fractions", "target_factors"})
    CHECK_ERROR(key, load_edited(("/" + key + "/values/0").c_str(), -1.0));
  CHECK_ERROR("input_factors: expected equal", load_edited("/standardized", false));
  CHECK_ERROR("node_outputs",
              load_edited("/node_outputs", nlohmann::json::parse(file)["model"]["input_factors"]));
}
