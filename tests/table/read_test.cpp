#include "ganglion/core/random.hpp"
#include "table/parse.hpp"

TEST_CASE("A table reads the same however it was saved") {
  const std::string text =
      GENERATE(as<std::string>(), "dry mass,gain,kind\n1234.5,-2,oak\n0.25,30,ash\n7,4,oak\n",
               "dry mass,gain,kind\r\n1234.5,-2,oak\r0.25,30,ash\n7,4,oak",
               "\xEF\xBB\xBF\"dry "
               "mass\",\"gain\",\"kind\"\r\n\"1,234.5\",\"-2\",\"oak\"\r\n\"0.25\",30,ash\r\n7,4,oak\r\n",
               "dry mass;gain;kind\n1234,5;-2;oak\n0,25;30;ash\n7;4;oak\n;;\n;;\n",
               "dry mass;gain;kind\n1.234,5;-2;oak\n0,25;30;ash\n7;4;oak\n",
               "dry mass;gain;kind\n1\xC2\xA0"
               "234,5;\xE2\x88\x92"
               "2;oak\n0,25;+30;ash\n7;4;oak\n",
               "dry mass;gain;kind\n1'234.5;-2;oak\n.25;3e1;ash\n7.0;4;oak\n",
               "dry mass,gain,kind\n\"1234,5\",-2,oak\n\"0,25\",30,ash\n7,4,oak\n",
               "Dry_Mass\tGAIN\tKind\n1234,5\t-2\toak\n0,25\t30\tash\n7\t4\toak\n",
               "dry mass | gain | kind\n1234.5 | -2 | oak\n0.25 | 30 | ash\n7 | 4 | oak \n",
               "sep=;\ndry mass;gain;kind\n1234.5;-2;oak\n0.25;30;ash\n7;4;oak\n",
               "Trees, 2024\n\ndry mass,gain,kind\n1234.5,-2,oak\n\n  \n0.25,30,ash\n,,\n7,4,oak\n\n",
               "Trees;;\nPlot;12;\n;;\ndry mass;gain;kind\n1234,5;-2;oak\n0,25;30;ash\n7;4;oak\n",
               "Trees, north plot\ndry mass;gain;kind\n1234,5;-2;oak\n0,25;30;ash\n7;4;oak\n",
               "Size,,\ndry mass,gain,kind,\n1234.5,-2,oak,\n0.25,30,ash,\n7,4,oak,\n",
               ",,,\n,kind,gain,dry mass\n,oak,-2,1234.5\n,ash,30,0.25\n,oak,4,7\n",
               ",dry mass,gain,kind\n0,1234.5,-2,oak\n1,0.25,30,ash\n2,7,4,oak\n",
               "kind,dry mass,gain\noak,1234.5,-2\nash,0.25,30\noak,7,4\nTotal,1241.75,32\n",
               "dry mass,gain,kind\n1234.5,-2,oak\n0.25,30,ash\n7,4,oak.\n");
  INFO(text);
  const auto table = parse_table(text);
  const gn::Matrix<double> expected{{1234.5, -2}, {0.25, 30}, {7, 4}};
  CHECK(test::distance(table.numbers({"dry mass", "gain"}), expected) == 0);
  CHECK(table.labels("kind").classes == Strings{"ash", "oak"});
  CHECK(table.labels("kind").labels == Eigen::Vector3i(1, 0, 1));
}

#if GANGLION_EXCEPTIONS
TEST_CASE("A malformed or ambiguous table gets the line, the column and the cause") {
  const auto [text, cause] = GENERATE(table<std::string, std::string>(
      {{"a,b\n1,2\n3\n5,6\n", "line 3: expected 2 cells"},
       {"a,b\n1,2\n3,4,5\n5,6\n", "line 3, column 3: expected 2 cells"},
       {"a,b\r\n1,2\r\n\r\n3,\"4\r\n5,6\r\n", "line 4, column 2: a quote is not closed"},
       {"a,b\n1,2\n3,\"4\"5\n", "line 3, column 2: a quote"},
       {"a,b\n1,2\n3,#DIV/0!\n5,6\n", "line 3, column 2 (\"b\"): expected a finite number, got \"#DIV/0!\""},
       {"a,b\n1,2\n3,12 kg\n5,6\n", "got \"12 kg\""},
       {"a,b\n1,2\n3,-inf\n5,6\n", "got \"-inf\""},
       {"a,b\n1,2\n3,1e999\n5,6\n", "got \"1e999\""},
       {"a,b\n1,2\n3,\n5,6\n", "line 3, column 2 (\"b\"): expected a number, but the value is missing"},
       {"a,b\ncm,kg\n1,2\n3,4\n", "row of units"},
       {"a;b\n1.234;2\n3;4\n", "line 2: \"1.234\" may be a decimal"},
       {"a\tb\n1,234\t2\n3\t4\n", "\"1,234\" may be a decimal"},
       {"a;b\n1,5;2,5\n3;4.5\n", "other decimal mark"},
       {"a\n1,5\n2,5\n3,5\n", "line 1: expected a header with 2 names"},
       {"a,b\n1,5,2,5\n3,5,4,5\n", "line 1: expected a header with 4 names"},
       {"land,2020,2021\nPeru,1.5,2\nMali,3,4\n", "cannot tell whether this is the header"},
       {"0,1,2\n5,7,3\n1,2,9\n", "cannot tell whether this is the header"},
       {"0,1\n5,7\n1,2\n", "cannot tell whether this is the header"},
       {"a,b\n1.250,\"1,2\"\n3.300,\"3,4\"\n", "\"1.250\" may be a decimal"},
       {"a,b\n1,2,5\n2,3,5\n3,1,5\n", "line 1: expected a header with 3 names"},
       {"L\xE4nge,b\n1,2\n", "line 1, column 1: the name is not UTF-8"},
       {std::string("\xFF\xFE"
                    "a\0\n\0",
                    6),
        "UTF-16"},
       {"a,b\n", "no rows of data"},
       {"\n,,\n", "holds no rows"},
       {"", "is empty"}}));
  INFO(text);
  CHECK_ERROR(cause, parse_table(text).numbers());
}
#endif

TEST_CASE("Options resolve an ambiguous file") {
  CHECK(parse_table("a;b\n1.234;2\n", {.decimal = '.'}).numbers()(0, 0) == 1.234);
  CHECK(parse_table("a;b\n1.234;2\n", {.decimal = ','}).numbers()(0, 0) == 1234);
  CHECK(parse_table("a\n1,5\n2,5\n", {.separator = ';'}).numbers()(1, 0) == 2.5);
  CHECK(parse_table("land,2020,2021\nPeru,1.5,2\n", {.header = true}).numbers({"2021"})(0, 0) == 2);
  CHECK(parse_table("Title\n0,1,2\n5,7,3\n", {.skip = 1, .header = false}).rows() == 2);
  CHECK(parse_table("a,b\n1,-999\n3,4\n", {.missing = {"-999"}}).counts("b").missing == 1);
  CHECK_ERROR("at most 5 bytes", parse_table("a,b\n1,2\n", {.max_bytes = 5}));
  CHECK_ERROR("decimal: expected", parse_table("a,b\n1,2\n", {.decimal = 'x'}));
  CHECK_ERROR("no such file", gn::read_table("there is no such.csv"));
}

TEST_CASE("A table without a header keeps its first row") {
  const auto table = parse_table("5.1,3.5,oak\n4.9,3,oak\n6,2,ash\n");
  CHECK(table.rows() == 3);
  CHECK(table.numbers({"column 2"})(0, 0) == 3.5);
}

TEST_CASE("Rows that only look like titles or totals stay") {
  CHECK(parse_table("kind,n\nfall,1\nwinter,2\nsummer,9\n").rows() == 3);
  CHECK(parse_table("kind,n\nfall,1\nwinter,2\nsummer,3\n").rows() == 3);
  CHECK(parse_table("a,b\n1,1\n2,2\n3,3\n").rows() == 3);
  CHECK(parse_table("a,,c\nx,y,z\nu,v,w\n").rows() == 2);
  CHECK(parse_table("a,b\nx,y\n\nu,v\n").rows() == 2);
  CHECK(parse_table("a,b,c\n,,1\nNA,,2\n4,5,6\n7,8,9\n").rows() == 4);
  CHECK(parse_table("a,tags\n1,x;y\n2,y;z\n").names() == Strings{"a", "tags"});
}

TEST_CASE("Missing cells are kept on request") {
  const auto table = parse_table("a,b,c\n1,,x\nn/a,4,NA\n5,6,y\n");
  const gn::Matrix<double> values = table.numbers({"b", "a"}, gn::Missing::keep);
  CHECK((gn::detail::is_nan(values(0, 0)) && gn::detail::is_nan(values(1, 1)) && values(2, 0) == 6));
  CHECK(table.labels("c", gn::Missing::keep).labels == Eigen::Vector3i(0, -1, 1));
  CHECK_ERROR("line 3, column 3", table.labels("c"));
  CHECK((table.counts("c").texts == 2 && table.counts("c").missing == 1 && table.counts("a").numbers == 2));
}

TEST_CASE("Variants of one class share a label") {
  CHECK(parse_table("k\nYes\nno\nyes\nNO\nyes\n").labels("k").classes == Strings{"no", "yes"});
  CHECK(parse_table("k\n10\n2\n2.0\n100000\n").labels("k").classes == Strings{"2", "10", "100000"});
  CHECK(parse_table("k\nash\n\xEF\xBC\xA1sh\n").labels("k").classes == Strings{"ash"});
  CHECK_ERROR("differ only in letter case", parse_table("k\na\nA\n").labels("k"));
  CHECK(parse_table("k\na\nA\n", {.match_case = true}).labels("k").classes.size() == 2);
  CHECK(parse_table("k\na\nA\n", {.match_case = false}).labels("k").classes.size() == 1);
  CHECK(parse_table("k\nOAK\na\nA\n").labels("k", {"A", "a", "oak"}) == Eigen::Vector3i(2, 1, 0));
  CHECK_ERROR("line 3", parse_table("k\noak\nelm\n").labels("k", {"ash", "oak"}));
}

TEST_CASE("Columns are found by name, and an ambiguous name is an error") {
  const auto table = parse_table("x,X,y,y\n1,2,3,4\n");
  CHECK((table.column("x") == 0 && table.column("X") == 1));
  CHECK_ERROR("columns 3 and 4 are both named", table.column("y"));
  CHECK_ERROR("there are \"x\", \"X\"", table.column("z"));
}

TEST_CASE("Written text stays text, and reads back") {
  const Strings cells{"=1+1", "-2", "@a", "'=x", "say \"hi\", twice", "two\nlines", "a;=1", "\xC3\xA4", "-"};
  const std::string text = gn::Sheet().add_text("<b>&\"*/=1+1", cells).add_text("+n", Strings(9, "1")).text();
  CHECK(text ==
        "\xEF\xBB\xBF\"<b>&\"\"*/=1+1\",'+n\n'=1+1,1\n-2,1\n'@a,1\n''=x,1\n\"say \"\"hi\"\", twice\",1\n"
        "\"two\nlines\",1\n\"a;=1\",1\n\xC3\xA4,1\n-,1\n");
  const auto table = parse_table(text);
  CHECK(table.names() == Strings{"<b>&\"*/=1+1", "+n"});
  for (gn::Index row = 0; row < 9; ++row) CHECK(table.row_text(row)[0] == cells[gn::detail::to_size(row)]);
  CHECK(table.line(6) == 9);
}

TEST_CASE("A sheet joins a table, labels and numbers") {
  gn::Sheet sheet;
  sheet.add(parse_table("id;x\n007;1.234,5\n008;\n")).add_labels("k", Eigen::Vector2i(1, -1), {"ash", "oak"});
  sheet.add({"n"}, Eigen::Vector2i(3, 4));
  CHECK(sheet.text() == "id,x,k,n\n007,1234.5,oak,3\n008,,,4\n");
  CHECK_ERROR("expected 2 rows", sheet.add({"z"}, Eigen::Vector3f::Zero()));
  CHECK_ERROR("names: expected 1", sheet.add({"y", "z"}, Eigen::Vector2f::Zero()));
  CHECK(gn::Sheet().add({"x"}, Eigen::Vector2f(test::nan<float>(), 1)).text() == "x\nNA\n1\n");
}

TEST_CASE("A sheet that the reader would reject is an error") {
  const Eigen::Vector2f values(1, 2), infinite(1, -test::infinity<float>());
  CHECK_ERROR("got -inf in row 1, column 0", gn::Sheet().add({"x"}, infinite));
  CHECK_ERROR("cells: expected UTF-8", gn::Sheet().add_text("x", {"L\xE4nge"}));
  CHECK_ERROR("classes: expected UTF-8", gn::Sheet().add_labels("x", Eigen::Vector2i(0, 0), {"L\xE4nge"}));
  CHECK_ERROR("the name is not UTF-8", gn::Sheet().add({"L\xE4nge"}, values).text());
  CHECK_ERROR("binary data", gn::Sheet().add_text("x", {std::string("a\0", 2)}).text());
  CHECK_ERROR("no rows", gn::Sheet().add_text("x", {}).text());
  CHECK_ERROR("expected a header", gn::Sheet().add({" "}, values).text());
}

TEST_CASE("A sheet takes an indexed view") {
  const gn::Matrix<float> values{{1, 2}, {3, 4}, {5, 6}};
  CHECK(gn::Sheet().add({"x"}, values(std::vector{2, 0}, 1)).text() == "x\n6\n2\n");
}

TEST_CASE("A row of blank cells is not lost") {
  const std::string text = gn::Sheet().add_text("x", {" ", "a", "\t"}).add_text("y", {"", "b", " "}).text();
  CHECK(text == "x,y\nNA,\na,b\nNA,\n");
}

TEST_CASE("Copied cells that are not UTF-8 keep their bytes, and get no byte-order mark") {
  const std::string text = "x,city\n1,K\xF6ln\n2,Bonn\n";
  CHECK(gn::Sheet().add(parse_table(text)).text() == text);
}

TEMPLATE_TEST_CASE("Written numbers read back bit for bit", "", float, double) {
  gn::Random random(3);
  for (const gn::TableFormat format : {gn::TableFormat{}, {';', ','}, {'\t', '.'}, {'\t', ','}, {'|', '.'}}) {
    gn::Matrix<TestType> values(1 + random.below(400), 3);
    for (auto& x : values.reshaped()) x = TestType(random.normal() * std::pow(10, random.uniform(-20, 20)));
    std::stringstream stream;
    gn::write_table(gn::Sheet().add({"a", "b", "c"}, values), stream, format);
    CHECK(test::distance(gn::read_table<TestType>(stream).numbers(), values) == 0);
  }
}

TEMPLATE_TEST_CASE("Short decimals are rounded as the C library rounds them", "", float, double) {
  gn::Random random(4);
  // The first two lie next to the midpoint of two floats.
  Strings cells{"8388608.50000001", "1048576.06250001", "-0", "5.", "00012.5"};
  const auto draw_digits = [&](gn::Index count) {
    std::string text;
    while (count-- > 0) text += static_cast<char>('0' + random.below(10));
    return text;
  };
  for (int i = 0; i < 20000; ++i) {
    cells.push_back((i % 2 ? "-" : "") + draw_digits(1 + random.below(9)) +
                    (i % 5 ? "." + draw_digits(random.below(11)) : ""));
  }
  std::istringstream stream(gn::Sheet().add_text("x", cells).text());
  const auto values = gn::read_table<TestType>(stream).numbers();
  gn::Matrix<TestType> expected(values.rows(), 1);
  for (std::size_t i = 0; i < cells.size(); ++i) std::istringstream(cells[i]) >> expected.data()[i];
  CHECK(test::distance(values, expected) == 0);
}

TEST_CASE("A no-break space in a label or a name is a space") {
  std::istringstream file("size,tree\xC2\xA0kind\n1,red oak\n2,red\xC2\xA0oak\n3,ash\n4,red oak\n");
  const gn::Labels kinds = gn::read_table(file).labels("tree kind");
  CHECK(kinds.classes == std::vector<std::string>{"ash", "red oak"});
  CHECK(kinds.labels == Eigen::Vector4i(1, 1, 0, 1));
}
