#pragma once

#include "direct/determinant.hpp"
#include "direct/factor_facts.hpp"
#include "direct/pivoting.hpp"

namespace spargo::detail {

/// The pivots of L D U with unit triangles, by position, and all that follows from them. It owns none of
/// them.
template <class T>
struct PivotSequence {
  using W = DoubleOf<T>;
  /// Calls visit(position, value) for each entry below the diagonal in a column of L or of Uᵀ.
  using ColumnReader =
      std::function<void(int side, index_t position, const std::function<void(index_t, T)>& visit)>;

  Factor kind;
  bool is_hermitian;
  std::span<const Pivot> pivot;
  /// The entry below the diagonal counts only where a 2 × 2 block begins.
  std::span<const T> diagonal, below_diagonal;
  std::array<std::span<const index_t>, 2> index_at;  ///< The row of A, and the column.
  const Scales* scales;
  /// The place at which a caller sees each position, or empty for the position itself.
  std::vector<index_t> shown_place = {};

  /// Where pivoting has moved nothing, the factors are then shown in just that order, and not in the
  /// postorder that they were made in.
  void show_in(std::span<const index_t> wanted_order, const Symbolic& symbolic);

  index_t rows() const { return static_cast<index_t>(pivot.size()); }
  /// Ascending.
  std::vector<std::int64_t> rows_with(Pivot wanted) const;
  LogDeterminant log_determinant() const;
  Inertia inertia() const;
  FactorOrder order() const;
  FactorMatrices<W> matrices(const ColumnReader& read) const;
  std::vector<index_t> shown_positions() const;
  /// The part of D that a caller sees in that triangle.
  W share_of_diagonal(int side, index_t position) const;

  index_t shown(index_t position) const { return shown_place.empty() ? position : shown_place[position]; }
  W determinant_of_pivot(index_t position) const;
  HostCsr<W> shown_triangle(int side, const ColumnReader& read) const;
  HostCsr<W> shown_diagonal() const;
};

}  // namespace spargo::detail
