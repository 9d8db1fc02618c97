#include "support.hpp"

namespace spargo::test {
namespace {

const Complex i(0, 1);
const std::string general = "%%MatrixMarket matrix coordinate real general\n";

Values read(const std::string& text) {
  return dense_of(read_matrix<Complex>(Device("cpu"), Folder().write("a.mtx", text)));
}
Values read_column(const std::string& text) {
  return read_vector<Complex>(Device("cpu"), Folder().write("b.txt", text)).to_host();
}

testing::AssertionResult refused(const std::string& text, const std::vector<std::string>& parts) {
  return refuses([&] { read(text); }, parts);
}

TEST(MatrixMarket, AnUntidyFileReadsLikeACleanOne) {
  EXPECT_EQ(
      read("\xEF\xBB\xBF\r\n  %%matrixMARKET Matrix COORDINATE Real General\r\n% note\r\n\r\n\t2 3  6 \r\n"
           "1 1 +1.5\r\n% between\r\n\r\n  2\t1\t.5 % after\r\n1 2 1.5D+02\r\n+2 2.0 -2.e0\r\n1 3 "
           "1e-999\r\n2 3 1.0-120"),
      (Values{1.5, 0.5, 150, -2, 0, 1e-120}));
}

TEST(MatrixMarket, EveryKind) {
  const auto kind = [](const std::string& words, const std::string& body) {
    return read("%%MatrixMarket " + words + "\n" + body);
  };
  for (const char* entry : {"2 1 5\n", "1 2 5\n"})
    EXPECT_EQ(kind("matrix coordinate integer symmetric", std::string("2 2 2\n1 1 3\n") + entry),
              (Values{3, 5, 5, 0}));
  EXPECT_EQ(kind("matrix coordinate real skew-symmetric", "2 2 1\n1 2 5\n"), (Values{0, -5, 5, 0}));
  EXPECT_EQ(kind("matrix coordinate complex hermitian", "2 2 2\n2 1 1 2\n2 2 4 0\n"),
            (Values{0, 1.0 + 2.0 * i, 1.0 - 2.0 * i, 4}));
  EXPECT_EQ(kind("matrix coordinate complex skew-symmetric", "2 2 1\n2 1 1 2\n"),
            (Values{0, 1.0 + 2.0 * i, -1.0 - 2.0 * i, 0}));
  EXPECT_EQ(kind("matrix coordinate pattern general", "1 2 2\n1 2\n1 2\n"), (Values{0, 2}));
  EXPECT_EQ(kind("matrix array real general", "2 3\n1\n2\n3\n0\n5\n6\n"), (Values{1, 2, 3, 0, 5, 6}));
  EXPECT_EQ(kind("matrix array real symmetric", "2 2\n1\n2\n3\n"), (Values{1, 2, 2, 3}));
  EXPECT_EQ(kind("matrix array real skew-symmetric", "3 3\n1\n2\n3\n"),
            (Values{0, 1, 2, -1, 0, 3, -2, -3, 0}));
  EXPECT_EQ(kind("vector array complex general", "2\n1 2\n3 0\n"), (Values{1.0 + 2.0 * i, 3}));
  EXPECT_EQ(kind("vector coordinate real general", "3 1\n2 7\n"), (Values{0, 7, 0}));
  EXPECT_EQ(kind("matrix coordinate real general", "0 0 0\n"), Values{});
}

TEST(MatrixMarket, FaultsNameTheFileTheLineAndTheCause) {
  EXPECT_TRUE(refused(general + "2 2 1\n1 1 1,5\n", {"a.mtx:3:", "decimal comma"}));
  EXPECT_TRUE(refused(general + "2 2 1\n\n0 1 1\n", {"a.mtx:4:", "counts from 1"}));
  EXPECT_TRUE(refused(general + "2 2 1\n1 3 1\n", {"a.mtx:3:", "column", "1 to 2"}));
  EXPECT_TRUE(refused(general + "2 2 1\n18446744073709551617 1 1\n", {"a.mtx:3:", "row", "1 to 2"}));
  EXPECT_TRUE(refused(general + "2 2 2\n1 1 1\n", {"a.mtx:3:", "fewer"}));
  EXPECT_TRUE(refused(general + "2 2 1\n1 1 1\n% note\n2 2 1\n", {"a.mtx:5:", "more entries"}));
  EXPECT_TRUE(refused(general + "2 2 1\n1 1\n", {"a.mtx:3:", "one value"}));
  EXPECT_TRUE(refused(general + "2 2 1\n1 1 1 2\n", {"a.mtx:3:", "more"}));
  EXPECT_TRUE(refused("%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n",
                      {"a.mtx:4:", "both triangles", "line 3"}));
  EXPECT_TRUE(refused("%%MatrixMarket matrix coordinate real symmetric\n2 3 0\n", {"a.mtx:2:", "2 x 3"}));
  EXPECT_TRUE(refused("%%MatrixMarket matrix coordinate real skew-symmetric\n2 2 1\n1 1 1\n",
                      {"a.mtx:3:", "diagonal"}));
  EXPECT_TRUE(refused("%%MatrixMarket matrix coordinate text general\n", {"a.mtx:1:", "'text'"}));
  EXPECT_TRUE(refused("2 2 1\n1 1 1\n", {"a.mtx:1:", "banner"}));
  EXPECT_TRUE(refused("", {"a.mtx", "empty"}));
  EXPECT_TRUE(
      refuses([] { read_matrix<double>(Device("cpu"), "/no/such.mtx"); }, {"/no/such.mtx", "No such file"}));
  EXPECT_TRUE(refuses([] { read_matrix<double>(Device("cpu"), "/"); }, {"directory"}));
}

TEST(MatrixMarket, ValuesThatTheTypeCannotHoldAreRefused) {
  const Folder folder;
  const std::string complex =
      folder.write("c.mtx", "%%MatrixMarket matrix array complex general\n1 1\n1 2\n");
  EXPECT_TRUE(refuses([&] { read_matrix<double>(Device("cpu"), complex); }, {"c.mtx", "complex"}));
  const std::string large = folder.write("l.mtx", general + "1 1 1\n1 1 1e39\n");
  EXPECT_TRUE(refuses([&] { read_matrix<float>(Device("cpu"), large); }, {"l.mtx:3:", "single precision"}));
}

TEST(MatrixMarket, AHugeHeaderIsRefusedBeforeAllocating) {
  const Device cpu("cpu");
  const std::size_t limit = cpu.memory().limit;
  cpu.set_memory_limit(cpu.memory().in_use + 100'000);
  EXPECT_TRUE(refused(general + "2 2 1000000000000000\n1 1 1\n", {"a.mtx:3:", "fewer"}));
  EXPECT_TRUE(refused(general + "1000000000000000 2 1\n1 1 1\n", {"a.mtx:2:", "too large"}));
  EXPECT_TRUE(refused(general + "2000000000 2000000000 1\n1 1 1\n", {"a.mtx:2:", "too large"}));
  EXPECT_TRUE(
      refused("%%MatrixMarket matrix array real general\n1000000000 1000000\n1\n", {"a.mtx:3:", "fewer"}));
  cpu.set_memory_limit(limit);
}

TEST(MatrixMarket, OtherFormatsAreNamed) {
  const Folder folder;
  folder.write("a.mtx", general + "1 1 0\n");
  ASSERT_EQ(shell(folder, "tar czf a.tar.gz a.mtx").status, 0);
  EXPECT_TRUE(refused(folder.read("a.tar.gz"), {"tar archive", "unpack"}));
  EXPECT_TRUE(refused("PK\3\4rest", {"zip", "unzip"}));
  EXPECT_TRUE(refused("MATLAB 5.0 MAT-file", {"MATLAB", "Matrix Market"}));
}

// Several blocks long, so that lines straddle blocks and pieces.
TEST(MatrixMarket, ALargeFilePlainAndGzippedWholeAndCutShort) {
  const Device cpu("cpu");
  const Folder folder;
  const SparseMatrix<double> A = read_matrix<double>(cpu, "gallery:cloud:30");
  for (const char* name : {"a.mtx", "a.mtx.gz"}) {
    write_matrix(folder.path(name), A,
                 {.symmetry = name[5] ? WriteOptions::Symmetry::symmetric : WriteOptions::Symmetry::general});
    const Csr<double> found = read_matrix<double>(cpu, folder.path(name)).to_csr(), wanted = A.to_csr();
    EXPECT_TRUE(found.row_offsets == wanted.row_offsets && found.columns == wanted.columns &&
                found.values == wanted.values);
  }
  const std::string text = folder.read("a.mtx"), zipped = folder.read("a.mtx.gz");
  EXPECT_TRUE(refused(text.substr(0, text.size() - 1) + "x\n",
                      {"a.mtx:" + std::to_string(A.entries() + 2) + ":", "not a number"}));
  for (const std::size_t kept : {zipped.size() / 2, zipped.size() - 1})
    EXPECT_TRUE(refused(zipped.substr(0, kept), {"a.mtx:", "truncated"}));
  std::string damaged = zipped;
  damaged[damaged.size() - 6] ^= 1;
  EXPECT_TRUE(refused(damaged, {"a.mtx:", "damaged"}));
}

TEST(PlainColumn, ReadsOneNumberALine) {
  EXPECT_EQ(read_column("\xEF\xBB\xBF# made by hand\r\n1\r\n\r\n -2.5e0 \r\n3"), (Values{1, -2.5, 3}));
  EXPECT_EQ(read_column("1\r2\r"), (Values{1, 2}));
  EXPECT_TRUE(refuses([] { read_column("1\n2,5\n"); }, {"b.txt:2:", "decimal comma"}));
  EXPECT_TRUE(refuses([] { read_column("1\n1 2\n"); }, {"b.txt:2:", "one value"}));
  EXPECT_TRUE(
      refuses([] { read_column("%%MatrixMarket matrix array real general\n2 2\n1\n2\n3\n4\n"); }, {"2 x 2"}));
}

TEST(PlainColumn, ReadsSeveralColumnsAndNoDecimalCommas) {
  const auto columns = [](const std::string& text) {
    return read_dense<Complex>(Device("cpu"), Folder().write("b.txt", text)).to_host();
  };
  for (const char* text : {"1 -2\n3 4e1\n", "# a b\n 1\t-2 \r\n\r\n3\t40", "1,-2\n3,40\n",
                           "1;-2;\n;;\n\"3\";40;\n", "\uFEFF1.0, -2\n3, 40 % end\n"})
    EXPECT_EQ(columns(text), (Values{1, 3, -2, 40})) << text;
  for (const char* text : {"1,5\n-0,25\n", "1,5\n2,05\n", "1,5\n2\n", "1 2\n1,5 2,5\n", "1 2\n1,5;2\n"})
    EXPECT_TRUE(refuses([&] { columns(text); }, {"b.txt:2:", "decimal comma"})) << text;
  EXPECT_TRUE(refuses([&] { columns("1,2,3\n1,,3\n"); }, {"b.txt:2:", "empty"}));
  EXPECT_TRUE(refuses([&] { columns("x,y\n1,2\n"); }, {"b.txt:1:", "'x' is not a number"}));
}

}  // namespace
}  // namespace spargo::test
