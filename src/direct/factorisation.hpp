#pragma once

#include <spargo/options.hpp>

#include "core/option.hpp"
#include "direct/attempts.hpp"
#include "direct/strategy.hpp"

namespace spargo::detail {

struct FactorSettings {
  DirectOptions options = {};
  Symmetry symmetry = Symmetry::automatic;
  bool may_choose_single = false;  ///< As in FactorTask.
  double most_multiplications = HUGE_VAL;
};

/// The direct solver for one matrix, of any type and on any device. Many threads may use it at once.
class Factorisation {
 public:
  /// For a square and finite matrix. `old` is null, or is of a matrix with the same pattern. Throws as
  /// `factor`.
  Factorisation(const MatrixPtr& matrix, const FactorSettings& settings, const Factorisation* old);

  const MatrixPtr& matrix() const { return given_; }
  const FactorSettings& settings() const { return settings_; }
  // These three are of the factors that a solve starts with.
  const FactorFacts& facts() const { return attempts_.leading().facts(); }
  const QueuePtr& queue() const { return attempts_.leading().queue(); }
  std::string why_on_host() const { return attempts_.why_on_host(); }

  // The blocks have the matrix's type and number of rows, are on any device, and may overlap.

  /// With no refinement.
  void solve_once(Mode mode, const Block& b, const Block& x) const;
  /// Gives the first column that refinement could not solve, or -1. With `keeps_failures` x gets its best.
  offset_t solve(Mode mode, const Block& b, const Block& x, bool keeps_failures) const;
  void solve_half(Triangle triangle, const Block& b, const Block& x) const;

  LogDeterminant log_determinant() const;
  /// Whether a pivot is exactly zero, and not only at rounding level.
  bool is_exactly_singular() const;
  Inertia inertia() const;
  double condition() const;
  /// A⁻¹ on the pattern of Aᵀ and the diagonal.
  MatrixPtr selected_inverse() const;
  FactorOrder order() const { return attempts_.shown().order(); }
  /// L, D and U, on the matrix's device.
  std::array<MatrixPtr, 3> matrices() const;

 private:
  MatrixPtr like_given(const MatrixPtr& matrix) const;
  std::vector<Refined> refine(const FactorSet& factors, bool doubts_pivots, Mode mode, const Block& b,
                              const Block& x) const;
  offset_t solve_panel(Mode mode, const Block& b, const Block& x) const;
  void try_tiny_pivots(Mode mode, const Block& b, const Block& x, Refined& result) const;

  MatrixPtr given_;
  FactorSettings settings_;
  FactorTask task_;
  FactorAttempts attempts_;
};

using FactorisationPtr = std::shared_ptr<const Factorisation>;

inline FactorisationPtr factorise(const MatrixPtr& matrix, const FactorSettings& settings,
                                  const Factorisation* old = nullptr) {
  return std::make_shared<const Factorisation>(matrix, settings, old);
}

FactorCost predicted_cost(const MatrixPtr& matrix);
/// Those of a Cholesky factor on the matrix's device. The pattern keeps the ordering that this takes.
double counted_multiplications(const Matrix& matrix, const FactorSettings& settings);

/// Solves with the factors, refined. It passes on the best x where that fails.
enum class IfUnsolved { go_on, warn };
OperatorPtr inverse_by(const FactorisationPtr& factors, IfUnsolved if_unsolved);
/// With no refinement, as a preconditioner for another matrix.
OperatorPtr rough_inverse_by(const FactorisationPtr& factors);

OptionList direct_options(DirectOptions& options);
std::string_view to_string(Factor kind);
std::string_view to_string(Ordering ordering);

}  // namespace spargo::detail
