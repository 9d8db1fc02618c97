// The layout for blocks on the host. A node's part of x is gathered once for all its rows, each of which is
// then a dense dot product with the values as they lie in CSR order. So nothing is packed.

#include "device/cpu/simd.hpp"
#include "expression/panel_row.hpp"
#include "kernels/launch.hpp"
#include "sparse/blocks.hpp"
#include "sparse/layout.hpp"

#include <cstring>

namespace spargo::detail {
namespace {

constexpr int most_gathered = 2048;

template <class V>
V dense_dot(const V* value, const V* factor, int length) {
  constexpr int lanes = 8;
  V sum[lanes] = {};
  if (length < lanes) {
    for (int k = 0; k < length; ++k) sum[0] = dialect::mul_add(value[k], factor[k], sum[0]);
    return sum[0];
  }
  // The first step takes the entries that do not fill the lanes, so that no step reads past the row.
  const int odd = length % lanes;
#pragma omp simd
  for (int lane = 0; lane < lanes; ++lane) {
    const V product = dialect::mul(value[lane], factor[lane]);
    sum[lane] = lane < odd ? product : V{};
  }
  for (int k = odd; k < length; k += lanes) {
    __builtin_prefetch(value + k + 4096 / sizeof(V));
#pragma omp simd
    for (int lane = 0; lane < lanes; ++lane)
      sum[lane] = dialect::mul_add(value[k + lane], factor[k + lane], sum[lane]);
  }
  using dialect::add;
  return add(add(add(sum[0], sum[4]), add(sum[2], sum[6])), add(add(sum[1], sum[5]), add(sum[3], sum[7])));
}

template <class V>
struct HostBlocks {
  const offset_t* start;
  const index_t* column;
  const V* value;
  int height, width;
  offset_t cols;
};

/// Each block's part of x is copied as `copied` entries, which is at least its width.
template <class V, int copied>
void multiply_block_tile(HostBlocks<V> a, const V* x, offset_t first, int count, V* result) {
  V gathered[most_gathered + copied];
  const offset_t end = divide_up(first + count, a.height);
  for (offset_t node = first / a.height; node < end;) {
    // Several nodes are gathered at a time, since a load stalls on narrower stores that are still under way.
    offset_t stop = node + 1;
    while (stop < end && (a.start[stop + 1] - a.start[node]) * a.width <= most_gathered / 2) ++stop;
    V* next = gathered;
    for (offset_t k = a.start[node]; k < a.start[stop]; ++k, next += a.width) {
      const offset_t from = offset_t{a.column[k]} * a.width;
      if (from + copied <= a.cols) {
        std::memcpy(next, x + from, copied * sizeof(V));
      } else {
        std::copy_n(x + from, a.width, next);
      }
    }

    for (const V* factor = gathered; node < stop; ++node) {
      const int length = static_cast<int>(a.start[node + 1] - a.start[node]) * a.width;
      const V* value = a.value + a.start[node] * a.height * a.width;
      for (offset_t row = node * a.height - first, last = row + a.height; row < last; ++row, value += length)
        if (row >= 0 && row < count) result[row] = dense_dot(value, factor, length);
      factor += length;
    }
  }
}

/// The sums of dense_dot for each column of a panel, whose rows are read where they are.
template <class V, int columns>
void dense_dots(const V* value, const V* const* factor, int length, V* result) {
  constexpr int lanes = 8;
  PanelRow<V, columns> sum[lanes];
  if (length < lanes) {
    for (int k = 0; k < length; ++k) sum[0].add_product(value[k], factor[k]);
    return sum[0].store(result);
  }
  const int odd = length % lanes;
#pragma GCC unroll 8
  for (int lane = 0; lane < lanes; ++lane)
    if (lane < odd) sum[lane].set_product(value[lane], factor[lane]);
  for (int k = odd; k < length; k += lanes) {
    __builtin_prefetch(value + k + 4096 / sizeof(V));
#pragma GCC unroll 8
    for (int lane = 0; lane < lanes; ++lane) sum[lane].add_product(value[k + lane], factor[k + lane]);
  }
#pragma GCC unroll 4
  for (int lane = 0; lane < lanes / 2; ++lane) sum[lane] += sum[lane + 4];
  ((sum[0] += sum[2]) += (sum[1] += sum[3])).store(result);
}

template <class V, int columns, int copied>
void multiply_block_panel_tile(HostBlocks<V> a, const V* x, offset_t first, int count, V* result) {
  const V* factor[most_gathered + copied];
  for (offset_t node = first / a.height, end = divide_up(first + count, a.height); node < end; ++node) {
    int length = 0;
    for (offset_t k = a.start[node], last = a.start[node + 1]; k < last; ++k, length += a.width) {
      const V* of_block = x + offset_t{a.column[k]} * a.width * columns;
#pragma omp simd
      for (int j = 0; j < copied; ++j) factor[length + j] = of_block + j * columns;
    }
    const V* value = a.value + a.start[node] * a.height * a.width;
    for (offset_t row = node * a.height - first, last = row + a.height; row < last; ++row, value += length)
      if (row >= 0 && row < count) dense_dots<V, columns>(value, factor, length, result + row * columns);
  }
}

class PackedHostBlocks final : public Packed {
 public:
  PackedHostBlocks(const Structure& structure, Array values)
      : structure_(structure), values_(std::move(values)) {}

  std::string_view name() const override { return "blocks"; }
  offset_t bytes_read() const override {
    const Structure& nodes = structure_.nodes();
    return values_.size * static_cast<offset_t>(size_of(values_.type)) + 4 * nodes.entries() +
           offset_t{8} * nodes.rows();
  }

  BoundLeaf bind(const LeafSite& site) const override {
    const Blocks& blocks = structure_.blocks();
    BoundLeaf leaf;
    leaf.work = values_.size;
    with_type(values_.type, [&]<class V>() {
      const HostBlocks<V> matrix{blocks.nodes->row_start().data(),
                                 blocks.nodes->column().data(),
                                 buffer_of<V>(values_).data(),
                                 blocks.height,
                                 blocks.width,
                                 structure_.cols()};
      auto loop = blocks.width <= 4 ? vectorised<&multiply_block_tile<V, 4>>()
                                    : vectorised<&multiply_block_tile<V, largest_block>>();
      if (site.input.columns > 1)
        loop = with_panel_columns(site.input.columns, [&]<int known>() {
          return blocks.width <= 4 ? vectorised<&multiply_block_panel_tile<V, known, 4>>()
                                   : vectorised<&multiply_block_panel_tile<V, known, largest_block>>();
        });
      leaf.tile = [matrix, loop, x = reinterpret_cast<const V*>(host_address(site.input))](
                      offset_t first, int count, void* result) {
        loop(matrix, x, first, count, static_cast<V*>(result));
      };
    });
    return leaf;
  }

 private:
  const Structure& structure_;
  Array values_;
};

class HostBlockLayout final : public Layout {
 public:
  explicit HostBlockLayout(const Structure& structure) : structure_(structure) {}
  std::unique_ptr<const Packed> pack(const Array& values) const override {
    return std::make_unique<PackedHostBlocks>(structure_, values);
  }

 private:
  const Structure& structure_;
};

}  // namespace

LayoutPtr block_layout_on_host(const Structure& structure) {
  if (structure.longest_row() > most_gathered) return nullptr;
  return std::make_shared<HostBlockLayout>(structure);
}

}  // namespace spargo::detail
