#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace spargo {

/// A kind of factorisation.
enum class Factor {
  automatic,  ///< The first of the others that suits the matrix.
  cholesky,   ///< L Lᴴ, for a Hermitian positive definite or semidefinite matrix.
  ldl,  ///< L D Lᴴ for a Hermitian matrix, or L D Lᵀ for a complex symmetric one. D has 2 × 2 blocks.
  lu,   ///< L U, for any square matrix.
};

/// The order of elimination, which decides the fill.
enum class Ordering {
  automatic,  ///< Whichever of the next two is predicted to take less time in all.
  amd,        ///< Approximate minimum degree.
  nd,         ///< Nested dissection.
  natural,    ///< The rows as they are numbered.
};

/// The precision that factors are made and kept in. Solves are refined to that of the matrix all the same.
enum class FactorPrecision {
  automatic,  ///< That of the matrix. A Solver takes single where that saves much time.
  single,     ///< Half the time and memory. Factors that cannot be refined are made again in double.
  double_,
};

/// Whether a solve is refined and checked, or is one pass through the factors.
enum class Refine { no, yes };

/// For a Factorization, and for the method `direct`.
struct DirectOptions {
  Factor kind = Factor::automatic;
  Ordering ordering = Ordering::automatic;
  /// The caller's own ordering: the rows, in the order of their elimination.
  std::vector<std::int64_t> permutation = {};
  FactorPrecision precision = FactorPrecision::automatic;
  /// Called on the factoring thread some times a second, with the share of the operations that are done.
  /// An exception from it ends the work, and reaches the caller.
  std::function<void(double share)> progress = nullptr;
};

/// The numbers of a Hermitian matrix's eigenvalues of each sign.
struct Inertia {
  std::int64_t positive = 0, negative = 0, zero = 0;

  bool operator==(const Inertia&) const = default;
};

}  // namespace spargo
