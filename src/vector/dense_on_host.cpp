// 8 bytes an entry in double precision. Lines are taken several at a time, so that x or the result is moved
// once for all of them.

#include "device/cpu/simd.hpp"
#include "kernels/launch.hpp"
#include "vector/dense_product.hpp"

namespace spargo::detail {
namespace {

using dialect::add, dialect::mul_add;

/// Results from `first` on, over the inner indices from `begin` up to `end`.
struct Patch {
  offset_t first;
  int count;
  offset_t begin, end;
};

template <bool conjugated, class V>
V entry(V stored) {
  return conjugated ? dialect::conjugate(stored) : stored;
}

template <class V, bool conjugated, int lines>
void add_lines(const V* a, offset_t pitch, const V* x, int count, V* __restrict result) {
  V factor[lines];
  std::copy_n(x, lines, factor);
#pragma omp simd
  for (int i = 0; i < count; ++i) {
    V sum = result[i];
#pragma GCC unroll 8
    for (int k = 0; k < lines; ++k) sum = mul_add(entry<conjugated>(a[k * pitch + i]), factor[k], sum);
    result[i] = sum;
  }
}

template <class V, bool conjugated>
void combine_lines(const V* a, offset_t pitch, const V* x, Patch patch, V* result) {
  std::fill_n(result, patch.count, V{});
  a += patch.first;
  offset_t k = patch.begin;
  for (; k + 4 <= patch.end; k += 4)
    add_lines<V, conjugated, 4>(a + k * pitch, pitch, x + k, patch.count, result);
  for (; k < patch.end; ++k) add_lines<V, conjugated, 1>(a + k * pitch, pitch, x + k, patch.count, result);
}

template <class V, bool conjugated, int lines>
void dot_some(const V* a, offset_t pitch, const V* x, offset_t length, V* result) {
  constexpr int lanes = 64 / sizeof(V);
  V sum[lines][lanes] = {};
  offset_t i = 0;
  for (; i + lanes <= length; i += lanes) {
#pragma GCC unroll 8
    for (int k = 0; k < lines; ++k) {
#pragma omp simd
      for (int lane = 0; lane < lanes; ++lane)
        sum[k][lane] = mul_add(entry<conjugated>(a[k * pitch + i + lane]), x[i + lane], sum[k][lane]);
    }
  }
#pragma GCC unroll 8
  for (int k = 0; k < lines; ++k) {
#pragma GCC unroll 8
    for (int width = lanes / 2; width >= 1; width /= 2)
      for (int lane = 0; lane < width; ++lane) sum[k][lane] = add(sum[k][lane], sum[k][lane + width]);
    V total = sum[k][0];
    for (offset_t j = i; j < length; ++j) total = mul_add(entry<conjugated>(a[k * pitch + j]), x[j], total);
    result[k] = total;
  }
}

template <class V, bool conjugated>
void dot_lines(const V* a, offset_t pitch, const V* x, Patch patch, V* result) {
  a += patch.first * pitch + patch.begin;
  x += patch.begin;
  const offset_t length = patch.end - patch.begin;
  int k = 0;
  // Short lines are best read as the one stream that they form.
  for (; k + 4 <= patch.count && length >= 256; k += 4)
    dot_some<V, conjugated, 4>(a + k * pitch, pitch, x, length, result + k);
  for (; k < patch.count; ++k) dot_some<V, conjugated, 1>(a + k * pitch, pitch, x, length, result + k);
}

template <class V, bool conjugated>
BoundLeaf bind(const Block& block, const LeafSite& site) {
  const bool by_columns = block.order == Order::column_major;
  const auto loop =
      by_columns ? vectorised<&combine_lines<V, conjugated>>() : vectorised<&dot_lines<V, conjugated>>();
  const auto run = [loop, a = reinterpret_cast<const V*>(host_address(block.values)), pitch = block.pitch,
                    x = reinterpret_cast<const V*>(host_address(site.input))](Patch patch, V* result) {
    loop(a, pitch, x, patch, result);
  };
  // A patch is long along the lines, and a part of x stays in the second-level cache.
  const offset_t rows = block.rows, cols = block.cols;
  const offset_t height = by_columns ? 4096 : 64, bands = divide_up(rows, height);
  const offset_t least_width = by_columns ? std::max<offset_t>(128, 32768 / rows) : 8192;
  const offset_t width = std::max(least_width, by_columns ? divide_up(cols * bands, 256) : 0);
  const offset_t parts = divide_up(cols, width);

  BoundLeaf leaf;
  if (parts <= 1) {
    leaf.work = rows * cols / 4;
    leaf.tile = [=](offset_t first, int count, void* result) {
      run({first, count, 0, cols}, static_cast<V*>(result));
    };
    return leaf;
  }
  V* partial = buffer_of<V>(site.scratch(parts * rows)).data();
  leaf.before = [=](Queue&) {
    parallel_for(parts * bands, threads_for(rows * cols / 4), [&](offset_t task) {
      const offset_t part = task / bands, first = task % bands * height;
      run({first, static_cast<int>(std::min(height, rows - first)), part * width,
           std::min(cols, (part + 1) * width)},
          partial + part * rows + first);
    });
  };
  leaf.work = parts * rows;
  leaf.tile = [=](offset_t first, int count, void* out) {
    V* result = static_cast<V*>(out);
    std::copy_n(partial + first, count, result);
    for (offset_t part = 1; part < parts; ++part)
      for (int i = 0; i < count; ++i) result[i] = add(result[i], partial[part * rows + first + i]);
  };
  return leaf;
}

}  // namespace

BoundLeaf dense_on_host(const Block& block, const LeafSite& site) {
  return with_type(block.values.type, [&]<class V>() {
    return block.conjugated ? bind<V, dialect::is_complex_value<V>>(block, site)
                            : bind<V, false>(block, site);
  });
}

}  // namespace spargo::detail
