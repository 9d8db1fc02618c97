#include "precond/amg/cycle.hpp"

namespace spargo::detail {
namespace {

class VCycle final : public ShapedOperator {
 public:
  VCycle(const LinearOperator& matrix, std::vector<CycleLevel> levels, Block coarsest, bool hermitian)
      : ShapedOperator(matrix),
        levels_(std::move(levels)),
        coarsest_(std::move(coarsest)),
        inner_(levels_.empty() ? coarsest_.values.type : levels_[0].matrix->type()),
        hermitian_(hermitian) {}

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    // A Hermitian cycle needs no transposed levels.
    const bool conjugated = hermitian_ && mode == Mode::transposed;
    const auto outer = [&](const Term& value) { return conjugated ? conj(value) : value; };
    // Any x fits single precision once it is over its norm, which shares the pass that last wrote x.
    Array unit = program.room(Scratch::operand, real_of(type()), 1);
    unit.scalar = true;
    program.norm2(unit, x);
    program.assign(unit, where(unit, unit, 1.0));
    const Array b = room(program, 0, 0, height());
    program.assign(b, outer(x) / unit);
    program.assign(y, outer(corrected(program, hermitian_ ? Mode::plain : mode, 0, b)) * unit);
  }

 private:
  Array room(Program& program, std::size_t level, int which, const Extent& extent) const {
    return program.room(Scratch::operand - 1 - 3 * static_cast<int>(level) - which, inner_, extent);
  }

  /// The level's answer, whose last step is left as a formula. With two steps a smoother, each level is 7
  /// passes: 4 with its matrix, and one each to restrict, to prolong and to start.
  Term corrected(Program& program, Mode mode, std::size_t depth, const Array& b) const {
    if (depth == levels_.size()) return product(in_mode(coarsest_, mode), b);
    const CycleLevel& level = levels_[depth];
    SmootherState x{room(program, depth, 1, extent_of(b)), room(program, depth, 2, extent_of(b))};
    const auto smoothed = [&] {
      return iterated(program, level.smoother, *level.matrix, level.inverse, mode, b, x);
    };
    x.move_to(program, smoothed());
    if (!level.prolongator) return smoothed();

    const bool plain = mode == Mode::plain;
    const LinearOperator &down = plain ? *level.restrictor : *level.prolongator,
                         &up = plain ? *level.prolongator : *level.restrictor;
    const Array coarse = room(program, depth + 1, 0, level.prolongator->width());
    program.assign(x.spare, b - level.matrix->formula(mode, x.now));
    program.assign(coarse, down.formula(mode, x.spare));
    // A smoother's last step reads its right side entry by entry, so the answer can take that one's place.
    const Array answer =
        depth + 1 == levels_.size() ? room(program, depth + 1, 1, extent_of(coarse)) : coarse;
    program.assign(answer, corrected(program, mode, depth + 1, coarse));
    // A Galerkin correction falls short in energy (Braess, 1995). Any positive weight leaves the cycle
    // definite.
    program.assign(x.now, x.now + (hermitian_ ? 1.2 : 1) * up.formula(mode, answer));
    return smoothed();
  }

  std::vector<CycleLevel> levels_;
  Block coarsest_;
  Type inner_;
  bool hermitian_;
};

}  // namespace

OperatorPtr v_cycle(const LinearOperator& matrix, std::vector<CycleLevel> levels, Block coarsest,
                    bool hermitian) {
  return std::make_shared<VCycle>(matrix, std::move(levels), std::move(coarsest), hermitian);
}

}  // namespace spargo::detail
