#pragma once

#include "expression/pass.hpp"

namespace spargo::detail {

/// Reductions over ranks that share one message. Each rank leaves its parts in slots on its device, and all
/// then merge all parts in the order of the ranks, so all get the same bits.
class Totals {
 public:
  Totals(const QueuePtr& queue, std::shared_ptr<Ranks> ranks, offset_t bytes);

  bool has_room(const SplitPtr& split, offset_t bytes) const;
  /// For a simplified reduction: the statements that find this rank's part.
  std::vector<Statement> defer(const Statement& reduction);
  /// A vector for this rank's terms, which is to hold the sums.
  Array defer_sums(const SplitPtr& split, Type type, offset_t count, int columns);

  /// Sends, receives and merges.
  void exchange() const;
  /// What then gives the reductions' targets their values.
  const std::vector<Statement>& results() const { return results_; }

 private:
  struct Part {
    Array slot;
    Reduction reduction;
    SplitPtr split;
    Array position = {};  ///< Where the slot holds the largest magnitude.
  };

  Array take(Type type, offset_t count, int columns);
  template <class V>
  void merge(const Part& part, const std::byte* all, std::byte* merged) const;

  std::shared_ptr<Ranks> ranks_;
  Array slots_;
  offset_t used_ = 0;  ///< Bytes.
  std::vector<Part> parts_;
  std::vector<Statement> results_;
};

}  // namespace spargo::detail
