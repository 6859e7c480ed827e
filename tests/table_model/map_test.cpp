#include "ganglion/io/table_map.hpp"

#include "table_model/tables.hpp"

TEST_CASE("A saved map assigns new rows to its clusters") {
  // Two groups differ in a Unix time, whose digits a float would lose, and in a small number.
  const auto table = generate_table("id,time,size,group", 120, [](int i, gn::Random& random) {
    if (i == 7) return std::string("7,,,late");
    return std::format("{},{:.2f},{},{}", i, 1.7e9 + 20 * (i % 2) + random.normal(),
                       1e-3 * (10 * (i % 2) + random.normal()), i % 2 == 0 ? "early" : "late");
  });
  const gn::TableMap map = gn::train_table_map(table);
  CHECK((map.columns().size() == 2 && map.label().column == "group" && map.cluster_count() == 2));
  const gn::MapAssignments training = map.assign_rows(table);
  CHECK((training.nodes[7] == -1 && training.clusters[7] == -1 &&
         training.clusters[0] != training.clusters[1]));

  std::stringstream file;
  gn::save(map, file, gn::Encoding::binary);
  const auto loaded = gn::load<gn::TableMap>(file);
  CHECK(loaded.assign_rows(table).nodes == training.nodes);
  CHECK(loaded.label().nodes == map.label().nodes);
  const gn::MapAssignments rows =
      loaded.assign_rows(parse_table("size,time\n,1700000000\n,1700000020\n0.01,\n1,1700000000\n"));
  CHECK(rows.clusters.head(3) ==
        Eigen::Vector3i(training.clusters[0], training.clusters[1], training.clusters[1]));
  CHECK(rows.distances[3] > 100 * rows.distances[2]);
}
