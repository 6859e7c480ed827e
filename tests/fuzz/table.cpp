// Any bytes give a table or an Error, and a table that is written back has the same columns.
// The columns that a table model would use give finite inputs.
#include "ganglion/io/table.hpp"

#include "fuzz/support.hpp"
#include "ganglion/io/table_model/detail/encoding.hpp"
#include "ganglion/io/table_model/detail/input_choice.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  allow_error([&] {
    auto stream = make_stream(data, size);
    const auto table = gn::read_table<float>(stream);
    for (std::size_t c = 0; c < table.names().size() && c < 6; ++c) {
      const std::string& name = table.names()[c];
      allow_error([&] { expect(table.numbers({name}).allFinite()); });
      allow_error([&] {
        const gn::Labels labels = table.labels(name, gn::Missing::keep);
        expect((labels.labels.array() < 0).count() == table.counts(name).missing);
        table.labels(name, labels.classes, gn::Missing::keep);
      });
    }
    const gn::TableFormat format = table.format();
    std::istringstream written(gn::Sheet().add(table).text(format));
    const auto reread = gn::read_table<double>(written, {format.separator, format.decimal, 0, true});
    expect(reread.columns() == table.columns() && reread.rows() <= table.rows());
  });
  allow_error([&] {
    auto stream = make_stream(data, size);
    const auto table = gn::read_table<double>(stream, {.keep_totals = true});
    gn::detail::NoteList notes{};
    const auto encoding = gn::detail::TableEncoding::make_encoding(
        gn::detail::choose_inputs(table, {{}, {}, false, true}, notes), table);
    expect(encoding.encode_table(table).inputs.allFinite());
  });
  return 0;
}
