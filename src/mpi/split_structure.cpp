#include "mpi/split_structure.hpp"

namespace spargo::detail {
namespace {

Buffer<index_t> narrowed(const QueuePtr& queue, const List& list) {
  return Buffer<index_t>::from_host(queue, std::vector<index_t>(list.begin(), list.end()));
}

/// For each row, how many of the entries lie in those before it.
Array entries_before(const QueuePtr& queue, const List& row, offset_t rows) {
  return as_array(offsets_of_rows(narrowed(queue, row), rows));
}

}  // namespace

SplitStructure::SplitStructure(SplitPtr row_split, const SplitPtr& column_split, StructurePtr own_block,
                               const OuterEntries& outer)
    : rows(std::move(row_split)),
      columns(column_split, outer.column),
      route(Route::fetching(column_split, own_block->queue(), columns.others())),
      own(std::move(own_block)),
      entries(sum_over_ranks(rows, own->entries() + std::ssize(outer.row))) {
  List row, start, column = columns.local(outer.column), next_row = outer.row;
  for (std::size_t k = 0; k < column.size(); ++k) {
    if (row.empty() || row.back() != outer.row[k]) {
      row.push_back(outer.row[k]);
      start.push_back(static_cast<offset_t>(k));
    }
    if (column[k] < columns.below()) continue;
    column[k] -= column_split->size();
    ++next_row[k];
  }
  start.push_back(std::ssize(column));
  halo = std::make_shared<Structure>(columns.others().size(), Buffer<offset_t>::from_host(queue(), start),
                                     narrowed(queue(), column));
  halo_rows = on_device(queue(), row);
  gaps = evaluated(queue(), at_positions(as_array(own->row_start()), on_device(queue(), next_row)) +
                                positions(halo->entries()));
}

SplitStructurePtr SplitStructure::of_strip(const SplitPtr& rows, const Numbering& columns,
                                           const StructurePtr& strip) {
  const SplitPtr& split = columns.split();
  if (columns.others().empty()) return std::make_shared<SplitStructure>(rows, split, strip, OuterEntries{});
  const QueuePtr& queue = strip->queue();
  const Array column = as_array(strip->column()),
              gaps = positions_outside(column, columns.below(), split->size());
  const OuterEntries outer{
      to_list(at_positions(as_array(rows_of_entries(strip->row_start(), strip->entries())), gaps)),
      columns.global(to_list(at_positions(column, gaps)))};
  const Array own = gaps.size > 0 ? without(column, gaps) : evaluated(queue, column);
  evaluate(own, own - columns.below());
  const Array start = entries_before(queue, outer.row, strip->rows());
  evaluate(start, as_array(strip->row_start()) - start);
  return std::make_shared<SplitStructure>(
      rows, split,
      std::make_shared<Structure>(split->size(), buffer_of<offset_t>(start), buffer_of<index_t>(own)), outer);
}

OuterEntries SplitStructure::outer_entries() const {
  const List row = to_list(halo_rows), start = halo->row_start().to_host();
  OuterEntries outer{{}, picked(columns.others(), to_list(as_array(halo->column())))};
  for (std::size_t k = 0; k < row.size(); ++k) outer.row.resize(start[k + 1], row[k]);
  return outer;
}

StructurePtr SplitStructure::strip() const {
  if (gaps.size == 0) return own;
  const OuterEntries outer = outer_entries();
  const Array column = woven(as_array(own->column()), gaps, 0),
              start = entries_before(queue(), outer.row, own->rows());
  evaluate(column, column + columns.below());
  evaluate(at_positions(column, gaps), on_device(queue(), columns.local(outer.column)));
  evaluate(start, as_array(own->row_start()) + start);
  return std::make_shared<Structure>(columns.size(), buffer_of<offset_t>(start), buffer_of<index_t>(column));
}

std::optional<List> SplitStructure::halo_positions_of(const SplitStructure& part) const {
  if (!same_split(rows, part.rows) || !same_split(columns.split(), part.columns.split())) return std::nullopt;
  const OuterEntries all = outer_entries(), wanted = part.outer_entries();
  List places;
  for (std::size_t k = 0; k < all.row.size() && places.size() < wanted.row.size(); ++k)
    if (all.row[k] == wanted.row[places.size()] && all.column[k] == wanted.column[places.size()])
      places.push_back(static_cast<offset_t>(k));
  if (places.size() < wanted.row.size()) return std::nullopt;
  return places;
}

bool SplitStructure::holds(const SplitStructure& part) const {
  return this == &part || (halo_positions_of(part) && detail::holds(*own, *part.own));
}

const SplitStructure::Mirror& SplitStructure::mirror() const {
  return mirror_.get([&] {
    const SplitPtr& split = columns.split();
    OuterEntries outer = outer_entries();
    const List by_column = sorting(outer.column), keys = picked(outer.column, by_column);
    Route route = Route::to_owners(split, queue(), by_column, keys);
    for (offset_t& row : outer.row) row += rows->first();
    List row = route.carry(keys);
    for (offset_t& each : row) each -= split->first();
    // The senders' rows ascend, so the columns of each new row do.
    const List column = route.carry(picked(outer.row, by_column)), order = sorting(row);
    Mirror made{std::move(route), on_device(queue(), order), {picked(row, order), picked(column, order)}};
    meet(rows);
    return made;
  });
}

const SplitStructurePtr& SplitStructure::transposed() const {
  return transposed_.get([&] {
    auto made = std::make_shared<SplitStructure>(columns.split(), rows, own->transposed().structure,
                                                 mirror().entries);
    meet(rows);
    return made;
  });
}

}  // namespace spargo::detail
