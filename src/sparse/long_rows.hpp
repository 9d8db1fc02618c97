#pragma once

#include "sparse/hubs.hpp"
#include "sparse/layout.hpp"

namespace spargo::detail {

/// The rows that are too long for one thread. They are cut into pieces at fixed places, and multiplied
/// straight from the CSR arrays before the pass that needs them.
class LongRows {
 public:
  /// Takes the rows with more than `longest_short` entries.
  LongRows(const Structure& structure, int longest_short);

  /// The values, or none where there is no long row.
  Array needed_of(const Array& values) const { return pieces_ ? values : Array{}; }
  /// Whether they hold most entries, at columns that lie far apart.
  bool are_scattered() const { return bool(hubs_.place); }

  /// Sets `before`. Gives the array in which row i will be the product of long row i: one with no
  /// memory where there is no long row.
  Array bind(const LeafSite& site, const Array& values, Step& before) const;
  /// On a device that compiles: y += alpha times these rows' product with x. `operands` are the parameters of
  /// long_rows_many.kernel from `rows` on.
  void add_to_many(const QueuePtr& queue, const Array& values, int count, const Arguments& operands) const;
  /// The same for the site's panel: the steps that overwrite those rows of y. `operands` are those of
  /// panel_operands.kernel.
  void add_panel_steps(const LeafSite& site, const Array& values, const std::string& defines,
                       const Arguments& operands, std::vector<Step>& steps) const;

 private:
  Step device_products(const LeafSite& site, const Array& values, const Array& sums, const Array& copy) const;

  const Structure& structure_;
  Buffer<dialect::piece_t> pieces_;  // Of entries. A row of one piece is that piece's target.
  Buffer<dialect::piece_t> joins_;   // Of the sums of a longer row's pieces, which follow the rows' results.
  HubOrder hubs_;
};

}  // namespace spargo::detail
