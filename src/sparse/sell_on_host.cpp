// The general layout on the host: SELL-C-σ, with C = 4 and σ one tile. Within each tile of a pass, rows are
// sorted by length and taken four at a time. A chunk interleaves the entries that all four have, so that four
// sums run side by side and the loop counts repeat from chunk to chunk; what is left of each row follows.
// There is no padding. A column is its distance from the row's previous one, in 16 bits where that is enough
// for the whole tile.

#include "device/cpu/simd.hpp"
#include "expression/panel_row.hpp"
#include "kernels/launch.hpp"
#include "sparse/long_rows.hpp"

namespace spargo::detail {
namespace {

constexpr int lanes = 4;
constexpr int longest_short = 1024;

struct Row {
  u16 place;   // Within the tile.
  u16 length;  // 0 for a long row.
};

struct TileShape {
  offset_t start = 0;           // Of its values.
  offset_t distance_start = 0;  // In 16-bit units. A wide distance takes two.
  index_t base = 0;             // The column that first distances count from.
  index_t reach = 0;            // Its largest column.
  bool wide = false;
  bool has_long = false;
};

/// Calls visit(row, k) for the k-th entry of each row of a tile, in the order in which they are stored.
template <class Visit>
void for_each_stored(const Row* rows, int count, const Visit& visit) {
  for (const Row* chunk = rows; chunk < rows + count; chunk += lanes) {
    for (int k = 0; k < chunk[lanes - 1].length; ++k)
      for (int lane = 0; lane < lanes; ++lane) visit(chunk[lane].place, k);
    for (int lane = 0; lane < lanes - 1; ++lane)
      for (int k = chunk[lanes - 1].length; k < chunk[lane].length; ++k) visit(chunk[lane].place, k);
  }
}

/// 10 bytes an entry in double precision, or 12 in a wide tile, and 4 a row.
template <class V, class Distance, int columns>
void multiply_tile(const Row* rows, int count, const void* distances, const V* value, const V* x, V* result) {
  constexpr int ahead = 512;
  const auto* distance = static_cast<const Distance*>(distances);
  for (int first = 0; first < count; first += lanes) {
    const Row* chunk = rows + first;
    PanelRow<V, columns> sum[lanes];
    const V* factor[lanes] = {x, x, x, x};
    const auto add_next = [&](int lane) {
      factor[lane] += offset_t{*distance++} * columns;
      sum[lane].add_product(*value++, factor[lane]);
    };
    const int shared = chunk[lanes - 1].length;
    for (int k = 0; k < shared; ++k) {
      __builtin_prefetch(value + ahead);
      __builtin_prefetch(distance + ahead);
#pragma GCC unroll 4
      for (int lane = 0; lane < lanes; ++lane) add_next(lane);
    }
    if (chunk[0].length > shared) {
#pragma GCC unroll 4
      for (int lane = 0; lane < lanes - 1; ++lane)
        for (int k = shared; k < chunk[lane].length; ++k) add_next(lane);
    }
#pragma GCC unroll 4
    for (int lane = 0; lane < lanes; ++lane)
      if (first + lane < count) sum[lane].store(result + chunk[lane].place * columns);
  }
}

class HostSellLayout final : public Layout {
 public:
  explicit HostSellLayout(const Structure& source)
      : structure(source),
        long_rows(source, longest_short),
        rows(source.queue(), divide_up(source.rows(), lanes) * lanes),
        tiles(divide_up(source.rows(), tile_size) + 1) {
    for_each_tile([&](offset_t first, int count, TileShape& tile) { describe(first, count, tile); });
    offset_t entries = 0, units = 0;
    for (TileShape& tile : tiles) {
      const offset_t own = std::exchange(tile.start, entries);
      entries += own;
      tile.distance_start = units;
      units += tile.wide ? 2 * own : own + own % 2;
    }
    distances = {source.queue(), units};
    for_each_tile([&](offset_t first, int count, TileShape& tile) {
      u16* start = distances.data() + tile.distance_start;
      tile.wide ? store_distances(first, count, tile, reinterpret_cast<u32*>(start))
                : store_distances(first, count, tile, start);
    });
  }

  std::unique_ptr<const Packed> pack(const Array& values) const override;

  const Structure& structure;
  const LongRows long_rows;
  const Buffer<Row> rows;
  std::vector<TileShape> tiles;  // And one that ends the last.
  Buffer<u16> distances;

 private:
  template <class Body>
  void for_each_tile(const Body& body) {
    parallel_tasks(std::ssize(tiles) - 1, [&](offset_t t) {
      body(t * tile_size, static_cast<int>(std::min<offset_t>(tile_size, structure.rows() - t * tile_size)),
           tiles[t]);
    });
  }

  /// Sorts the tile's rows, and leaves the number of its entries in tile.start.
  void describe(offset_t first, int count, TileShape& tile) const {
    const offset_t* start = structure.row_start().data() + first;
    const index_t* column = structure.column().data();
    Row* sorted = rows.data() + first;
    std::fill_n(sorted, divide_up(count, lanes) * lanes, Row{});
    index_t least = largest_index, most = 0, steps = 0;
    for (int i = 0; i < count; ++i) {
      const offset_t length = start[i + 1] - start[i];
      tile.has_long |= length > longest_short;
      sorted[i] = {static_cast<u16>(i), static_cast<u16>(length > longest_short ? 0 : length)};
      if (sorted[i].length == 0) continue;
      tile.start += length;
      least = std::min(least, column[start[i]]);
      most = std::max(most, column[start[i]]);
      tile.reach = std::max(tile.reach, column[start[i + 1] - 1]);
      for (offset_t k = start[i] + 1; k < start[i + 1]; ++k) steps |= column[k] - column[k - 1];
    }
    std::stable_sort(sorted, sorted + count, [](Row a, Row b) { return a.length > b.length; });
    tile.base = std::min(least, most);
    tile.wide = (steps | (most - tile.base)) > 0xffff;
  }

  template <class Distance>
  void store_distances(offset_t first, int count, const TileShape& tile, Distance* distance) const {
    const offset_t* start = structure.row_start().data() + first;
    for_each_stored(rows.data() + first, count, [&](int row, int k) {
      const index_t* column = structure.column().data() + start[row] + k;
      *distance++ = static_cast<Distance>(column[0] - (k == 0 ? tile.base : column[-1]));
    });
  }
};

template <class V>
class PackedHostSell final : public Packed {
 public:
  PackedHostSell(const HostSellLayout& layout, const Array& values)
      : layout_(layout),
        values_(layout.long_rows.needed_of(values)),
        packed_(queue_of(values), layout.tiles.back().start) {
    const V* given = buffer_of<V>(values).data();
    parallel_tasks(std::ssize(layout.tiles) - 1, [&](offset_t t) {
      const offset_t first = t * tile_size;
      const offset_t* start = layout.structure.row_start().data() + first;
      V* next = packed_.data() + layout.tiles[t].start;
      for_each_stored(layout.rows.data() + first,
                      static_cast<int>(std::min<offset_t>(tile_size, layout.structure.rows() - first)),
                      [&](int row, int k) { *next++ = given[start[row] + k]; });
    });
  }

  std::string_view name() const override { return "SELL"; }
  offset_t bytes_read() const override {
    const offset_t entries = layout_.structure.entries(), long_entries = entries - packed_.size();
    return entries * offset_t{sizeof(V)} + 2 * layout_.distances.size() +
           4 * (long_entries + layout_.rows.size());
  }

  BoundLeaf bind(const LeafSite& site) const override {
    BoundLeaf leaf;
    const Array sums = layout_.long_rows.bind(site, values_, leaf.before);
    leaf.work = packed_.size();
    leaf.uneven =
        layout_.structure.longest_row() > 4 * (1 + leaf.work / std::max(layout_.structure.rows(), 1));
    const int columns = site.input.columns;
    const auto loops = with_columns(columns, []<int known>() {
      return std::pair(vectorised<&multiply_tile<V, u16, known>>(),
                       vectorised<&multiply_tile<V, u32, known>>());
    });
    leaf.tile = [this, columns, narrow = loops.first, wide = loops.second,
                 x = reinterpret_cast<const V*>(host_address(site.input)),
                 long_sums = sums.memory ? buffer_of<V>(sums).data() : nullptr](offset_t first, int count,
                                                                                void* out) {
      const TileShape& tile = layout_.tiles[first / tile_size];
      V* result = static_cast<V*>(out);
      // Where the columns advance with the rows, the next tile reads new parts of x in no order that the
      // processor could foresee.
      const index_t next_reach = (&tile)[1].reach;
      const offset_t unread = std::max(tile.reach, next_reach - 2 * tile_size);
      for (offset_t j = unread * columns; j < offset_t{next_reach} * columns; j += 64 / sizeof(V))
        __builtin_prefetch(x + j);
      (tile.wide ? wide : narrow)(layout_.rows.data() + first, count,
                                  layout_.distances.data() + tile.distance_start, packed_.data() + tile.start,
                                  x + offset_t{tile.base} * columns, result);
      const offset_t* start = layout_.structure.row_start().data() + first;
      for (int i = 0; tile.has_long && i < count; ++i)
        if (start[i + 1] - start[i] > longest_short)
          std::copy_n(long_sums + (first + i) * columns, columns, result + i * columns);
    };
    return leaf;
  }

 private:
  const HostSellLayout& layout_;
  Array values_;
  Buffer<V> packed_;
};

std::unique_ptr<const Packed> HostSellLayout::pack(const Array& values) const {
  return with_type(values.type, [&]<class V>() -> std::unique_ptr<const Packed> {
    return std::make_unique<PackedHostSell<V>>(*this, values);
  });
}

}  // namespace

LayoutPtr sell_layout_on_host(const Structure& structure) {
  return std::make_shared<HostSellLayout>(structure);
}

}  // namespace spargo::detail
