#include "solver/repartitioning.hpp"

#include "precond/fields.hpp"
#include "ranks/partitioning/repartition.hpp"
#include "solver/registry.hpp"

#include <fmt/core.h>

namespace spargo::detail {
namespace {

/// Blocks that the options describe are of the caller's rows.
bool names_blocks(const Options& options) {
  const auto is_named = [](const auto& own) { return own.size || !own.offsets.empty(); };
  return is_named(options.block_jacobi) || is_named(options.block_ilu) || is_named(options.schwarz);
}

}  // namespace

std::shared_ptr<const Repartitioning> Repartitioning::of(const LinearOperator& matrix,
                                                         const Options& options) {
  const SplitMatrix* given = as_split(matrix);
  if (!given || options.precond == Precond::custom) return nullptr;
  const SplitPtr split = given->height().split;
  if (!same_split(split, given->width().split)) return nullptr;
  if (split->ranks()->count() == 1) return std::make_shared<Repartitioning>(split, nullptr, "");
  if (options.repartition == Repartition::never || options.method == Method::direct ||
      on_any_rank(split, names_blocks(options)))
    return nullptr;

  const int node_size = options.amg.block_size.value_or(static_cast<int>(options.amg.coordinates.cols()));
  const bool has_fields =
      options.precond == Precond::schur || (options.precond == Precond::automatic && node_size == 0);
  const auto relocation = repartitioned(
      *given,
      {.is_forced = options.repartition == Repartition::always,
       .is_order_free = options.precond == Precond::automatic || kind_of(options.precond).renumber != nullptr,
       .node_size = options.precond == Precond::schur ? 0 : node_size,
       .rows_apart = [&] {
         return has_fields ? to_list(own_part(second_field(*given, options, nullptr))) : List();
       }});
  if (!relocation) return nullptr;
  const double before = share_in_halos(*given->structure()), after = share_in_halos(relocation->structure());
  return std::make_shared<Repartitioning>(
      split, relocation,
      fmt::format("The rows were repartitioned, so {:.3g}% of the entries cross ranks, and not {:.3g}%.",
                  100 * after, 100 * before));
}

OperatorPtr Repartitioning::inward(const LinearOperator& matrix) const {
  const SplitMatrix& given = *as_split(matrix);
  if (!relocation_) return given.own_block();
  given.check_finite();  // Its message names the caller's row and column.
  return relocation_->inward(given);
}

OperatorPtr Repartitioning::outward(const OperatorPtr& own) const {
  return relocation_ ? relocation_->outward(own) : over_ranks(own, given_, true);
}

Array Repartitioning::inward(const Array& given) const {
  return relocation_ ? with_split(relocation_->vectors().inward(given), relocation_->split())
                     : own_part(given);
}

Block Repartitioning::inward(const Block& given) const {
  if (relocation_) return relocation_->vectors().inward(given, relocation_->split());
  Block own = given;
  own.row_split = nullptr;
  return own;
}

void Repartitioning::outward(const Array& own, const Array& given) const {
  if (relocation_) relocation_->vectors().outward(own, given);
}

void Repartitioning::outward(const Block& own, const Block& given) const {
  for (offset_t j = 0; j < own.cols; ++j) outward(column_of(own, j), column_of(given, j));
}

}  // namespace spargo::detail
