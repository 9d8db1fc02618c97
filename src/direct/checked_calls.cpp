#include "direct/checked_calls.hpp"

#include <spargo/factorization.hpp>

#include "core/error.hpp"
#include "direct/wide_columns.hpp"

namespace spargo {
namespace detail {
namespace {

/// Calls work(b, x) with blocks of one column.
template <class Work>
void on_vectors(const Matrix& matrix, const Array& b, Array& x, bool x_is_view, const Work& work) {
  if (b.size != matrix.rows()) fail("b has length {}, and the matrix has {} rows", b.size, matrix.rows());
  check_same_split(nullptr, b.split);
  check_same_device(*matrix.queue(), *queue_of(b));
  fit_result(x, x_is_view, matrix.queue(), matrix.height(), "x");
  const Array result = make_array(queue_of(x), x.type, x.size);
  work(as_block(contiguous_on(queue_of(b), b)), as_block(result));
  evaluate(x, result);
}

}  // namespace

FactorisationPtr checked_factorise(const MatrixPtr& matrix, const DirectOptions& options) {
  if (matrix->rows() != matrix->cols())
    fail("the matrix is {} x {}, and only a square one can be factored", matrix->rows(), matrix->cols());
  matrix->check_finite();
  return factorise(matrix, {options});
}

FactorisationPtr refactored(const Factorisation& old, const MatrixPtr& next) {
  check_same_device(*old.matrix()->queue(), *next->queue());
  const MatrixPtr matrix = on_structure_of(*old.matrix(), next);
  if (!matrix)
    fail("refactor needs a matrix with the factors' own pattern, or a part of it; factor another anew");
  matrix->check_finite();
  return factorise(matrix, old.settings(), &old);
}

void check_right_sides(const Matrix& matrix, const Block& b, const Block& x) {
  if (b.rows != matrix.rows()) fail("b has {} rows, and the matrix has {}", b.rows, matrix.rows());
  if (x.rows != b.rows || x.cols != b.cols)
    fail("b is {} x {}, and x is {} x {}", b.rows, b.cols, x.rows, x.cols);
  if (const auto place = first_not_finite(b))
    fail("b holds NaN or Inf at row {}, column {} (counting from 0)", place->first, place->second);
}

void checked_solve(const Factorisation& factors, Mode mode, Refine refine, const Block& b, const Block& x) {
  check_right_sides(*factors.matrix(), b, x);
  if (refine == Refine::no) return factors.solve_once(mode, b, x);
  const offset_t failed = factors.solve(mode, b, x, false);
  if (failed < 0) return;
  const std::string which = b.cols == 1 ? "this b" : fmt::format("column {} of b", failed);
  const std::vector<std::int64_t>& zeros = factors.facts().zero_pivots;
  if (zeros.empty())
    throw SingularMatrix(fmt::format(
        "refinement found no solution for {}: the matrix is singular to working precision, or x overflows",
        which));
  throw SingularMatrix(
      fmt::format("the matrix is singular, with {} zero pivot{}, the first in row {} (counting from 0), and "
                  "{} has no solution",
                  zeros.size(), zeros.size() == 1 ? "" : "s", zeros[0], which));
}

void checked_half_solve(const Factorisation& factors, Triangle triangle, const Block& b, const Block& x) {
  check_right_sides(*factors.matrix(), b, x);
  factors.solve_half(triangle, b, x);
}

}  // namespace detail

using detail::Access, detail::Block;

template <Value T>
Factorization<T>::Factorization(const SparseMatrix<T>& matrix, const DirectOptions& options)
    : inner_(detail::checked_factorise(Access::inner(matrix), options)) {}

template <Value T>
void Factorization<T>::solve(const Vector<T>& b, Vector<T>& x, Mode mode, Refine refine) const {
  detail::on_vectors(
      *inner_->matrix(), Access::inner(b), Access::inner(x), Access::is_view(x),
      [&](const Block& in, const Block& out) { checked_solve(*inner_, mode, refine, in, out); });
}

template <Value T>
void Factorization<T>::solve(const DenseMatrix<T>& b, DenseMatrix<T>& x, Mode mode, Refine refine) const {
  checked_solve(*inner_, mode, refine, Access::inner(b), Access::inner(x));
}

template <Value T>
void Factorization<T>::solve_half(Triangle triangle, const Vector<T>& b, Vector<T>& x) const {
  detail::on_vectors(
      *inner_->matrix(), Access::inner(b), Access::inner(x), Access::is_view(x),
      [&](const Block& in, const Block& out) { checked_half_solve(*inner_, triangle, in, out); });
}

template <Value T>
void Factorization<T>::solve_half(Triangle triangle, const DenseMatrix<T>& b, DenseMatrix<T>& x) const {
  checked_half_solve(*inner_, triangle, Access::inner(b), Access::inner(x));
}

template <Value T>
void Factorization<T>::refactor(const SparseMatrix<T>& matrix) {
  inner_ = refactored(*inner_, Access::inner(matrix));
}

template <Value T>
Device Factorization<T>::device() const {
  return Access::make<Device>(inner_->queue());
}

template <Value T>
Factor Factorization<T>::kind() const {
  return inner_->facts().kind;
}

template <Value T>
Ordering Factorization<T>::ordering() const {
  return inner_->facts().ordering;
}

template <Value T>
std::int64_t Factorization<T>::entries() const {
  return inner_->facts().entries;
}

template <Value T>
std::vector<std::int64_t> Factorization<T>::zero_pivots() const {
  return inner_->facts().zero_pivots;
}

template <Value T>
std::vector<std::int64_t> Factorization<T>::perturbed_pivots() const {
  return inner_->facts().perturbed_pivots;
}

template <Value T>
SignedLog<T> Factorization<T>::slogdet() const {
  const detail::LogDeterminant found = inner_->log_determinant();
  if constexpr (detail::is_complex_type<T>) {
    return {T(found.sign), found.log_abs};
  } else {
    return {static_cast<T>(found.sign.real()), found.log_abs};
  }
}

template <Value T>
Inertia Factorization<T>::inertia() const {
  return inner_->inertia();
}

template <Value T>
double Factorization<T>::condition() const {
  return inner_->condition();
}

template <Value T>
SparseMatrix<T> Factorization<T>::selected_inverse() const {
  return Access::make<SparseMatrix<T>>(inner_->selected_inverse());
}

template <Value T>
SparseFactors<T> Factorization<T>::factors() const {
  const auto [lower, diagonal, upper] = inner_->matrices();
  detail::FactorOrder order = inner_->order();
  return {Access::make<SparseMatrix<T>>(lower), Access::make<SparseMatrix<T>>(diagonal),
          Access::make<SparseMatrix<T>>(upper), std::move(order.row_order),
          std::move(order.column_order),        std::move(order.row_scale),
          std::move(order.column_scale)};
}

template <Value T>
Operator<T> Factorization<T>::inverse() const {
  return Access::make<Operator<T>>(detail::inverse_by(inner_, detail::IfUnsolved::warn));
}

#define SPARGO_INSTANTIATE(T) template class Factorization<T>;
SPARGO_FOR_EACH_VALUE(SPARGO_INSTANTIATE)
#undef SPARGO_INSTANTIATE

}  // namespace spargo
