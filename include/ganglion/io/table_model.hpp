// A table in, a complete model out. Needs the CMake components "table" and "model_file".
//
//   const gn::TableModel prices = gn::train_table_model(gn::read_table<double>("houses.csv"), "price");
//   gn::save(prices, "prices.json");
//   const double price = prices.predict({{"rooms", 3}, {"city", "Flint"}, {"age", std::nullopt}})[0];
//
// The public files in table_model/:
//   table_model.hpp  TableModel, with table_row.hpp for one row and column.hpp for a column's encoding
//   train.hpp        train_table_model(), with options.hpp
//   evaluate.hpp     evaluate_table_model(), which also scores on held-out rows
//   c_export.hpp     save_c() of a TableModel
//   onnx.hpp         save_onnx() of a TableModel. It needs the component "onnx", so include it yourself
#pragma once

#include "ganglion/io/model_file.hpp"
#include "ganglion/io/table.hpp"
#include "ganglion/io/table_model/c_export.hpp"
#include "ganglion/io/table_model/detail/stored_model.hpp"
#include "ganglion/io/table_model/evaluate.hpp"
#include "ganglion/mlp.hpp"
