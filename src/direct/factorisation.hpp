#pragma once

#include <spargo/options.hpp>

#include "core/option.hpp"
#include "direct/strategy.hpp"
#include "sparse/matrix.hpp"

namespace spargo::detail {

struct FactorSettings {
  DirectOptions options = {};
  Symmetry symmetry = Symmetry::automatic;
  bool may_choose_single = false;  ///< As in FactorTask.
  double most_multiplications = HUGE_VAL;
};

/// The direct solver for one matrix, of any type and on any device. It works on the host. It starts with
/// quick factors, and makes careful ones where those turn out not to be enough. Many threads may use it at
/// once.
class Factorisation {
 public:
  virtual ~Factorisation() = default;

  virtual const MatrixPtr& matrix() const = 0;
  virtual const FactorSettings& settings() const = 0;
  /// Of the factors that a solve starts with.
  virtual const FactorFacts& facts() const = 0;

  // The blocks have the matrix's type and number of rows, and may overlap.

  /// With no refinement.
  virtual void solve_once(Mode mode, const Block& b, const Block& x) const = 0;
  /// Gives the first column that refinement could not solve, or -1. With `keeps_failures` x gets its best.
  virtual offset_t solve(Mode mode, const Block& b, const Block& x, bool keeps_failures) const = 0;
  virtual void solve_half(Triangle triangle, const Block& b, const Block& x) const = 0;

  virtual LogDeterminant log_determinant() const = 0;
  /// Whether a pivot is exactly zero, and not only at rounding level.
  virtual bool is_exactly_singular() const = 0;
  virtual Inertia inertia() const = 0;
  virtual double condition() const = 0;
  /// A⁻¹ on the pattern of Aᵀ and the diagonal.
  virtual MatrixPtr selected_inverse() const = 0;
  virtual FactorOrder order() const = 0;
  /// L, D and U, on the matrix's device.
  virtual std::array<MatrixPtr, 3> matrices() const = 0;
};

using FactorisationPtr = std::shared_ptr<const Factorisation>;

/// For a square and finite matrix. `old` is null, or is of a matrix with the same pattern. Throws as
/// `factor`.
FactorisationPtr factorise(const MatrixPtr& matrix, const FactorSettings& settings,
                           const Factorisation* old = nullptr);
FactorCost predicted_cost(const MatrixPtr& matrix);

/// Solves with the factors, refined. It passes on the best x where that fails.
enum class IfUnsolved { go_on, warn };
OperatorPtr inverse_by(const FactorisationPtr& factors, IfUnsolved if_unsolved);

OptionList direct_options(DirectOptions& options);
std::string_view to_string(Factor kind);
std::string_view to_string(Ordering ordering);

}  // namespace spargo::detail
