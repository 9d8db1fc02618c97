#include "ranks/split_structure.hpp"

#include "kernels/scan.hpp"
#include "kernels/select.hpp"
#include "ranks/splits.hpp"
#include "sparse/blocks.hpp"
#include "vector/runs.hpp"

namespace spargo::detail {
namespace {

Buffer<index_t> narrowed(const QueuePtr& queue, const List& list) {
  return Buffer<index_t>::from_host(queue, std::vector<index_t>(list.begin(), list.end()));
}

Term lengths_in(const Array& starts) {
  return slice(starts, 1, starts.size - 1) - slice(starts, 0, starts.size - 1);
}

/// From the row and the column of each of the halo's entries, and their positions in the strip.
SplitStructurePtr with_halo(const SplitPtr& rows, Numbering columns, const StructurePtr& own,
                            const Buffer<index_t>& row, const Buffer<index_t>& column, const Array& gaps) {
  const QueuePtr& queue = own->queue();
  const Array before = as_array(offsets_of_rows(row, own->rows()));
  const Array halo_rows = as_array(positions_where(queue, lengths_in(before)));
  const Array start = between({}, at_positions(before, halo_rows), on_device(queue, {gaps.size}));
  const auto halo = std::make_shared<Structure>(columns.others().size(), buffer_of<offset_t>(start), column);
  return std::make_shared<SplitStructure>(rows, std::move(columns), own, halo, halo_rows, gaps);
}

/// The values of a row of blocks lie one scalar row after the other.
List gaps_of_blocks(const SplitStructure& nodes, offset_t height, offset_t width) {
  const List own_start = nodes.own->row_start().to_host(), halo_start = nodes.halo->row_start().to_host();
  const List rows = to_list(nodes.halo_rows), node_gaps = to_list(nodes.gaps);
  List gaps;
  gaps.reserve(node_gaps.size() * height * width);
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const offset_t first = own_start[rows[k]] + halo_start[k],
                   length = own_start[rows[k] + 1] + halo_start[k + 1] - first;
    for (offset_t i = 0; i < height; ++i)
      for (offset_t block = halo_start[k]; block < halo_start[k + 1]; ++block)
        for (offset_t j = 0; j < width; ++j)
          gaps.push_back((first * height + i * length + node_gaps[block] - first) * width + j);
  }
  return gaps;
}

}  // namespace

SplitStructure::SplitStructure(SplitPtr row_split, Numbering numbering, StructurePtr own_block,
                               StructurePtr halo_block, Array rows_of_halo, Array places_of_halo)
    : rows(std::move(row_split)),
      columns(std::move(numbering)),
      route(Route::fetching(columns.split(), own_block->queue(), columns.others())),
      own(std::move(own_block)),
      halo(std::move(halo_block)),
      halo_rows(std::move(rows_of_halo)),
      gaps(std::move(places_of_halo)),
      entries(sum_over_ranks(rows, own->entries() + halo->entries())) {}

SplitStructure::SplitStructure(SplitStructurePtr of_nodes, SplitPtr row_split, const SplitPtr& column_split,
                               StructurePtr own_block)
    : rows(std::move(row_split)),
      columns(of_nodes->columns.widened(own_block->blocks().width, column_split)),
      route(of_nodes->route.widened(own_block->blocks().width)),
      own(std::move(own_block)),
      halo(detail::in_blocks(of_nodes->halo, own->blocks().height, own->blocks().width)),
      halo_rows(widened(of_nodes->halo_rows, own->blocks().height)),
      gaps(on_device(queue(), gaps_of_blocks(*of_nodes, own->blocks().height, own->blocks().width))),
      entries(of_nodes->entries * own->blocks().height * own->blocks().width),
      nodes(std::move(of_nodes)) {}

SplitStructurePtr SplitStructure::in_blocks(const SplitStructurePtr& of_nodes, int height, int width) {
  if (height == 1 && width == 1) return of_nodes;
  return std::make_shared<SplitStructure>(of_nodes, widened(of_nodes->rows, height),
                                          widened(of_nodes->columns.split(), width),
                                          detail::in_blocks(of_nodes->own, height, width));
}

SplitStructurePtr SplitStructure::of_parts(const SplitPtr& rows, const SplitPtr& cols,
                                           const StructurePtr& own, const OuterEntries& outer) {
  const QueuePtr& queue = own->queue();
  Numbering columns(cols, outer.column);
  List column = columns.local(outer.column), next_row = outer.row;
  for (std::size_t k = 0; k < column.size(); ++k) {
    if (column[k] < columns.below()) continue;
    column[k] -= cols->size();
    ++next_row[k];
  }
  const Array gaps = evaluated(queue, at_positions(as_array(own->row_start()), on_device(queue, next_row)) +
                                          positions(std::ssize(column)));
  return with_halo(rows, std::move(columns), own, narrowed(queue, outer.row), narrowed(queue, column), gaps);
}

SplitStructurePtr SplitStructure::of_strip(const SplitPtr& rows, const Numbering& columns,
                                           const StructurePtr& strip) {
  const SplitPtr& split = columns.split();
  if (columns.others().empty()) return of_parts(rows, split, strip, {});
  const QueuePtr& queue = strip->queue();
  const Array column = as_array(strip->column()),
              gaps = positions_outside(column, columns.below(), split->size());
  const Buffer<index_t> row =
      gathered(rows_of_entries(strip->row_start(), strip->entries()), buffer_of<offset_t>(gaps));

  // Only those of the others that are used stay in the numbering.
  const Array ghost = evaluated(queue, at_positions(column, gaps));
  evaluate(ghost, where(less(ghost, columns.below()), ghost, ghost - split->size()));
  const Array place = constant_array(queue, Type::i64, std::ssize(columns.others()) + 1, 0);
  evaluate(at_positions(place, ghost), 1);
  Numbering used(split, picked(columns.others(), positions_where(queue, place).to_host()));
  exclusive_scan(buffer_of<offset_t>(place));
  const Array halo_column = evaluated(queue, convert(at_positions(place, ghost), Type::i32));

  const Array own = evaluated(queue, without(column, gaps) - columns.below());
  const Array start =
      evaluated(queue, as_array(strip->row_start()) - as_array(offsets_of_rows(row, strip->rows())));
  return with_halo(
      rows, std::move(used),
      std::make_shared<Structure>(split->size(), buffer_of<offset_t>(start), buffer_of<index_t>(own)), row,
      buffer_of<index_t>(halo_column), gaps);
}

List SplitStructure::over_columns(const List& own_numbers) const {
  List all = route.carry(picked(own_numbers, to_list(route.taken())));
  all.insert(all.begin() + columns.below(), own_numbers.begin(), own_numbers.end());
  return all;
}

OuterEntries SplitStructure::outer_entries() const {
  const List row = to_list(halo_rows), start = halo->row_start().to_host();
  OuterEntries outer{{}, picked(columns.others(), to_list(as_array(halo->column())))};
  for (std::size_t k = 0; k < row.size(); ++k) outer.row.resize(start[k + 1], row[k]);
  return outer;
}

StructurePtr SplitStructure::strip() const {
  if (gaps.size == 0) return own;
  {
    const UpdateLock lock(mutex_);
    if (StructurePtr held = strip_.lock()) return held;
  }
  StructurePtr made = woven_strip();
  const UpdateLock lock(mutex_);
  strip_ = made;
  return made;
}

StructurePtr SplitStructure::woven_strip() const {
  if (nodes) return detail::in_blocks(nodes->strip(), own->blocks().height, own->blocks().width);
  const Array ghost = as_array(halo->column());
  const Array column = woven(evaluated(queue(), as_array(own->column()) + columns.below()), gaps,
                             where(less(ghost, columns.below()), ghost, ghost + own->cols()));
  const Array start = constant_array(queue(), Type::i64, offset_t{own->rows()} + 1, 0);
  evaluate(at_positions(start, halo_rows), lengths_in(as_array(halo->row_start())));
  exclusive_scan(buffer_of<offset_t>(start));
  evaluate(start, start + as_array(own->row_start()));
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
    const StructurePtr& block = own->transposed_positions();
    SplitStructurePtr made =
        nodes ? std::make_shared<SplitStructure>(nodes->transposed(), columns.split(), rows, block)
              : of_parts(columns.split(), rows, block, mirror().entries);
    meet(rows);
    return made;
  });
}

}  // namespace spargo::detail
