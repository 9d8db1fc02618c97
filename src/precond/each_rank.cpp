#include "precond/each_rank.hpp"

#include "precond/diagonal.hpp"

#include <fmt/core.h>

namespace spargo::detail {
namespace {

/// A failure's note may name a row, which counts from the first of that rank.
std::string note_with_rank(const Preconditioner& own, const SplitPtr& split) {
  if (own.note.empty() || is_whole(split)) return own.note;
  const int rank = split->ranks()->rank();
  if (own.op || split->first() == 0) return fmt::format("On rank {}: {}", rank, own.note);
  return fmt::format("On rank {}, whose rows are counted from row {}: {}", rank, split->first(), own.note);
}

}  // namespace

Preconditioner on_each_rank(const SparseOperator& matrix,
                            const std::function<Preconditioner(const MatrixPtr&)>& build) {
  const SplitPtr split = matrix.height().split;
  const MatrixPtr block = matrix.own_block();
  if (!split) return build(block);

  const Preconditioner own = block->rows() > 0 ? build(block) : Preconditioner{identity_like(*block)};
  const std::string note = note_with_rank(own, split);
  constexpr int no_failure = -1;
  for (const int failure : from_each_rank(split, own.op ? no_failure : static_cast<int>(own.failure)))
    if (failure != no_failure)
      return failed(static_cast<Reason>(failure), first_text(split, own.op ? "" : note));
  return {.op = over_ranks(own.op, split, true),
          .note = first_text(split, note),
          .shift = most_over_ranks(split, own.shift)};
}

}  // namespace spargo::detail
