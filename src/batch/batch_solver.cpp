#include "batch/batch.hpp"
#include "core/error.hpp"
#include "vector/block.hpp"

namespace spargo {
namespace detail {
namespace {

/// One system after the other. `systems` is -1 for any number.
Array checked_rows(const BatchAnalysis& analysis, const Block& block, offset_t systems, offset_t length,
                   std::string_view name) {
  check_same_device(*analysis.queue(), *queue_of(block.values));
  if (block.cols != length) fail("{} has {} columns, and a system needs {}", name, block.cols, length);
  if (systems >= 0 && block.rows != systems)
    fail("{} has {} rows, and there are {} systems", name, block.rows, systems);
  return plain_block(block, Order::row_major).values;
}

Array checked_values(const BatchAnalysis& analysis, const Block& values) {
  return checked_rows(analysis, values, -1, analysis.assembly().given, "values");
}

/// Calls solve(b, x).
template <class T, class Solve>
BatchSolution<T> solved_with(const BatchAnalysis& analysis, const DenseBlock<T>& b, offset_t systems,
                             const Solve& solve) {
  const offset_t rows = analysis.assembly().structure->rows();
  const Array sides = checked_rows(analysis, Access::inner(b), systems, rows, "b");
  BatchSolution<T> solution{DenseMatrix<T>(analysis.device(), systems, rows, Order::row_major), {}};
  solution.reports = solve(sides, Access::inner(solution.x).values);
  return solution;
}

}  // namespace
}  // namespace detail

using detail::Access;

template <Value T>
BatchSolver<T>::BatchSolver(const SparseMatrix<T>& matrix, const BatchOptions& options)
    : inner_(std::make_shared<detail::FactoredBatch>(detail::FactoredBatch{
          std::make_shared<detail::BatchAnalysis>(matrix.pattern(), *Access::inner(matrix), options)})) {}

template <Value T>
void BatchSolver<T>::update(const DenseBlock<T>& values) {
  const detail::Array checked = detail::checked_values(*inner_->analysis, Access::inner(values));
  inner_ = std::make_shared<detail::FactoredBatch>(factor_batch(inner_->analysis, values.rows(), checked));
}

template <Value T>
BatchSolution<T> BatchSolver<T>::solve(const DenseBlock<T>& b, Mode mode) const {
  if (inner_->systems == 0 && b.rows() > 0)
    detail::fail("the batch has no systems; give it their values with update");
  return detail::solved_with(*inner_->analysis, b, inner_->systems,
                             [&](const detail::Array& sides, const detail::Array& x) {
                               return solve_factored(*inner_, mode, sides, x);
                             });
}

template <Value T>
BatchSolution<T> BatchSolver<T>::solve_with(const DenseBlock<T>& values, const DenseBlock<T>& b,
                                            Mode mode) const {
  const detail::BatchAnalysis& analysis = *inner_->analysis;
  const detail::Array checked = detail::checked_values(analysis, Access::inner(values));
  return detail::solved_with(analysis, b, values.rows(),
                             [&](const detail::Array& sides, const detail::Array& x) {
                               return factor_and_solve(analysis, values.rows(), checked, mode, sides, x);
                             });
}

#define SPARGO_INSTANTIATE(T) template class BatchSolver<T>;
SPARGO_FOR_EACH_VALUE(SPARGO_INSTANTIATE)
#undef SPARGO_INSTANTIATE

}  // namespace spargo
