#include "sparse/many_columns.hpp"

#include "core/error.hpp"
#include "device/cpu/simd.hpp"
#include "kernels/launch.hpp"
#include "sparse/long_rows.hpp"
#include "sparse/panel_product.hpp"

#include <bit>

namespace spargo::detail {
namespace {

template <class V>
struct Strided {
  explicit Strided(const Block& block)
      : first(reinterpret_cast<V*>(host_address(block.values))),
        down(row_step(block)),
        across(column_step(block)) {}
  V* first;
  offset_t down, across;
};

template <class V>
struct HostProduct {
  const offset_t* row_start;
  const index_t* column;
  const V* value;
  Strided<V> x, y;
  V alpha, beta;
  offset_t count;
};

template <class V, int width>
void multiply_row(const HostProduct<V>& p, offset_t row, offset_t first) {
  V sum[width] = {};
  for (offset_t k = p.row_start[row]; k < p.row_start[row + 1]; ++k) {
    const V entry = p.value[k], *factor = p.x.first + p.column[k] * p.x.down + first;
#pragma omp simd
    for (int c = 0; c < width; ++c) sum[c] = dialect::mul_add(entry, factor[c], sum[c]);
  }
  for (int c = 0; c < width; ++c) {
    V& y = p.y.first[row * p.y.down + (first + c) * p.y.across];
    const V product = dialect::mul(p.alpha, sum[c]);
    y = dialect::is_zero(p.beta) ? product : dialect::mul_add(p.beta, y, product);
  }
}

/// From the CSR arrays and a row-major x, with the columns in SIMD lanes.
template <class V>
void multiply_rows(const HostProduct<V>* product, offset_t begin, offset_t end) {
  const HostProduct<V> p = *product;
  for (offset_t row = begin; row < end; ++row) {
    offset_t first = 0;
    for (; first + 8 <= p.count; first += 8) multiply_row<V, 8>(p, row, first);
    for (; first + 2 <= p.count; first += 2) multiply_row<V, 2>(p, row, first);
    if (first < p.count) multiply_row<V, 1>(p, row, first);
  }
}

template <class V>
void on_host(V alpha, const Matrix& matrix, const Block& given, V beta, const Block& y) {
  const Structure& structure = *matrix.structure();
  const Block x = plain_block(given, Order::row_major);
  const HostProduct<V> product{structure.row_start().data(),
                               structure.column().data(),
                               buffer_of<V>(matrix.values()).data(),
                               Strided<V>(x),
                               Strided<V>(y),
                               alpha,
                               beta,
                               y.cols};
  const auto loop = vectorised<&multiply_rows<V>>();
  const int threads = threads_for(structure.entries() + y.values.size);
  parallel_for_uneven(divide_up(y.rows, tile_size), 4, threads, [&](offset_t tile) {
    loop(&product, tile * tile_size, std::min(y.rows, (tile + 1) * tile_size));
  });
}

/// Whether each run of `columns` entries of a row can be moved as one aligned piece.
bool moves_whole(const Block& block, int columns, std::size_t alignment) {
  const bool has_pointers = queue_of(block.values)->context().capabilities().has_pointers;
  const auto start = has_pointers ? reinterpret_cast<std::uintptr_t>(host_address(block.values))
                                  : block.values.offset * size_of(block.values.type);
  return block.order == Order::row_major && block.cols % columns == 0 && block.pitch % columns == 0 &&
         start % alignment == 0;
}

template <class V>
void on_device(V alpha, const Matrix& matrix, const Block& given, V beta, const Block& y) {
  const QueuePtr& queue = queue_of(y.values);
  const Tuning& tuning = queue->context().capabilities().tuning;
  const Packed& packed = matrix.packed();
  const BoundLeaf leaf = packed.short_rows();
  const LongRows* long_rows = packed.long_rows();
  // A scattered read fetches a whole sector, which only a row-major x fills with columns that are wanted.
  const Block x = long_rows && long_rows->are_scattered() ? plain_block(given, Order::row_major) : given;
  const int count = static_cast<int>(y.cols), item = sizeof(V);

  // Column-major, a thread has 64 bytes of a row of x; row-major, a few threads read those side by side.
  const bool by_rows = x.order == Order::row_major;
  const int most = (by_rows ? 16 : 64) / item;
  const int columns = by_rows ? std::min(most, static_cast<int>(std::bit_floor(static_cast<u32>(count))))
                              : static_cast<int>(divide_up(count, divide_up(count, most)));
  const int spread =
      by_rows ? std::min({static_cast<int>(std::bit_ceil(static_cast<u32>(divide_up(count, columns)))), 8,
                          tuning.group_size})
              : 1;
  const int alignment = by_rows ? std::min(columns * item, 16) : item;

  const int group = tuning.group_size;
  const std::string defines =
      group_shape(group, columns * item > 16 ? 2 : 4) +
      row_function_defines(leaf, columns, alignment, moves_whole(x, columns, alignment) && by_rows) +
      fmt::format("#define SPREAD {}\n#define WHOLE_Y {:d}\n", spread,
                  moves_whole(y, columns, alignment) && by_rows);
  Module& kernels =
      module_for(queue->context(), fmt::format("sparse/many_columns {} sparse/many_product", leaf.file),
                 matrix.type(), defines);

  const Arguments operands = arguments_for(
      {"sparse/many_product", "multiply_many"}, arg<"rows">(matrix.structure()->rows()), arg<"count">(count),
      arg<"x">(*x.values.memory), arg<"x_at">(x.values.offset), arg<"x_row_step">(row_step(x)),
      arg<"x_column_step">(column_step(x)), arg<"alpha">(alpha), arg<"y">(*y.values.memory),
      arg<"y_at">(y.values.offset), arg<"y_row_step">(row_step(y)), arg<"y_column_step">(column_step(y)));
  Arguments arguments = operands;
  arguments.add(beta);
  arguments.append(leaf.arguments);
  const offset_t groups = divide_up(y.rows, group / spread) * divide_up(count, offset_t{spread} * columns);
  in_order_with(*queue, {matrix.queue(), queue_of(x.values)}, [&] {
    queue->launch(kernels.kernel("multiply_many"), Grid{groups, group, true}, arguments);
    if (long_rows) long_rows->add_to_many(queue, matrix.values(), count, operands);
  });
}

}  // namespace

void multiply_many(std::complex<double> alpha, const MatrixPtr& matrix, const Block& x,
                   std::complex<double> beta, const Block& y) {
  if (y.values.size == 0) return;
  if (alpha == 0.0) return evaluate(y.values, scaled_sum(0, y.values, beta, y.values));
  if (y.cols > largest_index)
    fail("a product takes at most {} columns, and there are {}", largest_index, y.cols);
  const QueuePtr& queue = queue_of(y.values);
  const bool is_host = queue->context().is_host();
  if (const ActiveRows active = beta == 1.0 ? matrix->active_rows() : ActiveRows{}; active.leaf) {
    const Block change = make_block(queue, matrix->type(), active.positions.size, y.cols, x.order);
    multiply_many(alpha, std::static_pointer_cast<const Matrix>(active.leaf), x, 0, change);
    for (offset_t j = 0; j < y.cols; ++j) {
      const Array rows = at_positions(column_of(y, j), active.positions);
      evaluate(rows, rows + column_of(change, j));
    }
  } else if (y.cols == 1 ||
             (is_host && x.order == Order::column_major && y.cols <= offset_t{Pass::most_statements})) {
    // One pass, which on the host finds each tile of the packed matrix in the cache for all but one column.
    Program program(queue);
    for (offset_t j = 0; j < y.cols; ++j)
      program.assign(column_of(y, j),
                     scaled_sum(alpha, leaf_term(matrix, column_of(x, j)), beta, column_of(y, j)));
    program.run();
  } else {
    with_type(matrix->type(), [&]<class V>() {
      (is_host ? on_host<V> : on_device<V>)(dialect::value_from<V>(alpha), *matrix, x,
                                            dialect::value_from<V>(beta), y);
    });
  }
}

}  // namespace spargo::detail
