#include <spargo/triangular.hpp>

#include "core/error.hpp"
#include "sparse/triangular/triangular.hpp"

namespace spargo {
namespace detail {
namespace {

/// With no `given` diagonal, that of the matrix.
std::shared_ptr<const Triangular> checked_triangular(const MatrixPtr& matrix, Triangle triangle,
                                                     Diagonal kind, const Array* given) {
  if (matrix->rows() != matrix->cols())
    fail("the matrix is {} x {}, and a triangular solve needs a square one", matrix->rows(), matrix->cols());
  if (kind == Diagonal::unit) return std::make_shared<Triangular>(matrix, triangle, Array{});
  if (given && given->size != matrix->rows())
    fail("the diagonal has length {}, and the matrix has {} rows", given->size, matrix->rows());
  const Array diagonal = given && given->size > 0 ? evaluated(matrix->queue(), *given) : matrix->diagonal();
  if (const offset_t row = first_true(equal(diagonal, 0)); row >= 0)
    throw SingularTriangle(fmt::format(
        "the triangle is singular: its diagonal is zero or missing in row {} (counting from 0)", row));
  return std::make_shared<Triangular>(matrix, triangle, diagonal);
}

MatrixPtr on_pattern_of(const Triangular& old, const MatrixPtr& next) {
  MatrixPtr matrix = on_structure_of(*old.matrix(), next);
  if (!matrix)
    fail("update needs a matrix with the solver's own pattern; make a new TriangularSolver for another");
  return matrix;
}

}  // namespace
}  // namespace detail

using detail::Access;

template <Value T>
TriangularSolver<T>::TriangularSolver(const SparseMatrix<T>& matrix, Triangle triangle, Diagonal diagonal)
    : inner_(detail::checked_triangular(Access::inner(matrix), triangle, diagonal, nullptr)) {}

template <Value T>
TriangularSolver<T>::TriangularSolver(const SparseMatrix<T>& matrix, Triangle triangle,
                                      const Vector<T>& diagonal)
    : inner_(detail::checked_triangular(Access::inner(matrix), triangle, Diagonal::stored,
                                        &Access::inner(diagonal))),
      diagonal_apart_(true) {}

template <Value T>
void TriangularSolver<T>::update(const SparseMatrix<T>& matrix) {
  const detail::Array& old = inner_->diagonal();
  inner_ = detail::checked_triangular(detail::on_pattern_of(*inner_, Access::inner(matrix)),
                                      inner_->triangle(), old.memory ? Diagonal::stored : Diagonal::unit,
                                      diagonal_apart_ ? &old : nullptr);
}

template <Value T>
void TriangularSolver<T>::update(const SparseMatrix<T>& matrix, const Vector<T>& diagonal) {
  inner_ = detail::checked_triangular(detail::on_pattern_of(*inner_, Access::inner(matrix)),
                                      inner_->triangle(), Diagonal::stored, &Access::inner(diagonal));
  diagonal_apart_ = true;
}

template <Value T>
void TriangularSolver<T>::solve(const Vector<T>& b, Vector<T>& x, Mode mode) const {
  if (b.size() != inner_->rows())
    detail::fail("b has length {}, and the matrix has {} rows", b.size(), inner_->rows());
  detail::Array side = Access::inner(b), &answer = Access::inner(x);
  fit_result(answer, Access::is_view(x), inner_->queue(), side.size, "x");
  if (!same(side, answer) && overlap(side, answer)) side = evaluated(queue_of(answer), side);
  inner_->apply(mode, side, answer);
}

template <Value T>
void TriangularSolver<T>::solve(const DenseMatrix<T>& b, DenseMatrix<T>& x, Mode mode) const {
  if (b.rows() != inner_->rows() || x.rows() != b.rows() || x.cols() != b.cols())
    detail::fail("the matrix has {} rows, b is {} x {} and x is {} x {}", inner_->rows(), b.rows(), b.cols(),
                 x.rows(), x.cols());
  const detail::Block &sides = Access::inner(b), &answers = Access::inner(x);
  const bool must_copy = &b != &x && overlap(sides.values, answers.values);
  inner_->apply_many(mode, must_copy ? copy_of(sides, sides.order) : sides, answers);
}

template <Value T>
std::int64_t TriangularSolver<T>::levels() const {
  return inner_->levels();
}

template <Value T>
TriangularSolver<T>::operator Operator<T>() const {
  return Access::make<Operator<T>>(detail::OperatorPtr(inner_));
}

#define SPARGO_INSTANTIATE(T) template class TriangularSolver<T>;
SPARGO_FOR_EACH_VALUE(SPARGO_INSTANTIATE)
#undef SPARGO_INSTANTIATE

}  // namespace spargo
