#pragma once

#include "core/types.hpp"

#include <span>
#include <vector>

namespace spargo::detail {

/// Sparse arithmetic as a list of steps, which every system of a batch follows. One step is
///
///     target[to] = (source[from] − Σ left[a] × right[b]) × left[pivot]
///
/// That serves for a product, a substitution and a factorisation. The steps of one level are independent.
class StepSchedule {
 public:
  struct Term {
    int a, b;
  };
  /// For `from` and `pivot`. With `is_pivot` the target gets the reciprocal of the bracket.
  static constexpr int none = -1, is_pivot = -2;

  /// In an order in which they can be taken one after the other. Levels count from 0.
  void add(int to, int from, int pivot, std::span<const Term> terms, int level);

  /// Gives its place in the lists. There it has the number of levels, and the place of each one's first step.
  /// A step is the place of its terms, `to`, `from` and `pivot`. Without `by_levels`, for one worker, all are
  /// one level.
  int append_to(std::vector<int>& lists, bool by_levels) const;

 private:
  struct Step {
    int to, from, pivot, level;
    std::size_t first, end;
  };

  std::vector<Step> steps_;
  std::vector<Term> terms_;
};

}  // namespace spargo::detail
