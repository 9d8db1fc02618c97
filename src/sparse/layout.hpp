#pragma once

#include "expression/leaf.hpp"
#include "sparse/structure.hpp"

namespace spargo::detail {

class LongRows;

/// A matrix's values, arranged for products. It refers to its layout, which the structure keeps.
class Packed {
 public:
  virtual ~Packed() = default;
  virtual std::string_view name() const = 0;
  /// What one product reads of the matrix.
  virtual offset_t bytes_read() const = 0;
  /// True where packing found the matrix equal to its adjoint. False says nothing.
  virtual bool is_known_hermitian() const { return false; }
  virtual int parameter_bytes() const { return usual_leaf_parameter_bytes; }
  virtual BoundLeaf bind(const LeafSite& site) const = 0;

  // For many columns on a device that compiles: the row function, which gives 0 for a long row, and those
  // rows.
  virtual BoundLeaf short_rows() const { return {}; }
  virtual const LongRows* long_rows() const { return nullptr; }
};

inline BoundLeaf for_one_column(BoundLeaf leaf) {
  leaf.file.insert(0, "sparse/one_column ");
  return leaf;
}

/// The part of an arrangement that depends on the structure alone.
class Layout {
 public:
  virtual ~Layout() = default;
  virtual bool is_dia() const { return false; }
  /// From the values in CSR order.
  virtual std::unique_ptr<const Packed> pack(const Array& values) const = 0;
};

using LayoutPtr = std::shared_ptr<const Layout>;

/// DIA: whole diagonals with no indices. Null where the entries do not fill a few diagonals well.
LayoutPtr dia_layout(const Structure& structure);
/// SELL: slices of 32 rows, with a thread for each row.
LayoutPtr sell_layout_on_device(const Structure& structure);
/// SELL-C-σ: chunks of rows of like length, for SIMD lanes.
LayoutPtr sell_layout_on_host(const Structure& structure);

/// For blocks of several columns, with one index for each. Null where the rows are too long.
LayoutPtr block_layout_on_host(const Structure& structure);

inline LayoutPtr choose_layout(const Structure& structure) {
  const bool is_host = structure.queue()->context().is_host();
  if (is_host && structure.blocks().width > 1)
    if (LayoutPtr blocks = block_layout_on_host(structure)) return blocks;
  if (LayoutPtr diagonals = dia_layout(structure)) return diagonals;
  return is_host ? sell_layout_on_host(structure) : sell_layout_on_device(structure);
}

}  // namespace spargo::detail
