#include "ranks/row_fetch.hpp"

#include "sparse/blocks.hpp"

namespace spargo::detail {
namespace {

Array amid(const Array& fetched, offset_t leading, const Array& own) {
  return between(slice(fetched, 0, leading), own, slice(fetched, leading, fetched.size - leading));
}

}  // namespace

RowFetch::RowFetch(const Numbering& rows, const Route& route, const Numbering& own_columns,
                   const Structure& own) {
  const QueuePtr& queue = own.queue();
  const Structure& nodes = own.nodes();
  const Array starts = as_array(nodes.row_start());
  const List first = to_list(at_positions(starts, route.taken()));
  List length = to_list(at_positions(slice(starts, 1, nodes.rows()), route.taken())), asked;
  for (std::size_t k = 0; k < first.size(); ++k) {
    length[k] -= first[k];
    for (offset_t entry = 0; entry < length[k]; ++entry) asked.push_back(first[k] + entry);
  }
  const Route entries({rows.split(), route.sums_by_rank(length)}, on_device(queue, asked));
  List start = route.carry(length);
  const List column =
      entries.carry(own_columns.global(to_list(at_positions(as_array(nodes.column()), entries.taken()))));

  List wanted = own_columns.others();
  wanted.insert(wanted.end(), column.begin(), column.end());
  columns_.emplace(own_columns.split(), std::move(wanted));
  start.push_back(0);
  std::exclusive_scan(start.begin(), start.end(), start.begin(), offset_t{0});
  const offset_t below = rows.below(), leading = start[below];
  for (auto later = start.begin() + below + 1; later != start.end(); ++later) *later += nodes.entries();
  const Array fetched_starts = on_device(queue, start);
  const Array all_starts = between(slice(fetched_starts, 0, below), starts + leading,
                                   slice(fetched_starts, below + 1, rows.above()));
  const Array all_columns = amid(on_device(queue, columns_->local(column)), leading,
                                 as_array(renumbered(nodes.column(), own_columns, *columns_)));

  const auto [unused, height, width] = own.blocks();
  structure_ = in_blocks(std::make_shared<Structure>(columns_->size(), buffer_of<offset_t>(all_starts),
                                                     buffer_of<index_t>(all_columns)),
                         height, width);
  values_ = entries.widened(offset_t{height} * width);
  leading_values_ = leading * height * width;
}

MatrixPtr RowFetch::matrix(const Array& own_values) const {
  return std::make_shared<Matrix>(structure_, amid(values_->carry(own_values), leading_values_, own_values));
}

StructurePtr without_blocks(const StructurePtr& structure) {
  if (!structure->blocks().nodes) return structure;
  return std::make_shared<Structure>(structure->cols(), structure->row_start(), structure->column());
}

}  // namespace spargo::detail
