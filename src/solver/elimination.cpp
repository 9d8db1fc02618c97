#include "solver/elimination.hpp"

namespace spargo::detail {
namespace {

/// Eliminating a penalty row i takes a_ji a_ik / a_ii from each entry (j, k), which the reduced matrix leaves
/// out. That is harmless beside row j's diagonal entry. Where that is tiny, as in an interior-point step, it
/// may be all that keeps the matrix regular, and must be below the rounding of the row.
bool may_drop_penalty_terms(const SparseOperator& sizes, const RowMagnitudes& rows, const Array& diagonal,
                            const Array& is_penalty, const Array& is_free) {
  const Term dropped = sizes.formula(Mode::plain, where(is_penalty, rows.off_diagonal / rows.largest, 0.0));
  const Term kept = sizes.formula(Mode::plain, is_free);
  const Term allowed = 100 * negligible_coupling * abs(diagonal) + 1e-14 * kept;
  return !any(both(is_free, less(allowed, dropped)));
}

/// The free rows' diagonal entry of the largest magnitude. With it in the other rows, the reduced matrix
/// keeps the sign and the range of the free ones.
double typical_diagonal(const Array& diagonal, const Array& is_free) {
  const Array ends = make_array(queue_of(is_free), is_free.type, 2);
  Program program(queue_of(is_free));
  program.add({element(ends, 0), is_free * real(diagonal), Reduction::min});
  program.add({element(ends, 1), is_free * real(diagonal), Reduction::max});
  program.run();
  const auto found = to_complex_host(ends);
  const double lowest = found[0].real(), highest = found[1].real();
  if (lowest == 0 && highest == 0) return 1;
  return highest >= -lowest ? highest : lowest;
}

/// Block Gauss-Seidel, forward and back, on the fixed and the free unknowns.
class Extended final : public ShapedOperator {
 public:
  Extended(Elimination elimination, OperatorPtr whole, OperatorPtr inner)
      : ShapedOperator(*whole),
        elimination_(std::move(elimination)),
        whole_(std::move(whole)),
        inner_(std::move(inner)) {}

  bool is_fixed() const override { return inner_->is_fixed(); }

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    const Array rest = program.temporary_like(rest_, x);
    const Array& is_free = elimination_.is_free();
    program.assign(y, elimination_.step_for(mode, x));
    program.assign(rest, is_free * (x - whole_->formula(mode, y)));
    inner_->append(program, mode, rest, y);
    program.assign(y, is_free * y);
    program.assign(rest, x - whole_->formula(mode, y));
    program.assign(y, y + elimination_.step_for(mode, rest));
  }

 private:
  Elimination elimination_;
  OperatorPtr whole_, inner_;
  ScratchSlot rest_;
};

}  // namespace

std::optional<Elimination> Elimination::of(const SparseOperator& matrix, const RowSurvey& survey) {
  if (!survey.has_fixing_rows) return std::nullopt;
  const QueuePtr& queue = matrix.queue();
  const RowMagnitudes& rows = survey.magnitudes;
  const Array diagonal = matrix.diagonal();

  Elimination made;
  made.is_free_ = evaluated(queue, convert(is_coupled(rows), rows.largest.type));
  made.keep_rows_that_matter(matrix, rows, diagonal);
  const Array& is_free = made.is_free_;
  if (all(is_free) || !any(is_free)) return std::nullopt;

  made.pivots_ = evaluated(queue, where(is_free, 0.0, diagonal));
  evaluate(diagonal, (1.0 - is_free) * typical_diagonal(diagonal, is_free));
  made.reduced_ = matrix.decoupled(diagonal);
  return made;
}

void Elimination::keep_rows_that_matter(const SparseOperator& matrix, const RowMagnitudes& rows,
                                        const Array& diagonal) {
  const Term is_empty = is_zero(rows.largest);
  const Term is_penalty = both(is_zero(is_coupled(rows)), is_true(rows.off_diagonal));
  has_isolated_rows_ = any(is_empty);
  is_exact_ = !any(is_penalty);
  if (is_exact_ && !has_isolated_rows_) return;

  const SparseOperatorPtr sizes = matrix.magnitudes();
  const auto as_marks = [&](const Term& truth) {
    return evaluated(matrix.queue(), convert(truth, is_free_.type));
  };
  // An unknown with no equation of its own may still be in those of others.
  if (has_isolated_rows_ && any(sizes->formula(Mode::plain, as_marks(is_empty)))) {
    evaluate(is_free_, either(is_free_, is_empty));
    has_isolated_rows_ = false;
  }
  if (is_exact_) return;
  const Array penalties = as_marks(is_penalty);
  if (!may_drop_penalty_terms(*sizes, rows, diagonal, penalties, is_free_)) {
    evaluate(is_free_, either(is_free_, penalties));
    is_exact_ = true;
  }
}

Term Elimination::step_for(Mode mode, const Term& residual) const {
  return where(pivots_, residual / (mode == Mode::adjoint ? conj(pivots_) : Term(pivots_)), 0.0);
}

bool Elimination::adopt_structure_of(const Elimination& old) {
  if (any(not_equal(is_free_, old.is_free_))) return false;
  reduced_ = old.reduced_->with_values_of(reduced_);
  return true;
}

OperatorPtr Elimination::extended(OperatorPtr whole, OperatorPtr inverse_of_reduced) const {
  return std::make_shared<Extended>(*this, std::move(whole), std::move(inverse_of_reduced));
}

}  // namespace spargo::detail
