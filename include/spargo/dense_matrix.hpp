#pragma once

#include <spargo/detail/block.hpp>
#include <spargo/vector.hpp>

namespace spargo {

/// Some columns of a dense matrix, perhaps transposed, in place and for reading. It keeps the memory alive.
template <Value T>
class DenseBlock {
 public:
  DenseBlock(const DenseBlock&) = default;
  DenseBlock& operator=(const DenseBlock&) & = default;

  std::int64_t rows() const { return inner_.rows; }
  std::int64_t cols() const { return inner_.cols; }

  /// From `begin` up to, but not including, `end`.
  DenseBlock columns(std::int64_t begin, std::int64_t end) const {
    return DenseBlock(detail::columns_of(inner_, begin, end - begin));
  }
  DenseBlock transpose() const { return DenseBlock(detail::in_mode(inner_, Mode::transposed)); }
  DenseBlock adjoint() const { return DenseBlock(detail::in_mode(inner_, Mode::adjoint)); }

  /// The product, as a part of a formula. V.adjoint() * x is the dot of each column with x, in one pass.
  template <detail::Multiplicand<T> X>
  Expression<T> operator*(const X& x) const {
    return detail::Access::make<Expression<T>>(detail::product(inner_, detail::term_of(x)));
  }

 private:
  friend struct detail::Access;
  explicit DenseBlock(detail::Block block) : inner_(std::move(block)) {}
  detail::Block inner_;
};

/// A dense matrix on a device, or many columns of one length. Copying it copies the values.
template <Value T>
class DenseMatrix {
 public:
  DenseMatrix(const Device& device, std::int64_t rows, std::int64_t cols, T value = T{},
              Order order = Order::column_major);
  DenseMatrix(const Device& device, std::int64_t rows, std::int64_t cols, Order order)
      : DenseMatrix(device, rows, cols, T{}, order) {}
  /// From values on the host, in that order.
  DenseMatrix(const Device& device, std::int64_t rows, std::int64_t cols, std::span<const T> values,
              Order order = Order::column_major);
  DenseMatrix(const Device& device, std::int64_t rows, std::int64_t cols, std::initializer_list<T> values,
              Order order = Order::column_major)
      : DenseMatrix(device, rows, cols, std::span<const T>(values), order) {}
  /// A copy, in any order.
  explicit DenseMatrix(const DenseBlock<T>& block, Order order = Order::column_major);
  DenseMatrix(const DenseMatrix& other) : DenseMatrix(DenseBlock<T>(other), other.order()) {}
  DenseMatrix(DenseMatrix&& other) noexcept : inner_(std::exchange(other.inner_, {})) {}
  /// Keeps the order. The shapes must agree, unless this matrix was moved from.
  DenseMatrix& operator=(const DenseMatrix& other);
  // NOLINTNEXTLINE(performance-noexcept-move-constructor, bugprone-exception-escape): it may copy.
  DenseMatrix& operator=(DenseMatrix&& other) {
    if (inner_.values.memory) return *this = other;
    std::swap(inner_, other.inner_);
    return *this;
  }

  /// A matrix that shares a contiguous vector's entries, such as borrowed ones.
  static DenseMatrix over(Vector<T>& entries, std::int64_t rows, std::int64_t cols,
                          Order order = Order::column_major);

  std::int64_t rows() const { return inner_.rows; }
  std::int64_t cols() const { return inner_.cols; }
  Order order() const { return inner_.order; }
  Device device() const { return detail::device_of(inner_.values); }

  VectorView<T> column(std::int64_t index) { return view(detail::column_of(inner_, index)); }
  VectorView<T> row(std::int64_t index) { return view(detail::row_of(inner_, index)); }
  /// All of them, in the matrix's order.
  VectorView<T> entries() { return view(inner_.values); }
  Expression<T> column(std::int64_t index) const { return read(detail::column_of(inner_, index)); }
  Expression<T> row(std::int64_t index) const { return read(detail::row_of(inner_, index)); }
  Expression<T> entries() const { return read(inner_.values); }
  /// In the matrix's order.
  std::vector<T> to_host() const { return view(inner_.values).to_host(); }

  operator DenseBlock<T>() const { return detail::Access::make<DenseBlock<T>>(inner_); }
  DenseBlock<T> columns(std::int64_t begin, std::int64_t end) const {
    return DenseBlock<T>(*this).columns(begin, end);
  }
  DenseBlock<T> transpose() const { return DenseBlock<T>(*this).transpose(); }
  DenseBlock<T> adjoint() const { return DenseBlock<T>(*this).adjoint(); }

  template <detail::Multiplicand<T> X>
  Expression<T> operator*(const X& x) const {
    return DenseBlock<T>(*this) * x;
  }
  /// y = alpha A x + beta y. With beta = 0, y is not read.
  void multiply(T alpha, const Vector<T>& x, T beta, Vector<T>& y, Mode mode = Mode::plain) const;

 private:
  friend struct detail::Access;
  explicit DenseMatrix(detail::Block block) : inner_(std::move(block)) {}
  static VectorView<T> view(const detail::Array& array) { return detail::Access::make<VectorView<T>>(array); }
  static Expression<T> read(const detail::Array& array) { return detail::Access::make<Expression<T>>(array); }

  detail::Block inner_;
};

/// For alpha * A * x, with a number or a Scalar.
template <detail::OperandOrNumber Alpha, Value T>
requires detail::Number<Alpha> || detail::ScalarOperand<Alpha>
auto operator*(const Alpha& alpha, const DenseBlock<T>& matrix) {
  return detail::Scaled<decltype(+alpha), DenseBlock<T>>{+alpha, matrix};
}

template <detail::OperandOrNumber Alpha, Value T>
requires detail::Number<Alpha> || detail::ScalarOperand<Alpha>
auto operator*(const Alpha& alpha, const DenseMatrix<T>& matrix) { return alpha * DenseBlock<T>(matrix); }

}  // namespace spargo
