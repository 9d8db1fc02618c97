#include "solver/exact_solver.hpp"

#include "core/log.hpp"
#include "direct/checked_calls.hpp"
#include "direct/wide_columns.hpp"
#include "graph/fill_estimate.hpp"
#include "krylov/direct.hpp"
#include "solver/solver.hpp"

namespace spargo::detail {
namespace {

/// A few rounds of multigrid take about as long as factors do for this many multiplications, for each
/// nonzero.
constexpr double multiplications_like_iterating = 2e4;

bool is_dear_to_factor(const Matrix& matrix, offset_t columns) {
  const double limit =
      multiplications_like_iterating * static_cast<double>(columns) * static_cast<double>(matrix.entries());
  if (std::pow(matrix.rows(), 3) / 6 <= limit) return false;
  return estimated_multiplications(graph_of(*sent_to(matrix.structure(), host_queue()))) > limit;
}

}  // namespace

ExactSolver::ExactSolver(MatrixPtr matrix, offset_t columns, const Options& options)
    : matrix_(std::move(matrix)), settings_(factor_settings(options)) {
  settings_.options.precision = FactorPrecision::double_;
  if (matrix_->rows() == matrix_->cols() && is_dear_to_factor(*matrix_, columns)) {
    wide_ = widened_on(matrix_->queue(), matrix_);
    iterative_ = set_up(wide_, options, nullptr);
  } else {
    factors();
  }
}

const Factorisation& ExactSolver::factors() const {
  return *factors_.get([&] { return checked_factorise(matrix_, settings_.options); });
}

bool ExactSolver::solve_by_iterating(const Block& b, const Block& x) const {
  const RoughSolve iterate = [&](const Block& in, const Block& out) {
    const Block unknowns{constant_array(wide_->queue(), wide_->type(), in.rows * in.cols, 0), in.rows,
                         in.cols};
    detail::solve(*iterative_, Mode::plain, in, unknowns);
    for (offset_t j = 0; j < in.cols; ++j) evaluate(column_of(out, j), column_of(unknowns, j));
  };
  Accuracy worst = Accuracy::none;
  with_wide_columns(wide_->queue(), b, x, [&](const Block& in, const Block& out) {
    const std::vector<Refined> results = solve_and_refine(*wide_, iterate, {epsilon_of(Type::f64)}, in, out);
    worst = std::ranges::min(results, {}, &Refined::accuracy).accuracy;
    return true;
  });
  if (worst == Accuracy::componentwise) return true;
  try {
    factors();
    return false;
  } catch (const OutOfMemory&) {
    if (worst == Accuracy::none) throw;
    warn(
        "The factors do not fit in memory, so x is from iterations. Entries of it that are under 1e-13 of "
        "its largest may be wrong.");
    return true;
  }
}

void ExactSolver::solve(const Block& b, const Block& x) const {
  if (!factors_.if_made()) {
    check_right_sides(*matrix_, b, x);
    if (solve_by_iterating(b, x)) return;
  }
  checked_solve(factors(), Mode::plain, Refine::yes, b, x);
}

}  // namespace spargo::detail
