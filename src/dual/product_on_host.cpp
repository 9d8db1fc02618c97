// A patch of A's values stays in the cache while the same patch of each tangent streams past: 8 (1 + p) bytes
// an entry in double precision.

#include "device/cpu/simd.hpp"
#include "dual/product.hpp"
#include "kernels/launch.hpp"

namespace spargo::detail {
namespace {

using dialect::add, dialect::mul_add;

template <class V>
struct Planes {
  Planes(const Array& first, offset_t step) : data(reinterpret_cast<V*>(host_address(first))), pitch(step) {}
  V* operator[](offset_t part) const { return data + part * pitch; }
  V* data;
  offset_t pitch;
};

/// y += a[0] x[0], and a[1] x[1] too for two terms.
template <class V>
struct Patch {
  const V *a[2], *x[2];
  V* y;
  offset_t rows, cols, pitch;
};

template <class V, int terms, int lines>
void add_lines(const Patch<V>& p, offset_t first) {
  V factor[lines * terms];
  const V* line[lines * terms];
  for (int n = 0; n < lines * terms; ++n) {
    factor[n] = p.x[n % terms][first + n / terms];
    line[n] = p.a[n % terms] + (first + n / terms) * p.pitch;
  }
#pragma omp simd
  for (offset_t i = 0; i < p.rows; ++i) {
    V sum = p.y[i];
#pragma GCC unroll 16
    for (int n = 0; n < lines * terms; ++n) sum = mul_add(line[n][i], factor[n], sum);
    p.y[i] = sum;
  }
}

template <class V, int terms>
void by_columns(Patch<V> p) {
  offset_t j = 0;
  for (; j + 8 <= p.cols; j += 8) add_lines<V, terms, 8>(p, j);
  for (; j < p.cols; ++j) add_lines<V, terms, 1>(p, j);
}

/// Rows `first`, `first + gap` and so on.
template <class V, int terms, int lines>
void add_rows(const Patch<V>& p, offset_t first, offset_t gap) {
  constexpr int lanes = 64 / sizeof(V), ahead = 512 / sizeof(V);
  const auto start = [&](int n) { return (first + n * gap) * p.pitch; };
  V sum[lines][lanes] = {};
  offset_t j = 0;
  for (; j + lanes <= p.cols; j += lanes) {
#pragma GCC unroll 16
    for (int n = 0; n < lines; ++n) {
      __builtin_prefetch(p.a[0] + start(n) + j + ahead);
#pragma GCC unroll 2
      for (int t = 0; t < terms; ++t) {
#pragma omp simd
        for (int lane = 0; lane < lanes; ++lane)
          sum[n][lane] = mul_add(p.a[t][start(n) + j + lane], p.x[t][j + lane], sum[n][lane]);
      }
    }
  }
#pragma GCC unroll 16
  for (int n = 0; n < lines; ++n) {
    V total = p.y[first + n * gap];
    for (offset_t k = j; k < p.cols; ++k)
      for (int t = 0; t < terms; ++t) total = mul_add(p.a[t][start(n) + k], p.x[t][k], total);
#pragma GCC unroll 16
    for (int width = lanes / 2; width >= 1; width /= 2)
      for (int lane = 0; lane < width; ++lane) sum[n][lane] = add(sum[n][lane], sum[n][lane + width]);
    p.y[first + n * gap] = add(total, sum[n][0]);
  }
}

/// One stream from memory is not enough to occupy a core, so it reads several parts of the patch at once.
template <class V, int terms>
void by_rows(Patch<V> p) {
  constexpr int lines = 8;
  const offset_t gap = p.rows / lines;
  for (offset_t i = 0; i < gap; ++i) add_rows<V, terms, lines>(p, i, gap);
  for (offset_t i = gap * lines; i < p.rows; ++i) add_rows<V, terms, 1>(p, i, 0);
}

template <class V>
void multiply_dense(const DualProduct& product) {
  const Block& shape = product.shape;
  const offset_t rows = shape.rows, cols = shape.cols, count = product.y.count;
  const bool is_by_rows = shape.order == Order::row_major, dual_a = product.a.count > 0,
             dual_x = product.x.count > 0;
  const auto one_term = is_by_rows ? vectorised<&by_rows<V, 1>>() : vectorised<&by_columns<V, 1>>();
  const auto two_terms = is_by_rows ? vectorised<&by_rows<V, 2>>() : vectorised<&by_columns<V, 2>>();
  constexpr offset_t patch_size = (offset_t{1} << 18) / sizeof(V);
  const offset_t along = std::clamp<offset_t>(line_length(shape), 1, is_by_rows ? 4096 : 2048);
  const offset_t height = is_by_rows ? patch_size / along : along,
                 width = is_by_rows ? along : patch_size / along;
  const offset_t bands = divide_up(rows, height);
  const Pieces pieces(product.y, cols, 64 / bands, 8 * width);
  const Planes<const V> a(product.a.value, product.a.pitch), x(product.x.value, product.x.pitch);
  const Planes<V> out(pieces.out, pieces.pitch);

  parallel_for_uneven(bands * pieces.count, 1, threads_for(rows * cols * count / 4), [&](offset_t task) {
    const offset_t piece = task / bands, i = task % bands * height, taken = std::min(height, rows - i);
    const offset_t end = std::min(cols, (piece + 1) * pieces.size), y_at = piece * pieces.step + i;
    for (offset_t c = 0; c <= count; ++c) std::fill_n(out[c] + y_at, taken, V{});
    for (offset_t j = piece * pieces.size; j < end; j += width) {
      const offset_t at = i * row_step(shape) + j * column_step(shape);
      for (offset_t c = 0; c <= count; ++c)
        (c > 0 && dual_a && dual_x ? two_terms : one_term)({{a[dual_a ? c : 0] + at, a[0] + at},
                                                            {x[dual_a ? 0 : c] + j, x[dual_x ? c : 0] + j},
                                                            out[c] + y_at,
                                                            taken,
                                                            std::min(width, end - j),
                                                            shape.pitch});
    }
  });
  pieces.add_up();
}

/// The value, and `width` tangents from part `first` on.
template <class V, int width, bool dual_x>
void sparse_rows(const offset_t* row_start, const index_t* column, Planes<const V> a, Planes<const V> x,
                 Planes<V> y, int first, offset_t begin, offset_t end) {
  constexpr int ahead = 1024 / sizeof(V);
  for (offset_t row = begin; row < end; ++row) {
    V value{}, sum[width] = {};
    for (int c = 0; c < width; ++c) __builtin_prefetch(a[first + c] + row_start[row] + ahead);
    for (offset_t k = row_start[row]; k < row_start[row + 1]; ++k) {
      const offset_t j = column[k];
      const V entry = a[0][k], factor = x[0][j];
      value = mul_add(entry, factor, value);
#pragma GCC unroll 4
      for (int c = 0; c < width; ++c) {
        sum[c] = mul_add(a[first + c][k], factor, sum[c]);
        if (dual_x) sum[c] = mul_add(entry, x[first + c][j], sum[c]);
      }
    }
    y[0][row] = value;
    for (int c = 0; c < width; ++c) y[first + c][row] = sum[c];
  }
}

template <class V, bool dual_x>
void multiply_sparse(const DualProduct& product) {
  const Structure& structure = *product.structure;
  const Planes<const V> a(product.a.value, product.a.pitch), x(product.x.value, product.x.pitch);
  const Planes<V> y(product.y.value, product.y.pitch);
  const auto four = vectorised<&sparse_rows<V, 4, dual_x>>(), one = vectorised<&sparse_rows<V, 1, dual_x>>();
  const offset_t rows = structure.rows(),
                 height = std::clamp<offset_t>(16384 * rows / (structure.entries() + 1), 1, 4096);
  const int count = product.y.count;
  parallel_for_uneven(divide_up(rows, height), 4, threads_for(structure.entries() * count),
                      [&](offset_t band) {
                        const offset_t begin = band * height;
                        for (int first = 1; first <= count;) {
                          const bool is_wide = first + 3 <= count;
                          (is_wide ? four : one)(structure.row_start().data(), structure.column().data(), a,
                                                 x, y, first, begin, std::min(rows, begin + height));
                          first += is_wide ? 4 : 1;
                        }
                      });
}

}  // namespace

void multiply_on_host(const DualProduct& product) {
  with_type(product.y.value.type, [&]<class V>() {
    (!product.structure    ? multiply_dense<V>
     : product.x.count > 0 ? multiply_sparse<V, true>
                           : multiply_sparse<V, false>)(product);
  });
}

}  // namespace spargo::detail
