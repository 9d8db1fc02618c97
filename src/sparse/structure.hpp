#pragma once

#include "core/lazy.hpp"
#include "device/array.hpp"
#include "graph/fill_ordering.hpp"

#include <memory>

namespace spargo::detail {

class Layout;
class Schedule;
class Structure;
using StructurePtr = std::shared_ptr<const Structure>;

/// A structure's transpose, whose entry k is the structure's entry source[k].
struct Transposed {
  StructurePtr structure;
  Buffer<offset_t> source;
};

/// A structure without its empty rows, whose row i is the structure's row[i]. The entries keep their order.
struct Condensed {
  StructurePtr structure;
  Buffer<offset_t> row;
};

/// A dense block for each entry of `nodes`.
struct Blocks {
  StructurePtr nodes = nullptr;
  int height = 1, width = 1;
};

/// CSR positions with each row's columns ascending and distinct, and what depends on them alone.
class Structure {
 public:
  Structure(offset_t cols, Buffer<offset_t> row_start, Buffer<index_t> column);
  explicit Structure(Blocks blocks);

  const QueuePtr& queue() const { return row_start_.queue(); }
  index_t rows() const { return static_cast<index_t>(row_start_.size() - 1); }
  index_t cols() const { return cols_; }
  offset_t entries() const { return entries_; }
  const Buffer<offset_t>& row_start() const { return row_start_; }
  /// With blocks it is made at its first use.
  const Buffer<index_t>& column() const { return blocks_.nodes ? columns_of_blocks() : column_; }

  const Blocks& blocks() const { return blocks_; }
  /// The positions of its blocks, or else of its entries.
  const Structure& nodes() const { return blocks_.nodes ? *blocks_.nodes : *this; }
  /// For a kernel that gives each row 2^shift turns. On a GPU neighbouring threads must read neighbouring
  /// places.
  int team_shift() const;

  int longest_row() const;
  const Layout& layout() const;
  bool has_few_diagonals() const;
  const Transposed& transposed() const;
  /// The same positions, with the blocks kept.
  const StructurePtr& transposed_positions() const;
  /// Has a structure only where nearly all rows are empty.
  const Condensed& condensed() const;
  /// Only for a square one.
  const Schedule& schedule(Triangle triangle) const;
  const FillOrderings& fill_orderings() const { return fill_orderings_; }

 private:
  const Buffer<index_t>& columns_of_blocks() const;

  Blocks blocks_;
  index_t cols_;
  Buffer<offset_t> row_start_;
  Buffer<index_t> column_;
  offset_t entries_;
  Lazy<Buffer<index_t>> block_column_;
  Lazy<StructurePtr> transposed_blocks_;
  Lazy<int> longest_row_;
  Lazy<std::shared_ptr<const Layout>> layout_;
  Lazy<Transposed> transposed_;
  Lazy<Condensed> condensed_;
  Lazy<std::shared_ptr<const Schedule>> lower_, upper_;
  FillOrderings fill_orderings_;
};

/// Of a structure on the host, which must outlive the result.
GraphView graph_of(const Structure& structure);
/// The reverse, for a square matrix on any queue.
StructurePtr structure_from(const Graph& graph, const QueuePtr& queue);

bool same_positions(const Structure& a, const Structure& b);
/// For each of the part's entries, its position in the whole. Null where one has none, or the shapes differ.
Buffer<offset_t> positions_within(const Structure& whole, const Structure& part);
inline bool holds(const Structure& whole, const Structure& part) {
  return same_positions(whole, part) || positions_within(whole, part);
}

/// The row of each entry, for valid offsets.
Buffer<index_t> rows_of_entries(const Buffer<offset_t>& row_start, offset_t entries);
/// The reverse, for ascending rows.
Buffer<offset_t> offsets_of_rows(const Buffer<index_t>& row, offset_t rows);

/// Entries a thread takes where a kernel goes by entry, so that a huge row is shared. RUN in kernel files.
inline constexpr offset_t entries_in_run = 16;

}  // namespace spargo::detail
