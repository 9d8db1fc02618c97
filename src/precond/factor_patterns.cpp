#include "precond/factor_patterns.hpp"

#include "kernels/launch.hpp"
#include "kernels/sort.hpp"
#include "precond/ordering.hpp"
#include "sparse/toolbox.hpp"
#include "sparse/triangular/schedule.hpp"

#include <queue>

namespace spargo::dialect {
struct ColourKernels {
  SPARGO_KERNEL_FILE("precond/colours", f32);
#include "precond/colours.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

Array ones(const Matrix& like, offset_t size) {
  Array values = make_array(like.queue(), like.type(), size);
  evaluate(values, 1.0);
  return values;
}

}  // namespace

MatrixPtr with_diagonal(const MatrixPtr& matrix) {
  if (stores_diagonal(*matrix->structure())) return matrix;
  return sum_of(1, *matrix, 1, *diagonal_matrix(ones(*matrix, matrix->rows())));
}

MatrixPtr with_mirror_image(const MatrixPtr& matrix) {
  const auto marks = std::make_shared<Matrix>(matrix->structure(), ones(*matrix, matrix->values().size));
  return marks->equals_its(Mode::transposed, 0) ? matrix
                                                : sum_of(1, *marks, 1, *marks->in_mode(Mode::transposed));
}

MatrixPtr within_blocks(const Matrix& matrix, const Buffer<offset_t>& bounds) {
  const Structure& structure = *matrix.structure();
  const Array block = as_array(rows_of_entries(bounds, matrix.rows()));
  const Array row = as_array(rows_of_entries(structure.row_start(), structure.entries()));
  return entries_where(matrix,
                       equal(at_positions(block, row), at_positions(block, as_array(structure.column()))));
}

Buffer<index_t> first_fit_colours(const Structure& graph) {
  Buffer<int> colour(graph.queue(), graph.rows());
  using Kernels = dialect::ColourKernels;
  graph.schedule(Triangle::lower).run(row_task(Kernels::file, &Kernels::row_task, as_array(colour)));
  return colour;
}

Buffer<index_t> order_by_colour(const MatrixPtr& matrix) {
  const StructurePtr graph = with_mirror_image(matrix)->structure();
  const Buffer<index_t> colour = first_fit_colours(*graph);
  const Array order = as_array(sorted_order({colour, offset_t{graph->longest_row()} + 1}));
  return buffer_of<index_t>(evaluated(graph->queue(), convert(order, Type::i32)));
}

// Saad, 2003, section 10.3.3.
StructurePtr with_fill(const StructurePtr& structure, int levels) {
  const StructurePtr given = sent_to(structure, host_queue());
  const offset_t* given_start = given->row_start().data();
  const index_t rows = given->rows();
  constexpr u8 absent = 255;
  std::vector<offset_t> start = {0}, diagonal(rows);
  std::vector<index_t> column, right;
  std::vector<u8> level, level_in_row(rows, absent);
  std::priority_queue<index_t, std::vector<index_t>, std::greater<>> left;
  for (index_t row = 0; row < rows; ++row) {
    const auto meet = [&](index_t j, int its_level) {
      if (level_in_row[j] == absent) j < row ? left.push(j) : right.push_back(j);
      level_in_row[j] = static_cast<u8>(std::min<int>(level_in_row[j], its_level));
    };
    const auto keep = [&](index_t j) {
      column.push_back(j);
      level.push_back(std::exchange(level_in_row[j], absent));
    };
    for (offset_t k = given_start[row]; k < given_start[row + 1]; ++k) meet(given->column().data()[k], 0);
    while (!left.empty()) {
      const index_t other = left.top();
      const int own = level_in_row[other];
      left.pop();
      keep(other);
      for (offset_t k = diagonal[other] + 1; own < levels && k < start[other + 1]; ++k)
        if (own + level[k] < levels) meet(column[k], own + level[k] + 1);
    }
    diagonal[row] = std::ssize(column);
    std::sort(right.begin(), right.end());
    std::for_each(right.begin(), right.end(), keep);
    right.clear();
    start.push_back(std::ssize(column));
    if (row % 64 == 0) check_room_on_host("ILU(k)", 32.0 * static_cast<double>(column.size()));
  }
  return std::make_shared<Structure>(rows, Buffer<offset_t>::from_host(structure->queue(), start),
                                     Buffer<index_t>::from_host(structure->queue(), column));
}

}  // namespace spargo::detail
