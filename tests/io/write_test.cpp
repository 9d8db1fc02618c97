#include "support.hpp"

namespace spargo::test {
namespace {

using Format = WriteOptions::Format;
using Field = WriteOptions::Field;
using Symmetry = WriteOptions::Symmetry;

ON_EVERY_DEVICE(Files);

TEST_P(Files, EveryDigitSurvivesARoundTrip) {
  for_each_type([&]<class T>() {
    const Folder folder;
    const std::vector<T> values = narrowed<T>({{1.0 / 3, -0.1},
                                               {std::numeric_limits<Real<T>>::denorm_min(), 1e30},
                                               0,
                                               std::numeric_limits<Real<T>>::max()});
    write_vector(folder.path("v"), Vector<T>(device(), values));
    EXPECT_EQ(read_vector<T>(device(), folder.path("v")).to_host(), values);
    write_dense(folder.path("d.gz"), DenseMatrix<T>(device(), 2, 2, values));
    EXPECT_EQ(read_dense<T>(device(), folder.path("d.gz")).to_host(), values);
    write_matrix(folder.path("m"),
                 SparseMatrix<T>(Pattern::from_csr(device(), 2, 5, {0, 1, 4}, {4, 0, 1, 3}), values));
    EXPECT_EQ(read_matrix<T>(device(), folder.path("m")).to_csr().values, values);
  });
}

TEST(Writing, EveryKind) {
  const Device cpu("cpu");
  const Folder folder;
  const auto text = [&](const std::vector<Values>& dense, const WriteOptions& options) {
    write_matrix(folder.path("a"), Triplets::from_dense(dense).on<Complex>(cpu), options);
    return folder.read("a").substr(std::string("%%MatrixMarket ").size());
  };
  const Complex i(0, 1);
  EXPECT_EQ(text({{2, i}, {-i, 0}}, {.symmetry = Symmetry::hermitian}),
            "matrix coordinate complex hermitian\n2 2 2\n1 1 2 0\n2 1 -0 -1\n");
  EXPECT_EQ(text({{0, -3}, {3, 0}}, {Format::array, Field::integer, Symmetry::skew_symmetric}),
            "matrix array integer skew-symmetric\n2 2\n3\n");
  EXPECT_EQ(text({{1, 2}, {2, 0}}, {.field = Field::pattern, .symmetry = Symmetry::symmetric}),
            "matrix coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n");
  EXPECT_EQ(text({{0}, {7}}, {.field = Field::integer, .vector_object = true}),
            "vector coordinate integer general\n2 1\n2 7\n");
  EXPECT_TRUE(refuses(
      [&] {
        text({{1, 2}, {0, 1}}, {.symmetry = Symmetry::symmetric});
      },
      {"row 0, column 1"}));
  EXPECT_TRUE(refuses([&] { text({{1.5}}, {.field = Field::integer}); }, {"integers"}));
}

TEST(Writing, AFailedWriteLeavesTheOlderFileWhole) {
  const Folder folder;
  folder.write("out.mtx", "older");
  const Finished run = shell(folder, "trap '' XFSZ; ulimit -f 8; spargo convert gallery:star7:20 out.mtx");
  EXPECT_EQ(run.status, 2);
  EXPECT_NE(run.err.find("out.mtx: cannot write"), std::string::npos) << run.err;
  EXPECT_EQ(folder.read("out.mtx"), "older");
  EXPECT_EQ(folder.file_count(), 1U);
}

}  // namespace
}  // namespace spargo::test
