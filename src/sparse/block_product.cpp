// The numeric step of A × B for matrices of blocks. It finds one position for a whole product of two blocks.

#include "core/threads.hpp"
#include "device/cpu/simd.hpp"
#include "device/host_vector.hpp"
#include "kernels/launch.hpp"
#include "sparse/product.hpp"

namespace spargo::detail {
namespace {

template <class V>
struct BlockRows {
  BlockRows(const Structure& structure, const Array& values)
      : start(structure.nodes().row_start().data()),
        column(structure.nodes().column().data()),
        value(buffer_of<V>(values).data()),
        height(structure.blocks().height),
        width(structure.blocks().width) {}

  offset_t blocks(offset_t node) const { return start[node + 1] - start[node]; }
  V* first_of(offset_t node) const { return value + start[node] * height * width; }

  const offset_t* start;
  const index_t* column;
  V* value;
  int height, width;
};

/// A size of 0 is taken from the operands. `place` has room for each column of nodes.
template <class V, int fixed_inner, int fixed_width>
void multiply_block_rows(BlockRows<V> a, BlockRows<V> b, BlockRows<V> c, offset_t begin, offset_t end,
                         index_t* place) {
  const int inner = fixed_inner > 0 ? fixed_inner : a.width, width = fixed_width > 0 ? fixed_width : b.width;
  for (offset_t node = begin; node < end; ++node) {
    const offset_t a_pitch = a.blocks(node) * inner, c_pitch = c.blocks(node) * width;
    V* const sums = c.first_of(node);
    std::fill_n(sums, c_pitch * c.height, V{});
    for (index_t k = 0; k < c.blocks(node); ++k) place[c.column[c.start[node] + k]] = k * width;

    for (offset_t k = 0; k < a.blocks(node); ++k) {
      const index_t met = a.column[a.start[node] + k];
      const offset_t b_pitch = b.blocks(met) * width;
      for (offset_t m = 0; m < b.blocks(met); ++m) {
        const V* __restrict left = a.first_of(node) + k * inner;
        const V* __restrict const right = b.first_of(met) + m * width;
        V* __restrict sum = sums + place[b.column[b.start[met] + m]];
        for (int i = 0; i < a.height; ++i, left += a_pitch, sum += c_pitch) {
#pragma omp simd
          for (int column = 0; column < width; ++column) {
            V entry = sum[column];
#pragma GCC unroll 6
            for (int j = 0; j < inner; ++j)
              entry = dialect::mul_add(left[j], right[j * b_pitch + column], entry);
            sum[column] = entry;
          }
        }
      }
    }
  }
}

/// Elasticity's shapes, in two and three dimensions, have loops of their own.
template <class V>
auto block_product_loop(int inner, int width) {
  if constexpr (!dialect::is_complex_value<V>) {
    if (inner == 2 && width == 3) return vectorised<&multiply_block_rows<V, 2, 3>>();
    if (inner == 3 && width == 3) return vectorised<&multiply_block_rows<V, 3, 3>>();
    if (inner == 3 && width == 6) return vectorised<&multiply_block_rows<V, 3, 6>>();
    if (inner == 6 && width == 6) return vectorised<&multiply_block_rows<V, 6, 6>>();
  }
  return vectorised<&multiply_block_rows<V, 0, 0>>();
}

}  // namespace

void multiply_blocks_on_host(const Matrix& a, const Matrix& b, const Structure& product,
                             const Array& values) {
  constexpr offset_t band = 16;
  const offset_t nodes = product.nodes().rows(), room = offset_t{product.nodes().cols()} + 16;
  const int threads = threads_for(a.entries() + values.size);
  HostVector<index_t> places(room * threads);
  with_type(values.type, [&]<class V>() {
    const BlockRows<V> left(*a.structure(), a.values()), right(*b.structure(), b.values()),
        sums(product, values);
    const auto loop = block_product_loop<V>(left.width, right.width);
    TurnCounter bands(divide_up(nodes, band), 1);
    parallel_parts(threads, [&](int thread) {
      bands.take_turns([&](offset_t k) {
        loop(left, right, sums, k * band, std::min(nodes, (k + 1) * band), places.data() + thread * room);
      });
    });
  });
}

void multiply_blocks_on_device(const Matrix& a, const Matrix& b, const Structure& product,
                               const Array& values) {
  const QueuePtr& queue = product.queue();
  const Structure &left = a.structure()->nodes(), &right = b.structure()->nodes(), &nodes = product.nodes();
  const int width = product.blocks().width, group = queue->context().capabilities().tuning.group_size;
  Module& kernels = module_for(
      queue->context(), "kernels/search sparse/block_product", values.type,
      fmt::format("{}#define HEIGHT {}\n#define INNER {}\n#define WIDTH {}\n", group_shape(group, 4),
                  product.blocks().height, a.structure()->blocks().width, width));
  const Buffer<index_t> node_of = rows_of_entries(nodes.row_start(), nodes.entries());
  queue->launch(kernels.kernel("multiply_blocks"), groups_for(queue->context(), nodes.entries() * width),
                arguments_for({"sparse/block_product", "multiply_blocks"}, arg<"blocks">(nodes.entries()),
                              arg<"node_of">(node_of), arg<"a_start">(left.row_start()),
                              arg<"a_column">(left.column()), arg<"a_value">(*a.values().memory),
                              arg<"b_start">(right.row_start()), arg<"b_column">(right.column()),
                              arg<"b_value">(*b.values().memory), arg<"c_start">(nodes.row_start()),
                              arg<"c_column">(nodes.column()), arg<"c_value">(*values.memory)));
}

}  // namespace spargo::detail
