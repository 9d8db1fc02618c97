#include "sparse/assembly.hpp"

#include "core/error.hpp"
#include "kernels/launch.hpp"
#include "kernels/scan.hpp"
#include "kernels/select.hpp"
#include "kernels/sort.hpp"
#include "sparse/renumbered_product.hpp"
#include "vector/runs.hpp"

#include <numeric>
#include <optional>

namespace spargo::dialect {
struct AssemblyKernels {
  SPARGO_KERNEL_FILE("kernels/search sparse/assembly", f32);
#include "kernels/search.kernel"

#include "sparse/assembly.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

using dialect::AssemblyKernels;

/// Launches one of the checks, and gives its flags.
template <class Check, class... Args>
std::vector<int> findings(const QueuePtr& queue, const Check& check, offset_t turns, const Args&... args) {
  const auto found = Buffer<int>::zeros(queue, COLUMNS_OUT_OF_ORDER + 1);
  launch(queue, check, turns, args..., found);
  return found.to_host();
}

std::vector<int> coo_order(const Buffer<index_t>& row, const Buffer<index_t>& column) {
  return findings(row.queue(), SPARGO_KERNEL(AssemblyKernels, check_coo_order), row.size() - 1,
                  row.size() - 1, row, column);
}

/// Leaves one of each pair of row and column, and gives the start of each one's repeats.
Buffer<offset_t> merge_repeats(Buffer<index_t>& row, Buffer<index_t>& column) {
  const QueuePtr queue = row.queue();
  const offset_t count = row.size();
  const Buffer<offset_t> place(queue, count + 1);
  launch(queue, SPARGO_KERNEL(AssemblyKernels, mark_firsts), count + 1, count, row, column, place);
  exclusive_scan(place);
  const offset_t kept = place.read(count);
  const Buffer<index_t> kept_row(queue, kept), kept_column(queue, kept);
  Buffer<offset_t> repeats(queue, kept + 1);
  launch(queue, SPARGO_KERNEL(AssemblyKernels, keep_firsts), count + 1, count, place, row, column, kept_row,
         kept_column, repeats);
  row = kept_row;
  column = kept_column;
  return repeats;
}

/// A counting sort by rows, on one thread of the host. That is all that entries in CSC order need, and with
/// few of them it takes a fraction of the general way's passes. Nothing where they are in another order.
std::optional<Assembly> assemble_by_counting(offset_t rows, offset_t cols, const Buffer<index_t>& given_row,
                                             const Buffer<index_t>& given_column) {
  const QueuePtr& queue = given_row.queue();
  const offset_t count = given_row.size();
  const index_t *const row = given_row.data(), *const column = given_column.data();
  int faults = 0;
  for (offset_t k = 1; k < count; ++k)
    faults |= (column[k] < column[k - 1]) | ((column[k] == column[k - 1]) & (row[k] <= row[k - 1]));
  if (faults != 0 || std::is_sorted(row, row + count)) return std::nullopt;

  const auto row_start = Buffer<offset_t>::zeros(queue, rows + 1);
  const Buffer<index_t> sorted_column(queue, count);
  const Buffer<offset_t> order(queue, count);
  offset_t *const start = row_start.data(), *const source = order.data();
  index_t* const target = sorted_column.data();
  for (offset_t k = 0; k < count; ++k) ++start[row[k]];
  std::partial_sum(start, start + rows + 1, start);
  for (offset_t k = count - 1; k >= 0; --k) {
    const offset_t place = --start[row[k]];
    target[place] = column[k];
    source[place] = k;
  }
  return Assembly{std::make_shared<Structure>(cols, row_start, sorted_column), count, order};
}

}  // namespace

void check_shape(offset_t rows, offset_t cols) {
  if (rows < 0 || cols < 0) fail("a matrix cannot be {} x {}", rows, cols);
  if (rows > largest_index || cols > largest_index)
    fail("a {} x {} matrix is too large: one device holds at most {} rows and columns", rows, cols,
         largest_index);
}

bool all_below(const Buffer<index_t>& index, offset_t limit) {
  return !findings(index.queue(), SPARGO_KERNEL(AssemblyKernels, check_range), index.size(), index.size(),
                   static_cast<index_t>(limit), index)[OUT_OF_RANGE];
}

bool never_fall(const Buffer<offset_t>& offsets) {
  const auto rows = static_cast<index_t>(offsets.size() - 1);
  return !findings(offsets.queue(), SPARGO_KERNEL(AssemblyKernels, check_offsets), rows, rows,
                   offsets)[OUT_OF_RANGE];
}

Assembly assemble_coo(offset_t rows, offset_t cols, Buffer<index_t> row, Buffer<index_t> column) {
  constexpr offset_t most_to_count = 1 << 19;
  if (row.queue()->context().is_host() && row.size() <= most_to_count && rows <= most_to_count)
    if (std::optional<Assembly> counted = assemble_by_counting(rows, cols, row, column)) return *counted;
  Assembly assembly{nullptr, row.size()};
  std::vector<int> found = coo_order(row, column);
  if (found[OUT_OF_ORDER]) {
    assembly.order = sorted_order({row, rows}, found[COLUMNS_OUT_OF_ORDER] ? Keys{column, cols} : Keys{});
    row = gathered(row, assembly.order);
    column = gathered(column, assembly.order);
    found = coo_order(row, column);
  }
  if (found[REPEATED]) assembly.repeats = merge_repeats(row, column);
  assembly.structure = std::make_shared<Structure>(cols, offsets_of_rows(row, rows), column);
  return assembly;
}

Assembly assemble_csr(offset_t cols, const Buffer<offset_t>& row_start, const Buffer<index_t>& column) {
  const offset_t entries = column.size(), runs = divide_up(entries, entries_in_run);
  const auto rows = static_cast<index_t>(row_start.size() - 1);
  if (findings(column.queue(), SPARGO_KERNEL(AssemblyKernels, check_csr_order), runs, runs, entries, rows,
               row_start, column)[OUT_OF_ORDER])
    return assemble_coo(rows, cols, rows_of_entries(row_start, entries), column);
  return {std::make_shared<Structure>(cols, row_start, column), entries};
}

void check_value_count(offset_t entries, offset_t values) {
  if (values != entries) fail("the pattern was given {} entries, and there are {} values", entries, values);
}

Array in_given_order(const Assembly& assembly, const Array& values) {
  if (!assembly.order && !assembly.repeats) return values;
  Array given = make_array(queue_of(values), values.type, assembly.given);
  evaluate(assembly.order ? at_positions(given, as_array(assembly.order)) : given,
           assembly.repeats
               ? at_positions(values, as_array(rows_of_entries(assembly.repeats, assembly.given)))
               : values);
  return given;
}

Array assembled_values(const Assembly& assembly, const Array& given) {
  if (!assembly.order && !assembly.repeats) return given;
  return summed_runs(given, assembly.order, assembly.repeats);
}

MatrixPtr assembled_matrix(const Assembly& assembly, const Array& given) {
  return std::make_shared<Matrix>(assembly.structure, assembled_values(assembly, given), assembly.products);
}

std::pair<Pattern, MatrixPtr> with_renumbered_products(const Pattern& pattern, const Matrix& matrix) {
  auto assembly = std::make_shared<Assembly>(*Access::inner(pattern));
  if (!assembly->products || assembly->products->type() != matrix.type())
    assembly->products = renumbered_products(matrix);
  return {Access::make<Pattern>(std::shared_ptr<const Assembly>(assembly)),
          std::make_shared<Matrix>(matrix.structure(), matrix.values(), assembly->products)};
}

}  // namespace spargo::detail
