#pragma once

#include "core/lazy.hpp"
#include "solver/cost_model.hpp"

namespace spargo::detail {

/// What is known of one pattern's Cholesky factor: its multiplications.
struct KnownFill {
  Lazy<double> estimated, counted;
};

/// How often the direct solver would do each step after its analysis.
struct FactorUses {
  double factorings = 1, solves = 1;
};

/// Whether one rank could hold all of the matrix with room to spare. It is collective.
bool fits_one_rank(const SparseOperator& matrix);

/// Predicts the direct solver's time. It finds out more only as a question
/// needs it: first from the size alone, then from a breadth-first search, and last from the ordering, which
/// the factors will use. Its calls are collective.
class FactorForecast {
 public:
  /// All three must outlive it.
  FactorForecast(const SparseOperator& matrix, const Options& options, const KnownFill& known);

  double least_seconds(FactorUses uses = {}) const { return seconds(0, uses); }
  /// From the ordering where there is one, and otherwise from the search.
  double estimated_seconds() const { return seconds(multiplications(), {}); }
  /// Never true without the ordering.
  bool takes_under(double budget, FactorUses uses = {}) const;

  /// Real ones, for this matrix's kind of factors and type.
  double multiplications() const;

 private:
  double seconds(double multiplications, FactorUses uses) const;
  template <class Count>
  double on_one_rank(const Count& count) const;

  const SparseOperator& matrix_;
  const Options& options_;
  const KnownFill& known_;
  CostModel model_;
};

}  // namespace spargo::detail
