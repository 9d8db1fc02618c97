#pragma once

// How a matrix gets factored: the kind, the scaling, the matching, the ordering, and fronts or single
// entries.

#include "direct/factors.hpp"
#include "graph/fill_ordering.hpp"

#include <optional>

namespace spargo::detail {

template <class W>
struct FactorTask {
  HostMatrix<W> matrix;
  const FillOrderings& orderings;   ///< Of its pattern.
  const DirectOptions& options;     ///< Checked against the matrix, but for `kind`.
  bool is_hermitian, is_symmetric;  ///< To within rounding. The second is for complex values alone.
  bool has_single_values;
  bool may_choose_single = false;  ///< For double values, where that saves much time.
  /// Beyond this it throws TooCostly.
  double most_multiplications = HUGE_VAL;
};

struct TooCostly {
  double multiplications;
};

enum class Care {
  quick,  ///< A low threshold and limited delays, in single precision or an entry at a time where that suits.
  strict,  ///< A high threshold, any delays, a fresh matching and double precision.
  exact,   ///< As strict, but a pivot counts as zero only where it is.
};

/// `old` is null, or has the same pattern and lends its analysis. Throws OutOfMemory before the work where
/// the factors would not fit, and Error where the matrix does not have the kind that was asked for.
template <class W>
std::shared_ptr<const DirectFactors<W>> factor(const FactorTask<W>& task, Care care,
                                               const DirectFactors<W>* old);

/// What the first attempt is predicted to take.
struct FactorCost {
  Factor kind;
  Ordering ordering;
  double entries, operations, bytes;
};

template <class W>
FactorCost predicted_cost(const FactorTask<W>& task);

}  // namespace spargo::detail
