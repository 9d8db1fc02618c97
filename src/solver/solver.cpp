#include "solver/solver.hpp"

#include <spargo/solver.hpp>

#include "core/error.hpp"
#include "solver/inverse.hpp"
#include "solver/rehearsal.hpp"

namespace spargo {
namespace detail {
namespace {

void check_fits(const LinearOperator& matrix, const LinearOperator& other, std::string_view name) {
  check_same_device(*matrix.queue(), *other.queue());
  check_same_split(matrix.height().split, other.height().split);
  if (other.rows() != matrix.rows() || other.cols() != matrix.cols())
    fail("{} is {} x {}, and the solver's matrix is {} x {}", name, other.rows(), other.cols(), matrix.rows(),
         matrix.cols());
}

template <class Enum>
void check_same_on_all_ranks(const Setup& setup, Enum own, std::string_view name) {
  if (own != from_each_rank(setup.given_split(), own)[0])
    fail("its {} is not that of rank 0, and all ranks must give the same", name);
}

void check_sides(const Setup& setup, Mode mode, const Array& b, Array& x, bool x_is_view) {
  const LinearOperator& matrix = *setup.given();
  check_same_on_all_ranks(setup, mode, "Mode");
  check_same_split(setup.given_split(), b.split);
  if (b.size != matrix.rows()) fail("b has length {}, and the matrix has {} rows", b.size, matrix.rows());
  check_same_device(*matrix.queue(), *queue_of(b));
  fit_result(x, x_is_view, matrix.queue(), matrix.height(), "x");
}

}  // namespace

void check_all_finite(const Block& given, std::string_view name) {
  const Block block = plain_block(given, given.order);  // A gap between columns may hold anything.
  const offset_t position = first_not_finite(block.values);
  if (position < 0) return;
  const offset_t first_row = block.row_split ? block.row_split->first() : 0;
  fail("{} holds NaN or Inf at row {}, column {} (counting from 0)", name,
       first_row + position / row_step(block) % block.rows, position / column_step(block) % block.cols);
}

std::shared_ptr<const Setup> set_up(const OperatorPtr& matrix, const Options& options,
                                    const OperatorPtr& custom, Rows rows) {
  return together(matrix->height().split, [&] {
    if (custom) check_fits(*matrix, *custom, "the preconditioner");
    const bool names_precond = options.precond != Precond::automatic && options.precond != Precond::custom;
    if (custom && names_precond)
      fail("the options name precond {}, and a preconditioner was also given", to_string(options.precond));
    const std::future<void> compiling = custom ? std::future<void>() : start_compiling_for(*matrix, options);
    return std::make_shared<const Setup>(matrix, options, custom, rows);
  });
}

OperatorPtr preconditioner_of(const Setup& setup) {
  const Preconditioner built = setup.whole_preconditioner();
  if (!built.op) fail("{}", built.note);
  if (!setup.repartitioning()) return built.op;
  return together(setup.given_split(), [&] { return setup.repartitioning()->outward(built.op); });
}

std::shared_ptr<const Setup> updated(const Setup& old, OperatorPtr next, Reuse reuse) {
  check_same_on_all_ranks(old, reuse, "Reuse");
  check_fits(*old.given(), *next, "the new matrix");
  const SparseOperator* old_sparse = old.given_sparse();
  const auto next_sparse = std::dynamic_pointer_cast<const SparseOperator>(next);
  const bool is_same_kind = bool(old_sparse) == bool(next_sparse);
  if (old_sparse && next_sparse) next = old_sparse->with_values_of(next_sparse);
  if (!is_same_kind || !next)
    fail(
        "update needs a matrix with the solver's own pattern, or a part of it; make a new Solver for "
        "another");
  return std::make_shared<Setup>(next, old, reuse);
}

std::vector<Report> checked_solve(const Setup& setup, Mode mode, const Block& b, const Block& x,
                                  std::span<const double> shares_of_atol) {
  if (b.cols != x.cols) fail("b has {} columns and x has {}", b.cols, x.cols);
  check_all_finite(b, "b");
  check_all_finite(x, "the first guess");
  if (b.cols == 0) return {};
  Array first_x = column_of(x, 0);
  check_sides(setup, mode, column_of(b, 0), first_x, true);
  return solve(setup, mode, overlap(b.values, x.values) ? copy_of(b, b.order) : b, x, shares_of_atol);
}

Report checked_solve(const Setup& setup, Mode mode, Array b, Array& x, bool x_is_view) {
  check_sides(setup, mode, b, x, x_is_view);
  if (overlap(b, x)) b = evaluated(queue_of(x), b);
  return solve(setup, mode, b, x);
}

}  // namespace detail

using detail::Access;

template <Value T>
Solver<T>::Solver(const Operator<T>& matrix, const Options& options)
    : inner_(std::make_shared<detail::SolverState>(detail::set_up(Access::inner(matrix), options, nullptr))) {
}

template <Value T>
Solver<T>::Solver(const Operator<T>& matrix, const Operator<T>& preconditioner, const Options& options)
    : inner_(std::make_shared<detail::SolverState>(
          detail::set_up(Access::inner(matrix), options, Access::inner(preconditioner)))) {}

template <Value T>
Report Solver<T>::solve(const Vector<T>& b, Vector<T>& x, Mode mode) const {
  const auto setup = inner_->get();
  return together(setup->given_split(), [&] {
    return detail::checked_solve(*setup, mode, Access::inner(b), Access::inner(x), Access::is_view(x));
  });
}

template <Value T>
std::vector<Report> Solver<T>::solve(const DenseMatrix<T>& b, DenseMatrix<T>& x, Mode mode) const {
  const auto setup = inner_->get();
  return together(setup->given_split(),
                  [&] { return detail::checked_solve(*setup, mode, Access::inner(b), Access::inner(x)); });
}

template <Value T>
void Solver<T>::update(const Operator<T>& matrix, Reuse reuse) {
  const auto old = inner_->get();
  inner_->set(
      together(old->given_split(), [&] { return detail::updated(*old, Access::inner(matrix), reuse); }));
}

template <Value T>
Method Solver<T>::method() const {
  return inner_->get()->next_plan().method;
}

template <Value T>
Precond Solver<T>::precond() const {
  return inner_->get()->next_plan().precond;
}

template <Value T>
Operator<T> Solver<T>::preconditioner() const {
  return Access::make<Operator<T>>(detail::preconditioner_of(*inner_->get()));
}

template <Value T>
Operator<T> Solver<T>::inverse() const {
  return Access::make<Operator<T>>(detail::inverse_of(inner_->get(), detail::OnFailure::warn));
}

#define SPARGO_INSTANTIATE(T) template class Solver<T>;
SPARGO_FOR_EACH_VALUE(SPARGO_INSTANTIATE)
#undef SPARGO_INSTANTIATE

}  // namespace spargo
