#include <spargo/dense_matrix.hpp>

#include "core/error.hpp"
#include "core/types.hpp"

namespace spargo {
namespace {

std::int64_t entry_count(std::int64_t rows, std::int64_t cols) {
  std::int64_t count = 0;
  if (rows < 0 || cols < 0 || __builtin_mul_overflow(rows, cols, &count))
    detail::fail("a dense matrix cannot be {} x {}", rows, cols);
  return count;
}

}  // namespace

template <Value T>
DenseMatrix<T>::DenseMatrix(const Device& device, std::int64_t rows, std::int64_t cols, T value)
    : rows_(rows), cols_(cols), inner_(device, entry_count(rows, cols), value) {}

template <Value T>
DenseMatrix<T>::DenseMatrix(const Device& device, std::int64_t rows, std::int64_t cols,
                            std::span<const T> values)
    : DenseMatrix(detail::make_array(device, detail::type_of<T>, entry_count(rows, cols)), rows, cols) {
  inner_.from_host(values);
}

template <Value T>
DenseMatrix<T>::DenseMatrix(detail::Array values, std::int64_t rows, std::int64_t cols)
    : rows_(rows), cols_(cols), inner_(detail::Access::make<Vector<T>>(std::move(values), false)) {}

template <Value T>
DenseMatrix<T>::DenseMatrix(DenseMatrix&& other) noexcept
    : rows_(std::exchange(other.rows_, 0)),
      cols_(std::exchange(other.cols_, 0)),
      inner_(std::move(other.inner_)) {}

template <Value T>
DenseMatrix<T>& DenseMatrix<T>::operator=(const DenseMatrix& other) {
  if (this == &other) return *this;
  if (detail::Access::inner(inner_).memory && (rows_ != other.rows_ || cols_ != other.cols_))
    detail::fail("the shapes differ: {} x {} is assigned to {} x {}", other.rows_, other.cols_, rows_, cols_);
  inner_ = other.inner_;
  rows_ = other.rows_;
  cols_ = other.cols_;
  return *this;
}

template <Value T>
VectorView<T> DenseMatrix<T>::column(std::int64_t index) {
  if (index < 0 || index >= cols_) detail::fail("there is no column {} among {}", index, cols_);
  return detail::Access::make<VectorView<T>>(
      detail::slice(detail::Access::inner(inner_), index * rows_, rows_));
}

template <Value T>
Vector<T> DenseMatrix<T>::column(std::int64_t index) const {
  return const_cast<DenseMatrix&>(*this).column(index);
}

#define SPARGO_INSTANTIATE(T) template class DenseMatrix<T>;
SPARGO_FOR_EACH_VALUE(SPARGO_INSTANTIATE)

}  // namespace spargo
