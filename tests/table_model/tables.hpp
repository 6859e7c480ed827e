// Generated tables for the tests of table models.
#pragma once

#include <format>

#include "ganglion/io/table_model.hpp"
#include "table/parse.hpp"

/// A table of `row_count` lines from `make_row(index, random)`.
inline gn::Table<double> generate_table(const std::string& header, int row_count,
                                        const std::function<std::string(int, gn::Random&)>& make_row,
                                        const gn::TableOptions& options = {}) {
  gn::Random random(1);
  std::string text = header + '\n';
  for (int i = 0; i < row_count; ++i) text += make_row(i, random) + '\n';
  return parse_table(text, options);
}

inline bool has_note(const Strings& notes, const std::string& text) {
  return std::ranges::any_of(notes, [&](const std::string& note) { return note.contains(text); });
}

/// For tests of the encoding alone.
inline const gn::TableModelOptions quick_options{.hidden = {1}, .training = {.epochs = 1}};
inline const gn::TableModelOptions small_options{.hidden = {4}};

/// The price is 50 a room, 100 more in Novi, and 1 less for each year.
inline gn::Table<double> generate_houses() {
  return generate_table("rooms,city,age,price", 120, [](int i, gn::Random& random) {
    const gn::Index rooms = 1 + random.below(6), age = random.below(41);
    return std::format("{},{},{},{}", rooms, i % 4 == 0 ? "Novi" : "Flint", age,
                       50 * rooms + (i % 4 == 0 ? 100 : 0) - age);
  });
}
