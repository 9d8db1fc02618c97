#include <spargo/dense_matrix.hpp>

#include "core/error.hpp"
#include "vector/block.hpp"
#include "vector/linear_operator.hpp"

namespace spargo {

using detail::Access;

template <Value T>
DenseMatrix<T>::DenseMatrix(const Device& device, std::int64_t rows, std::int64_t cols, T value, Order order)
    : inner_(make_block(Access::queue(device), detail::type_of<T>, rows, cols, order)) {
  entries() = value;
}

template <Value T>
DenseMatrix<T>::DenseMatrix(const Device& device, std::int64_t rows, std::int64_t cols,
                            std::span<const T> values, Order order)
    : inner_(make_block(Access::queue(device), detail::type_of<T>, rows, cols, order)) {
  entries().from_host(values);
}

template <Value T>
DenseMatrix<T>::DenseMatrix(const DenseBlock<T>& block, Order order)
    : inner_(copy_of(Access::inner(block), order)) {}

template <Value T>
DenseMatrix<T>& DenseMatrix<T>::operator=(const DenseMatrix& other) {
  if (this == &other) return *this;
  if (!inner_.values.memory) {
    inner_ = copy_of(other.inner_, other.order());
  } else if (rows() != other.rows() || cols() != other.cols()) {
    detail::fail("the shapes differ: {} x {} is assigned to {} x {}", other.rows(), other.cols(), rows(),
                 cols());
  } else {
    copy_block(inner_, other.inner_);
  }
  return *this;
}

template <Value T>
DenseMatrix<T> DenseMatrix<T>::over(Vector<T>& entries, std::int64_t rows, std::int64_t cols, Order order) {
  const detail::Array& values = Access::inner(entries);
  queue_of(values);
  std::int64_t count = 0;
  if (rows < 0 || cols < 0 || __builtin_mul_overflow(rows, cols, &count) || count != values.size)
    detail::fail("a vector of length {} cannot be a {} x {} matrix", values.size, rows, cols);
  if (!is_contiguous(values))
    detail::fail("a matrix needs contiguous entries, and these have stride {}", values.stride);
  return DenseMatrix(detail::Block{own_part(values), rows, cols, order});
}

template <Value T>
void DenseMatrix<T>::multiply(T alpha, const Vector<T>& x, T beta, Vector<T>& y, Mode mode) const {
  y = Access::make<Expression<T>>(
      scaled_sum(alpha, product(in_mode(inner_, mode), Access::inner(x)), beta, Access::inner(y)));
}

#define SPARGO_INSTANTIATE(T) template class DenseMatrix<T>;
SPARGO_FOR_EACH_VALUE(SPARGO_INSTANTIATE)
#undef SPARGO_INSTANTIATE

}  // namespace spargo
