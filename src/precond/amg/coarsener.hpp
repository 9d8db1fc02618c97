#pragma once

#include "precond/amg/prolongator.hpp"

namespace spargo::detail {

/// The level that the set-up has reached.
struct CurrentLevel {
  SparseOperatorPtr matrix;
  Array diagonal;
  NearNullSpace near_null;
  Array inverse_diagonal = {};
  double omega = 0;  ///< The weight of the Jacobi step that smooths its prolongator.
};

/// What the matrix equals.
enum class Mirror { adjoint, transpose, none };

/// What holds for all levels.
struct CoarseningRules {
  Mirror mirror;
  double strength_threshold;
  std::size_t value_size;  ///< In the cycle.
  offset_t coarse_size;

  bool has_symmetric_magnitudes() const { return mirror != Mirror::none; }
  /// Of the prolongator, for a Galerkin product that keeps the symmetry.
  Mode restriction() const { return mirror == Mirror::transpose ? Mode::transposed : Mode::adjoint; }
};

struct SplitCoarsening;

/// The step from one level to the next, without its numbers.
struct Coarsening {
  Aggregates aggregates;
  StructurePtr tentative = nullptr;  ///< Null where the prolongator is a scalar_prolongator.
  StructurePtr smoother = nullptr;   ///< Null where the tentative prolongator is used as it is.
  StructurePtr prolongator = nullptr;
  StructurePtr right_product = nullptr;  ///< A P. Null where the host multiplies all three at once.
  std::shared_ptr<Lazy<StructurePtr>> galerkin = std::make_shared<Lazy<StructurePtr>>();  ///< R A P.
  /// Where the restrictor is smoothed with Aᴴ: the positions of A, which keep their transpose.
  StructurePtr unsymmetric = nullptr;
  std::shared_ptr<const SplitCoarsening> across_ranks = nullptr;
};

struct Transfers {
  SparseOperatorPtr prolongator, restrictor;
  SparseOperatorPtr handover = nullptr;  ///< Follows the restrictor where the next level lies on fewer ranks.
};

class Coarsener {
 public:
  virtual ~Coarsener() = default;
  /// The symbolic step. It gives nothing where the level would hardly shrink.
  virtual std::optional<Coarsening> plan(const CurrentLevel& level, const CoarseningRules& rules) const = 0;
  /// The numeric step. It replaces `level` by the next one.
  virtual Transfers descend(const Coarsening& step, CurrentLevel& level,
                            const CoarseningRules& rules) const = 0;
};

const Coarsener& local_coarsener();
const Coarsener& split_coarsener();

// What both have in common.

/// The aggregates follow the negative entries of A + Aᴴ, which upwinding puts along the flow. The prolongator
/// takes weaker connections too, down to this share of the threshold.
SparseOperatorPtr convective_connections(const SparseOperator& matrix);
inline constexpr double share_for_convective_smoothing = 0.2;

/// Where there is no `right_product`, the first call finds the step's `galerkin`.
MatrixPtr galerkin_product(const Coarsening& step, const Matrix& restrictor, const Matrix& matrix,
                           const Matrix& prolongator);
/// Each neighbour of a hub gets the hub's whole row of the prolongator.
bool has_costly_hub(const Structure& matrix, const Structure& prolongator);

inline bool shrinks(offset_t rows, offset_t coarse_rows) {
  return coarse_rows > 0 && 10 * coarse_rows <= 9 * rows;
}
/// Whether the Galerkin products with this prolongator cost no more than a few times the matrix's nonzeros.
bool is_affordable(const Structure& prolongator, offset_t nonzeros, int modes);

}  // namespace spargo::detail
