// Row by row (Gustavson, 1978). A loop over each short row of B would be mispredicted once a row, so those
// that a row of A meets are first copied one after the other, in whole vectors, and then taken in one loop.

#include "device/cpu/simd.hpp"
#include "kernels/launch.hpp"
#include "sparse/product.hpp"
#include "sparse/product_lists.hpp"

#include <cstring>

namespace spargo::detail {
namespace {

/// Lists the rows' columns in `workspace` while they fit, and gives how many there are. `length` gets each
/// row's, unless it is null. `met_by` has, for each column, one more than the last row that met it. Without
/// it, repeats go by sorting.
template <int width>
offset_t collect_rows(Positions a, Positions b, offset_t begin, offset_t end, index_t* met_by, index_t* found,
                      offset_t* length, std::span<index_t> workspace) {
  offset_t total = 0;
  index_t listed[list_size + width];
  for (offset_t row = begin; row < end; ++row) {
    offset_t count = 0;
    const auto mark = static_cast<index_t>(row + 1);
    for_each_list<width>(
        a, b, row,
        [&](offset_t, offset_t from, offset_t to, offset_t size) {
          std::memcpy(listed + to, b.column + from, size * sizeof(index_t));
        },
        [&](offset_t size) {
          for (const index_t next : std::span(listed, size)) {
            found[count] = next;
            count += !met_by || std::exchange(met_by[next], mark) != mark;
          }
        });
    if (!met_by) {
      std::sort(found, found + count);
      count = std::unique(found, found + count) - found;
    }
    if (total + count <= std::ssize(workspace)) store_sorted(found, count, workspace.data() + total);
    if (length) length[row] = count;
    total += count;
  }
  return total;
}

/// `dense` has a zero for each column, before and after. Without it, the product's row is searched.
template <class V, int width>
void multiply_rows(Positions a, const V* a_value, Positions b, const V* b_value, Positions c, V* c_value,
                   offset_t begin, offset_t end, V* dense) {
  index_t listed[list_size + width];
  V left[list_size + width], right[list_size + width];
  for (offset_t row = begin; row < end; ++row) {
    const index_t *first = c.column + c.start[row], *last = c.column + c.start[row + 1];
    V* sums = c_value + c.start[row];
    if (!dense) std::fill_n(sums, last - first, V{});
    for_each_list<width>(
        a, b, row,
        [&](offset_t k, offset_t from, offset_t to, offset_t size) {
          std::memcpy(listed + to, b.column + from, size * sizeof(index_t));
          std::memcpy(right + to, b_value + from, size * sizeof(V));
          std::fill_n(left + to, width, V{a_value[k]});
        },
        [&](offset_t size) {
          for (offset_t k = 0; k < size; ++k) {
            V& sum = dense ? dense[listed[k]] : sums[std::lower_bound(first, last, listed[k]) - first];
            sum = dialect::mul_add(left[k], right[k], sum);
          }
        });
    for (; dense && first != last; ++first) *sums++ = std::exchange(dense[*first], V{});
  }
}

/// Calls body.operator()<width>() with a width that most rows fit.
template <class Body>
auto with_width(const Structure& b, const Body& body) {
  if (b.entries() <= b.rows()) return body.template operator()<1>();
  return b.entries() <= offset_t{6} * b.rows() ? body.template operator()<8>()
                                               : body.template operator()<widest>();
}

/// Each thread's share of an array by column, or 0 where that would dwarf the matrices. No two share a cache
/// line.
offset_t room_by_column(const Structure& a, const Structure& b) {
  return b.cols() <= 4 * (a.entries() + b.entries()) ? offset_t{b.cols()} + 16 : 0;
}

}  // namespace

// Counting finds the columns too. They are kept as far as they fit in as much workspace as the operands' own,
// which is enough for the products of multigrid, and only the other bands are gone through again.
ListColumns count_on_host(const Structure& a, const Structure& b, const Buffer<offset_t>& row_start) {
  const int threads = threads_for(a.entries() + b.entries());
  const offset_t marks = room_by_column(a, b), longest = (marks > 0 ? marks : b.entries()) + 2 * widest;
  const auto met_by = Buffer<index_t>::zeros(a.queue(), marks * threads);
  const Buffer<index_t> found(a.queue(), longest * threads);
  const auto collect =
      [=, &a, &b, loop = with_width(b, []<int width>() { return vectorised<&collect_rows<width>>(); })](
          offset_t begin, offset_t end, int thread, offset_t* length, std::span<index_t> workspace) {
        return loop(Positions(a), Positions(b), begin, end,
                    marks > 0 ? met_by.data() + thread * marks : nullptr, found.data() + thread * longest,
                    length, workspace);
      };

  const offset_t band = band_size(a.rows(), threads), share = (a.entries() + b.entries()) / threads;
  const Buffer<index_t> kept(a.queue(), share * threads);
  std::vector<offset_t> used(threads), kept_at(divide_up(a.rows(), band));
  for_each_band(a.rows(), threads, [&](offset_t begin, offset_t end, int thread) {
    const offset_t at = thread * share + used[thread], left = share - used[thread];
    const offset_t count = collect(begin, end, thread, row_start.data(), std::span(kept.data() + at, left));
    kept_at[begin / band] = count <= left ? at : -1;
    used[thread] += std::min(count, left);
  });

  return [=, kept_at = std::move(kept_at)](const Buffer<index_t>& column) {
    if (marks > 0) met_by.queue()->clear(met_by.handle(), met_by.size() * sizeof(index_t));
    for_each_band(row_start.size() - 1, threads, [&](offset_t begin, offset_t end, int thread) {
      const std::span workspace(column.data() + row_start.data()[begin],
                                column.data() + row_start.data()[end]);
      if (const offset_t at = kept_at[begin / band]; at >= 0) {
        std::copy_n(kept.data() + at, workspace.size(), workspace.data());
      } else {
        collect(begin, end, thread, nullptr, workspace);
      }
    });
  };
}

void multiply_on_host(const Matrix& a, const Matrix& b, const Structure& product, const Array& values) {
  const int threads = threads_for(a.values().size + values.size);
  const offset_t workspace = room_by_column(*a.structure(), *b.structure());
  with_type(values.type, [&]<class V>() {
    const auto dense = Buffer<V>::zeros(product.queue(), workspace * threads);
    const V *a_value = buffer_of<V>(a.values()).data(), *b_value = buffer_of<V>(b.values()).data();
    V* sums = buffer_of<V>(values).data();
    const auto loop =
        with_width(*b.structure(), []<int width>() { return vectorised<&multiply_rows<V, width>>(); });
    for_each_band(product.rows(), threads, [&](offset_t begin, offset_t end, int thread) {
      loop(Positions(*a.structure()), a_value, Positions(*b.structure()), b_value, Positions(product), sums,
           begin, end, dense.data() + thread * workspace);
    });
  });
}

}  // namespace spargo::detail
