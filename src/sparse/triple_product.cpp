// A row of R A goes into a hash table, and from there times P into a dense row.

#include "sparse/triple_product.hpp"

#include "device/host_vector.hpp"
#include "kernels/launch.hpp"
#include "kernels/scan.hpp"
#include "sparse/product_lists.hpp"

#include <cstring>

namespace spargo::detail {
namespace {

template <class V>
struct Operand {
  explicit Operand(const Matrix& matrix)
      : positions(*matrix.structure()), value(buffer_of<V>(matrix.values()).data()) {}

  Positions positions;
  const V* value;
};

/// One thread's. Between two rows, no slot has a key and all sums are zero.
template <class V>
struct TripleWorkspace {
  TripleWorkspace(offset_t slots, index_t cols)
      : key(slots, -1),
        used(slots + 1),
        column_of_used(slots),
        sum_of_slot(slots, V{}),
        sum_of_used(slots),
        met_by(cols, -1),
        found(offset_t{cols} + 2 * widest),
        sum(cols, V{}) {}

  HostVector<index_t> key, used, column_of_used;
  HostVector<V> sum_of_slot, sum_of_used;
  HostVector<index_t> met_by, found;
  HostVector<V> sum;
};

/// Calls take(column, product) for each product of a row with B.
template <class V, int width, class Take>
void for_each_product(Positions row, const V* row_value, offset_t index, const Operand<V>& b,
                      const Take& take) {
  index_t listed[list_size + width];
  V products[list_size + width];
  for (offset_t k = row.start[index]; k < row.start[index + 1]; ++k) {
    const offset_t from = b.positions.start[row.column[k]];
    __builtin_prefetch(b.positions.column + from);
    __builtin_prefetch(b.positions.column + from + width - 1);
    __builtin_prefetch(b.value + from);
    __builtin_prefetch(b.value + from + width - 1);
  }
  for_each_list<width>(
      row, b.positions, index,
      [&](offset_t k, offset_t from, offset_t to, offset_t size) {
        std::memcpy(listed + to, b.positions.column + from, size * sizeof(index_t));
        const V factor = row_value[k];
#pragma omp simd
        for (offset_t m = 0; m < size; ++m) products[to + m] = dialect::mul(factor, b.value[from + m]);
      },
      [&](offset_t size) {
        for (offset_t k = 0; k < size; ++k) take(listed[k], products[k]);
      });
}

/// Leaves the row's columns in `found`, in no order, and its values in `sum`. Gives their number.
template <class V>
offset_t multiply_through(const Operand<V>* operands, index_t row, TripleWorkspace<V>* space) {
  index_t* __restrict const key = space->key.data();
  index_t* __restrict const used = space->used.data();
  V* __restrict const sum_of_slot = space->sum_of_slot.data();
  const auto mask = static_cast<u32>(space->key.size() - 1);
  offset_t count = 0;
  for_each_product<V, 8>(
      operands[0].positions, operands[0].value, row, operands[1], [&](index_t column, V product) {
        // Neighbouring columns share a cache line, and a collision leaves it.
        u32 slot = (static_cast<u32>(column) + (static_cast<u32>(column) >> 10) * 0x2c1b3c68U) & mask;
        while (__builtin_expect(static_cast<u32>(key[slot] ^ column) - 1 < 0x7fffffffU, 0))
          slot = (slot + 0x9e3779b1U) & mask;
        used[count] = static_cast<index_t>(slot);
        count += key[slot] < 0;
        key[slot] = column;
        sum_of_slot[slot] = dialect::add(sum_of_slot[slot], product);
      });
  for (offset_t k = 0; k < count; ++k) {
    space->column_of_used[k] = std::exchange(key[used[k]], -1);
    space->sum_of_used[k] = std::exchange(sum_of_slot[used[k]], V{});
  }

  index_t* __restrict const met_by = space->met_by.data();
  index_t* __restrict const found = space->found.data();
  V* __restrict const sum = space->sum.data();
  const offset_t bounds[] = {0, count};
  offset_t length = 0;
  for_each_product<V, 8>(Positions(bounds, space->column_of_used.data()), space->sum_of_used.data(), 0,
                         operands[2], [&](index_t column, V product) {
                           found[length] = column;
                           length += std::exchange(met_by[column], row) != row;
                           sum[column] = dialect::add(sum[column], product);
                         });
  return length;
}

void sort_found(index_t* found, offset_t count, index_t* sorted) { store_sorted(found, count, sorted); }

template <class V>
MatrixPtr triple_product(const Matrix& r, const Matrix& a, const Matrix& p, const StructurePtr& known) {
  struct Band {
    HostVector<index_t> column;
    HostVector<V> value;
  };
  const QueuePtr& queue = a.queue();
  const Operand<V> operands[] = {Operand<V>(r), Operand<V>(a), Operand<V>(p)};
  const offset_t rows = r.rows(), most_met = std::min(offset_t{r.longest_row()} * a.longest_row(), a.cols());
  const auto slots =
      static_cast<offset_t>(std::bit_ceil(static_cast<u64>(std::max<offset_t>(most_met + 1, 8192))));
  const int threads = threads_for(a.entries());
  std::vector<TripleWorkspace<V>> spaces(threads, TripleWorkspace<V>(slots, p.structure()->cols()));
  const auto multiply = vectorised<&multiply_through<V>>();

  if (known) {
    const Array values = make_array(queue, a.type(), known->entries());
    const Positions c(*known);
    V* const sums = buffer_of<V>(values).data();
    for_each_band(rows, threads, [&](offset_t begin, offset_t end, int thread) {
      for (offset_t row = begin; row < end; ++row) {
        multiply(operands, static_cast<index_t>(row), &spaces[thread]);
        for (offset_t k = c.start[row]; k < c.start[row + 1]; ++k)
          sums[k] = std::exchange(spaces[thread].sum[c.column[k]], V{});
      }
    });
    return std::make_shared<Matrix>(known, values);
  }

  // The rows' lengths are not known beforehand, so each band keeps its own until all are done.
  const auto start = Buffer<offset_t>::zeros(queue, rows + 1);
  const offset_t band = band_size(rows, threads);
  std::vector<Band> bands(divide_up(rows, band));
  const auto sort = vectorised<&sort_found>();
  TurnCounter turns(std::ssize(bands), 1);
  parallel_tasks(threads, [&](offset_t thread) {
    TripleWorkspace<V>& space = spaces[thread];
    Band growing;
    turns.take_turns([&](offset_t k) {
      growing.column.clear();
      growing.value.clear();
      for (offset_t row = k * band; row < std::min(rows, (k + 1) * band); ++row) {
        const offset_t first = std::ssize(growing.column),
                       length = multiply(operands, static_cast<index_t>(row), &space);
        growing.column.resize(first + length);
        growing.value.resize(first + length);
        sort(space.found.data(), length, growing.column.data() + first);
        for (offset_t m = first; m < first + length; ++m)
          growing.value[m] = std::exchange(space.sum[growing.column[m]], V{});
        start.data()[row] = length;
      }
      bands[k] = growing;
    });
  });
  exclusive_scan(start);
  const Buffer<index_t> column(queue, start.read(rows));
  const Array values = make_array(queue, a.type(), column.size());
  parallel_for(std::ssize(bands), threads, [&, sums = buffer_of<V>(values).data()](offset_t k) {
    std::ranges::copy(bands[k].column, column.data() + start.data()[k * band]);
    std::ranges::copy(bands[k].value, sums + start.data()[k * band]);
  });
  return std::make_shared<Matrix>(std::make_shared<Structure>(p.cols(), start, column), values);
}

}  // namespace

MatrixPtr triple_product_on_host(const Matrix& r, const Matrix& a, const Matrix& p,
                                 const StructurePtr& known) {
  return with_type(a.type(), [&]<class V>() { return triple_product<V>(r, a, p, known); });
}

}  // namespace spargo::detail
