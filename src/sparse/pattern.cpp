// The caller's index arrays are checked on the device. The host looks at them only to name a fault.

#include <spargo/pattern.hpp>

#include "core/error.hpp"
#include "core/threads.hpp"
#include "sparse/assembly.hpp"

namespace spargo {
namespace detail {
namespace {

/// A number that T cannot hold becomes -1, which every check refuses.
template <class T>
Buffer<T> uploaded(const QueuePtr& queue, const Indices& given) {
  const offset_t count = given.size();
  if (given.wide() == (sizeof(T) == 8))
    return Buffer<T>::from_host(queue,
                                {static_cast<const T*>(given.data()), static_cast<std::size_t>(count)});
  const Buffer<T> converted(queue->context().is_host() ? queue : host_queue(), count);
  T* values = converted.data();
#pragma omp parallel for num_threads(threads_for(count))
  for (offset_t i = 0; i < count; ++i) values[i] = std::in_range<T>(given[i]) ? static_cast<T>(given[i]) : -1;
  return converted.sent_to(queue);
}

Buffer<index_t> checked_indices(const QueuePtr& queue, const Indices& given, offset_t limit,
                                std::string_view kind) {
  Buffer<index_t> index = uploaded<index_t>(queue, given);
  if (all_below(index, limit)) return index;
  offset_t k = 0;
  while (given[k] >= 0 && given[k] < limit) ++k;
  fail("the entry at position {} has {} {}, but the matrix has {} {}s, counted from 0", k, kind, given[k],
       limit, kind);
}

Buffer<offset_t> checked_offsets(const QueuePtr& queue, const Indices& given, offset_t rows,
                                 offset_t entries) {
  if (given.size() != rows + 1)
    fail("{} rows need {} row offsets, and there are {}", rows, rows + 1, given.size());
  if (given[0] != 0) fail("the row offset at position 0 is {}, and must be 0", given[0]);
  if (given[rows] != entries)
    fail("the last row offset, at position {}, is {}, but there are {} entries", rows, given[rows], entries);
  Buffer<offset_t> offsets = uploaded<offset_t>(queue, given);
  if (never_fall(offsets)) return offsets;
  offset_t k = 1;
  while (given[k] >= given[k - 1]) ++k;
  fail("the row offsets fall from {} to {} at position {}", given[k - 1], given[k], k);
}

}  // namespace
}  // namespace detail

Pattern Pattern::from_csr(const Device& device, std::int64_t rows, std::int64_t cols, Indices row_offsets,
                          Indices columns) {
  using namespace detail;
  check_shape(rows, cols);
  const QueuePtr& queue = Access::queue(device);
  const auto row_start = checked_offsets(queue, row_offsets, rows, columns.size());
  return Pattern(std::make_shared<Assembly>(
      assemble_csr(cols, row_start, checked_indices(queue, columns, cols, "column"))));
}

Pattern Pattern::from_coo(const Device& device, std::int64_t rows, std::int64_t cols, Indices row_ids,
                          Indices column_ids) {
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

}  // namespace spargo
