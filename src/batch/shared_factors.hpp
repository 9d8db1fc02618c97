#pragma once

#include "batch/schedule.hpp"
#include "graph/graph.hpp"

namespace spargo::detail {

/// Which entries L U keeps: the diagonal alone, those of A, or all.
enum class Fill { diagonal, pattern, complete };

/// The symbolic step of L U with fixed pivots. The k-th is entry (row_at[k], column_at[k]) of A. L has a unit
/// diagonal, and U's is stored as its reciprocals.
class SharedFactors {
 public:
  SharedFactors(const GraphView& pattern, std::vector<index_t> row_at, std::vector<index_t> column_at,
                Fill fill);

  int entries() const { return static_cast<int>(position_.size()); }
  /// From the values of A to the factors.
  const StepSchedule& factoring() const { return factoring_; }
  /// From b to y, and then in place from y to x.
  std::pair<StepSchedule, StepSchedule> substitutions(bool is_transposed) const;
  /// For each row of A, or of its transpose, the entry that is its pivot.
  std::vector<int> pivots(bool is_transposed) const;

 private:
  void add_row(const GraphView& pattern, index_t k, std::span<const index_t> position_of_column, Fill fill);

  std::vector<index_t> row_at_, column_at_;
  // The factors by rows, in the order of elimination.
  std::vector<int> start_ = {0}, diagonal_;
  std::vector<index_t> position_;
  StepSchedule factoring_;

  // For each entry, the level of its step; and for each position, what the row at hand has there.
  std::vector<int> level_, source_;
  std::vector<std::vector<StepSchedule::Term>> terms_;
  std::vector<bool> is_present_;
};

/// source − A x, or the same with Aᵀ. Row i is step i.
StepSchedule product_schedule(const GraphView& pattern, bool is_transposed);

}  // namespace spargo::detail
