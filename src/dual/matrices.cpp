#include <spargo/dual_matrix.hpp>

#include "core/error.hpp"
#include "dual/node.hpp"
#include "sparse/assembly.hpp"

namespace spargo {
namespace detail {
namespace {

DualArray assembled(const Pattern& pattern, const DualArray& given) {
  const Assembly& assembly = *Access::inner(pattern);
  check_value_count(assembly.given, given.value.size);
  const QueuePtr& queue = assembly.structure->queue();
  DualArray values = allocate_duals(queue, given.value.type, pattern.entries(), given.count);
  const auto in_order = [&](const Array& part) {
    return assembled_values(assembly, contiguous_on(queue, own_part(part)));
  };
  evaluate(values.value, in_order(given.value));
  for (int k = 0; k < given.count; ++k) evaluate(tangent_of(values, k), in_order(tangent_of(given, k)));
  return values;
}

}  // namespace
}  // namespace detail

using detail::Access;

template <Value T>
DualDenseMatrix<T>::DualDenseMatrix(const Device& device, std::int64_t rows, std::int64_t cols, int tangents,
                                    Order order)
    : entries_(device, detail::dense_size(rows, cols), tangents), rows_(rows), cols_(cols), order_(order) {}

template <Value T>
DualDenseMatrix<T>& DualDenseMatrix<T>::operator=(const DualDenseMatrix& other) {
  if (this == &other) return *this;
  if (!array().value.memory) rows_ = other.rows_, cols_ = other.cols_, order_ = other.order_;
  if (rows_ != other.rows_ || cols_ != other.cols_)
    detail::fail("the shapes differ: {} x {} is assigned to {} x {}", other.rows_, other.cols_, rows_, cols_);
  if (order_ == other.order_) {
    entries_ = other.entries_;
    return *this;
  }
  DualDenseMatrix turned(device(), rows_, cols_, other.tangents(), order_);
  copy_block(block(turned.array().value), other.block(other.array().value));
  for (int k = 0; k < other.tangents(); ++k)
    copy_block(block(tangent_of(turned.array(), k)), other.block(tangent_of(other.array(), k)));
  entries_ = turned.entries_;
  return *this;
}

template <Value T>
DualSparseMatrix<T>::DualSparseMatrix(const Pattern& pattern, const DualVector<T>& values)
    : inner_(detail::assembled(pattern, Access::inner(values))),
      value_(detail::matrix_on<T>(pattern, inner_.value)) {}

template <Value T>
SparseMatrix<T> DualSparseMatrix<T>::tangent(int k) const {
  return detail::matrix_on<T>(pattern(), evaluated(Access::queue(device()), tangent_of(inner_, k)));
}

template <Value T>
DualExpression<T> DualSparseMatrix<T>::values() const {
  return Access::make<DualExpression<T>>(tangents() > 0 ? detail::DualTerm(inner_)
                                                        : detail::dual_term_of(value_.values()));
}

#define SPARGO_INSTANTIATE(T)        \
  template class DualDenseMatrix<T>; \
  template class DualSparseMatrix<T>;
SPARGO_FOR_EACH_VALUE(SPARGO_INSTANTIATE)
#undef SPARGO_INSTANTIATE

}  // namespace spargo
