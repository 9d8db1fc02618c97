#pragma once

#include <spargo/operator.hpp>
#include <spargo/pattern.hpp>

#include <string_view>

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

/// The same entries in the same order, each with its row.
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
  SparseMatrix(const Pattern& pattern, std::initializer_list<T> values)
      : SparseMatrix(pattern, std::span<const T>(values)) {}

  /// One value for each entry that the pattern was given, in that order.
  void set_values(std::span<const T> values);
  void set_values(std::initializer_list<T> values) { set_values(std::span<const T>(values)); }
  void set_values(const Vector<T>& values);

  std::int64_t rows() const { return pattern_.rows(); }
  std::int64_t cols() const { return pattern_.cols(); }
  std::int64_t entries() const { return pattern_.entries(); }
  Device device() const { return pattern_.device(); }
  const Pattern& pattern() const { return pattern_; }

  Csr<T> to_csr() const;
  Coo<T> to_coo() const;

  /// y = alpha A x + beta y. With beta = 0, y is not read.
  void multiply(T alpha, const Vector<T>& x, T beta, Vector<T>& y, Mode mode = Mode::plain) const;

  /// Their patterns take values in the order of their own to_csr().
  SparseMatrix transpose() const;
  SparseMatrix adjoint() const;
  /// Zero where a row stores no diagonal entry.
  Vector<T> diagonal() const;
  /// Whether |aᵢⱼ − aⱼᵢ| ≤ tolerance × max(|aᵢⱼ|, |aⱼᵢ|) everywhere. An entry that is not stored is zero.
  bool is_symmetric(double tolerance = 0) const;
  bool is_hermitian(double tolerance = 0) const;

  /// Packs the values for products now, as the first product otherwise does, and describes the layout.
  std::string_view pack() const;

  operator Operator<T>() const;

 private:
  friend struct detail::Access;
  explicit SparseMatrix(std::shared_ptr<const detail::Matrix> inner);

  Pattern pattern_;
  std::shared_ptr<const detail::Matrix> inner_;
};

/// The product, as a part of a formula.
template <Value T, detail::AssignableTo<T> X>
requires detail::Operand<X> Expression<T>
operator*(const SparseMatrix<T>& matrix, const X& x) {
  return detail::Access::make<Expression<T>>(
      detail::product(detail::Access::inner(matrix), detail::term_of(x)));
}

}  // namespace spargo
