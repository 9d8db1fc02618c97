#pragma once

#include "ranks/numbering.hpp"
#include "ranks/route.hpp"
#include "sparse/structure.hpp"

namespace spargo::detail {

class Relocation;
class SplitStructure;
using SplitStructurePtr = std::shared_ptr<const SplitStructure>;

/// Entries outside a rank's own columns, in the order of CSR. Rows count from the rank's first; columns are
/// global.
struct OuterEntries {
  List row, column;
};

/// Where a rank's rows have entries: the block in its own columns, and the halo in those of other ranks. The
/// two in one CSR structure, by the columns' Numbering, are its strip.
class SplitStructure {
 public:
  // These are collective.
  SplitStructure(SplitPtr row_split, Numbering numbering, StructurePtr own_block, StructurePtr halo_block,
                 Array rows_of_halo, Array places_of_halo);
  static SplitStructurePtr of_parts(const SplitPtr& rows, const SplitPtr& cols, const StructurePtr& own,
                                    const OuterEntries& outer);
  static SplitStructurePtr of_strip(const SplitPtr& rows, const Numbering& columns,
                                    const StructurePtr& strip);

  /// With a dense block for each entry of `of_nodes`, whose own block becomes `own_block`.
  SplitStructure(SplitStructurePtr of_nodes, SplitPtr row_split, const SplitPtr& column_split,
                 StructurePtr own_block);
  /// The same, or `of_nodes` itself for blocks of 1 × 1.
  static SplitStructurePtr in_blocks(const SplitStructurePtr& of_nodes, int height, int width);

  const QueuePtr& queue() const { return own->queue(); }
  /// The positions of its blocks, or else of its entries.
  const SplitStructure& block_positions() const { return nodes ? *nodes : *this; }
  int block_height() const { return nodes ? own->blocks().height : 1; }
  /// While a caller holds it, it is not made again.
  StructurePtr strip() const;
  OuterEntries outer_entries() const;
  /// A number for each of the strip's columns, from those of each rank for its own. It is collective.
  List over_columns(const List& own_numbers) const;
  /// For each entry of the part's halo, its position in this one's. Nothing where one has none, or the splits
  /// differ.
  std::optional<List> halo_positions_of(const SplitStructure& part) const;
  /// Whether this rank's rows have all entries of the part's.
  bool holds(const SplitStructure& part) const;

  /// The halo's entries as those of the transpose on other ranks.
  struct Mirror {
    Route route;
    Array order;  ///< Sorts what arrives.
    OuterEntries entries;
  };
  // These two are collective at first use.
  const Mirror& mirror() const;
  const SplitStructurePtr& transposed() const;

  SplitPtr rows;
  Numbering columns;
  Route route;  ///< Brings the other ranks' entries of a vector.
  StructurePtr own;
  StructurePtr halo;  ///< Has only rows with entries, and a column for each of the others.
  Array halo_rows;
  Array gaps;                         ///< The positions of the halo's entries in the strip.
  offset_t entries;                   ///< On all ranks.
  SplitStructurePtr nodes = nullptr;  ///< Where it is in blocks, on all ranks alike.
  Lazy<std::shared_ptr<const Relocation>> to_one_rank;

 private:
  StructurePtr woven_strip() const;

  mutable Mutex mutex_;
  mutable std::weak_ptr<const Structure> strip_;
  Lazy<Mirror> mirror_;
  Lazy<SplitStructurePtr> transposed_;
};

}  // namespace spargo::detail
