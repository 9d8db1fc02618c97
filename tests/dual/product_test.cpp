#include "dual/duals.hpp"

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(DualProducts);

/// `a` has a value for each of the matrix's places. An operand with one part is a constant.
Parts reference(Triplets places, const Parts& a, const Parts& x) {
  Parts y(std::max(a.size(), x.size()), Values(places.rows));
  const auto add = [&](std::size_t of_a, std::size_t of_x) {
    places.value = a[of_a];
    const Values term = places.times(x[of_x]);
    for (int i = 0; i < places.rows; ++i) y[of_a + of_x][i] += term[i];
  };
  for (std::size_t c = 0; c < a.size(); ++c) add(c, 0);
  for (std::size_t c = 1; c < x.size(); ++c) add(0, c);
  return y;
}

/// With dual A, dual x and both.
template <class T, class Make>
void check(const Device& device, const Triplets& places, int tangents, const Make& matrix_from) {
  SCOPED_TRACE(testing::Message() << places.rows << " x " << places.cols << ", " << tangents << " tangents");
  std::mt19937 random(tangents);
  const Parts a = random_parts(places.row.size(), tangents, detail::is_complex_v<T>, random),
              x = random_parts(places.cols, tangents, detail::is_complex_v<T>, random);
  const auto A = matrix_from(dual_vector<T>(device, a));
  const DualVector<T> u = dual_vector<T>(device, x);
  const double tolerance = 100 * epsilon<T>;
  EXPECT_TRUE(all_near(parts_of<T>(A * u), reference(places, a, x), tolerance));
  EXPECT_TRUE(all_near(parts_of<T>(A * u.value()), reference(places, a, {x[0]}), tolerance));
  EXPECT_TRUE(all_near(parts_of<T>(A.value() * u), reference(places, {a[0]}, x), tolerance));
}

template <class T>
void check_dense(const Device& device, int rows, int cols, int tangents) {
  for (const Order order : {Order::row_major, Order::column_major}) {
    Triplets places{rows, cols};
    for (int k = 0; k < rows * cols; ++k)
      order == Order::row_major ? places.add(k / cols, k % cols, 0) : places.add(k % rows, k / rows, 0);
    check<T>(device, places, tangents, [&](const DualVector<T>& entries) {
      DualDenseMatrix<T> matrix(device, rows, cols, tangents, order);
      matrix.entries() = entries;
      return matrix;
    });
  }
}

template <class T>
void check_sparse(const Device& device, int rows, int cols, int entries, int tangents) {
  std::mt19937 random(4);
  Triplets places{rows, cols};
  for (int k = 0; k < entries; ++k)
    places.add(k % 5 == 0 ? 0 : static_cast<int>(random() % rows), static_cast<int>(random() % cols), 0);
  const Pattern pattern = Pattern::from_coo(device, rows, cols, places.row, places.column);
  check<T>(device, places, tangents,
           [&](const DualVector<T>& values) { return DualSparseMatrix<T>(pattern, values); });
}

TEST_P(DualProducts, Dense) {
  check_dense<double>(device(), 301, 53, 1);
  check_dense<double>(device(), 3, 40'001, 11);
  check_dense<std::complex<float>>(device(), 2100, 3, 3);
  if (device().name().starts_with("opencl")) return;  // Each shape is a kernel.
  for (const int tangents : {2, 8, 64}) check_dense<double>(device(), 131, 70, tangents);
  check_dense<float>(device(), 70, 257, 33);
  check_dense<Complex>(device(), 33, 41, 9);
}

TEST_P(DualProducts, Sparse) {
  check_sparse<double>(device(), 700, 450, 3000, 11);
  check_sparse<std::complex<float>>(device(), 40, 900, 3000, 2);
  if (device().name().starts_with("opencl")) return;
  for (const int tangents : {1, 8, 64}) check_sparse<double>(device(), 5000, 5000, 30'000, tangents);
}

TEST_P(DualProducts, EmptyShapes) {
  for (const auto& [rows, cols] : {std::pair{0, 3}, std::pair{3, 0}}) {
    const Parts zeros(2, Values(rows));
    const DualVector<double> x(device(), cols, 1);
    EXPECT_EQ(parts_of<double>(DualDenseMatrix<double>(device(), rows, cols, 1) * x), zeros);
    const Pattern none = Triplets{rows, cols}.on<double>(device()).pattern();
    EXPECT_EQ(parts_of<double>(DualSparseMatrix<double>(none, DualVector<double>(device(), 0, 1)) * x),
              zeros);
  }
}

TEST_P(DualProducts, InFormulasAndInPlace) {
  const DualVector<double> values = dual_vector<double>(device(), {{1, 2, 3, 4}, {1, 0, 0, 0}});
  const DualSparseMatrix<double> A(Triplets::from_dense({{1, 2}, {3, 4}}).on<double>(device()).pattern(),
                                   values);
  DualDenseMatrix<double> by_rows(device(), 2, 2, 1, Order::row_major), by_columns(device(), 2, 2, 1);
  by_rows.entries() = values;
  by_columns = by_rows;
  DualVector<double> x = dual_vector<double>(device(), {{1, 1}, {0, 1}});
  x = A * x;
  EXPECT_EQ(parts_of(x), (Parts{{3, 7}, {3, 4}}));
  x = by_columns * x - A * (2 * x);
  EXPECT_EQ(parts_of(x), (Parts{{-17, -37}, {-14, -25}}));
  x.slice(1, 2, -1) = by_rows * x;
  EXPECT_EQ(parts_of(x), (Parts{{-199, -91}, {-142, -81}}));
  EXPECT_EQ(dense_of(A.tangent(0)), (Values{1, 0, 0, 0}));
  EXPECT_TRUE(refuses([&] { A* DualVector<double>(device(), 2, 3); }, {"tangents differ"}));
  EXPECT_TRUE(refuses([&] { by_rows* DualVector<double>(device(), 5, 1); }, {"5"}));
  EXPECT_TRUE(refuses([&] { DualSparseMatrix<double>(A.pattern(), x); }, {"4 entries", "2 values"}));
}

}  // namespace
}  // namespace spargo::test
