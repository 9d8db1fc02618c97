// Chebyshev iteration from a zero guess, on the system that is scaled by its diagonal.

#include "core/error.hpp"
#include "precond/diagonal.hpp"
#include "precond/numbering.hpp"
#include "precond/polynomial.hpp"

namespace spargo::detail {
namespace {

class ChebyshevIteration final : public ShapedOperator {
 public:
  ChebyshevIteration(SparseOperatorPtr matrix, OperatorPtr jacobi, Polynomial steps)
      : ShapedOperator(*matrix),
        matrix_(std::move(matrix)),
        jacobi_(std::move(jacobi)),
        steps_(std::move(steps)) {}

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    // The iterates alternate between y and a temporary, so that the last step does not find its input in y.
    SmootherState state{program.temporary_like(other_iterate_, x), y};
    if (steps_.size() % 2 == 0) std::swap(state.current, state.previous);
    program.assign(y, iterate_polynomial(program, steps_, *matrix_, *jacobi_, mode, x, state));
  }

 private:
  SparseOperatorPtr matrix_;
  OperatorPtr jacobi_;
  Polynomial steps_;
  ScratchSlot other_iterate_;
};

class Chebyshev final : public Analysis {
 public:
  Preconditioner take_values(const PreconditionerInput& input) const override {
    const ChebyshevOptions& options = input.options.chebyshev;
    const SparseOperator& matrix = *input.matrix;
    const Array inverse = matrix.diagonal();
    Preconditioner jacobi = inverse_of_diagonal(inverse);
    if (!jacobi.op || matrix.height().total() == 0) return jacobi;

    const double highest = options.highest ? *options.highest : estimate_highest(matrix, inverse, options);
    const double lowest = options.lowest.value_or(highest / 30);
    const Polynomial steps = chebyshev_steps(options.degree + 1, lowest, highest);
    return {std::make_shared<ChebyshevIteration>(input.matrix, jacobi.op, steps),
            fmt::format("The polynomial is for eigenvalues from {:.3g} to {:.3g}.", lowest, highest)};
  }

 private:
  /// Power iteration approaches it from below, and the polynomial grows quickly past its interval.
  static double estimate_highest(const SparseOperator& matrix, const Array& inverse,
                                 const ChebyshevOptions& options) {
    return 1.1 * std::max(highest_eigenvalue(matrix, inverse, 15), options.lowest.value_or(0));
  }
};

OptionList chebyshev_options(Options& options) {
  ChebyshevOptions& own = options.chebyshev;
  return {
      {"degree", &own.degree, from_to(1, 100), "The products with A in one use"},
      {"lowest", &own.lowest, at_least(0), "The least eigenvalue to fit", "a 30th of the highest"},
      {"highest", &own.highest, at_least(0), "The largest eigenvalue of A over its diagonal", "estimated"},
  };
}

void check_chebyshev(const Options& options) {
  const double lowest = options.chebyshev.lowest.value_or(0);
  if (const auto highest = options.chebyshev.highest; highest && *highest <= lowest)
    fail("chebyshev.highest must be above {}, and is {}", lowest, *highest);
}

}  // namespace

PreconditionerKind chebyshev_preconditioner() {
  return {.name = "chebyshev",
          .summary = "A polynomial in A over its diagonal, for a definite matrix",
          .scope = Scope::whole_matrix,
          .keeps_symmetry = always,
          .renumber = renumber_by_nodes,
          .options = chebyshev_options,
          .check = check_chebyshev,
          .analyse = analyse_as<Chebyshev>};
}

}  // namespace spargo::detail
