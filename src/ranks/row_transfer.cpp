#include "ranks/row_transfer.hpp"

#include "device/cpu/simd.hpp"
#include "ranks/splits.hpp"
#include "sparse/blocks.hpp"
#include "sparse/product_lists.hpp"

namespace spargo::detail {
namespace {

/// Positions in an array, which take 32 bits each where they fit.
class PositionList {
 public:
  PositionList(offset_t count, offset_t extent)
      : all_(make_array(host_queue(), extent <= largest_index ? Type::i32 : Type::i64, count)),
        first_(host_address(all_)) {}

  void set(offset_t k, offset_t position) {
    if (all_.type == Type::i32) {
      static_cast<index_t*>(first_)[k] = static_cast<index_t>(position);
    } else {
      static_cast<offset_t*>(first_)[k] = position;
    }
  }

  Array on(const QueuePtr& queue, offset_t count) const {
    return sent_to(slice(all_, 0, count), queue, all_.type);
  }

 private:
  Array all_;
  void* first_;
};

struct RowHead {
  index_t row, length;  ///< The row counts from its receiver's first.
};

/// Rows, in the order of their senders.
struct ArrivedRows {
  HostVector<RowHead> heads;
  HostVector<offset_t> column;
  Route values;
};

ArrivedRows send_rows(const StructurePtr& source, const List& new_row, const List& new_column,
                      const SplitPtr& to) {
  const StructurePtr on_host = sent_to(source, host_queue());
  const GraphView pattern = graph_of(*on_host);
  const int ranks = to->ranks()->count();
  const Groups by_owner = grouped(pattern.vertices(), ranks, [&](index_t row) {
    return new_row[row] < 0 ? -1 : to->owner(new_row[row]);
  });

  HostVector<RowHead> heads;
  heads.reserve(by_owner.item.size());
  HostVector<offset_t> column(pattern.edges() + 1);
  PositionList taken(pattern.edges() + 1, pattern.edges());
  List counts(ranks);
  offset_t next = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    for (const index_t row : by_owner[rank]) {
      const offset_t first = next;
      for (offset_t k = pattern.start[row]; k < pattern.start[row + 1]; ++k) {
        column[next] = new_column[pattern.target[k]];
        taken.set(next, k);
        next += column[next] >= 0;
      }
      heads.push_back(
          {static_cast<index_t>(new_row[row] - to->starts()[rank]), static_cast<index_t>(next - first)});
      counts[rank] += next - first;
    }
  }
  const Exchange entries(to, counts);
  return {Exchange(to, by_owner.sizes()).carry(std::move(heads)),
          entries.carry(std::move(column)),
          {entries, taken.on(source->queue(), next)}};
}

void sort_distinct(index_t* found, offset_t count, index_t* sorted) { store_sorted(found, count, sorted); }

/// The arrived rows as a strip of blocks.
class StripBuilder {
 public:
  StripBuilder(ArrivedRows& rows, const RowTransfer::Target& target)
      : rows_(rows),
        size_(target.block_size),
        columns_(number_columns(nodes_of(target.cols, size_))),
        by_node_(grouped(std::ssize(rows.heads), target.rows->size() / size_,
                         [&](index_t k) { return rows.heads[k].row / size_; })),
        first_(rows.heads.size() + 1, 0) {
    for (std::size_t k = 0; k < rows.heads.size(); ++k) first_[k + 1] = first_[k] + rows.heads[k].length;
  }

  const Numbering& columns() const { return columns_; }

  /// Also finds each arrived entry's place in it.
  StructurePtr build(const QueuePtr& queue, PositionList& places) const {
    HostVector<offset_t> start(by_node_.start.size(), 0);
    HostVector<index_t> column(node_.size()), found(columns_.size() + std::size_t{2} * widest),
        slot(columns_.size(), -1);
    const auto sort = vectorised<&sort_distinct>();
    for (std::size_t node = 0; node + 1 < start.size(); ++node) {
      const std::span<const index_t> heads = by_node_[static_cast<offset_t>(node)];
      index_t length = 0;
      for (const index_t head : heads) {
        for (offset_t k = first_[head]; k < first_[head + 1]; ++k) {
          found[length] = node_[k];
          length += std::exchange(slot[node_[k]], 0) < 0;
        }
      }
      index_t* sorted = column.data() + start[node];
      sort(found.data(), length, sorted);
      for (index_t k = 0; k < length; ++k) slot[sorted[k]] = k;
      for (const index_t head : heads) {
        const offset_t row_start = start[node] * size_ + offset_t{length} * (rows_.heads[head].row % size_);
        for (offset_t k = first_[head]; k < first_[head + 1]; ++k)
          places.set(k, (row_start + slot[node_[k]]) * size_ + (size_ > 1 ? unknown_[k] : 0));
      }
      for (index_t k = 0; k < length; ++k) slot[sorted[k]] = -1;
      start[node + 1] = start[node] + length;
    }
    return std::make_shared<Structure>(
        columns_.size(), Buffer<offset_t>::from_host(queue, start),
        Buffer<index_t>::from_host(queue, std::span(column).first(start.back())));
  }

 private:
  /// Turns the arrived columns into `node_` and `unknown_`.
  Numbering number_columns(const SplitPtr& nodes) {
    HostVector<offset_t> column = std::move(rows_.column);
    if (size_ > 1) {
      unknown_.resize(column.size());
      for (std::size_t k = 0; k < column.size(); ++k) {
        unknown_[k] = static_cast<std::uint8_t>(column[k] % size_);
        column[k] /= size_;
      }
    }
    const offset_t first = nodes->first(), end = first + nodes->size();
    const auto is_other = [&](offset_t node) { return node < first || node >= end; };
    List others;
    std::ranges::copy_if(column, std::back_inserter(others), is_other);
    Numbering numbering(nodes, others);
    others = numbering.local(std::move(others));
    node_.resize(column.size());
    auto other = others.begin();
    const offset_t shift = numbering.below() - first;
    for (std::size_t k = 0; k < column.size(); ++k)
      node_[k] = static_cast<index_t>(is_other(column[k]) ? *other++ : column[k] + shift);
    return numbering;
  }

  ArrivedRows& rows_;
  index_t size_;
  HostVector<index_t> node_;
  HostVector<std::uint8_t> unknown_;
  Numbering columns_;
  Groups by_node_;
  HostVector<offset_t> first_;  ///< Each arrived row's first entry.
};

bool has_repeated_row(std::span<const RowHead> heads, offset_t rows) {
  std::vector<char> has_come(rows);
  return std::ranges::any_of(heads,
                             [&](const RowHead& head) { return std::exchange(has_come[head.row], 1) != 0; });
}

}  // namespace

RowTransfer::RowTransfer(const StructurePtr& source, const List& new_row, const List& new_column,
                         const Target& target) {
  const QueuePtr& queue = source->queue();
  const int size = target.block_size;
  ArrivedRows rows = send_rows(source, new_row, new_column, target.rows);
  const offset_t arrivals = std::ssize(rows.column);
  exchange_ = rows.values.exchange();
  taken_ = rows.values.taken();
  has_repeats_ = has_repeated_row(rows.heads, target.rows->size());

  const StripBuilder builder(rows, target);
  PositionList places(arrivals, arrivals * size * size);
  structure_ =
      SplitStructure::of_strip(nodes_of(target.rows, size), builder.columns(), builder.build(queue, places));
  if (size > 1)
    structure_ = std::make_shared<SplitStructure>(structure_, target.rows, target.cols,
                                                  in_blocks(structure_->own, size, size));

  const Array in_strip = places.on(queue, arrivals);
  const offset_t own = structure_->own->entries();
  const Array in_parts = woven(evaluated(queue, convert(positions(own), in_strip.type)), structure_->gaps,
                               positions(structure_->gaps.size) + own);
  places_ = evaluated(queue, at_positions(in_parts, in_strip));
}

void RowTransfer::take_from(const SplitStructure& source) {
  const Array taken = std::exchange(taken_, {}), sent_at = make_array_like(source.queue(), taken);
  evaluate(at_positions(sent_at, taken), positions(taken.size));
  own_sent_at_ = without(sent_at, source.gaps);
  halo_sent_at_ = evaluated(source.queue(), at_positions(sent_at, source.gaps));
}

SplitMatrixPtr RowTransfer::matrix(const SplitMatrix& source) const {
  const Array leaving = make_array(source.queue(), source.type(), own_sent_at_.size + halo_sent_at_.size);
  evaluate(at_positions(leaving, own_sent_at_), source.own_block()->values());
  evaluate(at_positions(leaving, halo_sent_at_), source.halo_block()->values());
  return matrix_of_sent(leaving);
}

SplitMatrixPtr RowTransfer::matrix_of_sent(const Array& leaving) const {
  const Array arrived = exchange_->carry(leaving);
  const offset_t own = structure_->own->entries(), outer = structure_->gaps.size;
  const Array values = make_array(structure_->queue(), arrived.type, own + outer);
  if (has_repeats_ || arrived.size < values.size) evaluate(values, 0.0);
  if (has_repeats_) {
    offset_t first = 0;
    for (const auto [rank, count] : exchange_->from()) {
      const Array sums = at_positions(values, slice(places_, first, count));
      evaluate(sums, sums + slice(arrived, first, count));
      first += count;
    }
  } else {
    evaluate(at_positions(values, places_), arrived);
  }
  return std::make_shared<SplitMatrix>(structure_,
                                       std::make_shared<Matrix>(structure_->own, slice(values, 0, own)),
                                       evaluated(structure_->queue(), slice(values, own, outer)));
}

}  // namespace spargo::detail
