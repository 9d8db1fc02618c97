#include "sparse/structure.hpp"

#include "expression/program.hpp"
#include "kernels/launch.hpp"
#include "kernels/select.hpp"
#include "kernels/sort.hpp"
#include "sparse/blocks.hpp"
#include "sparse/layout.hpp"
#include "sparse/triangular/schedule.hpp"
#include "vector/runs.hpp"

namespace spargo::dialect {
struct StructureKernels {
  SPARGO_KERNEL_FILE("kernels/search sparse/structure", f32);
#include "kernels/search.kernel"

#include "sparse/structure.kernel"
};
static_assert(RUN == detail::entries_in_run);
}  // namespace spargo::dialect

namespace spargo::detail {

using dialect::StructureKernels;

Structure::Structure(offset_t cols, Buffer<offset_t> row_start, Buffer<index_t> column)
    : cols_(static_cast<index_t>(cols)),
      row_start_(std::move(row_start)),
      column_(std::move(column)),
      entries_(column_.size()) {}

Structure::Structure(Blocks blocks)
    : blocks_(std::move(blocks)),
      cols_(blocks_.nodes->cols() * blocks_.width),
      row_start_(row_starts_of(blocks_)),
      entries_(blocks_.nodes->entries() * blocks_.height * blocks_.width) {}

const Buffer<index_t>& Structure::columns_of_blocks() const {
  return block_column_.get([&] { return columns_of(blocks_, row_start_); });
}

int Structure::team_shift() const {
  if (queue()->context().is_host()) return 0;
  return std::countr_zero(
      std::bit_floor(static_cast<u32>(std::clamp<offset_t>(entries() / std::max(rows(), 1) * 3 / 4, 1, 32))));
}

bool Structure::has_few_diagonals() const { return layout().is_dia(); }

const StructurePtr& Structure::transposed_positions() const {
  if (!blocks_.nodes) return transposed().structure;
  return transposed_blocks_.get(
      [&] { return in_blocks(blocks_.nodes->transposed().structure, blocks_.width, blocks_.height); });
}

int Structure::longest_row() const {
  if (blocks_.nodes) return blocks_.nodes->longest_row() * blocks_.width;
  return longest_row_.get([&] {
    const auto longest = Buffer<int>::zeros(queue(), 1);
    launch(queue(), SPARGO_KERNEL(StructureKernels, find_longest_row), rows(), rows(), row_start_, longest);
    return longest.read(0);
  });
}

const Layout& Structure::layout() const {
  return *layout_.get([&] { return choose_layout(*this); });
}

const Transposed& Structure::transposed() const {
  return transposed_.get([&] {
    const Buffer<offset_t> source = sorted_order({column(), cols_});
    Buffer<offset_t> starts = offsets_of_rows(gathered(column(), source), cols_);
    Buffer<index_t> columns = gathered(rows_of_entries(row_start_, entries()), source);
    return Transposed{std::make_shared<Structure>(rows(), std::move(starts), std::move(columns)), source};
  });
}

const Condensed& Structure::condensed() const {
  return condensed_.get([&]() -> Condensed {
    // Beyond this share, going through a list of the rows costs as much as passing over the empty ones.
    constexpr offset_t sparsest = 8;
    if (entries() > offset_t{longest_row()} * (rows() / sparsest)) return {};
    const Array starts = as_array(row_start_);
    const Buffer<offset_t> kept =
        positions_where(queue(), less(slice(starts, 0, rows()), slice(starts, 1, rows())));
    if (kept.size() > rows() / sparsest) return {};
    const Buffer<offset_t> kept_start(queue(), kept.size() + 1);
    evaluate(slice(as_array(kept_start), 0, kept.size()), at_positions(starts, as_array(kept)));
    evaluate(slice(as_array(kept_start), kept.size(), 1), entries());
    return {std::make_shared<Structure>(cols_, kept_start, column()), kept};
  });
}

const Schedule& Structure::schedule(Triangle triangle) const {
  return *(triangle == Triangle::lower ? lower_ : upper_).get([&] {
    const Dependencies dependencies(*this, triangle);
    return (queue()->context().is_host() ? schedule_on_host : schedule_on_device)(
        dependencies, find_levels(*this, dependencies));
  });
}

GraphView graph_of(const Structure& structure) {
  assert(structure.queue()->context().is_host());
  return {{structure.row_start().data(), static_cast<std::size_t>(structure.rows()) + 1},
          {structure.column().data(), static_cast<std::size_t>(structure.entries())}};
}

StructurePtr structure_from(const Graph& graph, const QueuePtr& queue) {
  return std::make_shared<Structure>(graph.view().vertices(), Buffer<offset_t>::from_host(queue, graph.start),
                                     Buffer<index_t>::from_host(queue, graph.target));
}

bool same_positions(const Structure& a, const Structure& b) {
  if (&a == &b) return true;
  if (a.rows() != b.rows() || a.cols() != b.cols() || a.entries() != b.entries()) return false;
  if (b.queue() != a.queue()) b.queue()->finish();
  const auto differ = Buffer<int>::zeros(a.queue(), 1);
  const offset_t turns = std::max<offset_t>(a.rows(), a.entries());
  launch(a.queue(), SPARGO_KERNEL(StructureKernels, compare_positions), turns, turns, a.rows(), a.entries(),
         a.row_start(), b.row_start(), a.column(), b.column(), differ);
  return differ.read(0) == 0;
}

Buffer<offset_t> positions_within(const Structure& whole, const Structure& part) {
  if (whole.rows() != part.rows() || whole.cols() != part.cols() || whole.entries() < part.entries())
    return {};
  const Buffer<index_t> row_of = rows_of_entries(part.row_start(), part.entries());
  if (part.queue() != whole.queue()) part.queue()->finish();
  Buffer<offset_t> places(whole.queue(), part.entries());
  const auto outside = Buffer<int>::zeros(whole.queue(), 1);
  launch(whole.queue(), SPARGO_KERNEL(StructureKernels, find_positions), part.entries(), part.entries(),
         row_of, part.column(), whole.row_start(), whole.column(), places, outside);
  return outside.read(0) ? Buffer<offset_t>() : places;
}

Buffer<index_t> rows_of_entries(const Buffer<offset_t>& row_start, offset_t entries) {
  const QueuePtr& queue = row_start.queue();
  Buffer<index_t> row(queue, entries);
  const Buffer<index_t> landmark(queue, entries / LANDMARK + 2);
  launch(queue, SPARGO_KERNEL(StructureKernels, find_landmarks), landmark.size(), landmark.size(),
         static_cast<index_t>(row_start.size() - 1), row_start, landmark);
  // On a GPU neighbouring threads must write to neighbouring places.
  const int run = queue->context().is_host() ? LANDMARK : 1;
  const offset_t runs = divide_up(entries, run);
  launch(queue, SPARGO_KERNEL(StructureKernels, number_rows), runs, runs, run, entries, landmark, row_start,
         row);
  return row;
}

Buffer<offset_t> offsets_of_rows(const Buffer<index_t>& row, offset_t rows) {
  Buffer<offset_t> row_start(row.queue(), rows + 1);
  launch(row.queue(), SPARGO_KERNEL(StructureKernels, find_row_starts), row.size() + 1, row.size(),
         static_cast<index_t>(rows), row, row_start);
  return row_start;
}

}  // namespace spargo::detail
