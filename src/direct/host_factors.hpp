#pragma once

// Factors on the host's plain arrays, whatever made them. W is double or its complex kind, and the factors
// may be in single precision. The calls are those of FactorSet.

#include <spargo/types.hpp>

#include "direct/determinant.hpp"
#include "direct/factor_facts.hpp"

#include <memory>

namespace spargo::detail {

struct Symbolic;

template <class W>
class DirectFactors {
 public:
  virtual ~DirectFactors() = default;
  virtual void solve(Mode mode, ColumnSpan<const W> b, ColumnSpan<W> x) const = 0;
  virtual LogDeterminant log_determinant() const = 0;

  FactorFacts facts;
  Scales scales;
};

template <class W>
class OpenFactors : public DirectFactors<W> {
 public:
  virtual const std::shared_ptr<const Symbolic>& symbolic() const = 0;
  /// The largest pivot that is not listed as zero, although it shows a singular value at rounding level; or
  /// 0.
  virtual double largest_hidden_zero() const = 0;
  virtual Inertia inertia() const = 0;
  virtual FactorOrder order() const = 0;
  virtual FactorMatrices<W> matrices() const = 0;
  virtual void solve_lower(ColumnSpan<const W> b, ColumnSpan<W> x) const = 0;
  virtual void solve_upper(ColumnSpan<const W> b, ColumnSpan<W> x) const = 0;
  virtual std::vector<W> selected_inverse(const GraphView& pattern) const = 0;
};

}  // namespace spargo::detail
