#pragma once

#include "direct/factor_set.hpp"
#include "direct/factor_task.hpp"
#include "direct/refinement.hpp"

#include <string>

namespace spargo::detail {

/// The sets of factors of one matrix. It starts with quick ones, on the matrix's device, and makes more
/// careful ones where those turn out not to be enough: first in double precision there, and then on the host,
/// which can delay pivots. Many threads may use it at once.
class FactorAttempts {
 public:
  /// `old` is null, or is of a matrix with the same pattern. Only the first factors are held to the task's
  /// `most_multiplications`.
  FactorAttempts(MatrixPtr matrix, const FactorTask& task, const FactorAttempts* old);

  /// The most careful so far, which a solve starts with.
  const FactorSet& leading() const;
  /// Null where no care would make these better.
  const FactorSet* more_careful_than(const FactorSet& factors) const;
  /// They take a pivot for zero only where it is.
  const FactorSet& with_tiny_pivots() const;
  /// Factors that no pivoting has made doubtful.
  const FactorSet& trusted() const;
  /// Trusted, and near enough to A for a determinant's digits.
  const FactorSet& accurate() const;
  /// These factors if they are open, and otherwise the host's careful ones.
  const FactorSet& opened(const FactorSet& factors) const;
  /// Trusted and open. They are chosen once, so that the factors, their order and the half solves always go
  /// together.
  const FactorSet& shown() const { return opened(trusted()); }
  /// A clause, where the leading factors are not on the matrix's device. Otherwise empty.
  std::string why_on_host() const;

  std::vector<Refined> refine(const FactorSet& factors, bool doubts_pivots, Mode mode, const Block& b,
                              const Block& x) const;

 private:
  FactorSetPtr first_factors(const FactorTask& task, const FactorAttempts* old);
  FactorSetPtr on_host(const FactorTask& task, Care care, const FactorSet* old) const;
  bool needs_more_care(const FactorSet& factors) const;
  /// A solve with a b that has no pattern.
  Refined trial_of(const FactorSet& factors) const;
  bool passes_trial(const FactorSet& factors) const { return trial_of(factors).accuracy != Accuracy::none; }

  MatrixPtr matrix_;
  FactorTask task_;
  Lazy<MatrixPtr> matrix_on_host_;
  std::string why_not_on_device_;
  FactorSetPtr quick_;
  Lazy<FactorSetPtr> in_double_;  ///< It may be null.
  Lazy<FactorSetPtr> strict_, exact_, by_fronts_;
  Lazy<const FactorSet*> trusted_, accurate_;
};

}  // namespace spargo::detail
