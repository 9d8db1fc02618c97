#include <spargo/sparse_matrix.hpp>

#include "core/error.hpp"
#include "sparse/assembly.hpp"
#include "sparse/many_columns.hpp"
#include "sparse/product.hpp"
#include "sparse/toolbox.hpp"

namespace spargo {
namespace detail {
namespace {

/// Memory for the caller's values, after a check of their number.
Array allocate_values(const Pattern& pattern, Type type, offset_t count) {
  check_value_count(pattern.given_entries(), count);
  return make_array(pattern.device(), type, count);
}

Pattern pattern_of(const StructurePtr& structure) {
  return Access::make<Pattern>(std::make_shared<const Assembly>(Assembly{structure, structure->entries()}));
}

const StructurePtr& structure_of(const Pattern& pattern) { return Access::inner(pattern)->structure; }

}  // namespace

Term product(const MatrixPtr& matrix, const Term& x) { return matrix->formula(Mode::plain, x); }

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
    : pattern_(detail::pattern_of(inner->structure())), inner_(std::move(inner)) {}

template <Value T>
void SparseMatrix<T>::set_values(std::span<const T> values) {
  const detail::Array given = detail::allocate_values(pattern_, detail::type_of<T>, std::ssize(values));
  detail::upload(given, values.data(), given.size);
  inner_ = assembled_matrix(*Access::inner(pattern_), given);
}

template <Value T>
void SparseMatrix<T>::set_values(const Vector<T>& values) {
  const detail::Array given = detail::allocate_values(pattern_, detail::type_of<T>, values.size());
  detail::evaluate(given, own_part(Access::inner(values)));
  inner_ = assembled_matrix(*Access::inner(pattern_), given);
}

template <Value T>
Csr<T> SparseMatrix<T>::to_csr() const {
  const detail::Structure& structure = *inner_->structure();
  return {structure.row_start().to_host(), structure.column().to_host(), values().to_host()};
}

template <Value T>
Csc<T> SparseMatrix<T>::to_csc() const {
  Csr<T> transposed = transpose().to_csr();
  return {std::move(transposed.row_offsets), std::move(transposed.columns), std::move(transposed.values)};
}

template <Value T>
Coo<T> SparseMatrix<T>::to_coo() const {
  return {pattern_.row_ids().to_host(), inner_->structure()->column().to_host(), values().to_host()};
}

template <Value T>
Expression<T> SparseMatrix<T>::values() const {
  return Access::make<Expression<T>>(inner_->values());
}

template <Value T>
SparseMatrix<T> SparseMatrix<T>::from_dense(const DenseBlock<T>& dense) {
  return SparseMatrix(detail::from_dense(Access::inner(dense)));
}

template <Value T>
DenseMatrix<T> SparseMatrix<T>::to_dense(Order order) const {
  return Access::make<DenseMatrix<T>>(detail::to_dense(*inner_, order));
}

template <Value T>
void SparseMatrix<T>::multiply(T alpha, const Vector<T>& x, T beta, Vector<T>& y, Mode mode) const {
  y = Access::make<Expression<T>>(
      scaled_sum(alpha, inner_->formula(mode, Access::inner(x)), beta, Access::inner(y)));
}

template <Value T>
void SparseMatrix<T>::multiply(T alpha, const DenseMatrix<T>& x, T beta, DenseMatrix<T>& y, Mode mode) const {
  const detail::Block input = checked_columns(*inner_, mode, Access::inner(x), Access::inner(y));
  multiply_many(alpha, inner_->in_mode(mode), input, beta, Access::inner(y));
}

template <Value T>
DenseMatrix<T> SparseMatrix<T>::operator*(const DenseMatrix<T>& x) const {
  auto y =
      Access::make<DenseMatrix<T>>(make_block(inner_->queue(), inner_->type(), rows(), x.cols(), x.order()));
  multiply(1, x, 0, y);
  return y;
}

template <Value T>
void SparseMatrix<T>::jacobi_sweep(const Vector<T>& b, const Vector<T>& x, Vector<T>& next,
                                   Real<T> omega) const {
  if (rows() != cols())
    detail::fail("a Jacobi sweep needs a square matrix, and this one is {} x {}", rows(), cols());
  const Expression<T> residual = b - *this * x;
  next = x + omega * (residual / Access::make<Expression<T>>(inner_->divisors()));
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
SparseMatrix<T> SparseMatrix<T>::lower(std::int64_t offset) const {
  return SparseMatrix(band_of(*inner_, -detail::largest_index, offset));
}

template <Value T>
SparseMatrix<T> SparseMatrix<T>::upper(std::int64_t offset) const {
  return SparseMatrix(band_of(*inner_, offset, detail::largest_index));
}

template <Value T>
SparseMatrix<T> SparseMatrix<T>::scaled(const Vector<T>& row_factors, const Vector<T>& column_factors) const {
  return SparseMatrix(detail::scaled(*inner_, &Access::inner(row_factors), &Access::inner(column_factors)));
}

template <Value T>
SparseMatrix<T> SparseMatrix<T>::scaled_rows(const Vector<T>& factors) const {
  return SparseMatrix(detail::scaled(*inner_, &Access::inner(factors), nullptr));
}

template <Value T>
SparseMatrix<T> SparseMatrix<T>::scaled_columns(const Vector<T>& factors) const {
  return SparseMatrix(detail::scaled(*inner_, nullptr, &Access::inner(factors)));
}

template <Value T>
SparseMatrix<T> SparseMatrix<T>::permuted(const Indices& row_order, const Indices& column_order) const {
  return SparseMatrix(detail::permuted(*inner_, row_order, column_order));
}

template <Value T>
SparseMatrix<T>::Multiple::operator SparseMatrix() const {
  const Vector<T> values = alpha_ * matrix_.values();
  return SparseMatrix(
      std::make_shared<const detail::Matrix>(matrix_.inner_->structure(), Access::inner(values)));
}

template <Value T>
SparseMatrix<T> SparseMatrix<T>::added(const Multiple& a, const Multiple& b, Real<T> sign) {
  return SparseMatrix(sum_of(a.alpha_, *a.matrix_.inner_, sign * b.alpha_, *b.matrix_.inner_));
}

template <Value T>
SparseMatrix<T> SparseMatrix<T>::times(const SparseMatrix& other) const {
  return SparseMatrix(product_of(*inner_, *other.inner_));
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
void SparseMatrix<T>::pack() const {
  inner_->pack();
}

template <Value T>
void SparseMatrix<T>::renumber_inside() {
  const auto [pattern, matrix] = with_renumbered_products(pattern_, *inner_);
  matrix->pack();
  pattern_ = pattern;
  inner_ = matrix;
}

template <Value T>
SparseMatrix<T>::operator Operator<T>() const {
  return Access::make<Operator<T>>(detail::OperatorPtr(inner_));
}

ProductPlan::ProductPlan(const Pattern& a, const Pattern& b)
    : a_(a),
      b_(b),
      product_(detail::pattern_of(
          product_structure(*detail::structure_of(a), *detail::structure_of(b), sizeof(float)))) {}

template <Value T>
SparseMatrix<T> ProductPlan::multiply(const SparseMatrix<T>& a, const SparseMatrix<T>& b) const {
  for (const auto& [name, planned, given] : {std::tuple{"first", &a_, &a}, std::tuple{"second", &b_, &b}}) {
    const detail::Structure &ours = *detail::structure_of(*planned),
                            &theirs = *detail::structure_of(given->pattern());
    check_same_device(*ours.queue(), *theirs.queue());
    if (!same_positions(ours, theirs))
      detail::fail("the {} matrix does not have the pattern that the plan was made for", name);
  }
  return Access::make<SparseMatrix<T>>(
      product_on(detail::structure_of(product_), *Access::inner(a), *Access::inner(b)));
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define SPARGO_INSTANTIATE(T)     \
  template class SparseMatrix<T>; \
  template SparseMatrix<T> ProductPlan::multiply(const SparseMatrix<T>&, const SparseMatrix<T>&) const;
// NOLINTEND(bugprone-macro-parentheses)
SPARGO_FOR_EACH_VALUE(SPARGO_INSTANTIATE)
#undef SPARGO_INSTANTIATE

}  // namespace spargo
