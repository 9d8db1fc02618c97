#include "io/formats.hpp"
#include "support.hpp"

namespace spargo::test {
namespace {

Values matrix_in(const std::string& text) {
  return dense_of(read_matrix<Complex>(Device("cpu"), Folder().write("a.rb", text)));
}

Values right_sides(const std::string& text) {
  return to_complex_host(detail::load_problem(Folder().write("a.rb", text), {}).right_sides.values);
}

// Its numbers touch, as Fortran allows.
const std::string unsymmetric =
    "Title                                                                   KEY\n"
    "             5             1             1             2             1\n"
    "RUA                        2             2             3             0\n"
    "(3I1)           (3I1)           (1P,2D10.3)         (2F4.1)\n"
    "F                          1             0\n"
    "134\n"
    "122\n"
    " 4.000D+00-1.000D 01\n"
    " 3.000-100\n"
    " 1.5  25\n";

TEST(HarwellBoeing, FixedWidthFieldsAndARightSide) {
  EXPECT_EQ(matrix_in(unsymmetric), (Values{4, -10, 0, 3e-100}));
  EXPECT_EQ(right_sides(unsymmetric), (Values{1.5, 2.5}));
}

TEST(HarwellBoeing, RutherfordBoeingKinds) {
  const auto kind = [](const std::string& type, const std::string& values) {
    return matrix_in("\r\n 3 1 1 1\r\n" + type +
                     " 2 2 2 0\r\n(8I3) (8I3) (4E12.4)\r\n  1  2  3\r\n  2  2\r\n" + values);
  };
  EXPECT_EQ(kind("rsa", "1.0 2.0"), (Values{0, 1, 1, 2}));
  EXPECT_EQ(kind("rsa", " 1.0000E+00-2.0000E-01"), (Values{0, 1, 1, -0.2}));  // Narrower than declared.
  EXPECT_EQ(kind("rza", "1.0 0.0"), (Values{0, 1, -1, 0}));
  EXPECT_EQ(kind("cha", "1.0 2.0 3.0 0.0"), (Values{0, {1, 2}, {1, -2}, 3}));
  EXPECT_EQ(kind("pua", ""), (Values{0, 1, 0, 1}));
}

TEST(HarwellBoeing, FormatsAreReadAsFortranReadsThem) {
  const auto values = [](const std::string& format, const std::string& lines) {
    return matrix_in("T\n 3 1 1 1\nRUA 2 2 4 0\n(10(1X,I2)) (1X,10I2) " + format +
                     "\n  1  3  5\n  1 2 1 2\n" + lines);
  };
  const Values wanted = {1, 2, 3, 4};
  EXPECT_EQ(values("(4(1PE8.1))", " 1.0E+00 2.0E+00 3.0E+00 4.0E+00\n"), wanted);
  EXPECT_EQ(values("(1(1PF6.1))", "  10.0\n  20.0\n  30.0\n  40.0\n"), wanted);
  EXPECT_EQ(values("(2(1X,F3.1))", "9 109 20\n9 309 40\n"), wanted);
  // A new line goes back to the last group, and the scale factor stays.
  EXPECT_EQ(values("(F3.0,(-1P,F4.2))", " 1.  20\n  30\n 0.4\n"), wanted);
  EXPECT_EQ(values("(F3.0,1P,F3.0)", " 1.20.\n30.40.\n"), wanted);
  for (const char* format : {"(4(E8.1)", "(2X)", "(999(999(999(1X))),I1)", "(4E8.1/)"})
    EXPECT_TRUE(refuses([&] { values(format, ""); }, {"a.rb:4:", "Fortran format"})) << format;
}

TEST(HarwellBoeing, ElementsAreAssembled) {
  EXPECT_EQ(
      matrix_in("Two bars\n 3 1 1 1 0\nRSE 3 2 4 6\n(8I3) (8I3) (6F5.1)\n  1  3  5\n  1  2  3  2\n  1.0 "
                "-1.0  1.0  2.0 -2.0  2.0\n"),
      (Values{1, -1, 0, -1, 3, -2, 0, -2, 2}));
}

TEST(HarwellBoeing, SparseRightSides) {
  EXPECT_EQ(
      right_sides(
          "T\n 6 1 1 1 3\nRUA 2 2 2 0\n(8I3) (8I3) (4F4.1) (4F4.1)\nM 2 2\n  1  2  3\n  1  2\n 1.0 1.0\n"
          "  1  2  3\n  2  1\n 5.0 6.0\n"),
      (Values{0, 5, 6, 0}));
}

TEST(HarwellBoeing, FaultsNameTheLine) {
  const auto changed = [](const std::string& from, const std::string& to,
                          const std::vector<std::string>& parts) {
    return refuses(
        [&] { matrix_in(std::string(unsymmetric).replace(unsymmetric.find(from), from.size(), to)); }, parts);
  };
  EXPECT_TRUE(changed("134", "143", {"a.rb:6:", "pointers"}));
  EXPECT_TRUE(changed("122", "132", {"a.rb:7:", "row indices"}));
  EXPECT_TRUE(changed("RUA", "XYZ", {"a.rb:3:", "XYZ"}));
  EXPECT_TRUE(changed("(2F4.1)", "(2Q4)", {"a.rb:4:", "format"}));
  EXPECT_TRUE(changed(" 1.5  25\n", "", {"a.rb:9:", "ends"}));
  EXPECT_TRUE(changed("4.000", "4,000", {"a.rb:8:", "comma"}));
}

}  // namespace
}  // namespace spargo::test
