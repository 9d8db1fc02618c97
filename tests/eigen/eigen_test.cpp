#include <spargo/eigen.hpp>

#include "assembled.hpp"

#include <Eigen/SparseLU>

namespace spargo::test {
namespace {

using Sparse = Eigen::SparseMatrix<double>;

template <class Matrix = Sparse>
Matrix in_eigen(const Triplets& matrix) {
  using T = typename Matrix::Scalar;
  const std::vector<T> values = narrowed<T>(matrix.value);
  std::vector<Eigen::Triplet<T>> entries;
  entries.reserve(values.size());
  for (std::size_t k = 0; k < values.size(); ++k)
    entries.emplace_back(matrix.row[k], matrix.column[k], values[k]);
  Matrix made(matrix.rows, matrix.cols);
  made.setFromTriplets(entries.begin(), entries.end());
  return made;
}

template <class AnySolver, class Given>
void expect_solves(const Given& given, const Sparse& whole) {
  AnySolver solver(given);
  ASSERT_EQ(solver.info(), Eigen::Success) << solver.lastErrorMessage();
  const Eigen::MatrixXd B = Eigen::MatrixXd::Random(whole.rows(), 3), X = solver.solve(B);
  EXPECT_EQ(solver.info(), Eigen::Success);
  EXPECT_LT((whole * X - B).norm(), 1e-8 * B.norm());
}

TEST(Eigen, TakesEitherOrderUncompressedMatricesMapsAndExpressions) {
  const Sparse A = in_eigen(generated("convdiff3d:5"));
  Eigen::SparseMatrix<double, Eigen::RowMajor> by_rows = A, loose = A;
  loose.reserve(Eigen::VectorXi::Constant(A.rows(), 3));
  ASSERT_FALSE(loose.isCompressed());
  const Eigen::Map<const Sparse> map(A.rows(), A.cols(), A.nonZeros(), A.outerIndexPtr(), A.innerIndexPtr(),
                                     A.valuePtr());
  expect_solves<eigen::BiCGSTAB<Sparse>>(A, A);
  expect_solves<eigen::BiCGSTAB<Sparse>>(by_rows, A);
  expect_solves<eigen::BiCGSTAB<Sparse>>(loose, A);
  expect_solves<eigen::SparseLU<Sparse>>(map, A);
  expect_solves<eigen::SparseLU<Sparse>>(2 * A.transpose(), 2 * A.transpose());
}

TEST(Eigen, ReadsTheSameTriangleAsItsNamesake) {
  const Sparse A = in_eigen(interior_of(conduction(9))), lower = A.triangularView<Eigen::Lower>();
  expect_solves<eigen::ConjugateGradient<Sparse>>(lower, A);
  expect_solves<eigen::SimplicialLLT<Sparse>>(A, A);
  expect_solves<eigen::SimplicialLDLT<Sparse, Eigen::Upper>>(lower.transpose(), A);

  using Complexes = Eigen::SparseMatrix<Complex, Eigen::RowMajor, std::int64_t>;
  std::mt19937 random(5);
  const auto H = in_eigen<Complexes>(random_system(40, true, true, random));
  const Eigen::VectorXcd b = Eigen::VectorXcd::Random(40);
  const Eigen::VectorXcd x =
      eigen::SimplicialLDLT<Complexes>(Complexes(H.triangularView<Eigen::Lower>())).solve(b);
  EXPECT_LT((H * x - b).norm(), 1e-12);
}

TEST(Eigen, FactorizesNewValuesAndNewPatterns) {
  Sparse A = in_eigen(generated("convdiff3d:3"));
  eigen::SparseLU<Sparse, Eigen::COLAMDOrdering<int>> ours;
  ours.analyzePattern(A);
  const Eigen::VectorXd b = Eigen::VectorXd::Ones(27);
  for (const int column : {0, 1, 26}) {
    A.coeffRef(0, column) -= 0.5;
    A.makeCompressed();
    ours.factorize(A);
    Eigen::SparseLU<Sparse> theirs(A);
    Eigen::VectorXd x = b;
    x = ours.solve(x);
    EXPECT_TRUE(x.isApprox(theirs.solve(b), 1e-12));
    EXPECT_TRUE((A.transpose() * ours.transpose().solve(b)).isApprox(b, 1e-12));
    EXPECT_NEAR(ours.determinant() / theirs.determinant(), 1, 1e-10);
  }
  const Sparse identity = ours.solve(A);
  EXPECT_TRUE(Eigen::MatrixXd(identity).isIdentity(1e-12));
}

TEST(Eigen, HasTheSettingsOfAnIterativeSolver) {
  const Sparse A = in_eigen(generated("poisson2d:20"));
  const Eigen::VectorXd b = Eigen::VectorXd::Ones(400);
  eigen::ConjugateGradient<Sparse, Eigen::Lower | Eigen::Upper> solver(A);
  solver.setOptions({.precond = Precond::jacobi}).setMaxIterations(3);
  Eigen::VectorXd x = solver.solve(b);
  EXPECT_TRUE(solver.info() == Eigen::NoConvergence && solver.iterations() == 3);
  solver.setMaxIterations(500).setTolerance(1e-11);
  x = solver.solveWithGuess(b, x);
  EXPECT_TRUE(solver.info() == Eigen::Success && solver.error() <= 1e-11 && (A * x - b).norm() < 1e-9);
  x = solver.solveWithGuess(b, x);
  EXPECT_EQ(solver.iterations(), 0);
}

TEST(Eigen, ASparseBFailsWhereAnyColumnDoes) {
  const Sparse A = in_eigen(generated("poisson2d:10"));
  eigen::ConjugateGradient<Sparse> solver(A);
  Sparse B(100, 40);
  B.insert(3, 0) = 1;
  const Eigen::SparseVector<double> b = B.col(0), x = solver.solve(b);
  EXPECT_LT((A * x - b).norm(), solver.tolerance());
  solver.setOptions({.precond = Precond::none, .max_iters = 2});
  const Sparse X = solver.solve(B);
  EXPECT_EQ(solver.info(), Eigen::NoConvergence);
  EXPECT_EQ(solver.reports().size(), 40U);
  EXPECT_NEAR(solver.error(), (A * X - B).norm(), 1e-12);
}

TEST(Eigen, AFailureShowsInInfoAndLeavesNoResult) {
  const Sparse indefinite = in_eigen(Triplets::from_dense({{1, 2}, {2, 1}})),
               singular = in_eigen(Triplets::from_dense({{1, 1}, {1, 1}}));
  EXPECT_EQ(eigen::SimplicialLLT<Sparse>(indefinite).info(), Eigen::NumericalIssue);
  EXPECT_EQ(eigen::SimplicialLLT<Sparse>().setOptions({.ordering = Ordering::amd}).compute(indefinite).info(),
            Eigen::NumericalIssue);
  EXPECT_EQ(eigen::SimplicialLDLT<Sparse>(indefinite).info(), Eigen::Success);
  EXPECT_EQ(eigen::BiCGSTAB<Sparse>(Sparse(2, 3)).info(), Eigen::InvalidInput);
  EXPECT_EQ(eigen::SparseLU<Sparse>(nan * singular).info(), Eigen::InvalidInput);

  eigen::SparseLU<Sparse> factors(singular);
  EXPECT_TRUE(Eigen::VectorXd(factors.solve(Eigen::VectorXd::Ones(2))).hasNaN());
  EXPECT_TRUE(factors.info() == Eigen::NumericalIssue &&
              factors.lastErrorMessage().find("singular") != std::string::npos);
  EXPECT_EQ(factors.factorize(indefinite).info(), Eigen::Success);
  EXPECT_TRUE(Eigen::VectorXd(factors.solve(Eigen::VectorXd::Constant(2, nan))).hasNaN());
  EXPECT_EQ(factors.info(), Eigen::InvalidInput);
}

TEST(Eigen, TheManual) {
  const Sparse A = in_eigen(generated("poisson2d:6")), next = 2 * A;
  const Eigen::VectorXd b = Eigen::VectorXd::Ones(36);
#include "eigen_1.cpp.inc"
  EXPECT_LT((next * x - b).norm(), 1e-12);
#include "eigen_2.cpp.inc"
  EXPECT_LT((A * x - b).norm(), 1e-9);
}

}  // namespace
}  // namespace spargo::test
