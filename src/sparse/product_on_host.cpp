// Row by row (Gustavson, 1978). A row's columns are bits, so only the words that hold any need sorting.

#include "device/cpu/simd.hpp"
#include "kernels/launch.hpp"
#include "sparse/product.hpp"

#include <omp.h>

#include <bit>

namespace spargo::detail {
namespace {

struct Positions {
  explicit Positions(const Structure& structure)
      : start(structure.row_start().data()), column(structure.column().data()) {}
  const offset_t* start;
  const index_t* column;
};

/// Calls body(begin, end, thread) for all rows.
template <class Body>
void for_each_band(offset_t rows, int threads, const Body& body) {
  const offset_t band = std::clamp<offset_t>(rows / (offset_t{64} * threads), 1, 1024);
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (offset_t first = 0; first < rows; first += band)
    body(first, std::min(rows, first + band), omp_get_thread_num());
}

/// `bits` is zero before and after. `touched` has room for one more than its words.
void collect_rows(Positions a, Positions b, offset_t begin, offset_t end, u64* bits, index_t* touched,
                  offset_t* row_start, index_t* column) {
  for (offset_t row = begin; row < end; ++row) {
    index_t* last = touched;
    for (offset_t k = a.start[row]; k < a.start[row + 1]; ++k) {
      const index_t *next = b.column + b.start[a.column[k]], *stop = b.column + b.start[a.column[k] + 1];
      for (; next != stop; ++next) {
        u64& word = bits[*next >> 6];
        *last = *next >> 6;
        last += word == 0;
        word |= u64{1} << (*next & 63);
      }
    }
    if (column) std::sort(touched, last);
    offset_t place = column ? row_start[row] : 0;
    for (const index_t word : std::span(touched, last)) {
      u64 found = std::exchange(bits[word], 0);
      if (!column) place += std::popcount(found);
      for (; column && found != 0; found &= found - 1) column[place++] = word * 64 + std::countr_zero(found);
    }
    if (!column) row_start[row] = place;
  }
}

/// `place` has room for each column. Without it, the product's row is searched.
template <class V>
void multiply_rows(Positions a, const V* a_value, Positions b, const V* b_value, Positions c, V* c_value,
                   offset_t begin, offset_t end, index_t* place) {
  for (offset_t row = begin; row < end; ++row) {
    const index_t *columns = c.column + c.start[row],
                  length = static_cast<index_t>(c.start[row + 1] - c.start[row]);
    V* sums = c_value + c.start[row];
    std::fill_n(sums, length, V{});
    for (index_t k = 0; place && k < length; ++k) place[columns[k]] = k;
    for (offset_t k = a.start[row]; k < a.start[row + 1]; ++k) {
      const V factor = a_value[k];
      const offset_t stop = b.start[a.column[k] + 1];
      for (offset_t m = b.start[a.column[k]]; m < stop; ++m) {
        V& sum = sums[place ? place[b.column[m]]
                            : std::lower_bound(columns, columns + length, b.column[m]) - columns];
        sum = dialect::mul_add(factor, b_value[m], sum);
      }
    }
  }
}

}  // namespace

void collect_on_host(const Structure& a, const Structure& b, const Buffer<offset_t>& row_start,
                     const Buffer<index_t>& column) {
  const int threads = threads_for(a.entries() + b.entries());
  const offset_t words = divide_up(b.cols(), 64) + 16;  // The threads' parts share no cache line.
  const auto bits = Buffer<u64>::zeros(a.queue(), words * threads);
  const Buffer<index_t> touched(a.queue(), words * threads);
  for_each_band(a.rows(), threads,
                [&, loop = vectorised<&collect_rows>()](offset_t begin, offset_t end, int thread) {
                  loop(Positions(a), Positions(b), begin, end, bits.data() + thread * words,
                       touched.data() + thread * words, row_start.data(), column.data());
                });
}

void multiply_on_host(const Matrix& a, const Matrix& b, const Structure& product, const Array& values) {
  const int threads = threads_for(a.values().size + values.size);
  const offset_t room = offset_t{product.cols()} + 16;
  const Buffer<index_t> places(product.queue(), room <= values.size + b.values().size ? room * threads : 0);
  with_type(values.type, [&]<class V>() {
    const V *a_value = buffer_of<V>(a.values()).data(), *b_value = buffer_of<V>(b.values()).data();
    V* sums = buffer_of<V>(values).data();
    for_each_band(product.rows(), threads,
                  [&, loop = vectorised<&multiply_rows<V>>()](offset_t begin, offset_t end, int thread) {
                    loop(Positions(*a.structure()), a_value, Positions(*b.structure()), b_value,
                         Positions(product), sums, begin, end,
                         places.data() ? places.data() + thread * room : nullptr);
                  });
  });
}

}  // namespace spargo::detail
