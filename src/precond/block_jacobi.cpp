// The inverses of small diagonal blocks, kept as a sparse matrix, so that a use is one product.

#include "kernels/launch.hpp"
#include "kernels/scan.hpp"
#include "precond/precond.hpp"

#include <fmt/core.h>

namespace spargo::dialect {
template <class V>
struct BlockJacobiKernels {
  SPARGO_KERNEL_FILE("precond/block_jacobi", V);
#include "precond/block_jacobi.kernel"
};
static_assert(LARGEST_BLOCK == detail::largest_jacobi_block);
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

StructurePtr full_blocks(const Buffer<offset_t>& bounds, offset_t rows) {
  const QueuePtr& queue = bounds.queue();
  const Array block = as_array(rows_of_entries(bounds, rows));
  const Array first = at_positions(as_array(bounds), block);
  const auto row_start = Buffer<offset_t>::zeros(queue, rows + 1);
  const Array starts = slice(as_array(row_start), 0, rows);
  evaluate(starts, at_positions(slice(as_array(bounds), 1, bounds.size() - 1), block) - first);
  exclusive_scan(row_start);
  const offset_t entries = row_start.read(rows);
  const Term column = positions(entries) + at_positions(evaluated(queue, first - starts),
                                                        as_array(rows_of_entries(row_start, entries)));
  return std::make_shared<Structure>(rows, row_start,
                                     buffer_of<index_t>(evaluated(queue, convert(column, Type::i32))));
}

}  // namespace

Preconditioner block_jacobi(const Matrix& matrix, const BlockJacobiOptions& options, const Analyses& kept) {
  const FactorPattern& pattern = kept.block_jacobi.get([&]() -> FactorPattern {
    const int node =
        options.size || !options.offsets.empty() ? 1 : unknowns_per_node(matrix, matrix.is_hermitian());
    const Buffer<offset_t> bounds =
        block_bounds(matrix, options.offsets, options.size.value_or(node > 1 ? node : 4));
    return {full_blocks(bounds, matrix.rows()), {}, bounds};
  });
  const Buffer<offset_t>& row_start = pattern.structure->row_start();
  const Array values = values_on(pattern, matrix);
  const offset_t blocks = pattern.blocks.size() - 1;
  with_type(matrix.type(), [&]<class V>() {
    launch(matrix.queue(), SPARGO_KERNEL(dialect::BlockJacobiKernels<V>, invert_blocks), blocks, blocks,
           pattern.blocks, row_start, values);
  });
  if (const offset_t k = first_not_finite(values); k >= 0) {
    const index_t row = rows_of_entries(row_start, values.size).read(k);
    return {nullptr, fmt::format("The diagonal block that holds row {} (counting from 0) is singular.", row)};
  }
  const auto inverse = std::make_shared<Matrix>(pattern.structure, values);
  inverse->packed();
  return {inverse, fmt::format("There are {} blocks.", blocks)};
}

}  // namespace spargo::detail
