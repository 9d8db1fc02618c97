#pragma once

#include <spargo/operator.hpp>
#include <spargo/pattern.hpp>

namespace spargo {
namespace detail {
class Matrix;
Term product(const std::shared_ptr<const Matrix>& matrix, const Term& x);
}  // namespace detail

/// A matrix on the host, with each row's columns ascending and distinct.
template <Value T>
struct Csr {
  std::vector<std::int64_t> row_offsets = {};
  std::vector<std::int32_t> columns = {};
  std::vector<T> values = {};
};

/// The same by columns, with each column's rows ascending.
template <Value T>
struct Csc {
  std::vector<std::int64_t> column_offsets = {};
  std::vector<std::int32_t> rows = {};
  std::vector<T> values = {};
};

/// The entries in the order of Csr, each with its row.
template <Value T>
struct Coo {
  std::vector<std::int32_t> row_ids = {};
  std::vector<std::int32_t> column_ids = {};
  std::vector<T> values = {};
};

/// A Pattern with values. A copy, a Solver or an Operator shares the values until they are next set, and
/// then keeps the old ones.
template <Value T>
class SparseMatrix {
 public:
  /// With all values zero.
  explicit SparseMatrix(const Pattern& pattern);
  SparseMatrix(const Pattern& pattern, std::span<const T> values);
  SparseMatrix(const Pattern& pattern, const Vector<T>& values) : pattern_(pattern) { set_values(values); }
  SparseMatrix(const Pattern& pattern, std::initializer_list<T> values)
      : SparseMatrix(pattern, std::span<const T>(values)) {}

  /// One value for each entry that the pattern was given, in that order. That is the order of values() only
  /// where those entries were sorted and distinct.
  void set_values(std::span<const T> values);
  void set_values(std::initializer_list<T> values) { set_values(std::span<const T>(values)); }
  void set_values(const Vector<T>& values);

  std::int64_t rows() const { return pattern_.rows(); }
  std::int64_t cols() const { return pattern_.cols(); }
  std::int64_t entries() const { return pattern_.entries(); }
  Device device() const { return pattern_.device(); }
  const Pattern& pattern() const { return pattern_; }

  /// On the host. On the device, CSR is pattern() with values(), and CSC is those of transpose().
  Csr<T> to_csr() const;
  Csc<T> to_csc() const;
  Coo<T> to_coo() const;
  /// On the device, in the order of to_csr(), for reading.
  Expression<T> values() const;

  /// Keeps the entries that are not zero.
  static SparseMatrix from_dense(const DenseBlock<T>& dense);
  DenseMatrix<T> to_dense(Order order = Order::column_major) const;

  /// y = alpha A x + beta y. With beta = 0, y is not read; with alpha = 0, x has no effect. With beta = 1, a
  /// matrix whose rows are nearly all empty costs only what the others cost, as it does in y += alpha * A *
  /// x.
  void multiply(T alpha, const Vector<T>& x, T beta, Vector<T>& y, Mode mode = Mode::plain) const;
  /// The same for many columns, in either order, with one read of A.
  void multiply(T alpha, const DenseMatrix<T>& x, T beta, DenseMatrix<T>& y, Mode mode = Mode::plain) const;
  /// A x, in x's order.
  DenseMatrix<T> operator*(const DenseMatrix<T>& x) const;

  /// next = x + omega (b − A x) / diagonal, in one pass; in place, two. Throws where the diagonal has a zero.
  void jacobi_sweep(const Vector<T>& b, const Vector<T>& x, Vector<T>& next, Real<T> omega = 1) const;

  // The patterns of the matrices that follow take values in the order of their own to_csr(). They keep
  // entries that come out as zero.
  SparseMatrix transpose() const;
  SparseMatrix adjoint() const;
  /// The entries with column ≤ row + offset. With an offset of -1, the diagonal is left out.
  SparseMatrix lower(std::int64_t offset = 0) const;
  /// The entries with column ≥ row + offset.
  SparseMatrix upper(std::int64_t offset = 0) const;
  /// Entry (i, j) times row_factors[i], column_factors[j] or both.
  SparseMatrix scaled(const Vector<T>& row_factors, const Vector<T>& column_factors) const;
  SparseMatrix scaled_rows(const Vector<T>& factors) const;
  SparseMatrix scaled_columns(const Vector<T>& factors) const;
  /// Entry (i, j) of the result is entry (row_order[i], column_order[j]) of this matrix.
  SparseMatrix permuted(const Indices& row_order, const Indices& column_order) const;
  SparseMatrix permuted(const Indices& order) const { return permuted(order, order); }

  /// alpha * A. It multiplies a vector with no copy of A, and otherwise becomes a SparseMatrix.
  class Multiple;
  friend Multiple operator*(T alpha, const SparseMatrix& a) { return {alpha, a}; }
  friend Multiple operator*(const SparseMatrix& a, T alpha) { return {alpha, a}; }
  friend Multiple operator-(const SparseMatrix& a) { return {T(-1), a}; }
  friend SparseMatrix operator+(const Multiple& a, const Multiple& b) { return added(a, b, 1); }
  friend SparseMatrix operator-(const Multiple& a, const Multiple& b) { return added(a, b, -1); }
  /// For many products on the same patterns, see ProductPlan.
  friend SparseMatrix operator*(const SparseMatrix& a, const SparseMatrix& b) { return a.times(b); }

  /// Zero where a row stores no diagonal entry.
  Vector<T> diagonal() const;
  /// Whether |aᵢⱼ − aⱼᵢ| ≤ tolerance × max(|aᵢⱼ|, |aⱼᵢ|) everywhere. An entry that is not stored is zero.
  bool is_symmetric(double tolerance = 0) const;
  bool is_hermitian(double tolerance = 0) const;

  /// Packs the values for products now, as the first product otherwise does.
  void pack() const;
  /// For a square matrix from a mesh that will multiply many vectors: lets those products work in a faster
  /// numbering, where one pays. Rows, columns and vectors keep theirs, and so do new values.
  void renumber_inside();

  operator Operator<T>() const;

 private:
  friend struct detail::Access;
  explicit SparseMatrix(std::shared_ptr<const detail::Matrix> inner);
  SparseMatrix(Pattern pattern, std::shared_ptr<const detail::Matrix> inner)
      : pattern_(std::move(pattern)), inner_(std::move(inner)) {}
  static SparseMatrix added(const Multiple& a, const Multiple& b, Real<T> sign);
  SparseMatrix times(const SparseMatrix& other) const;

  Pattern pattern_;
  std::shared_ptr<const detail::Matrix> inner_;
};

/// The product, as a part of a formula.
template <Value T, detail::Multiplicand<T> X>
Expression<T> operator*(const SparseMatrix<T>& matrix, const X& x) {
  return detail::Access::make<Expression<T>>(
      detail::product(detail::Access::inner(matrix), detail::term_of(x)));
}

/// For alpha * A * x with a Scalar.
template <detail::ScalarOperand Alpha, Value T>
auto operator*(const Alpha& alpha, const SparseMatrix<T>& matrix) {
  return detail::Scaled<decltype(+alpha), SparseMatrix<T>>{+alpha, matrix};
}

template <Value T>
class SparseMatrix<T>::Multiple {
 public:
  Multiple(const SparseMatrix& matrix) : alpha_(1), matrix_(matrix) {}
  Multiple(T alpha, const SparseMatrix& matrix) : alpha_(alpha), matrix_(matrix) {}

  operator SparseMatrix() const;
  template <detail::Multiplicand<T> X>
  Expression<T> operator*(const X& x) const {
    return alpha_ * (matrix_ * x);
  }

 private:
  friend class SparseMatrix;
  T alpha_;
  SparseMatrix matrix_;
};

/// A handle to the symbolic step of A × B, which depends on the patterns alone.
class ProductPlan {
 public:
  /// Throws OutOfMemory where the product's pattern does not fit.
  ProductPlan(const Pattern& a, const Pattern& b);

  /// The product's.
  const Pattern& pattern() const { return product_; }
  /// For matrices with the plan's patterns.
  template <Value T>
  SparseMatrix<T> multiply(const SparseMatrix<T>& a, const SparseMatrix<T>& b) const;

 private:
  Pattern a_, b_, product_;
};

}  // namespace spargo
