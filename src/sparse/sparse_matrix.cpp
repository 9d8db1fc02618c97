#include <spargo/sparse_matrix.hpp>

#include "core/error.hpp"
#include "sparse/assembly.hpp"
#include "sparse/matrix.hpp"

namespace spargo {
namespace detail {
namespace {

/// Room for the caller's values, after a check of their number.
Array room_for_values(const Pattern& pattern, Type type, offset_t count) {
  if (count != pattern.given_entries())
    fail("the pattern was given {} entries, and there are {} values", pattern.given_entries(), count);
  return make_array(pattern.device(), type, count);
}

MatrixPtr with_values(const Pattern& pattern, const Array& given) {
  const Assembly& assembly = *Access::inner(pattern);
  return std::make_shared<Matrix>(assembly.structure, assembled_values(assembly, given));
}

template <class T>
std::vector<T> values_on_host(const Matrix& matrix) {
  return Access::make<Vector<T>>(matrix.values(), true).to_host();
}

}  // namespace

Term product(const MatrixPtr& matrix, const Term& x) { return leaf_term(matrix, x); }

}  // namespace detail

using detail::Access;

template <Value T>
SparseMatrix<T>::SparseMatrix(const Pattern& pattern) : pattern_(pattern) {
  const Vector<T> zeros(device(), entries());
  inner_ = std::make_shared<detail::Matrix>(Access::inner(pattern)->structure, Access::inner(zeros));
}

template <Value T>
SparseMatrix<T>::SparseMatrix(const Pattern& pattern, std::span<const T> values) : pattern_(pattern) {
  set_values(values);
}

template <Value T>
SparseMatrix<T>::SparseMatrix(detail::MatrixPtr inner)
    : pattern_(Access::make<Pattern>(std::make_shared<const detail::Assembly>(
          detail::Assembly{inner->structure(), inner->values().size}))),
      inner_(std::move(inner)) {}

template <Value T>
void SparseMatrix<T>::set_values(std::span<const T> values) {
  const detail::Array given = detail::room_for_values(pattern_, detail::type_of<T>, std::ssize(values));
  detail::upload(given, values.data(), given.size);
  inner_ = detail::with_values(pattern_, given);
}

template <Value T>
void SparseMatrix<T>::set_values(const Vector<T>& values) {
  const detail::Array given = detail::room_for_values(pattern_, detail::type_of<T>, values.size());
  detail::evaluate(given, Access::inner(values));
  inner_ = detail::with_values(pattern_, given);
}

template <Value T>
Csr<T> SparseMatrix<T>::to_csr() const {
  const detail::Structure& structure = *inner_->structure();
  return {structure.row_start().to_host(), structure.column().to_host(), detail::values_on_host<T>(*inner_)};
}

template <Value T>
Coo<T> SparseMatrix<T>::to_coo() const {
  const detail::Structure& structure = *inner_->structure();
  return {detail::rows_of_entries(structure.row_start(), entries()).to_host(), structure.column().to_host(),
          detail::values_on_host<T>(*inner_)};
}

template <Value T>
void SparseMatrix<T>::multiply(T alpha, const Vector<T>& x, T beta, Vector<T>& y, Mode mode) const {
  const auto product = alpha * Access::make<Expression<T>>(inner_->formula(mode, Access::inner(x)));
  y = beta == T{} ? product : product + beta * y;
}

template <Value T>
SparseMatrix<T> SparseMatrix<T>::transpose() const {
  return SparseMatrix(inner_->in_mode(Mode::transposed));
}

template <Value T>
SparseMatrix<T> SparseMatrix<T>::adjoint() const {
  return SparseMatrix(inner_->in_mode(Mode::adjoint));
}

template <Value T>
Vector<T> SparseMatrix<T>::diagonal() const {
  return Access::make<Vector<T>>(inner_->diagonal(), false);
}

template <Value T>
bool SparseMatrix<T>::is_symmetric(double tolerance) const {
  return inner_->equals_its(Mode::transposed, tolerance);
}

template <Value T>
bool SparseMatrix<T>::is_hermitian(double tolerance) const {
  return inner_->equals_its(Mode::adjoint, tolerance);
}

template <Value T>
std::string_view SparseMatrix<T>::pack() const {
  return inner_->packed().name();
}

template <Value T>
SparseMatrix<T>::operator Operator<T>() const {
  return Access::make<Operator<T>>(detail::OperatorPtr(inner_));
}

#define SPARGO_INSTANTIATE(T) template class SparseMatrix<T>;
SPARGO_FOR_EACH_VALUE(SPARGO_INSTANTIATE)

}  // namespace spargo
