#pragma once

#include <spargo/indices.hpp>

#include <cstdint>
#include <memory>

namespace spargo {
namespace detail {
struct Assembly;
}

/// A handle to where a sparse matrix stores entries. It never changes, and matrices share it.
/// Indices count from 0. Entries may come in any order, and repeats add up.
class Pattern {
 public:
  /// Row i has the columns from position row_offsets[i] up to row_offsets[i + 1].
  static Pattern from_csr(const Device& device, std::int64_t rows, std::int64_t cols,
                          const Indices& row_offsets, const Indices& columns);
  static Pattern from_coo(const Device& device, std::int64_t rows, std::int64_t cols, const Indices& row_ids,
                          const Indices& column_ids);

  std::int64_t rows() const;
  std::int64_t cols() const;
  /// After repeats are merged.
  std::int64_t entries() const;
  /// As the caller listed them: the number of values that set_values takes.
  std::int64_t given_entries() const;
  Device device() const;

  /// The CSR arrays on the device, sorted and merged, for reading.
  Expression<std::int64_t> row_offsets() const;
  Expression<std::int32_t> columns() const;
  /// The row of each of those entries.
  Vector<std::int32_t> row_ids() const;

  /// Whether each row stores its diagonal entry, be that zero or not. Rows past the last column have none.
  bool stores_diagonal() const;

 private:
  friend struct detail::Access;
  explicit Pattern(std::shared_ptr<const detail::Assembly> inner) : inner_(std::move(inner)) {}
  std::shared_ptr<const detail::Assembly> inner_;
};

/// 0, sizes[0], sizes[0] + sizes[1], …: one more than there are sizes. A negative size is refused.
Vector<std::int64_t> offsets_from_sizes(const Device& device, const Indices& sizes);
/// The reverse. Offsets that fall are refused.
Vector<std::int64_t> sizes_from_offsets(const Device& device, const Indices& offsets);

}  // namespace spargo
