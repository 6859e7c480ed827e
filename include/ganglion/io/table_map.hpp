// A self-organizing map of a table, with its scaling and clusters. Needs the CMake components "table" and
// "model_file".
//
//   const gn::TableMap map = gn::train_table_map(gn::read_table<double>("customers.csv"));
//   gn::save(map, "customers.json");
//   const Eigen::VectorXi clusters = map.assign_rows(gn::read_table<double>("new.csv")).clusters;
//
// The public files in table_model/:
//   table_map.hpp  TableMap
//   train_map.hpp  train_table_map(), with options.hpp
#pragma once

#include "ganglion/io/model_file.hpp"
#include "ganglion/io/table.hpp"
#include "ganglion/io/table_model/detail/stored_map.hpp"
#include "ganglion/io/table_model/train_map.hpp"
#include "ganglion/som.hpp"
