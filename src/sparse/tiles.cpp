// A layout on a GPU for the long and uneven rows of a mesh. With a thread for each row, a warp's gather from
// x touches a dozen cache lines even in a good numbering, and that takes longer than reading the matrix. Here
// a group first copies the parts of x that its rows need into local memory. The values stay in CSR order. See
// tiles.kernel.

#include "kernels/launch.hpp"
#include "sparse/blocks.hpp"
#include "sparse/layout.hpp"

namespace spargo::dialect {
struct TileKernels {
#include "kernels/search.kernel"

#include "sparse/tile.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

// As in the kernel file.
constexpr int entries_in_tile = 2048, most_runs = 256, tile_group = 256;

class TileLayout final : public Layout {
 public:
  explicit TileLayout(const Structure& source)
      : structure(source),
        width(source.blocks().width),
        nodes(width == 1 ? source.column()
                         : in_blocks(source.blocks().nodes, source.blocks().height, 1)->column()),
        place(source.queue(), nodes.size()) {
    const QueuePtr& queue = source.queue();
    const offset_t stretch = entries_in_tile - source.longest_row() + 1;
    tiles = {queue, divide_up(source.entries(), stretch)};
    runs = {queue, tiles.size() * most_runs};
    queue->launch(kernels(Type::f32).kernel("list_runs"), Grid{tiles.size(), tile_group},
                  arguments_of(stretch, source.rows(), source.row_start(), nodes, tiles, runs, place));
  }

  Module& kernels(Type type) const {
    const int groups_per_unit = size_of(type) == 4 ? 8 : size_of(type) == 8 ? 5 : 3;
    return module_for(structure.queue()->context(), "kernels/search sparse/tile sparse/tiles", type,
                      fmt::format("{}#define WIDTH {}\n", group_shape(tile_group, groups_per_unit), width));
  }

  std::unique_ptr<const Packed> pack(const Array& values) const override;

  const Structure& structure;
  const int width;
  const Buffer<index_t> nodes;
  const Buffer<u16> place;
  Buffer<dialect::TileKernels::tile_t> tiles;
  Buffer<index_t> runs;
};

class PackedTiles final : public Packed {
 public:
  PackedTiles(const TileLayout& layout, Array values) : layout_(layout), values_(std::move(values)) {}

  std::string_view name() const override { return "tiles"; }
  offset_t bytes_read() const override {
    return values_.size * static_cast<offset_t>(size_of(values_.type)) + 2 * layout_.place.size() +
           offset_t{8} * layout_.structure.rows();
  }

  BoundLeaf bind(const LeafSite& site) const override {
    const Structure& structure = layout_.structure;
    BoundLeaf leaf;
    leaf.stores_result = site.result.memory != nullptr;
    const Array y = leaf.stores_result ? site.result : site.scratch(structure.rows());
    const StopFlag stop = stop_flag(site.queue, site.stop, values_.type);
    leaf.before = bind_early(
        layout_.kernels(values_.type).kernel("multiply_tiles"), layout_.tiles.size(), tile_group,
        arguments_for({"sparse/tiles", "multiply_tiles"}, arg<"tiles">(layout_.tiles),
                      arg<"runs">(layout_.runs), arg<"place">(layout_.place), arg<"node">(layout_.nodes),
                      arg<"row_start">(structure.row_start()), arg<"value">(*values_.memory),
                      arg<"cols">(structure.cols()), arg<"stop">(stop.memory), arg<"stop_at">(stop.offset),
                      arg<"x">(*site.input.memory), arg<"x_at">(site.input.offset), arg<"y">(*y.memory),
                      arg<"y_at">(y.offset)));
    leaf.file = "sparse/stored_product";
    leaf.parameters = {fmt::format("IN({})", suffix_of(values_.type))};
    leaf.arguments = arguments_of(*y.memory);
    return leaf;
  }

 private:
  const TileLayout& layout_;
  Array values_;
};

std::unique_ptr<const Packed> TileLayout::pack(const Array& values) const {
  return std::make_unique<PackedTiles>(*this, values);
}

}  // namespace

LayoutPtr tile_layout(const Structure& structure) {
  const Context& context = structure.queue()->context();
  if (context.is_host() || context.capabilities().largest_group < tile_group) return nullptr;
  // Short rows gain less than the launch of its own costs.
  if (structure.entries() <= offset_t{12} * structure.rows() ||
      structure.longest_row() > entries_in_tile / 2)
    return nullptr;
  return std::make_shared<TileLayout>(structure);
}

}  // namespace spargo::detail
