// Predictions, files and exports of a TableModel.
#include "ganglion/io/table_model/onnx.hpp"
#include "table_model/tables.hpp"

TEST_CASE("A table model predicts for raw rows, and marks those unlike its training data") {
  const auto houses = generate_houses();
  const gn::TableModel model = gn::train_table_model(houses, "price", small_options);
  const double mean_age = houses.numbers({"age"}).mean();
  const gn::TablePredictions predictions = model.predict_rows(
      parse_table("AGE;note;city;rooms\n10;a;novi;3\n;b;Flint;3\n10;c;;3\n10;d;Troy;3\n10;e;Flint;3000\n"));
  // An unknown city is Novi with a probability of a quarter.
  CHECK(test::distance(predictions.values.topRows(4), Eigen::Vector4d(240, 150 - mean_age, 165, 165)) < 1);
  CHECK(predictions.out_of_range_columns == std::vector<Strings>{{}, {}, {"city"}, {"city"}, {"rooms"}});
  CHECK(predictions.filled_count == 1);
  CHECK(model.predict({{"rooms", 3}, {"city", "Flint"}, {"age", std::nullopt}})[0] ==
        Approx(predictions.values(1, 0)));
  CHECK(model.predict(parse_table("rooms,city,age\n1,Novi,4\n2,Novi,5\nTotal,,9\n", {.keep_totals = true}))
            .rows() == 3);
  CHECK_ERROR("no column is named \"age\"", model.predict({{"rooms", 3}, {"city", "Flint"}}));
  CHECK_ERROR("got \"three\"", model.predict({{"rooms", "three"}, {"city", "Flint"}, {"age", 1}}));
  CHECK_ERROR("expected a classifier", model.classify(houses));

  for (const gn::Encoding encoding : {gn::Encoding::json, gn::Encoding::binary}) {
    std::stringstream file;
    gn::save(model, file, encoding);
    const auto loaded = gn::load<gn::TableModel>(file);
    CHECK(loaded.predict(houses) == model.predict(houses));
    CHECK(loaded.network().names().inputs == Strings{"rooms", "city == Flint", "city == Novi", "age"});
  }
}

TEST_CASE("An unknown category is estimated from the row's numbers") {
  const auto table = generate_table("x,zone,y", 90, [](int i, gn::Random& random) {
    const int zone = i % 3;
    return std::format("{},zone {},{}", 1000 + 10 * zone + random.normal(), zone, zone == 1 ? 30.5 : 0.5);
  });
  const gn::TableModel model = gn::train_table_model(table, "y", small_options);
  CHECK(test::distance(model.predict(parse_table("x,zone\n1000,\n1010,new\n1020,\n")),
                       Eigen::Vector3d(0.5, 30.5, 0.5)) < 1);
}

TEST_CASE("A classifier keeps its codes, and learns from a value that is often missing") {
  const auto table =
      generate_table("x,code", 60,
                     [](int i, gn::Random& random) {
                       return i % 2 == 0 ? "-999,0117" : std::format("{},117", random.uniform());
                     },
                     {.missing = {"-999"}});
  std::stringstream file;
  gn::save(gn::train_table_model(table, "code", small_options), file);
  const auto model = gn::load<gn::TableModel>(file);
  CHECK(model.names().classes == Strings{"117", "0117"});
  CHECK(model.classify(parse_table("x\n0.5\n-999\nNA\n")) == Eigen::Vector3i(0, 1, 1));
  CHECK(model.predict({{"x", 0.5}}).sum() == Approx(1));
}

TEST_CASE("A heavy-tailed target is predicted to a small relative error") {
  const auto table = generate_table("radius,period", 150, [](int, gn::Random& random) {
    const double radius = std::exp(2 * random.normal());
    return std::format("{},{}", radius, std::pow(radius, 1.5) * std::exp(0.1 * random.normal()));
  });
  const gn::TableModel model = gn::train_table_model(table, "period", small_options);
  for (const double radius : {0.1, 1.0, 20.0})
    CHECK(model.predict({{"radius", radius}})[0] == Approx(std::pow(radius, 1.5)).epsilon(0.15));
  CHECK(model.predict({{"radius", -5}})[0] > 0);
}

TEST_CASE("Mistyped targets are left out, and large ones that the inputs explain are not") {
  const auto table = generate_table("x,kind,y", 200, [](int i, gn::Random& random) {
    const double x = random.uniform(1, 2);
    const bool is_rare = i % 50 == 0;
    return std::format("{},{},{}", x, is_rare ? "rare" : "usual",
                       (i % 70 == 5 ? 10 : 1) * x + (is_rare ? 20 : 0));
  });
  const gn::TableModel model = gn::train_table_model(table, "y", small_options);
  CHECK(has_note(model.notes(), "on lines 7, 77, 147;"));
  CHECK(model.predict({{"x", 1.5}, {"kind", "usual"}})[0] == Approx(1.5).margin(0.05));
  CHECK(model.predict({{"x", 1.5}, {"kind", "rare"}})[0] == Approx(21.5).margin(1));
}

TEST_CASE("Files that fit 0.1.0 wrote give the predictions that it gave") {
  const std::filesystem::path directory = VERSION_1_FILES;
  const auto heights = gn::read_table<double>(directory / "height.csv"),
             kinds = gn::read_table<double>(directory / "kind.csv");
  const auto regression = gn::load<gn::TableModel>(directory / "height.json");
  const auto classifier = gn::load<gn::TableModel>(directory / "kind.json");
  CHECK(test::distance(regression.predict(heights), heights.numbers({"predicted height"})) < 1e-5);
  CHECK(test::distance(classifier.predict(kinds).rowwise().maxCoeff(), kinds.numbers({"probability"})) <
        1e-6);
  CHECK(classifier.classify(kinds) == kinds.labels("predicted kind", classifier.names().classes));
  CHECK(regression.predict_rows({{"age", 9000}, {"soil", "peat"}, {"rain", ""}}).out_of_range_columns[0] ==
        Strings{"age", "soil"});
}

TEST_CASE("A corrupted table model is refused") {
  std::stringstream file;
  gn::save(gn::train_table_model(generate_houses(), "price", quick_options), file);
  const auto load_edited = [&](const std::string& from, const std::string& to) {
    std::string text = file.str();
    std::istringstream edited(text.replace(text.find(from), from.size(), to));
    gn::load<gn::TableModel>(edited);
  };
  CHECK_ERROR("expected 4 inputs",
              load_edited("\"has_missing_input\": false", "\"has_missing_input\": true"));
  CHECK_ERROR("categories: expected", load_edited("\"Flint\",", ""));
  CHECK_ERROR("names.inputs: expected 3", load_edited("\"rooms\",", ""));
}

TEST_CASE("Exports list the encoded inputs and their fill values") {
  const auto houses = generate_houses();
  const gn::TableModel model = gn::train_table_model(houses, "price", quick_options);
  const std::vector<float> fill_values = model.fill_values();
  const Eigen::Vector4d expected(houses.numbers({"rooms"}).mean(), 1, 0, houses.numbers({"age"}).mean());
  CHECK(test::distance(Eigen::Vector4f::Map(fill_values.data()), expected) < 1e-5);
  CHECK(gn::c_source(model).contains("\"city == Novi\""));
  CHECK(gn::c_source(model).contains(
      std::format("model_fill_values[model_INPUTS] = {{\n  {}f,", fill_values[0])));
  std::stringstream file;
  gn::save_onnx(model, file);
  CHECK(file.str().contains("city == Novi"));
  CHECK(file.str().contains("ganglion.fill_values.3"));
}
