// What the reader infers about a file: its separator, header, decimal mark, totals and classes.
#include "table/parse.hpp"

TEST_CASE("Only numeric columns decide the decimal mark") {
  for (const char* text : {"volts,channels\n1.250,all\n3.300,\"1,2\"\n2.125,none\n",
                           "volts,channels\n1.250,\"1,2\"\n3.300,\"3,4\"\n2.125,\"1,2,3\"\n",
                           "volts\tchannels\n1.250\t1,2\n3.300\t3,4\n2.125\tnone\n",
                           "volts,channels\n1.250,\"1,2\"\n3.3,\"3,4\"\n2.125,\"5,6\"\n",
                           "volts;version\n1,250;1.2\n3,300;beta\n2,125;1.2.1\n"}) {
    INFO(text);
    CHECK(test::distance(parse_table(text).numbers({"volts"}), Eigen::Vector3d(1.25, 3.3, 2.125)) == 0);
  }
  CHECK(parse_table("a;b\n1.250;0,5\n3.300;2\n").numbers()(0, 0) == 1250);
  CHECK_ERROR("may be a decimal", parse_table("volts;channels\n1.250;1,2\n3.300;all\n"));
}

TEST_CASE("The layouts of R, NumPy and pandas are read") {
  const auto [text, names] = GENERATE(table<std::string, Strings>(
      {{"\"a\"\t\"b\"\n\"1\"\t236.5\t250\n\"2\"\t101.5\t-1\n\"3\"\t7.5\t152\n", {"column 1", "a", "b"}},
       {"\"a\" \"b c\"\n\"x  y\" 236.5 250\n\"z\" 101.5 -1\n\"w\" 7.5 152\n", {"column 1", "a", "b c"}},
       {"\"a\",\"b\"\n\"1\",236.5,250\n\"2\",101.5,-1\n\"3\",7.5,152\n", {"column 1", "a", "b"}},
       {"a b\n1 236.5 250\n2 101.5 -1\n3 7.5 152\n", {"column 1", "a", "b"}},
       {"236.5 250\n101.5 -1\n7.5 152\n", {"column 1", "column 2"}},
       {"# a b\n 2.365e+02  2.5e+02\n 1.015e+02 -1.0e+00 \r\n 7.5e+00  1.52e+02\n", {"a", "b"}},
       {"# made by a long run\n# a b\n236.5 250\n101.5 -1\n7.5 152\n", {"a", "b"}},
       {"# made by a long run\n236.5 250\n101.5 -1\n7.5 152\n", {"column 1", "column 2"}},
       {"Results of a long run\n   a    b\n236.5  250\n101.5   -1\n  7.5  152\n", {"a", "b"}},
       {"# a,b\n236.5,250\n101.5,-1\n7.5,152\n", {"a", "b"}},
       {"# run 1, raw\na,b\n236.5,250\n101.5,-1\n7.5,152\n", {"a", "b"}},
       {"# of rooms,b\n236.5,250\n101.5,-1\n7.5,152\n", {"# of rooms", "b"}},
       {"0,1\n236.5,250\n101.5,-1\n7.5,152\n", {"0", "1"}},
       {",0,1\n0,236.5,250\n1,101.5,-1\n2,7.5,152\n", {"column 1", "0", "1"}},
       {"land,2020,2021\nPeru,236.5,250\nMali,101.5,-1\nChad,7.5,152\n", {"land", "2020", "2021"}}}));
  INFO(text);
  const auto table = parse_table(text);
  REQUIRE(table.names() == names);
  const gn::Matrix<double> expected{{236.5, 250}, {101.5, -1}, {7.5, 152}};
  CHECK(test::distance(table.numbers({names[names.size() - 2], names.back()}), expected) == 0);
}

TEST_CASE("Spaces separate cells only where they form columns") {
  CHECK(parse_table("236 250 122\n101 199 240\n").numbers()(0, 2) == 122);
  CHECK(parse_table("population\n1 234\n12 345\n").numbers()(1, 0) == 12345);
  CHECK(parse_table("total population\n1 234\n567\n12 345\n").numbers()(2, 0) == 12345);
  CHECK(parse_table("tree kind\nred oak\nwhite ash\n").names() == Strings{"tree kind"});
  CHECK(parse_table("# rooms,price\n1,2\n").has("# rooms"));
  const gn::Matrix<float> values{{1, test::nan<float>()}, {test::nan<float>(), 4}};
  CHECK(gn::Sheet().add({"a", "b c"}, values).text({' '}) == "a \"b c\"\n1 NA\nNA 4\n");
}

TEST_CASE("No row of data is taken for a header or a blank line") {
  for (const char* text :
       {"litres\n1.0\n\"\"\n3.0\n", "litres\n\"\"\n1.0\n3.0\n", "litres\n1.0\n3.0\n\"\"\n",
        "a,,y\nNA,NA,NA\n1,5,2\n2,6,4\n", "a,,y\ninf,-inf,Inf\n1,5,2\n2,6,4\n", "NA,NA\n1.5,5\n2.5,6\n",
        "inf,2\n1.5,5\n2.5,6\n", "0,1\n0.1,0.99\n0.2,0.98\n", "0,1\n1,0\n0,1\n"}) {
    INFO(text);
    CHECK(parse_table(text).rows() == 3);
  }
  CHECK(parse_table("a,b\n1,2\n,\n\n3,4\n\n").notes() == Strings{"skipped 2 blank rows among the data"});
}

TEST_CASE("A last row goes only if it holds the sums") {
  const std::string rows = "city,rooms,price\nFlint,2,101.5\nLansing,3,150.25\nFlint,5,256\nNovi,1,52\n";
  for (const char* totals : {"Total,11,559.75\n", "Summe,11,559.75\n", "\xE5\x90\x88\xE8\xA8\x88,11,560\n",
                             ",11,559.75\n", "Grand total,2.75,559.75\n"}) {
    INFO(totals);
    const auto table = parse_table(rows + totals);
    CHECK(table.rows() == 4);
    CHECK(table.notes().size() == 1);
    CHECK(parse_table(rows + totals, {.keep_totals = true}).rows() == 5);
  }
  CHECK(parse_table(rows + "Total,4,210\n").rows() == 5);
  CHECK(parse_table("city,rooms\nFlint,2\nLansing,3\nGrand Rapids,5\n").rows() == 3);
  CHECK(parse_table("run,size\na,1\nb,1\nc,2\nd,4\ne,8\nf,16\ng,32\n").rows() == 7);
  CHECK(parse_table("a,b\n1,9\n1,8\n1,7\n1,9\n1,8\n5,7\n").rows() == 6);
}

TEST_CASE("Codes keep their spelling") {
  const auto table = parse_table("code\n0117\n117\n0450\n1.10\n1.1\n12E3\n12000\n");
  CHECK(table.labels("code").classes == Strings{"1.1", "1.10", "117", "0117", "0450", "12000", "12E3"});
  CHECK(parse_table("k\n0117\n117\n450\n").labels("k", {"117", "0117", "0450"}) == Eigen::Vector3i(1, 0, 2));
  CHECK(parse_table("k;x\n1,5;1\n2;1\n").labels("k").classes == Strings{"1.5", "2"});
}

TEST_CASE("Equal text is equal in any normal form and letter case") {
  CHECK(parse_table("k\n\xC3\xA9\ne\xCC\x81\n").labels("k").classes.size() == 1);
  CHECK(parse_table("k\n\xC3\xA9\ne\xCC\x81\n", {.match_case = true}).labels("k").classes.size() == 1);
  CHECK(parse_table("k\n\xC3\x84pfel\n\xC3\xA4pfel\xE3\x80\x80\n").labels("k").classes.size() == 1);
  CHECK(parse_table("k\n\xE1\x84\x92\xE1\x85\xA1\n").labels("k", {"x", "\xED\x95\x98"})[0] == 1);
  CHECK(parse_table("caf\xC3\xA9,x\n1,2\n").column("CAFE\xCC\x81") == 0);
}

TEST_CASE("An NA that may be a class is an error") {
  const std::string regions = "region,x\nEU,1\nNA,2\nAS,3\n";
  CHECK_ERROR("line 3, column 1 (\"region\"): \"NA\" may be a class",
              parse_table(regions).labels("region", gn::Missing::keep));
  CHECK_ERROR("may be a class",
              parse_table("k\nEurope\nNA\nAsia\nNA\nAsia\nNA\n").labels("k", gn::Missing::keep));
  CHECK(parse_table(regions, {.missing = {}}).labels("region").classes == Strings{"AS", "EU", "NA"});
  CHECK(parse_table(regions).labels("region", {"NA", "EU", "AS"}) == Eigen::Vector3i(1, 0, 2));
  CHECK(parse_table(regions, {.missing = {"NA"}}).labels("region", gn::Missing::keep).labels[1] == -1);
  CHECK(parse_table(regions + "EU,NA\n").labels("region", gn::Missing::keep).labels[1] == -1);
  CHECK(parse_table("k,x\n\"EU\",1\nNA,2\n\"AS\",3\n").labels("k", gn::Missing::keep).labels[1] == -1);
}

TEST_CASE("One column does not stand for two") {
  CHECK_ERROR("expected the two columns \"T\" and \"t\"", parse_table("t\n1\n").numbers({"T", "t"}));
  CHECK(parse_table("t\n1\n").numbers({"T", "T"}).cols() == 2);
}
