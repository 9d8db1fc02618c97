#include "mpi/split_assembly.hpp"

namespace spargo::mpi {
namespace {

using detail::Access, detail::Array;

template <class Fill>
detail::SplitMatrixPtr with_values(const Pattern& pattern, detail::Type type, std::int64_t count,
                                   const Fill& fill) {
  const detail::SplitAssembly& assembly = *Access::inner(pattern);
  return together(assembly.structure->rows, [&] {
    detail::check_value_count(assembly.given, count);
    Array given = make_array(assembly.structure->queue(), type, count);
    fill(given);
    return assembly.matrix(std::move(given));
  });
}

}  // namespace

template <Value T>
SparseMatrix<T>::SparseMatrix(const Pattern& pattern)
    : pattern_(pattern),
      inner_(with_values(pattern, detail::type_of<T>, pattern.given_entries(),
                         [](const Array& given) { evaluate(given, 0); })) {}

template <Value T>
SparseMatrix<T>::SparseMatrix(detail::SplitMatrixPtr inner)
    : pattern_(pattern_on(inner->structure())), inner_(std::move(inner)) {}

template <Value T>
void SparseMatrix<T>::set_values(std::span<const T> values) {
  inner_ = with_values(pattern_, detail::type_of<T>, std::ssize(values),
                       [&](const Array& given) { upload(given, values.data(), given.size); });
}

template <Value T>
void SparseMatrix<T>::set_values(const Vector<T>& values) {
  inner_ = with_values(pattern_, detail::type_of<T>, values.size(),
                       [&](const Array& given) { evaluate(given, own_part(Access::inner(values))); });
}

template <Value T>
Csr<T> SparseMatrix<T>::to_csr() const {
  const auto [columns, matrix] = inner_->strip();
  return {matrix->structure()->row_start().to_host(),
          columns.global(to_list(as_array(matrix->structure()->column()))),
          detail::buffer_of<T>(matrix->values()).to_host()};
}

template <Value T>
spargo::SparseMatrix<T> SparseMatrix<T>::local_block() const {
  return Access::make<spargo::SparseMatrix<T>>(inner_->own_block());
}

template <Value T>
Expression<T> SparseMatrix<T>::times(const detail::Term& x) const {
  return Access::make<Expression<T>>(inner_->formula(Mode::plain, x));
}

template <Value T>
void SparseMatrix<T>::multiply(T alpha, const Vector<T>& x, T beta, Vector<T>& y, Mode mode) const {
  together(inner_->structure()->rows, [&] {
    y = Access::make<Expression<T>>(
        scaled_sum(alpha, inner_->formula(mode, Access::inner(x)), beta, Access::inner(y)));
  });
}

template <Value T>
void SparseMatrix<T>::jacobi_sweep(const Vector<T>& b, const Vector<T>& x, Vector<T>& next,
                                   Real<T> omega) const {
  together(inner_->structure()->rows,
           [&] { next = x + omega * ((b - *this * x) / Access::make<Expression<T>>(inner_->divisors())); });
}

template <Value T>
SparseMatrix<T> SparseMatrix<T>::in_mode(Mode mode) const {
  return SparseMatrix(together(inner_->structure()->rows, [&] { return inner_->in_mode(mode); }));
}

template <Value T>
Vector<T> SparseMatrix<T>::diagonal() const {
  return Access::make<Vector<T>>(together(inner_->structure()->rows, [&] { return inner_->diagonal(); }),
                                 false);
}

template <Value T>
SparseMatrix<T>::operator Operator<T>() const {
  return Access::make<Operator<T>>(detail::OperatorPtr(inner_));
}

#define SPARGO_INSTANTIATE(T) template class SparseMatrix<T>;
SPARGO_FOR_EACH_VALUE(SPARGO_INSTANTIATE)
#undef SPARGO_INSTANTIATE

}  // namespace spargo::mpi
