#include "dual/derivative.hpp"

#include "core/error.hpp"

#include "sparse/assembly.hpp"
#include "sparse/triangular/triangular.hpp"

namespace spargo {
namespace detail {

struct PullbackState {
  std::shared_ptr<const Assembly> assembly;
  Array x;
  std::shared_ptr<const Setup> setup;
  std::shared_ptr<const Triangular> triangular;  ///< Instead of a set-up.
  bool diagonal_apart = false;
};

namespace {

/// Over the entries: those that a triangular solve reads.
Term is_read(const Triangular& solver, bool diagonal_apart) {
  const Structure& structure = *solver.matrix()->structure();
  const Term row = as_array(rows_of_entries(structure.row_start(), structure.entries())),
             column = as_array(structure.column());
  const int with_diagonal = solver.diagonal().memory && !diagonal_apart ? 1 : 0;
  return solver.triangle() == Triangle::lower ? less(column - row, with_diagonal)
                                              : less(row - column, with_diagonal);
}

/// Checks b and x, and gives an empty x its zeros. The result has b's parts in memory of its own.
DualArray right_sides(const LinearOperator& matrix, int count, const DualArray& b, DualArray& x) {
  if (b.value.size != matrix.rows())
    fail("b has length {}, and the matrix has {} rows", b.value.size, matrix.rows());
  count = common_count(count, b.count);
  check_same_split(matrix.height().split, b.value.split);
  if (is_unsized(x.value))
    x = zero_duals(x.value.memory ? queue_of(x.value) : matrix.queue(), matrix.type(), matrix.height(),
                   count);
  check_same_split(b.value.split, x.value.split);
  if (x.value.size != matrix.rows())
    fail("x has length {}, and should have length {}", x.value.size, matrix.rows());
  if (count != 0 && count != x.count)
    fail("the numbers of tangents differ: A and b have {}, and x has {}", count, x.count);
  check_same_device(*matrix.queue(), *queue_of(x.value));
  DualArray sides = allocate_duals(queue_of(x.value), matrix.type(), matrix.height(), x.count);
  dual_assign(sides, DualTerm(b), false);
  return sides;
}

void subtract(DualArray& sides, const DualTerm& change) {
  if (change.count() > 0) dual_assign(sides, dual_combine(Op::sub, DualTerm(sides), change), false);
}

void solve_triangle(const Triangular& solver, bool diagonal_apart, const MatrixPtr& matrix,
                    const DualArray& values, const DualArray& diagonal, const DualArray& b, DualArray& x) {
  check_is_solvers(solver.matrix().get(), matrix);
  const bool has_diagonal = diagonal.value.size > 0;
  if (has_diagonal && (!diagonal_apart || any(not_equal(diagonal.value, solver.diagonal()))))
    fail(
        "the solver was not given this diagonal's values; first call solver.update(A.value(), "
        "diagonal.value())");
  DualArray sides = right_sides(solver, common_count(values.count, diagonal.count), b, x);
  solver.apply_many(Mode::plain, parts_of(sides, 0, 1), parts_of(x, 0, 1));
  if (values.count > 0) {
    const DualArray read = in_memory(
        solver.queue(), dual_where(is_read(solver, diagonal_apart), DualTerm(values), DualTerm(Term(0))));
    subtract(sides, dual_product(matrix, read, DualTerm(x.value)));
  }
  if (has_diagonal) subtract(sides, dual_combine(Op::mul, DualTerm(diagonal), DualTerm(x.value)));
  solver.apply_many(Mode::plain, parts_of(sides, 1, x.count), parts_of(x, 1, x.count));
}

std::shared_ptr<const PullbackState> checked(PullbackState state, const SparseOperator* matrix) {
  if (matrix && matrix->height().split) fail("a distributed solve needs an mpi::Pullback");
  if (!matrix || !holds(*matrix->own_block()->structure(), *state.assembly->structure))
    fail("a Pullback needs the pattern of the solver's own sparse matrix");
  if (state.x.size != matrix->rows())
    fail("x has length {}, and the matrix has {} rows", state.x.size, matrix->rows());
  state.x = evaluated(matrix->queue(), state.x);
  return std::make_shared<const PullbackState>(std::move(state));
}

}  // namespace

// The own blocks are enough to show a matrix that the solver was not told of.
void check_is_solvers(const SparseOperator* own, const SparseOperatorPtr& given) {
  if (own == given.get()) return;
  if (own) check_same_split(own->height().split, given->height().split);
  const MatrixPtr a = own ? own->own_block() : nullptr,
                  b = a ? on_structure_of(*a, given->own_block()) : nullptr;
  if (!b || any(not_equal(a->values(), b->values())))
    fail("the solver does not have this dual matrix's values; first call solver.update(A.value())");
}

Term gradient_on(const Structure& structure, const Array& lambda, const Array& x) {
  return -at_positions(lambda, as_array(rows_of_entries(structure.row_start(), structure.entries()))) *
         conj(at_positions(x, as_array(structure.column())));
}

std::vector<Adjoint> solve_adjoints(const Setup& setup, const Block& of_x) {
  const LinearOperator& matrix = *setup.given();
  Block lambdas{constant_array(matrix.queue(), matrix.type(), dense_size(of_x.rows, of_x.cols), 0), of_x.rows,
                of_x.cols};
  lambdas.row_split = setup.given_split();
  std::vector<Adjoint> adjoints;
  for (Report& report : solve(setup, Mode::adjoint, of_x, lambdas, shares_for_derivatives(setup, of_x))) {
    // x has no part in a declared null space, so that part of the loss's derivative has no effect.
    if (report.reason != Reason::inconsistent) warn_if_failed(setup, report, "a gradient");
    adjoints.push_back(
        {evaluated(matrix.queue(), column_of(lambdas, std::ssize(adjoints))), std::move(report)});
  }
  return adjoints;
}

DualReport solve_forward(const Setup& setup, int count,
                         const std::function<DualTerm(const DualTerm& x)>& times, const DualArray& b,
                         DualArray& x) {
  return together(setup.given_split(), [&] {
    DualArray sides = right_sides(*setup.given(), count, b, x);
    DualReport report{solve(setup, Mode::plain, sides.value, x.value), {}};
    if (count > 0) subtract(sides, times(DualTerm(x.value)));
    for (int k = 0; k < x.count; ++k)
      if (const offset_t row = first_not_finite(tangent_of(sides, k)); row >= 0)
        fail("tangent {} of b or of A holds NaN or Inf in row {} (counting from 0)", k, row);
    const Block changes = parts_of(sides, 1, x.count);
    report.tangents =
        solve(setup, Mode::plain, changes, parts_of(x, 1, x.count), shares_for_derivatives(setup, changes));
    for (const Report& tangent : report.tangents) warn_if_failed(setup, tangent, "a tangent");
    return report;
  });
}

namespace {

std::vector<Adjoint> solve_adjoints(const Triangular& triangular, const Block& of_x) {
  const QueuePtr& queue = triangular.queue();
  const Block lambdas = make_block(queue, triangular.type(), of_x.rows, of_x.cols, of_x.order);
  triangular.apply_many(Mode::adjoint, of_x, lambdas);
  Report report;
  report.reason = Reason::converged;
  report.method = Method::direct;
  report.precond = Precond::none;
  report.device = queue->context().info().name;
  std::vector<Adjoint> adjoints(of_x.cols);
  for (offset_t j = 0; j < of_x.cols; ++j) adjoints[j] = {evaluated(queue, column_of(lambdas, j)), report};
  return adjoints;
}

template <Value T>
std::vector<Gradient<T>> gradients_of(const PullbackState& state, const Block& of_x) {
  const auto& [assembly, x, setup, triangular, diagonal_apart] = state;
  if (of_x.rows != x.size) fail("the gradient for x has length {}, and x has length {}", of_x.rows, x.size);
  const QueuePtr& queue = queue_of(x);
  check_same_device(*queue, *queue_of(of_x.values));
  std::vector<Gradient<T>> gradients;
  for (const auto& [lambda, report] :
       setup ? detail::solve_adjoints(*setup, of_x) : solve_adjoints(*triangular, of_x)) {
    const Term all = gradient_on(*assembly->structure, lambda, x);
    const Array values = evaluated(queue, setup ? all : where(is_read(*triangular, diagonal_apart), all, 0));
    Gradient<T>& gradient = gradients.emplace_back();
    gradient.b = Access::make<Vector<T>>(lambda, false);
    gradient.values = Access::make<Vector<T>>(in_given_order(*assembly, values), false);
    if (diagonal_apart) gradient.diagonal = Access::make<Expression<T>>(-lambda * conj(x));
    gradient.report = report;
  }
  return gradients;
}

}  // namespace
}  // namespace detail

using detail::Access;

bool DualReport::converged() const {
  return value.converged() && std::all_of(tangents.begin(), tangents.end(), std::mem_fn(&Report::converged));
}

template <Value T>
DualReport solve(const Solver<T>& solver, const std::type_identity_t<DualSparseMatrix<T>>& A,
                 const std::type_identity_t<DualVector<T>>& b, DualVector<T>& x) {
  const auto setup = Access::inner(solver)->get();
  check_is_solvers(setup->given_sparse(), Access::inner(A.value()));
  const auto times = [&](const detail::DualTerm& value) {
    return dual_product(Access::inner(A.value()), Access::inner(A), value);
  };
  return detail::solve_forward(*setup, A.tangents(), times, Access::inner(b), Access::inner(x));
}

template <Value T>
DualReport solve(const Solver<T>& solver, const std::type_identity_t<DualVector<T>>& b, DualVector<T>& x) {
  return detail::solve_forward(*Access::inner(solver)->get(), 0, nullptr, Access::inner(b), Access::inner(x));
}

template <Value T>
void solve(const TriangularSolver<T>& solver, const std::type_identity_t<DualSparseMatrix<T>>& A,
           const std::type_identity_t<DualVector<T>>& b, DualVector<T>& x, const DualVector<T>& diagonal) {
  detail::solve_triangle(*Access::inner(solver), Access::has_diagonal_apart(solver), Access::inner(A.value()),
                         Access::inner(A), Access::inner(diagonal), Access::inner(b), Access::inner(x));
}

template <Value T>
Pullback<T>::Pullback(const Solver<T>& solver, const Pattern& pattern, const Vector<T>& x) {
  const auto setup = Access::inner(solver)->get();
  inner_ = detail::checked({Access::inner(pattern), Access::inner(x), setup, nullptr}, setup->given_sparse());
}

template <Value T>
Pullback<T>::Pullback(const TriangularSolver<T>& solver, const Pattern& pattern, const Vector<T>& x)
    : inner_(detail::checked({Access::inner(pattern), Access::inner(x), nullptr, Access::inner(solver),
                              Access::has_diagonal_apart(solver)},
                             Access::inner(solver)->matrix().get())) {}

template <Value T>
Gradient<T> Pullback<T>::gradient(const Vector<T>& of_x) const {
  const detail::Array& given = Access::inner(of_x);
  return std::move(detail::gradients_of<T>(*inner_, as_block(contiguous_on(queue_of(given), given))).front());
}

template <Value T>
std::vector<Gradient<T>> Pullback<T>::gradients(const DenseMatrix<T>& of_x) const {
  return detail::gradients_of<T>(*inner_, Access::inner(of_x));
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define SPARGO_INSTANTIATE(T)                                                                          \
  template DualReport solve<T>(const Solver<T>&, const DualSparseMatrix<T>&, const DualVector<T>&,     \
                               DualVector<T>&);                                                        \
  template DualReport solve<T>(const Solver<T>&, const DualVector<T>&, DualVector<T>&);                \
  template void solve<T>(const TriangularSolver<T>&, const DualSparseMatrix<T>&, const DualVector<T>&, \
                         DualVector<T>&, const DualVector<T>&);                                        \
  template class Pullback<T>;
// NOLINTEND(bugprone-macro-parentheses)
SPARGO_FOR_EACH_VALUE(SPARGO_INSTANTIATE)
#undef SPARGO_INSTANTIATE

}  // namespace spargo
