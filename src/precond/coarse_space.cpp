// The columns of Z are the near-null vectors on each block (Nicolaides, 1987), and Q = Z (Zᴴ A Z)⁻¹ Zᴴ. The
// balanced form Q + (I − Q A) M (I − A Q) is symmetric where M is (Mandel, 1993).

#include "precond/coarse_space.hpp"

#include "precond/amg/dense_inverse.hpp"
#include "precond/amg/near_null_space.hpp"
#include "ranks/split_toolbox.hpp"

#include <fmt/core.h>

namespace spargo::detail {
namespace {

class Balanced final : public ShapedOperator {
 public:
  Balanced(OperatorPtr matrix, OperatorPtr one_level, OperatorPtr basis, OperatorPtr adjoint,
           OperatorPtr coarse_solver)
      : ShapedOperator(*matrix),
        matrix_(std::move(matrix)),
        one_level_(std::move(one_level)),
        basis_(std::move(basis)),
        adjoint_(std::move(adjoint)),
        coarse_solver_(std::move(coarse_solver)) {}

  bool is_fixed() const override { return one_level_->is_fixed() && coarse_solver_->is_fixed(); }

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    const Array rest = program.temporary_like(rest_, x);
    program.assign(y, coarse_correction(program, mode, x));
    program.assign(rest, x - matrix_->formula(mode, y));
    one_level_->append(program, mode, rest, y);
    program.assign(rest, x - matrix_->formula(mode, y));
    const Term correction = coarse_correction(program, mode, rest);
    program.assign(y, y + correction);
  }

 private:
  Term coarse_correction(Program& program, Mode mode, const Array& residual) const {
    const bool is_plain = mode == Mode::plain;
    const Array b = program.temporary(coarse_b_, type(), basis_->width(), residual.columns),
                x = program.temporary_like(coarse_x_, b);
    program.assign(b, (is_plain ? adjoint_ : basis_)->formula(mode, residual));
    coarse_solver_->append(program, mode, b, x);
    return (is_plain ? basis_ : adjoint_)->formula(mode, x);
  }

  OperatorPtr matrix_, one_level_, basis_, adjoint_, coarse_solver_;
  ScratchSlot rest_, coarse_b_, coarse_x_;
};

/// A node goes with its first row.
Aggregates blocks_as_aggregates(const QueuePtr& queue, const std::vector<offset_t>& bounds, int node_size) {
  std::vector<index_t> of_node;
  index_t count = 0;
  for (const offset_t end : std::span(bounds).subspan(1))
    if (divide_up(end, node_size) > std::ssize(of_node)) of_node.resize(divide_up(end, node_size), count++);
  return with_members(count, Buffer<index_t>::from_host(queue, of_node));
}

}  // namespace

Preconditioner with_coarse_space(Preconditioner one_level, const PreconditionerInput& input,
                                 const std::vector<offset_t>& bounds, const InnerSolver& solver) {
  const SparseOperator& matrix = *input.matrix;
  const QueuePtr& queue = matrix.queue();
  const NearNullSpace modes =
      near_null_space(matrix, matrix.row_magnitudes().largest, input.options, input.numbering);
  const Aggregates blocks = blocks_as_aggregates(queue, bounds, modes.node_size);
  const auto [own_basis, coarse_modes] = tentative(tentative_structure(blocks, modes), blocks, modes);
  const Extent columns = extent_like(matrix.height().split, own_basis->cols());
  const SparseOperatorPtr basis = block_diagonal(own_basis, matrix.height().split, columns.split),
                          adjoint = whole_in_mode(*basis, Mode::adjoint);

  SparseOperatorPtr coarse = whole_product(*adjoint, *whole_product(matrix, *basis));
  if (matrix.is_hermitian()) coarse = symmetric_like(matrix, coarse);
  // Vectors that depend on each other within a block, or that A maps to zero, leave rows of zeros.
  const Array scale = with_split(coarse_modes.scale, columns.split);
  const Term is_regular = less(negligible_share(matrix.type()) * scale, coarse->row_magnitudes().largest);
  if (!all(is_regular))
    coarse = coarse->decoupled(
        evaluated(queue, convert(where(is_regular, 0.0, where(scale, scale, 1.0)), matrix.type())));

  const Preconditioner inverse = solver.take_values(coarse, {.method = Method::direct}, input.demand);
  if (!inverse.op) return failed(inverse.failure, "On the coarse space: " + inverse.note);
  one_level.op = std::make_shared<Balanced>(input.matrix, one_level.op, basis, adjoint, inverse.op);
  one_level.note += fmt::format(" The coarse space has {} vectors.", columns.total());
  return one_level;
}

}  // namespace spargo::detail
