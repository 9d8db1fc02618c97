#pragma once

#include <spargo/factor_options.hpp>
#include <spargo/sparse_matrix.hpp>

namespace spargo {
namespace detail {
class Factorisation;
}

/// The determinant is sign · exp(log_abs). A singular matrix has 0 and −∞.
template <Value T>
struct SignedLog {
  T sign;
  double log_abs;
};

/// Entry (i, j) of L D U is entry (row_order[i], column_order[j]) of diag(row_scale) A diag(column_scale).
/// Cholesky has no scaling, and U = Lᴴ. The others have ones on the diagonal of L. D is the identity but for
/// LDL.
template <Value T>
struct SparseFactors {
  SparseMatrix<T> L, D, U;
  std::vector<std::int64_t> row_order, column_order;
  std::vector<double> row_scale, column_scale;
};

/// The Cholesky, LDL or LU factors of a square matrix. They are made and used on its device. Many threads may
/// solve at once. A copy keeps the old factors when this one is refactored.
template <Value T>
class Factorization {
 public:
  /// A singular matrix is no error. Factors that would not fit on a GPU are made on the host, with a warning.
  /// Throws OutOfMemory, before the work, where they would not fit there.
  explicit Factorization(const SparseMatrix<T>& matrix, const DirectOptions& options = {});

  /// b and x may be the same. An empty x is given the right length. Throws where refinement fails, as it does
  /// for a singular matrix and a b that has no solution.
  void solve(const Vector<T>& b, Vector<T>& x, Mode mode = Mode::plain, Refine refine = Refine::yes) const;
  void solve(const DenseMatrix<T>& b, DenseMatrix<T>& x, Mode mode = Mode::plain,
             Refine refine = Refine::yes) const;

  /// One triangle, with the order and the scaling on its side, so that A⁻¹ b = upper(D⁻¹ lower(b)). With
  /// Cholesky, the lower one whitens b, and the upper one turns white noise into a sample with covariance
  /// A⁻¹.
  void solve_half(Triangle triangle, const Vector<T>& b, Vector<T>& x) const;
  void solve_half(Triangle triangle, const DenseMatrix<T>& b, DenseMatrix<T>& x) const;

  /// New values on the same pattern, or a part of it, with no new analysis. After an error the old factors
  /// stay.
  void refactor(const SparseMatrix<T>& matrix);

  /// Where the factors are: on the matrix's device, unless they needed the host's memory or its pivoting.
  Device device() const;
  Factor kind() const;
  Ordering ordering() const;
  /// The numbers that the factors store.
  std::int64_t entries() const;
  /// The rows whose pivots were at rounding level after scaling. There are none unless A is about singular.
  std::vector<std::int64_t> zero_pivots() const;
  /// The rows whose pivots were raised. Refinement makes up for them, and nothing below depends on them.
  std::vector<std::int64_t> perturbed_pivots() const;

  SignedLog<T> slogdet() const;
  /// Throws for LU, and for a complex symmetric matrix.
  Inertia inertia() const;
  /// An estimate of the condition number in the 1-norm, from a few solves.
  double condition() const;
  /// A⁻¹ on the pattern of Aᵀ and the diagonal. Its transpose is the gradient of log |det A|.
  SparseMatrix<T> selected_inverse() const;
  /// Copies.
  SparseFactors<T> factors() const;
  /// Solves with the present factors, also as the preconditioner for a matrix that has changed since.
  Operator<T> inverse() const;

 private:
  std::shared_ptr<const detail::Factorisation> inner_;
};

}  // namespace spargo
