#include "precond/incomplete.hpp"
#include "precond/row_blocks.hpp"

namespace spargo::detail {
namespace {

class BlockIlu final : public Analysis {
 public:
  explicit BlockIlu(const PreconditionerInput& input)
      : ilu_(diagonal_blocks(*input.csr(), input.options.block_ilu), input.options.block_ilu.multicolour,
             input.options.block_ilu.levels) {}

  Preconditioner take_values(const PreconditionerInput& input) const override {
    const MatrixPtr matrix = input.csr();
    return inverse_of_factors(ilu_.factor(*matrix), input.options.block_ilu.sweeps,
                              ilu_.note_on_fill(*matrix));
  }

 private:
  static MatrixPtr diagonal_blocks(const Matrix& matrix, const BlockIluOptions& options) {
    const offset_t size = options.size.value_or(default_subdomain_size(matrix.rows()));
    return within_blocks(matrix, block_bounds(matrix, options.offsets, size));
  }

  IncompleteLu ilu_;
};

OptionList block_ilu_options(Options& options) {
  BlockIluOptions& own = options.block_ilu;
  return {
      {"size", &own.size, from_to(1, largest_index), "The rows in a block",
       "a 64th of all, and at least 256"},
      offsets_option(own.offsets, largest_index),
      levels_option(own.levels),
      multicolour_option(own.multicolour),
      sweeps_option(own.sweeps),
  };
}

void check_block_ilu(const Options& options) {
  check_size_or_offsets("block_ilu", options.block_ilu.size, options.block_ilu.offsets);
}

}  // namespace

PreconditionerKind block_ilu_preconditioner() {
  return {.name = "block-ilu",
          .summary = "ILU(k) of each diagonal block, with the blocks solved side by side",
          .keeps_symmetry = always,
          .options = block_ilu_options,
          .check = check_block_ilu,
          .analyse = analyse_as<BlockIlu>};
}

}  // namespace spargo::detail
