#include "precond/row_blocks.hpp"

#include "core/error.hpp"

namespace spargo::detail {

Option offsets_option(RowOffsets& offsets, offset_t largest_block) {
  return {"offsets", &offsets, from_to(1, static_cast<double>(largest_block)),
          "Instead of a size: the first row of each block, and then the number of rows"};
}

void check_size_or_offsets(std::string_view name, const std::optional<std::int64_t>& size,
                           const RowOffsets& offsets) {
  if (size && !offsets.empty()) fail("{} has both a size and offsets; give one", name);
}

offset_t default_subdomain_size(offset_t rows) { return std::max<offset_t>(divide_up(rows, 64), 256); }

Buffer<offset_t> block_bounds(const Matrix& matrix, const RowOffsets& offsets, offset_t size) {
  const offset_t rows = matrix.rows();
  if (offsets.empty()) {
    size = std::clamp<offset_t>(rows, 1, size);
    const Term starts = positions(divide_up(rows, size) + 1) * size;
    return buffer_of<offset_t>(evaluated(matrix.queue(), min(starts, rows)));
  }
  if (offsets.back() != rows)
    fail("the blocks' offsets end at {}, and must end at the matrix's {} rows", offsets.back(), rows);
  return Buffer<offset_t>::from_host(matrix.queue(), offsets);
}

}  // namespace spargo::detail
