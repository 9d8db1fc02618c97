#include "mpi/communicator.hpp"
#include "mpi/ranks.hpp"

namespace spargo::test {
namespace {

Triplets scattered(int rows, int cols, bool complex, int seed) {
  std::mt19937 random(seed);
  Triplets matrix{rows, cols};
  for (const Complex& value : random_values(4 * static_cast<std::size_t>(rows), complex, random)) {
    const auto i = static_cast<int>(random() % rows);
    matrix.add(i, static_cast<int>(random() % cols), value);
  }
  return matrix;
}

template <class T>
Triplets entries_of(const mpi::SparseMatrix<T>& matrix) {
  const mpi::Csr<T> csr = matrix.to_csr();
  Triplets own{static_cast<int>(matrix.rows()), static_cast<int>(matrix.cols())};
  for (int i = 0; i + 1 < std::ssize(csr.row_offsets); ++i)
    for (std::int64_t k = csr.row_offsets[i]; k < csr.row_offsets[i + 1]; ++k)
      own.add(static_cast<int>(matrix.partition().first()) + i, static_cast<int>(csr.columns[k]),
              csr.values[k]);
  return own;
}

Values product_of_all(const Triplets& own, const Values& x) {
  const Values parts = joined(own.times(x));
  Values y(own.rows);
  for (std::size_t k = 0; k < parts.size(); ++k) y[k % own.rows] += parts[k];
  return y;
}

template <class T>
void check_products(int seed) {
  const bool complex = detail::is_complex_v<T>;
  const Triplets matrix = scattered(90, 61, complex, seed);
  for (const mpi::Partition& rows : partitions_of(matrix.rows)) {
    for (const mpi::Partition& cols : partitions_of(matrix.cols)) {
      const auto A = spread<T>(rows, cols, matrix);
      for (const Mode mode : {Mode::plain, Mode::transposed, Mode::adjoint}) {
        const mpi::Partition &in = mode == Mode::plain ? cols : rows,
                             &out = mode == Mode::plain ? rows : cols;
        const Values x = seeded(in.total(), complex, seed);
        Vector<T> y = mpi::vector(out, T(nan));
        A.multiply(1, spread<T>(in, x), 0, y, mode);
        EXPECT_TRUE(near(whole(y), matrix.times(x, mode), 50 * epsilon<T>));
      }
      const Values x = seeded(matrix.rows, complex, seed);
      EXPECT_TRUE(
          near(product_of_all(entries_of(A.adjoint()), x), matrix.times(x, Mode::adjoint), 50 * epsilon<T>));
    }
  }
}

TEST(DistributedMatrices, ProductsInEveryModeAgreeWithPlainLoops) {
  check_products<double>(1);
  check_products<std::complex<float>>(2);
}

TEST(DistributedMatrices, AProductServesAnywhereInAFormula) {
  std::mt19937 random(3);
  const Triplets matrix = random_system(200, false, false, random);
  const auto formulas = [](const auto& A, Vector<double> x, const Vector<double>& b) {
    Vector<double> y = b - 2.0 * A * x;
    y = y * (A * x) + b;
    y += sin(A * (x + b)) - (A * x) / (2 + b);
    x = A * x / norm2(A * y);
    A.jacobi_sweep(b, x, y, 0.8);
    A.jacobi_sweep(b, y, y);
    return y;
  };
  const Values x = seeded(200), b = seeded(200, false, 2);
  const Device cpu("cpu");
  const Values wanted =
      widened(formulas(matrix.on<double>(cpu), {cpu, narrowed<double>(x)}, {cpu, narrowed<double>(b)}));
  for (const mpi::Partition& rows : partitions_of(200))
    EXPECT_TRUE(
        near(whole(formulas(spread(rows, rows, matrix), spread(rows, x), spread(rows, b))), wanted, 1e-13));
}

TEST(DistributedMatrices, CsrRowsTakeNewValuesAndSendOnlyTheirHalo) {
  const Triplets matrix = generated("poisson2d:12");
  const Values x = seeded(144);
  const mpi::Partition rows = evenly(144, 12);
  mpi::Csr<double> csr = spread(rows, rows, matrix).to_csr();
  // Any order within a row.
  for (std::int64_t i = 0; i < rows.size(); ++i) {
    std::swap(csr.columns[csr.row_offsets[i]], csr.columns[csr.row_offsets[i] + 1]);
    std::swap(csr.values[csr.row_offsets[i]], csr.values[csr.row_offsets[i] + 1]);
  }
  mpi::SparseMatrix<double> A(mpi::Pattern::from_csr(rows, rows, csr.row_offsets, csr.columns));
  const mpi::SparseMatrix<double> zero = A;
  A.set_values(Vector<double>(rank_device(), csr.values));
  EXPECT_EQ(A.entries(), std::ssize(matrix.value));
  EXPECT_EQ(A.local_block().cols(), rows.size());
  EXPECT_EQ(whole(A.diagonal()), Values(144, 4));
  const Vector<double> input = spread(rows, x);
  const detail::Traffic before = detail::traffic_on(rows);
  const Vector<double> y = A * input;
  const int neighbours = (own_rank() > 0) + (own_rank() + 1 < rank_count());
  EXPECT_EQ(detail::traffic_on(rows).messages - before.messages, neighbours);
  EXPECT_EQ(detail::traffic_on(rows).bytes - before.bytes, neighbours * 12 * 8);
  EXPECT_TRUE(near(whole(y), matrix.times(x), 1e-14));
  EXPECT_EQ(norm2(zero * input).get(), 0);
}

TEST(DistributedMatrices, ColumnsCountPast32Bits) {
  const mpi::Partition rows = evenly(rank_count()), cols(MPI_COMM_WORLD, rank_device(), 2'000'000'000);
  const std::vector<std::int64_t> columns = {own_rank(), cols.total() - 1};
  const std::vector<std::int64_t> next(2, (own_rank() + 1) % rank_count());
  const mpi::SparseMatrix<double> A(mpi::Pattern::from_coo(rows, cols, next, columns));
  EXPECT_EQ(A.cols(), 2'000'000'000LL * rank_count());
  EXPECT_EQ(A.to_csr().columns,
            (std::vector<std::int64_t>{(own_rank() + rank_count() - 1) % rank_count(), A.cols() - 1}));
}

TEST(DistributedFiles, EachRankKeepsItsShare) {
  const Folder folder;
  std::vector<std::string> sources = {
      folder.write("s.mtx",
                   "%%MatrixMarket matrix coordinate real skew-symmetric\n5 5 3\n5 1 2\n3 2 -1\n4 1 7\n"),
      folder.write("a.mtx", "%%MatrixMarket matrix array real symmetric\n3 3\n1\n2\n0\n4\n5\n6\n"),
      folder.write("r.mtx", "%%MatrixMarket matrix coordinate real general\n2 7 3\n1 7 2\n2 1 3\n1 7 1\n")};
  for (const char* name : {"cloud:7", "rmat:7", "elasticity3d:3", "block3:3", "convdiff3d:4"})
    sources.push_back(std::string("gallery:") + name);
  for (const std::string& source : sources) {
    const Coo<double> all = read_matrix<double>(Device("cpu"), source).to_coo();
    const Triplets own = entries_of(mpi::read_matrix<double>(MPI_COMM_WORLD, rank_device(), source));
    EXPECT_EQ(joined(own.value), widened(all.values)) << source;
    EXPECT_EQ(joined(widened(own.row)), widened(all.row_ids)) << source;
    EXPECT_EQ(joined(widened(own.column)), widened(all.column_ids)) << source;
  }
  const std::string column = folder.write("b.txt", "1\n2\n3\n4\n5\n");
  const std::string row =
      folder.write("b.mtx", "%%MatrixMarket matrix array real general\n1 5\n1\n2\n3\n4\n5\n");
  for (const mpi::Partition& rows : partitions_of(5)) {
    const Vector<double> b = mpi::read_vector<double>(rows, column);
    EXPECT_EQ(whole(b), (Values{1, 2, 3, 4, 5}));
    EXPECT_EQ(whole(mpi::read_vector<double>(rows, row)), whole(b));
    mpi::write_vector(folder.path("x.mtx"), b);
    if (own_rank() == 0) {
      EXPECT_EQ(folder.read("x.mtx"), "%%MatrixMarket matrix array real general\n5 1\n1\n2\n3\n4\n5\n");
    }
    EXPECT_TRUE(refuses([&] { mpi::write_vector("/no/such/x.mtx", b); }, {"/no/such/x.mtx"}));
  }
  EXPECT_TRUE(refuses([&] { mpi::read_vector<double>(evenly(6), column); }, {"5 rows", "has 6"}));
}

}  // namespace
}  // namespace spargo::test
