#include "precond/amg/cycle.hpp"

namespace spargo::detail {
namespace {

class VCycle final : public ShapedOperator {
 public:
  VCycle(const LinearOperator& matrix, Cycle cycle)
      : ShapedOperator(matrix), cycle_(std::move(cycle)), slots_(cycle_.levels.size() + 1) {}

  bool is_fixed() const override { return !cycle_.coarse_solver || cycle_.coarse_solver->is_fixed(); }

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    // A Hermitian cycle is its own adjoint, and its transpose is itself between two conjugations.
    const bool conjugates = cycle_.is_hermitian && mode == Mode::transposed;
    const auto in_mode = [&](const Term& value) { return conjugates ? conj(value) : value; };

    // Any x fits single precision once it is over its norm, which shares the pass that last wrote x.
    const Array norm = element(program.temporary(norm_, real_of(type()), 1, x.columns), 0);
    program.norm2(norm, x);
    program.assign(norm, where(norm, norm, 1.0));
    const Array b = program.temporary(slots_[0].right_side, cycle_.type, height(), x.columns);
    program.assign(b, in_mode(x) / norm);
    program.assign(y, in_mode(solve_level(program, cycle_.is_hermitian ? Mode::plain : mode, 0, b)) * norm);
  }

 private:
  struct LevelSlots {
    ScratchSlot right_side, iterates[2];
  };

  /// The last step is left as a formula. With two steps of the smoother each way, a level takes 7 passes: 4
  /// with its matrix, and one each to restrict, to prolong and to start.
  Term solve_level(Program& program, Mode mode, std::size_t depth, const Array& b) const {
    if (depth == cycle_.levels.size()) return solve_coarsest(program, mode, b);
    const CycleLevel& level = cycle_.levels[depth];
    SmootherState x{program.temporary_like(slots_[depth].iterates[0], b),
                    program.temporary_like(slots_[depth].iterates[1], b)};
    const auto smoothed = [&] {
      return iterate_polynomial(program, level.smoother.steps, *level.matrix, *level.smoother.relaxation,
                                mode, b, x);
    };
    x.advance(program, smoothed());
    if (level.prolongator) add_coarse_correction(program, mode, depth, b, x);
    return smoothed();
  }

  void add_coarse_correction(Program& program, Mode mode, std::size_t depth, const Array& b,
                             const SmootherState& x) const {
    const CycleLevel& level = cycle_.levels[depth];
    const LinearOperator& down = mode == Mode::plain ? *level.restrictor : *level.prolongator;
    const LinearOperator& up = mode == Mode::plain ? *level.prolongator : *level.restrictor;
    const LevelSlots& next = slots_[depth + 1];

    const Array& residual = x.previous;
    const Array coarse_b =
        program.temporary(next.right_side, cycle_.type, level.prolongator->width(), b.columns);
    program.assign(residual, b - level.matrix->formula(mode, x.current));
    program.assign(coarse_b, down.formula(mode, residual));

    // A smoother's last step reads its right side entry by entry, so its result can overwrite that.
    const bool next_is_smoothed = depth + 1 < cycle_.levels.size();
    const Array coarse_x = next_is_smoothed ? coarse_b : program.temporary_like(next.iterates[0], coarse_b);
    program.assign(coarse_x, solve_level(program, mode, depth + 1, coarse_b));

    program.assign(x.current, x.current + cycle_.weight * up.formula(mode, coarse_x));
  }

  Term solve_coarsest(Program& program, Mode mode, const Array& b) const {
    const LinearOperator& solver = *cycle_.coarse_solver;
    if (solver.type() == cycle_.type)
      if (Term formula = solver.formula(mode, b)) return formula;
    const Array input = program.temporary(coarsest_input_, solver.type(), extent_of(b), b.columns);
    const Array result = program.temporary_like(coarsest_result_, input);
    program.assign(input, b);
    solver.append(program, mode, input, result);
    return convert(result, cycle_.type);
  }

  Cycle cycle_;
  std::vector<LevelSlots> slots_;
  ScratchSlot norm_, coarsest_input_, coarsest_result_;
};

}  // namespace

OperatorPtr v_cycle(const LinearOperator& matrix, Cycle cycle) {
  return std::make_shared<VCycle>(matrix, std::move(cycle));
}

}  // namespace spargo::detail
