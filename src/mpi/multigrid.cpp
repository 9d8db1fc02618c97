// Each rank aggregates its own nodes. The prolongator is smoothed with the whole matrix, so it and the coarse
// levels span the ranks.

#include "mpi/split_matrix.hpp"
#include "precond/amg/strength.hpp"
#include "sparse/product.hpp"

#include <numeric>

namespace spargo::detail {
namespace {

MatrixPtr matrix_from(offset_t cols, const Array& row_start, const Array& column, const Array& values) {
  return std::make_shared<Matrix>(
      std::make_shared<Structure>(cols, buffer_of<offset_t>(row_start), buffer_of<index_t>(column)), values);
}

/// The own rows of B, between those of other ranks that the columns of `a` name.
Strip with_rows_for(const SplitStructure& a, const Strip& b) {
  const QueuePtr& queue = a.queue();
  const Structure& own = *b.matrix->structure();
  const Array starts = as_array(own.row_start());
  const List first = to_list(at_positions(starts, a.route.taken()));
  List length = to_list(at_positions(slice(starts, 1, own.rows()), a.route.taken())), asked;
  for (std::size_t k = 0; k < first.size(); ++k) {
    length[k] -= first[k];
    for (offset_t entry = 0; entry < length[k]; ++entry) asked.push_back(first[k] + entry);
  }
  const Route entries(a.rows, queue, asked, a.route.sums_by_rank(length));
  if (a.route.is_idle()) return b;
  List start = a.route.carry(length);
  const List column =
      entries.carry(b.columns.global(to_list(at_positions(as_array(own.column()), entries.taken()))));
  const Array values = entries.carry(b.matrix->values());

  List wanted = b.columns.others();
  wanted.insert(wanted.end(), column.begin(), column.end());
  Numbering columns(b.columns.split(), std::move(wanted));
  start.push_back(0);
  std::exclusive_scan(start.begin(), start.end(), start.begin(), offset_t{0});
  const offset_t below = a.columns.below(), leading = start[below];
  for (auto later = start.begin() + below + 1; later != start.end(); ++later) *later += own.entries();
  const auto around = [&](const Array& middle, const Array& fetched) {
    return between(slice(fetched, 0, leading), middle, slice(fetched, leading, fetched.size - leading));
  };
  const Array fetched_starts = on_device(queue, start);
  MatrixPtr matrix = matrix_from(
      columns.size(),
      between(slice(fetched_starts, 0, below), starts + leading,
              slice(fetched_starts, below + 1, a.columns.above())),
      around(as_array(renumbered(own.column(), b.columns, columns)), on_device(queue, columns.local(column))),
      around(b.matrix->values(), values));
  return {std::move(columns), std::move(matrix)};
}

/// `left` has the rows and the Numbering of `a`.
Strip times(const SplitStructure& a, const Matrix& left, Strip right) {
  right = with_rows_for(a, right);
  return {right.columns, product_of(left, *right.matrix)};
}

/// The kernels take a square matrix, so the strip is given an empty row for each column of another rank.
MatrixPtr smoother_of(const SplitStructure& structure, const Matrix& strip, const CurrentLevel& level,
                      double threshold) {
  const Numbering& columns = structure.columns;
  const QueuePtr& queue = structure.queue();
  const auto extended = [&](const Array& own) { return columns.around(own, structure.route.carry(own)); };
  const auto own_rows = [&](const Array& all, offset_t more = 0) {
    return slice(all, columns.below(), strip.rows() + more);
  };
  const MatrixPtr square = matrix_from(
      strip.cols(),
      between(on_device(queue, List(columns.below(), 0)), as_array(strip.structure()->row_start()),
              on_device(queue, List(columns.above(), strip.entries()))),
      as_array(strip.structure()->column()), strip.values());
  NearNullSpace modes = level.near_null;
  StructurePtr kept = square->structure();
  if (modes.node_size == 1 && modes.modes == 1) {
    modes.vectors = extended(modes.vectors);
    kept = strong_connections(*square, abs(extended(level.diagonal)), threshold, [&](const Array& all) {
             evaluate(all, extended(own_rows(all)));
           }).strong;
  }
  const MatrixPtr smoother =
      filtered_smoother(*square, extended(level.inverse_diagonal), level.omega, kept, modes);
  return matrix_from(strip.cols(), evaluated(queue, own_rows(as_array(kept->row_start()), 1)),
                     as_array(kept->column()), smoother->values());
}

/// Neighbours hand their rows to the first of them until it has enough work to be worth its messages.
SplitPtr onto_fewer(const SplitPtr& split, bool on_host) {
  const offset_t least = on_host ? 2000 : 20000;
  List starts = split->starts();
  for (auto leader = starts.begin(); *leader < split->total();) {
    leader = std::upper_bound(leader, starts.end(), *leader) - 1;
    auto next = std::lower_bound(leader, starts.end() - 1, *leader + least);
    if (split->total() - *next < least) next = starts.end() - 1;
    std::fill(leader + 1, next, *next);
    leader = next;
  }
  return std::make_shared<Split>(split->ranks(), std::move(starts));
}

/// The matrix that takes a vector from one split to another, and leaves its entries as they are.
SplitMatrixPtr handover(const SplitPtr& from, const SplitPtr& to, const QueuePtr& queue, Type type) {
  const Numbered columns = numbered(from, on_device(queue, counting(to->first(), to->size())));
  const Array ones = make_array(queue, type, to->size());
  evaluate(ones, 1.0);
  return SplitMatrix::of_strip(
      to,
      {columns.numbering, matrix_from(columns.numbering.size(), on_device(queue, counting(0, to->size() + 1)),
                                      as_array(columns.numbers), ones)});
}

/// The same for a vector with `width` entries for each row.
Array moved(const Array& values, const SplitPtr& from, const SplitPtr& to, offset_t width) {
  List starts = from->starts();
  for (offset_t& start : starts) start *= width;
  return Route::fetching(std::make_shared<Split>(from->ranks(), starts), queue_of(values),
                         counting(to->first() * width, to->size() * width))
      .carry(values);
}

/// The level moves onto fewer ranks, where that is due.
void hand_over(CurrentLevel& level, Transfers& transfers) {
  const auto matrix = std::dynamic_pointer_cast<const SplitMatrix>(level.matrix);
  const SplitPtr from = matrix->structure()->rows,
                 to = onto_fewer(from, matrix->queue()->context().is_host());
  if (same_split(from, to)) return;
  const SplitMatrixPtr there = handover(from, to, matrix->queue(), matrix->type());
  const Strip rows = times(*there->structure(), *there->strip().matrix, matrix->strip());
  const Structure& structure = *rows.matrix->structure();
  const Numbered columns =
      numbered(to, on_device(matrix->queue(), rows.columns.global(to_list(as_array(structure.column())))));
  level.matrix = SplitMatrix::of_strip(
      to, {columns.numbering, matrix_from(columns.numbering.size(), as_array(structure.row_start()),
                                          as_array(columns.numbers), rows.matrix->values())});
  level.near_null.vectors = moved(level.near_null.vectors, from, to, level.near_null.modes);
  level.near_null.scale = with_split(moved(level.near_null.scale, from, to, 1), to);
  transfers.handover = there;
}

}  // namespace

std::optional<Coarsening> SplitMatrix::plan(const CurrentLevel& level, const CoarseningRules& rules) const {
  const SplitPtr rows = level.matrix->height().split;
  Coarsening step{aggregate(level.matrix->own_block(), own_part(level.diagonal), level.near_null.node_size,
                            rules.has_symmetric_magnitudes(), rules.strength_threshold)};
  if (!shrinks(rows->total(), sum_over_ranks(rows, step.aggregates.count) * level.near_null.modes))
    return std::nullopt;
  step.tentative = tentative_structure(step.aggregates, level.near_null);
  step.aggregates.strong = nullptr;
  step.aggregates.of_node = {};
  step.aggregates.is_strong = {};
  return step;
}

Transfers SplitMatrix::descend(const Coarsening& step, CurrentLevel& level,
                               const CoarseningRules& rules) const {
  const auto fine = std::dynamic_pointer_cast<const SplitMatrix>(level.matrix);
  const SplitStructure& structure = *fine->structure();
  auto [rough, modes] = tentative(step.tentative, step.aggregates, level.near_null);
  const SplitPtr coarse = extent_like(structure.rows, rough->cols()).split;
  modes.scale.split = coarse;
  Strip strip{{coarse, {}}, std::move(rough)};
  MatrixPtr matrix = fine->strip().matrix;
  if (Strip smoothed =
          times(structure, *smoother_of(structure, *matrix, level, rules.strength_threshold), strip);
      !on_any_rank(coarse, !is_affordable(*smoothed.matrix->structure(), matrix->entries(), modes.modes)))
    strip = std::move(smoothed);
  level = {nullptr, {}, modes};

  const SplitMatrixPtr prolongator = of_strip(structure.rows, strip);
  strip = times(structure, *matrix, std::move(strip));
  matrix = nullptr;
  // The strips were copies, of sizes that do not come back. A GPU would wait to free them.
  if (Context& context = queue()->context(); context.is_host() && !structure.route.is_idle())
    context.pool().trim();
  const SplitMatrixPtr restrictor = prolongator->in_mode(rules.restriction());
  strip = with_rows_for(*restrictor->structure(), strip);
  strip.matrix = product_of(*restrictor->strip().matrix, *strip.matrix);
  level.matrix = of_strip(coarse, strip);
  Transfers transfers{prolongator, restrictor};
  hand_over(level, transfers);
  return transfers;
}

}  // namespace spargo::detail
