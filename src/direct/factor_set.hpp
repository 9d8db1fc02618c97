#pragma once

#include "direct/determinant.hpp"
#include "direct/factor_facts.hpp"
#include "direct/refinement.hpp"
#include "sparse/matrix.hpp"

namespace spargo::detail {

/// One set of factors, on the host or on a device. Its blocks and arrays are there too, in double precision,
/// and the blocks are column-major. b and x may be the same.
class FactorSet {
 public:
  virtual ~FactorSet() = default;

  virtual const FactorFacts& facts() const = 0;
  /// What was factored, in double precision.
  virtual const MatrixPtr& matrix() const = 0;
  virtual Array row_scales() const = 0;
  /// With no refinement.
  virtual void solve(Mode mode, const Block& b, const Block& x) const = 0;
  virtual LogDeterminant log_determinant() const = 0;

  /// Whether it can be looked into, by the calls that follow. What a caller sees of Cholesky has no scaling,
  /// and has the root of D in each triangle; what they see of LU has D in U.
  virtual bool is_open() const = 0;
  virtual bool has_matched_columns() const = 0;
  virtual Inertia inertia() const = 0;
  virtual FactorOrder order() const = 0;
  /// L, D and U, on the host.
  virtual std::array<MatrixPtr, 3> matrices() const = 0;
  /// From the rows of A to those of the factors; or from the factors' columns to those of A.
  virtual void solve_half(Triangle triangle, const Block& b, const Block& x) const = 0;
  /// Entry (j, i) of A⁻¹ for each (i, j) of that pattern, all of which the factors' pattern must hold.
  virtual Array selected_inverse(const Structure& pattern) const = 0;

  /// How a solve went with a b that has no pattern.
  Lazy<Refined> trial;

  const QueuePtr& queue() const { return matrix()->queue(); }
  bool is_on_host() const { return queue()->context().is_host(); }
};

using FactorSetPtr = std::shared_ptr<const FactorSet>;

}  // namespace spargo::detail
