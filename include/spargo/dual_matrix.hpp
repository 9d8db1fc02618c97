#pragma once

#include <spargo/dual_vector.hpp>
#include <spargo/sparse_matrix.hpp>

namespace spargo {
namespace detail {

/// `values` are the matrix's own with their tangents, or empty for a constant.
DualTerm dual_product(const std::shared_ptr<const Matrix>& matrix, const DualArray& values,
                      const DualTerm& x);

template <class X, class T>
concept DualMultiplicand = (DualOperand<X> && DualAssignableTo<X, T>) || Multiplicand<X, T>;

}  // namespace detail

/// A dense matrix of dual numbers. Copying it copies them.
template <Value T>
class DualDenseMatrix {
 public:
  /// Zeros.
  DualDenseMatrix(const Device& device, std::int64_t rows, std::int64_t cols, int tangents,
                  Order order = Order::column_major);
  /// Those values, in their order, with zero tangents.
  DualDenseMatrix(const DenseMatrix<T>& values, int tangents)
      : DualDenseMatrix(values.device(), values.rows(), values.cols(), tangents, values.order()) {
    entries_.value() = values.entries();
  }
  DualDenseMatrix(const DualDenseMatrix&) = default;
  DualDenseMatrix(DualDenseMatrix&&) noexcept = default;
  /// Keeps the order. The shapes must agree, and so must the numbers of tangents unless the other has none.
  DualDenseMatrix& operator=(const DualDenseMatrix& other);

  std::int64_t rows() const { return rows_; }
  std::int64_t cols() const { return cols_; }
  int tangents() const { return entries_.tangents(); }
  Order order() const { return order_; }
  Device device() const { return entries_.device(); }

  /// In place: assigning to the result changes this matrix.
  DenseMatrix<T> value() { return detail::Access::make<DenseMatrix<T>>(block(array().value)); }
  DenseMatrix<T> tangent(int k) {
    return detail::Access::make<DenseMatrix<T>>(block(tangent_of(array(), k)));
  }
  DenseBlock<T> value() const { return detail::Access::make<DenseBlock<T>>(block(array().value)); }
  DenseBlock<T> tangent(int k) const {
    return detail::Access::make<DenseBlock<T>>(block(tangent_of(array(), k)));
  }

  /// All of them, in the matrix's order.
  DualVectorView<T> entries() { return entries_.range(0, entries_.size()); }
  DualExpression<T> entries() const { return +entries_; }
  FlatView<T> flat() { return entries_.flat(); }

  /// The product with a dual or plain vector, in one pass over the matrix.
  template <detail::DualMultiplicand<T> X>
  DualExpression<T> operator*(const X& x) const {
    return detail::Access::make<DualExpression<T>>(
        dual_product(block(array().value), tangents(), array().pitch, detail::dual_term_of(x)));
  }

 private:
  const detail::DualArray& array() const { return detail::Access::inner(entries_); }
  detail::Block block(const detail::Array& part) const { return {part, rows_, cols_, order_}; }

  DualVector<T> entries_;
  std::int64_t rows_, cols_;
  Order order_;
};

/// A Pattern with dual values. A copy shares them until they are next set.
template <Value T>
class DualSparseMatrix {
 public:
  /// One for each entry that the pattern was given, in that order. Repeats add up.
  DualSparseMatrix(const Pattern& pattern, const DualVector<T>& values);
  /// A constant.
  DualSparseMatrix(const SparseMatrix<T>& constant) : value_(constant) {}

  /// The number of tangents may change.
  void set_values(const DualVector<T>& values) { *this = DualSparseMatrix(pattern(), values); }

  std::int64_t rows() const { return value_.rows(); }
  std::int64_t cols() const { return value_.cols(); }
  int tangents() const { return inner_.count; }
  const Pattern& pattern() const { return value_.pattern(); }
  Device device() const { return value_.device(); }

  /// What a Solver is set up with.
  const SparseMatrix<T>& value() const { return value_; }
  /// A copy, on the same pattern.
  SparseMatrix<T> tangent(int k) const;
  /// In the order of to_csr(), for reading.
  DualExpression<T> values() const;

  /// The product with a dual or plain vector, in one pass over the matrix.
  template <detail::DualMultiplicand<T> X>
  DualExpression<T> operator*(const X& x) const {
    return detail::Access::make<DualExpression<T>>(
        dual_product(detail::Access::inner(value_), inner_, detail::dual_term_of(x)));
  }

 private:
  friend struct detail::Access;
  detail::DualArray inner_;
  SparseMatrix<T> value_;
};

// A plain matrix times a dual vector.
template <Value T, detail::DualOperand X>
requires detail::DualAssignableTo<X, T> DualExpression<T>
operator*(const SparseMatrix<T>& matrix, const X& x) { return DualSparseMatrix<T>(matrix) * x; }

template <Value T, detail::DualOperand X>
requires detail::DualAssignableTo<X, T> DualExpression<T>
operator*(const DenseBlock<T>& matrix, const X& x) {
  return detail::Access::make<DualExpression<T>>(
      dual_product(detail::Access::inner(matrix), 0, 0, detail::dual_term_of(x)));
}

template <Value T, detail::DualOperand X>
requires detail::DualAssignableTo<X, T> DualExpression<T>
operator*(const DenseMatrix<T>& matrix, const X& x) { return DenseBlock<T>(matrix) * x; }

}  // namespace spargo
