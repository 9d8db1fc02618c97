#pragma once

#include <spargo/factor_options.hpp>

#include "graph/graph.hpp"

#include <array>

namespace spargo::detail {

/// After scaling, a smaller pivot may be the rounding error of double precision, magnified by a long null
/// vector.
inline constexpr double suspect_pivot = 1e-9;

struct FactorFacts {
  Factor kind = Factor::lu;
  Ordering ordering = Ordering::automatic;
  bool is_hermitian = false, is_single = false;
  /// Some pivots failed the threshold test and were taken all the same, so the factors may be far off.
  bool has_forced_pivots = false;
  offset_t entries = 0;
  std::vector<std::int64_t> zero_pivots = {}, perturbed_pivots = {};  ///< Their rows in A, ascending.
  /// Nobody has looked whether those are rounding error.
  bool has_suspect_pivots = false;
  bool has_matching_from_host = false;  ///< Only for factors on a device.
};

/// A sparse matrix that owns its CSR arrays.
template <class W>
struct HostCsr {
  Graph pattern;
  std::vector<W> values;
};

/// Entry (i, j) of lower · diagonal · upper is entry (row_order[i], column_order[j]) of the scaled matrix.
template <class W>
struct FactorMatrices {
  HostCsr<W> lower, diagonal, upper_transposed;
};

struct FactorOrder {
  std::vector<std::int64_t> row_order, column_order;
  std::vector<double> row_scale, column_scale;
};

}  // namespace spargo::detail
