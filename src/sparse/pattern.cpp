#include <spargo/pattern.hpp>

#include "core/error.hpp"
#include "kernels/scan.hpp"
#include "sparse/assembly.hpp"
#include "sparse/toolbox.hpp"
#include "vector/indices.hpp"

namespace spargo {
namespace detail {
namespace {

Buffer<index_t> checked_indices(const QueuePtr& queue, const Indices& given, offset_t limit,
                                std::string_view kind) {
  Buffer<index_t> index = copied_to<index_t>(queue, given);
  if (all_below(index, limit)) return index;
  const offset_t k = first_outside(as_array(index), limit);
  fail("the entry at position {} has {} {}, but the matrix has {} {}s, counted from 0", k, kind,
       index_at(given, k), limit, kind);
}

/// The first position whose offset is below the one before it, or 0.
offset_t first_fall(const Buffer<offset_t>& offsets) {
  if (never_fall(offsets)) return 0;
  const offset_t pairs = offsets.size() - 1;
  return first_true(less(slice(as_array(offsets), 1, pairs), slice(as_array(offsets), 0, pairs))) + 1;
}

Buffer<offset_t> rising_offsets(const QueuePtr& queue, const Indices& given) {
  Buffer<offset_t> offsets = copied_to<offset_t>(queue, given);
  if (const offset_t k = first_fall(offsets))
    fail("the row offsets fall from {} to {} at position {}", index_at(given, k - 1), index_at(given, k), k);
  return offsets;
}

}  // namespace

Buffer<offset_t> checked_offsets(const QueuePtr& queue, const Indices& given, offset_t rows,
                                 offset_t entries) {
  if (given.size() != rows + 1)
    fail("{} rows need {} row offsets, and there are {}", rows, rows + 1, given.size());
  Buffer<offset_t> offsets = rising_offsets(queue, given);
  if (offsets.read(0) != 0) fail("the row offset at position 0 is {}, and must be 0", index_at(given, 0));
  if (offsets.read(rows) != entries)
    fail("the last row offset, at position {}, is {}, but there are {} entries", rows, index_at(given, rows),
         entries);
  return offsets;
}

}  // namespace detail

Pattern Pattern::from_csr(const Device& device, std::int64_t rows, std::int64_t cols,
                          const Indices& row_offsets, const Indices& columns) {
  using namespace detail;
  check_shape(rows, cols);
  const QueuePtr& queue = Access::queue(device);
  const auto row_start = checked_offsets(queue, row_offsets, rows, columns.size());
  return Pattern(std::make_shared<Assembly>(
      assemble_csr(cols, row_start, checked_indices(queue, columns, cols, "column"))));
}

Pattern Pattern::from_coo(const Device& device, std::int64_t rows, std::int64_t cols, const Indices& row_ids,
                          const Indices& column_ids) {
  using namespace detail;
  check_shape(rows, cols);
  if (row_ids.size() != column_ids.size())
    fail("there are {} row indices and {} column indices", row_ids.size(), column_ids.size());
  const QueuePtr& queue = Access::queue(device);
  auto row = checked_indices(queue, row_ids, rows, "row");
  auto column = checked_indices(queue, column_ids, cols, "column");
  return Pattern(std::make_shared<Assembly>(assemble_coo(rows, cols, std::move(row), std::move(column))));
}

std::int64_t Pattern::rows() const { return inner_->structure->rows(); }
std::int64_t Pattern::cols() const { return inner_->structure->cols(); }
std::int64_t Pattern::entries() const { return inner_->structure->entries(); }
std::int64_t Pattern::given_entries() const { return inner_->given; }
Device Pattern::device() const { return detail::Access::make<Device>(inner_->structure->queue()); }

Expression<std::int64_t> Pattern::row_offsets() const {
  return detail::Access::make<Expression<std::int64_t>>(as_array(inner_->structure->row_start()));
}

Expression<std::int32_t> Pattern::columns() const {
  return detail::Access::make<Expression<std::int32_t>>(as_array(inner_->structure->column()));
}

Vector<std::int32_t> Pattern::row_ids() const {
  return detail::Access::make<Vector<std::int32_t>>(
      as_array(rows_of_entries(inner_->structure->row_start(), entries())), false);
}

bool Pattern::stores_diagonal() const { return detail::stores_diagonal(*inner_->structure); }

Vector<std::int64_t> offsets_from_sizes(const Device& device, const Indices& sizes) {
  using namespace detail;
  check_shape(sizes.size(), 0);
  const auto offsets = Buffer<offset_t>::zeros(Access::queue(device), sizes.size() + 1);
  copy_indices(slice(as_array(offsets), 0, sizes.size()), sizes);
  if (const offset_t k = first_outside(as_array(offsets), largest_index + 1); k >= 0)
    fail("the size at position {} is {}, and must be from 0 to {}", k, index_at(sizes, k), largest_index);
  exclusive_scan(offsets);
  return Access::make<Vector<offset_t>>(as_array(offsets), false);
}

Vector<std::int64_t> sizes_from_offsets(const Device& device, const Indices& offsets) {
  using namespace detail;
  const offset_t rows = offsets.size() - 1;
  if (rows < 0) fail("there are no offsets, and even 0 rows need one");
  check_shape(rows, 0);
  const Array given = as_array(rising_offsets(Access::queue(device), offsets));
  return Access::make<Expression<offset_t>>(slice(given, 1, rows) - slice(given, 0, rows));
}

}  // namespace spargo
