// The inverses of small diagonal blocks, kept as a sparse matrix, so that a use is one product.

#include "kernels/launch.hpp"
#include "kernels/scan.hpp"
#include "precond/factor_pattern.hpp"
#include "precond/preconditioner.hpp"
#include "precond/row_blocks.hpp"
#include "sparse/nodes.hpp"

#include <fmt/core.h>

namespace spargo::dialect {
template <class V>
struct BlockJacobiKernels {
  SPARGO_KERNEL_FILE("precond/block_jacobi", V);
#include "precond/block_jacobi.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

/// The structure in which each diagonal block is dense.
StructurePtr dense_blocks(const Buffer<offset_t>& bounds, offset_t rows) {
  const QueuePtr& queue = bounds.queue();
  const Array block_of_row = as_array(rows_of_entries(bounds, rows));
  const Array first_column = at_positions(as_array(bounds), block_of_row);
  const Array end_column = at_positions(slice(as_array(bounds), 1, bounds.size() - 1), block_of_row);
  const auto row_start = Buffer<offset_t>::zeros(queue, rows + 1);
  const Array starts = slice(as_array(row_start), 0, rows);
  evaluate(starts, end_column - first_column);
  exclusive_scan(row_start);

  const offset_t entries = row_start.read(rows);
  const Array row_of_entry = as_array(rows_of_entries(row_start, entries));
  const Term column =
      positions(entries) + at_positions(evaluated(queue, first_column - starts), row_of_entry);
  return std::make_shared<Structure>(rows, row_start,
                                     buffer_of<index_t>(evaluated(queue, convert(column, Type::i32))));
}

offset_t jacobi_block_size(const Matrix& matrix, const BlockJacobiOptions& options) {
  if (options.size || !options.offsets.empty()) return options.size.value_or(1);
  const int node = unknowns_per_node(matrix, matrix.is_hermitian());
  return node > 1 ? node : 4;
}

class BlockJacobi final : public Analysis {
 public:
  explicit BlockJacobi(const PreconditionerInput& input) {
    const MatrixPtr matrix = input.csr();
    const BlockJacobiOptions& options = input.options.block_jacobi;
    bounds_ = block_bounds(*matrix, options.offsets, jacobi_block_size(*matrix, options));
    blocks_ = dense_blocks(bounds_, matrix->rows());
  }

  Preconditioner take_values(const PreconditionerInput& input) const override {
    const Array values = values_on({blocks_}, *input.csr());
    const offset_t count = bounds_.size() - 1;
    with_type(values.type, [&]<class V>() {
      launch(blocks_->queue(), SPARGO_KERNEL(dialect::BlockJacobiKernels<V>, invert_blocks), count, count,
             bounds_, blocks_->row_start(), values);
    });
    const auto inverse = std::make_shared<Matrix>(blocks_, values);
    if (const offset_t entry = first_not_finite(values); entry >= 0)
      return failed(Reason::zero_pivot,
                    fmt::format("The diagonal block that holds row {} (counting from 0) is singular.",
                                inverse->place_of(entry).first));
    inverse->pack();
    return {inverse, fmt::format("There are {} blocks.", count)};
  }

 private:
  Buffer<offset_t> bounds_;
  StructurePtr blocks_;
};

OptionList block_jacobi_options(Options& options) {
  BlockJacobiOptions& own = options.block_jacobi;
  return {
      {"size", &own.size, from_to(1, LARGEST_BLOCK), "The rows in a block", "the unknowns of a node, else 4"},
      offsets_option(own.offsets, LARGEST_BLOCK),
  };
}

void check_block_jacobi(const Options& options) {
  check_size_or_offsets("block_jacobi", options.block_jacobi.size, options.block_jacobi.offsets);
}

}  // namespace

PreconditionerKind block_jacobi_preconditioner() {
  return {.name = "block-jacobi",
          .summary = "The inverses of small diagonal blocks",
          .keeps_symmetry = always,
          .options = block_jacobi_options,
          .check = check_block_jacobi,
          .analyse = analyse_as<BlockJacobi>};
}

}  // namespace spargo::detail
