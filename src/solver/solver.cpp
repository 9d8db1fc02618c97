#include <spargo/solver.hpp>

#include "core/error.hpp"
#include "core/log.hpp"
#include "solver/setup.hpp"

namespace spargo {
namespace detail {

namespace {

class Inverse final : public ShapedOperator {
 public:
  explicit Inverse(const std::shared_ptr<const Setup>& setup)
      : ShapedOperator(*setup->matrix()), setup_(setup) {}

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    program.call([setup = setup_, mode, x, y] {
      // NaN from an outer method that has diverged is its failure to report, not misuse.
      if (first_not_finite(x) >= 0) return evaluate(y, x);
      evaluate(y, 0.0);
      warn_if_failed(*setup, solve(*setup, mode, x, y), "the result of inverse()");
    });
  }

  bool is_fixed() const override { return false; }

 private:
  std::shared_ptr<const Setup> setup_;
};

void check_fits(const LinearOperator& matrix, const LinearOperator& other, std::string_view name) {
  check_same_device(*matrix.queue(), *other.queue());
  check_same_split(matrix.height().split, other.height().split);
  if (other.rows() != matrix.rows() || other.cols() != matrix.cols())
    fail("{} is {} x {}, and the solver's matrix is {} x {}", name, other.rows(), other.cols(), matrix.rows(),
         matrix.cols());
}

template <class Choice>
void check_common(const Setup& setup, Choice own, std::string_view name) {
  if (setup.split() && own != from_each_rank(setup.split(), own)[0])
    fail("its {} is not that of rank 0, and all ranks must give the same", name);
}

}  // namespace

std::shared_ptr<const Setup> set_up(const OperatorPtr& matrix, const Options& options,
                                    const OperatorPtr& custom, Rows rows) {
  return together(matrix->height().split, [&] {
    if (custom) check_fits(*matrix, *custom, "the preconditioner");
    if (custom && options.precond != Precond::automatic && options.precond != Precond::custom)
      fail("the options name precond {}, and a preconditioner was also given", to_string(options.precond));
    return std::make_shared<const Setup>(matrix, options, custom, rows);
  });
}

OperatorPtr inverse_of(const std::shared_ptr<const Setup>& setup) { return std::make_shared<Inverse>(setup); }

OperatorPtr preconditioner_of(const Setup& setup) {
  const Preconditioner built = setup.whole_preconditioner();
  if (!built.op) fail("{}", built.note);
  return built.op;
}

std::shared_ptr<const Setup> updated(const Setup& old, OperatorPtr next, Reuse reuse) {
  check_common(old, reuse, "Reuse");
  check_fits(*old.matrix(), *next, "the new matrix");
  const auto sparse = std::dynamic_pointer_cast<const Stored>(next);
  if (sparse && old.sparse()) next = old.sparse()->with_values_of(sparse);
  if (!next || bool(sparse) != bool(old.sparse()))
    fail(
        "update needs a matrix with the solver's own pattern, or a part of it; make a new Solver for "
        "another");
  return std::make_shared<Setup>(next, old, reuse);
}

std::vector<Report> checked_solve(const Setup& setup, Mode mode, const Block& b, const Block& x) {
  if (b.cols != x.cols) fail("b has {} columns and x has {}", b.cols, x.cols);
  for (const auto& [name, given] : {std::pair{"b", &b}, std::pair{"the first guess", &x}}) {
    const Block block = plain_block(*given, given->order);  // A gap between columns may hold anything.
    if (const offset_t k = first_not_finite(block.values); k >= 0)
      fail("{} holds NaN or Inf at row {}, column {} (counting from 0)", name,
           (block.row_split ? block.row_split->first() : 0) + k / row_step(block) % block.rows,
           k / column_step(block) % block.cols);
  }
  return solve(setup, mode, overlap(b.values, x.values) ? copy_of(b, b.order) : b, x);
}

Report checked_solve(const Setup& setup, Mode mode, Array b, Array& x, bool x_is_view) {
  const LinearOperator& matrix = *setup.matrix();
  check_common(setup, mode, "Mode");
  check_same_split(setup.split(), b.split);
  if (b.size != matrix.rows()) fail("b has length {}, and the matrix has {} rows", b.size, matrix.rows());
  check_same_device(*matrix.queue(), *queue_of(b));
  fit_result(x, x_is_view, matrix.queue(), matrix.height(), "x");
  if (overlap(b, x)) b = evaluated(queue_of(x), b);
  return solve(setup, mode, b, x);
}

std::vector<Report> solve(const Setup& setup, Mode mode, const Block& b, const Block& x) {
  std::vector<Report> reports;
  for (offset_t j = 0; j < b.cols; ++j) {
    Array column = column_of(x, j);
    reports.push_back(checked_solve(setup, mode, column_of(b, j), column, true));
  }
  return reports;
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
  return together(setup->split(), [&] {
    return detail::checked_solve(*setup, mode, Access::inner(b), Access::inner(x), Access::is_view(x));
  });
}

template <Value T>
std::vector<Report> Solver<T>::solve(const DenseMatrix<T>& b, DenseMatrix<T>& x, Mode mode) const {
  const auto setup = inner_->get();
  return together(setup->split(),
                  [&] { return detail::checked_solve(*setup, mode, Access::inner(b), Access::inner(x)); });
}

template <Value T>
void Solver<T>::update(const Operator<T>& matrix, Reuse reuse) {
  const auto old = inner_->get();
  inner_->set(together(old->split(), [&] { return detail::updated(*old, Access::inner(matrix), reuse); }));
}

template <Value T>
Method Solver<T>::method() const {
  const auto setup = inner_->get();
  return setup->plans()[setup->first_plan()].method;
}

template <Value T>
Precond Solver<T>::precond() const {
  const auto setup = inner_->get();
  return setup->plans()[setup->first_plan()].precond;
}

template <Value T>
Operator<T> Solver<T>::preconditioner() const {
  return Access::make<Operator<T>>(detail::preconditioner_of(*inner_->get()));
}

template <Value T>
Operator<T> Solver<T>::inverse() const {
  return Access::make<Operator<T>>(detail::inverse_of(inner_->get()));
}

#define SPARGO_INSTANTIATE(T) template class Solver<T>;
SPARGO_FOR_EACH_VALUE(SPARGO_INSTANTIATE)
#undef SPARGO_INSTANTIATE

}  // namespace spargo
