#include "precond/each_rank.hpp"

#include "precond/diagonal.hpp"
#include "ranks/redistribution.hpp"

#include <fmt/core.h>

namespace spargo::detail {
namespace {

/// A failure's note may name a row, which counts from the first of that rank.
std::string note_with_rank(const Preconditioner& own, const SplitPtr& split) {
  if (own.note.empty() || is_whole(split)) return own.note;
  const int rank = split->ranks()->rank();
  if (!own.op && split->origin())
    return fmt::format("On rank {}, whose rows are not the given ones unless repartition is never: {}", rank,
                       own.note);
  if (own.op || split->first() == 0) return fmt::format("On rank {}: {}", rank, own.note);
  return fmt::format("On rank {}, whose rows are counted from row {}: {}", rank, split->first(), own.note);
}

Preconditioner of_own_rank(const MatrixPtr& block, const LocalBuild& build, bool may_not_fit) {
  if (block->rows() == 0) return {identity_like(*block)};
  try {
    return build(block);
  } catch (const OutOfMemory& error) {
    if (!may_not_fit) throw;
    return lacks_memory(error);
  }
}

}  // namespace

Preconditioner lacks_memory(const OutOfMemory& error) {
  return failed(Reason::too_large, fmt::format("It does not fit: {}.", error.what()));
}

Preconditioner on_each_rank(const SplitPtr& split, const MatrixPtr& block, const LocalBuild& build,
                            bool may_not_fit) {
  if (!split) return build(block);

  const Preconditioner own = of_own_rank(block, build, may_not_fit);
  const std::string note = note_with_rank(own, split);
  constexpr int no_failure = -1;
  for (const int failure : from_each_rank(split, own.op ? no_failure : static_cast<int>(own.failure)))
    if (failure != no_failure)
      return failed(static_cast<Reason>(failure), first_text(split, own.op ? "" : note));
  Preconditioner all{.op = over_ranks(own.op, split, true),
                     .note = first_text(split, note),
                     .shift = most_over_ranks(split, own.shift),
                     .is_singular = is_whole(split) && on_any_rank(split, own.is_singular)};
  if (on_any_rank(split, own.for_other_values != nullptr))
    all.for_other_values = over_ranks(own.for_other_values ? own.for_other_values : own.op, split, true);
  return all;
}

Preconditioner on_one_rank(const SparseOperator& matrix, const LocalBuild& build, bool may_not_fit) {
  const SplitPtr split = matrix.height().split;
  if (is_whole(split)) return on_each_rank(split, matrix.own_block(), build, may_not_fit);
  const Relocation& relocation = to_one_rank(*as_split(matrix));
  Preconditioner built = on_each_rank(relocation.split(), gathered_matrix(matrix), build, may_not_fit);
  for (OperatorPtr* op : {&built.op, &built.for_other_values})
    if (*op) *op = relocation.outward(*op);
  built.note += " All rows went to rank 0 for that.";
  return built;
}

}  // namespace spargo::detail
