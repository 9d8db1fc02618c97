// On a Hermitian matrix, incomplete LU gives L and U = D Lᴴ, so both triangular solves have their rows at
// hand. A pivot of the wrong sign is met by enlarging the diagonal (Manteuffel, 1980).

#include "precond/incomplete.hpp"
#include "sparse/dominance.hpp"

#include <fmt/core.h>

namespace spargo::detail {
namespace {

/// Whether each pivot has that sign, and is more than the rounding of the diagonal entry that it came from.
bool has_definite_pivots(const Factors& factors, const Array& diagonal, int sign) {
  const Array in_order = factors.row_order ? at_positions(diagonal, as_array(factors.row_order)) : diagonal;
  const Array pivots = factors.lu->diagonal();
  const Term is_too_small = less(sign * real(pivots), 16 * epsilon_of(diagonal.type) * abs(in_order));
  return !any(either(is_too_small, is_unusable_pivot(pivots)));
}

class Ic0 final : public Analysis {
 public:
  explicit Ic0(const PreconditionerInput& input)
      : ilu_(with_symmetric_pattern(input.csr()), input.options.ic0.multicolour, 0) {}

  Preconditioner take_values(const PreconditionerInput& input) const override {
    const MatrixPtr matrix = input.csr();
    if (!matrix->is_hermitian())
      return failed(Reason::indefinite,
                    "IC(0) needs a matrix that is Hermitian, or real and symmetric, and this one is not.");
    const int sign = sign_of_diagonal(*matrix);
    if (sign == 0)
      return failed(Reason::indefinite,
                    "IC(0) needs a definite matrix, and this one's diagonal has a zero or both signs.");

    // A definite matrix is diagonally dominant, once scaled, by the time the shift is a row's length.
    const double largest_shift = 2.0 * matrix->longest_row();
    const Array diagonal = matrix->diagonal();
    for (double shift = 0; shift <= largest_shift; shift = std::max(2 * shift, 1e-3)) {
      const Factors factors = ilu_.factor(*matrix, shift);
      if (!has_definite_pivots(factors, diagonal, sign)) continue;
      Preconditioner result = inverse_of_factors(factors, input.options.ic0.sweeps);
      result.shift = shift;
      if (shift > 0)
        result.note = fmt::format("A pivot lost its sign, so IC(0) is of A + {:g} diag(A).", shift);
      return result;
    }
    return failed(Reason::indefinite,
                  "IC(0) meets a pivot of the wrong sign with any shift, so the matrix is indefinite.");
  }

 private:
  IncompleteLu ilu_;
};

OptionList ic0_options(Options& options) {
  return {multicolour_option(options.ic0.multicolour), sweeps_option(options.ic0.sweeps)};
}

}  // namespace

PreconditionerKind ic0_preconditioner() {
  return {.name = "ic0",
          .summary = "Incomplete Cholesky on the pattern of a definite matrix",
          .keeps_symmetry = always,
          .options = ic0_options,
          .analyse = analyse_as<Ic0>};
}

}  // namespace spargo::detail
