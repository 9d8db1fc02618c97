#pragma once

// What is asked of a factorisation, and the rules that the host and the devices share.

#include "direct/symbolic.hpp"

#include <cmath>

namespace spargo::detail {

/// A diagonal entry is weak where it is under this after scaling.
inline constexpr double weak_diagonal = 0.01;
/// A pattern is nearly symmetric where this share of its nonzeros has a mirror image.
inline constexpr double nearly_symmetric = 0.9;

enum class Care {
  quick,  ///< A low threshold and limited delays, in single precision or an entry at a time where that suits.
  in_double,  ///< As quick, in double precision.
  strict,     ///< A high threshold, any delays, a fresh matching and double precision. Only on the host.
  exact,      ///< As strict, but a pivot counts as zero only where it is.
};

/// The size up to which a pivot counts as rounding error. Every row that has been eliminated below it may
/// have added to that.
struct ZeroLevel {
  double least = 0, per_row = 0, per_root = 0;

  double after(double rows) const { return least + per_row * rows + per_root * std::sqrt(rows); }
};

struct TooCostly {
  double multiplications;
};

struct FactorTask {
  const FillOrderings& orderings;   ///< Of the matrix's pattern.
  const DirectOptions& options;     ///< Checked against the matrix, but for `kind`.
  bool is_hermitian, is_symmetric;  ///< To within rounding. The second is for complex values alone.
  bool has_single_values;
  bool may_choose_single = false;  ///< For double values, where that saves much time.
  double most_multiplications = HUGE_VAL;

  /// Throws Error where the matrix does not have the kind that was asked for.
  Factor first_kind(bool has_positive_diagonal) const;
  /// Whatever the analysis will show.
  bool must_use_single(Care care) const;
  bool uses_single(Care care, const Symbolic& tree) const;
  ZeroLevel zero_level(Care care) const;
  OrderingRequest ordering_request() const;
  /// For the ordering, which passes it on as progress.
  std::function<void()> heartbeat() const;
  /// Throws TooCostly.
  void check_cost(double multiplications) const;
};

/// The caller's own order of elimination, or empty.
std::vector<index_t> wanted_order(const OrderingRequest& request, index_t rows);

[[noreturn]] void refuse_cholesky(index_t row);

}  // namespace spargo::detail
