#include "precond/numbering.hpp"

#include "expression/program.hpp"
#include "sparse/dominance.hpp"
#include "sparse/nodes.hpp"

namespace spargo::detail {

RenumberingPtr renumber_by_nodes(const MatrixPtr& matrix, const Options& options) {
  // It costs about 20 products, and these matrices are solved in fewer.
  if (all(less(off_diagonal_ratios(*matrix), 0.7))) return nullptr;
  const offset_t named = options.amg.block_size.value_or(options.amg.coordinates.cols());
  if (named > 0 && matrix->rows() % named != 0) return nullptr;
  return renumbering_by_nodes(
      *matrix, named > 0 ? static_cast<int>(named) : unknowns_per_node(*matrix, matrix->is_hermitian()));
}

Preconditioner in_given_numbering(Preconditioner built) {
  if (built.numbering) built.op = built.numbering->outward(built.op);
  built.numbering = nullptr;
  built.renumbered = nullptr;
  return built;
}

}  // namespace spargo::detail
