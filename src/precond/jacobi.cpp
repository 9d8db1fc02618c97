#include "precond/diagonal.hpp"
#include "precond/numbering.hpp"

#include <fmt/core.h>

namespace spargo::detail {
namespace {

class DiagonalScaling final : public ShapedOperator {
 public:
  explicit DiagonalScaling(const Array& factors)
      : ShapedOperator(queue_of(factors), factors.type, extent_of(factors), extent_of(factors)),
        factors_(factors) {}

  Term formula(Mode mode, const Term& x) const override {
    return (mode == Mode::adjoint ? conj(factors_) : Term(factors_)) * x;
  }

 private:
  Array factors_;
};

class Jacobi final : public Analysis {
 public:
  Preconditioner take_values(const PreconditionerInput& input) const override {
    const Array diagonal = input.matrix->diagonal();
    if (input.demand == Demand::hermitian_and_definite) evaluate(diagonal, abs(diagonal));
    return inverse_of_diagonal(diagonal);
  }
};

}  // namespace

OperatorPtr diagonal_operator(const Array& factors) { return std::make_shared<DiagonalScaling>(factors); }

Preconditioner inverse_of_diagonal(const Array& diagonal) {
  evaluate(diagonal, 1.0 / diagonal);
  if (const offset_t row = first_not_finite(diagonal); row >= 0)
    return failed(
        Reason::zero_pivot,
        fmt::format("The preconditioner divides by the diagonal, which is zero, missing or too small "
                    "in row {} (counting from 0).",
                    as_given(diagonal.split, row)));
  return {diagonal_operator(diagonal)};
}

PreconditionerKind jacobi_preconditioner() {
  return {.name = "jacobi",
          .summary = "The inverse of the diagonal, or for MINRES of its magnitudes",
          .scope = Scope::whole_matrix,
          .keeps_symmetry = always,
          .renumber = renumber_by_nodes,
          .analyse = analyse_as<Jacobi>};
}

}  // namespace spargo::detail
