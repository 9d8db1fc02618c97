// Block preconditioners for a saddle point [A₀₀ A₀₁; A₁₀ A₁₁], from approximate inverses of A₀₀ and of the
// Schur complement S = A₁₁ − A₁₀ A₀₀⁻¹ A₀₁. With exact ones, GMRES takes two iterations with the upper
// triangular form, and MINRES three with the diagonal one (Murphy, Golub and Wathen, 2000).

#include "core/error.hpp"
#include "kernels/sort.hpp"
#include "precond/column_set.hpp"
#include "precond/fields.hpp"
#include "ranks/redistribution.hpp"
#include "ranks/split_toolbox.hpp"
#include "sparse/toolbox.hpp"
#include "vector/indices.hpp"

namespace spargo::detail {
namespace {

/// A field's solver is for its block times a sign, which makes most of the diagonal positive.
struct FieldSolver {
  Array rows;
  OperatorPtr inverse;
  double sign;
};

class BlockPreconditioner final : public ShapedOperator {
 public:
  /// With no `coupling`, which is A₀₁, it is the diagonal form.
  BlockPreconditioner(const LinearOperator& matrix, std::array<FieldSolver, 2> fields, OperatorPtr coupling)
      : ShapedOperator(matrix), fields_(std::move(fields)), coupling_(std::move(coupling)) {}

  bool is_fixed() const override { return fields_[0].inverse->is_fixed() && fields_[1].inverse->is_fixed(); }

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    const Array whole = program.temporary_like(whole_, x);
    program.assign(whole, x);
    Array solved;
    for (const int field : mode == Mode::plain ? std::array{1, 0} : std::array{0, 1}) {
      const FieldSolver& own = fields_[field];
      const Array right_side =
          program.temporary(right_sides_[field], type(), own.inverse->height(), x.columns);
      Term rest = with_split(at_positions(whole, own.rows), right_side.split);
      if (coupling_ && solved.memory) rest = rest - coupling_->formula(mode, solved);
      program.assign(right_side, coupling_ ? own.sign * rest : rest);
      solved = program.temporary(solutions_[field], type(), own.inverse->height(), x.columns);
      own.inverse->append(program, mode, right_side, solved);
      program.assign(at_positions(whole, own.rows), own_part(solved));
    }
    program.assign(y, whole);
  }

 private:
  std::array<FieldSolver, 2> fields_;
  OperatorPtr coupling_;
  ScratchSlot whole_, right_sides_[2], solutions_[2];
};

double sign_of_most(const Array& diagonal) {
  const Term is_negative = convert(less(real(diagonal), 0.0), Type::i64);
  return 2 * value_of(evaluate_scalar(is_negative, Type::i64, Reduction::sum)) >
                 static_cast<double>(extent_of(diagonal).total())
             ? -1
             : 1;
}

SparseOperatorPtr times(double sign, const SparseOperatorPtr& matrix) {
  return sign == 1 ? matrix : matrix->mapped([&](const Term& value) { return sign * value; });
}

/// Whether many of its rows nearly sum to zero, as those of a viscous term do and those of a mass matrix do
/// not.
bool is_like_diffusion(const SparseOperatorPtr& block, const Array& diagonal) {
  const Term sums =
      block->formula(Mode::plain, constant_array(block->queue(), block->type(), block->width(), 1));
  const Term is_balanced = less(abs(sums), 0.05 * abs(diagonal));
  return 4 * value_of(evaluate_scalar(convert(is_balanced, Type::i64), Type::i64, Reduction::sum)) >
         static_cast<double>(extent_of(diagonal).total());
}

/// diag(A₀₀)⁻¹ A₀₁, with zeros where that diagonal has them.
SparseOperatorPtr over_diagonal(const SparseOperator& coupling, const Array& diagonal) {
  const Array inverse = own_part(evaluated(coupling.queue(), where(diagonal, 1.0 / diagonal, 0.0)));
  const SplitMatrix* split = as_split(coupling);
  if (!split) return scaled(*coupling.own_block(), &inverse, nullptr);
  return SplitMatrix::of_values(split->structure(),
                                scaled(*split->strip().matrix, &inverse, nullptr)->values());
}

class Schur final : public Analysis {
 public:
  explicit Schur(const PreconditionerInput& input)
      : split_(second_field(*input.matrix, input.options, input.numbering)),
        solvers_{input.make_inner_solver(), input.make_inner_solver()} {}

  Preconditioner take_values(const PreconditionerInput& input) const override {
    const SparseOperatorPtr& matrix = input.matrix;
    if (split_.extent(0).total() == 0 || split_.extent(1).total() == 0)
      return failed(Reason::zero_pivot,
                    "There is only one field. Give fields, with a higher label for the constraints' rows.");
    const SparseOperatorPtr first = split_.block(*matrix, 0, 0), corner = split_.block(*matrix, 1, 1),
                            coupling = split_.block(*matrix, 0, 1);
    const Array diagonal = first->diagonal();
    if (!as_split(*matrix)) first->own_block()->take_symmetry_of(*matrix->own_block());
    const bool is_viscous = is_like_diffusion(first, diagonal);

    // Beside a viscous term, S is like a mass matrix, and so like the diagonal of A₁₀ diag(A₀₀)⁻¹ A₀₁. Beside
    // a mass matrix it is like that whole product.
    const Lazy<SparseOperatorPtr> kept_product;
    const auto product = [&] {
      return kept_product.get(
          [&] { return whole_product(*split_.block(*matrix, 1, 0), *over_diagonal(*coupling, diagonal)); });
    };
    const Array its_diagonal =
        as_split(*matrix) ? product()->diagonal() : split_.diagonal_of_product(*matrix->own_block());
    SparseOperatorPtr complement = whole_sum(1, *corner, -1, *whole_diagonal(its_diagonal));
    const std::array signs = {sign_of_most(diagonal), sign_of_most(complement->diagonal())};
    std::array defaults = {Precond::amg, Precond::jacobi};
    std::string_view origin = "the diagonal of B diag(A)^-1 B'";
    if (on_any_rank(matrix->height().split, input.options.schur.approximation.rows() > 0)) {
      complement = as_split(*matrix) ? split_approximation(input) : given_approximation(input);
      complement = times(sign_of_most(complement->diagonal()) * signs[1], complement);
      defaults[1] = is_like_diffusion(complement, complement->diagonal()) ? Precond::amg : Precond::chebyshev;
      origin = "the approximation that was given";
    } else if (!is_viscous) {
      complement = symmetric_like(*matrix, whole_sum(1, *corner, -1, *product()));
      defaults[1] = Precond::amg;
      origin = "B diag(A)^-1 B'";
    }
    if (!is_viscous) defaults[0] = Precond::jacobi;

    const bool is_triangular = input.demand == Demand::nothing;
    Preconditioner result{
        .op = nullptr,
        .note = fmt::format("Block {}, on fields of {} and {} rows, with {} for the Schur complement.",
                            is_triangular ? "triangular" : "diagonal", first->height().total(),
                            corner->height().total(), origin)};
    std::array<FieldSolver, 2> fields;
    for (const int field : {0, 1}) {
      Options inner = input.options.schur.blocks[field].get();
      if (!names_a_solver(inner)) inner.precond = defaults[field];
      if (inner.symmetry == Symmetry::automatic && input.options.symmetry == Symmetry::general)
        inner.symmetry = Symmetry::general;
      const Preconditioner own = solvers_[field]->take_values(
          times(signs[field], field == 0 ? first : complement), inner, input.demand);
      if (!own.op)
        return failed(own.failure,
                      fmt::format("In block {}, whose rows are counted on their own: {}", field, own.note));
      fields[field] = {as_array(split_.rows(field)), own.op, signs[field]};
      result.note += fmt::format(" On block {}: {}", field, own.note);
      result.work += own.work;
      if (field == 0) result.levels = own.levels;
    }
    coupling->pack();
    result.work += Work::of_product(*coupling) + Work{.passes = 5};
    result.op = std::make_shared<BlockPreconditioner>(*matrix, fields, is_triangular ? coupling : nullptr);
    return result;
  }

 private:
  /// It comes in the order that the second field's rows have in the given numbering.
  SparseOperatorPtr given_approximation(const PreconditionerInput& input) const {
    const Buffer<index_t>& rows = split_.rows(1);
    MatrixPtr given = checked_matrix(input.options.schur.approximation, *input.matrix, "schur.approximation");
    if (given->rows() != rows.size() || given->cols() != rows.size())
      fail("schur.approximation is {} x {}, and the second field has {} rows", given->rows(), given->cols(),
           rows.size());
    if (!input.numbering) return given;
    const Array given_rows =
        evaluated(rows.queue(), at_positions(as_array(input.numbering->order()), as_array(rows)));
    const Buffer<index_t> place =
        as_indices(sorted_order({buffer_of<index_t>(given_rows), input.matrix->rows()}));
    return renumbered(*given, inverse_order(place), place);
  }

  /// Each rank gives the rows of its own constraints, with their columns counted over all ranks.
  SparseOperatorPtr split_approximation(const PreconditionerInput& input) const {
    const QueuePtr& queue = input.matrix->queue();
    const SplitPtr& field = split_.extent(1).split;
    List places = in_given_distribution(input.matrix->height().split, queue, split_.places(1));
    std::erase(places, -1);
    const SplitPtr given_field = extent_like(field, std::ssize(places)).split;
    const MatrixPtr own =
        own_rows_of(input.options.schur.approximation, *input.matrix, given_field, "schur.approximation");
    if (own->cols() != field->total())
      fail("schur.approximation has {} columns, and the second field has {} rows", own->cols(),
           field->total());
    const SplitMatrixPtr given = SplitMatrix::of_rows(given_field, given_field, own);
    const SplitStructure& structure = *given->structure();
    return RowTransfer(structure.strip(), places, structure.over_columns(places), {field, field})
        .matrix(given->strip_values());
  }

  FieldSplit split_;
  std::array<std::unique_ptr<const InnerSolver>, 2> solvers_;
};

OptionList schur_options(Options& options) {
  SchurOptions& own = options.schur;
  return {
      {"approximation",
       &own.approximation,
       {},
       "A matrix like the Schur complement, of either sign, such as the pressure's mass matrix over the "
       "viscosity",
       "from the diagonal of the first block"},
      {"blocks.0", &own.blocks[0], {}, "The solver on the first field", "amg, or jacobi on a mass matrix"},
      {"blocks.1",
       &own.blocks[1],
       {},
       "The solver on the Schur complement's approximation",
       "jacobi, chebyshev or amg, as suits it"},
  };
}

}  // namespace

PreconditionerKind schur_preconditioner() {
  return {.name = "schur",
          .summary =
              "For a saddle point: a solver on each of two fields, block triangular, or block diagonal for "
              "MINRES",
          .scope = Scope::whole_matrix,
          .needs_boundary_eliminated = true,
          .renumber = renumber_by_fields,
          .options = schur_options,
          .analyse = analyse_as<Schur>};
}

}  // namespace spargo::detail
