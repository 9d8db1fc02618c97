// With A = L + D + U, SSOR is M = (D/ω + L) ((2 − ω) D/ω)⁻¹ (D/ω + U).

#include "precond/diagonal.hpp"
#include "sparse/triangular/triangular.hpp"

namespace spargo::detail {
namespace {

/// The inverse of M: a forward solve, a scaling and a backward solve.
class SsorSweeps final : public ShapedOperator {
 public:
  SsorSweeps(const MatrixPtr& matrix, const Array& pivots, Array scales)
      : ShapedOperator(*matrix),
        lower_(std::make_shared<Triangular>(matrix, Triangle::lower, pivots)),
        upper_(std::make_shared<Triangular>(matrix, Triangle::upper, pivots)),
        scales_(std::move(scales)) {}

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    const bool is_plain = mode == Mode::plain;
    const Term scales = mode == Mode::adjoint ? conj(scales_) : Term(scales_);
    (is_plain ? lower_ : upper_)->append(program, mode, x, y);
    program.assign(y, scales * y);
    (is_plain ? upper_ : lower_)->append(program, mode, y, y);
  }

 private:
  OperatorPtr lower_, upper_;
  Array scales_;
};

class Ssor final : public Analysis {
 public:
  Preconditioner take_values(const PreconditionerInput& input) const override {
    const MatrixPtr matrix = input.csr();
    const double omega = input.options.ssor.omega;
    const Array pivots = evaluated(matrix->queue(), matrix->diagonal() / omega);
    if (any(is_not_finite(1.0 / pivots))) return inverse_of_diagonal(pivots);  // Its failure names the row.

    const Array scales = evaluated(matrix->queue(), (2 - omega) * pivots);
    // The triangles of a Hermitian matrix are each other's adjoints, so the scales alone decide M's signs.
    if (input.demand == Demand::hermitian_and_definite) evaluate(scales, abs(scales));
    return {std::make_shared<SsorSweeps>(matrix, pivots, scales)};
  }
};

OptionList ssor_options(Options& options) {
  return {{"omega", &options.ssor.omega, strictly_between(0, 2),
           "The relaxation factor; 1 is symmetric Gauss-Seidel"}};
}

}  // namespace

PreconditionerKind ssor_preconditioner() {
  return {.name = "ssor",
          .summary = "Symmetric successive over-relaxation: one forward and one backward sweep",
          .keeps_symmetry = always,
          .options = ssor_options,
          .analyse = analyse_as<Ssor>};
}

}  // namespace spargo::detail
