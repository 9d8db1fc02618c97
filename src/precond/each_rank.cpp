#include "precond/precond.hpp"

#include <fmt/core.h>

namespace spargo::detail {

Preconditioner on_each_rank(const Stored& matrix,
                            const std::function<Preconditioner(const MatrixPtr&)>& build) {
  const SplitPtr split = matrix.height().split;
  const MatrixPtr block = matrix.own_block();
  if (!split) return build(block);
  const Preconditioner own = block->rows() > 0 ? build(block) : identity(*block);
  const std::string counting = own.op || split->first() == 0
                                   ? ""
                                   : fmt::format(", whose rows are counted from row {}", split->first());
  const std::string note = own.note.empty() || is_whole(split)
                               ? own.note
                               : fmt::format("On rank {}{}: {}", split->ranks()->rank(), counting, own.note);
  for (const int reason : from_each_rank(split, own.op ? -1 : static_cast<int>(own.reason)))
    if (reason >= 0) return {nullptr, first_text(split, own.op ? "" : note), static_cast<Reason>(reason)};
  return {over_ranks(own.op, split, true), first_text(split, note), own.reason,
          most_over_ranks(split, own.shift)};
}

}  // namespace spargo::detail
