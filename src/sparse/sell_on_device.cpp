// The general layout on a GPU: sliced ELLPACK (SELL) with no padding, and a thread for each short row. See
// sell_slice.kernel.

#include "kernels/launch.hpp"
#include "kernels/scan.hpp"
#include "sparse/blocks.hpp"
#include "sparse/long_rows.hpp"

#include <fmt/core.h>

namespace spargo::dialect {
#include "sparse/sell_slice.kernel"

template <class V>
struct SellKernels {
  SPARGO_KERNEL_FILE("sparse/sell_slice sparse/sell", V);
#include "sparse/sell.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

constexpr int most_in_slice = (1 << LENGTH_BITS) - 1;

/// Too few rows to fill the device leave threads to spare, and then only the longest chain of loads counts.
bool has_few_rows(const Structure& structure) {
  return structure.rows() <= 128 * structure.queue()->context().capabilities().compute_units;
}

/// Whether a slice's threads mostly have work, as they do where rows of like length stand together.
bool has_even_slices(const Structure& structure) {
  const Buffer<offset_t> steps(structure.queue(), divide_up(structure.rows(), SLICE_ROWS));
  launch(structure.queue(), SPARGO_KERNEL(dialect::SellKernels<float>, count_slice_steps), steps.size(),
         steps.size(), structure.rows(), most_in_slice, structure.row_start(), steps);
  const double all_steps = value_of(evaluate_scalar(as_array(steps), Type::i64, Reduction::sum));
  return all_steps * SLICE_ROWS <= 1.6 * static_cast<double>(structure.entries());
}

/// A slice takes as long as its longest row, so a row well above the average goes to a team instead.
int longest_short_row(const Structure& structure) {
  if (has_few_rows(structure) && structure.longest_row() > 56) return 16;
  const offset_t average = structure.entries() / std::max(structure.rows(), 1);
  // Teams cost launches of their own, so a matrix that is only a little uneven does without.
  if (structure.longest_row() <= std::clamp<offset_t>(2 * average, 40, most_in_slice)) return most_in_slice;
  if (structure.longest_row() <= 16 * average && has_even_slices(structure)) return most_in_slice;
  return static_cast<int>(std::clamp<offset_t>(3 * average / 2, 20, most_in_slice));
}

class DeviceSellLayout : public Layout {
 public:
  /// Each entry of the structure stands for a run of that many columns. Only a run of 1 may have long rows.
  DeviceSellLayout(const Structure& source, int longest_short, int run)
      : structure(source),
        width(run),
        long_rows(source, longest_short),
        slices(source.queue(), divide_up(source.rows(), SLICE_ROWS)) {
    using Kernels = dialect::SellKernels<float>;
    const QueuePtr& queue = structure.queue();
    const index_t rows = structure.rows();
    const Buffer<u16> kind(queue, rows);
    const Buffer<index_t> first_column(queue, rows);
    const auto start = Buffer<offset_t>::zeros(queue, slices.size() + 1);
    const auto any_wide = Buffer<int>::zeros(queue, 1);
    launch(queue, SPARGO_KERNEL(Kernels, describe_rows), rows, rows, longest_short, structure.row_start(),
           structure.column(), kind, first_column);
    launch(queue, SPARGO_KERNEL(Kernels, describe_slices), slices.size(), slices.size(), rows, kind,
           first_column, slices, start, any_wide);
    exclusive_scan(start);
    launch(queue, SPARGO_KERNEL(Kernels, place_slices), slices.size(), slices.size(), start, slices);
    low = {queue, start.read(slices.size())};
    if (any_wide.read(0)) high = {queue, low.size()};
    launch(queue, SPARGO_KERNEL(Kernels, pack_slices), rows, rows, 1, offset_t{0}, slices,
           structure.row_start(), structure.column(), Buffer<float>(), low, high, Buffer<float>());
  }

  std::unique_ptr<const Packed> pack(const Array& values) const override;

  const Structure& structure;
  const int width;
  const LongRows long_rows;
  Buffer<dialect::slice_t> slices;
  Buffer<u16> low, high;
};

class PackedDeviceSell final : public Packed {
 public:
  PackedDeviceSell(const DeviceSellLayout& layout, const Array& values)
      : layout_(layout),
        values_(layout.long_rows.needed_of(values)),
        packed_(make_array(queue_of(values), values.type, layout.low.size() * layout.width)) {
    const Structure& structure = layout.structure;
    with_type(values.type, [&]<class V>() {
      using Kernels = dialect::SellKernels<V>;
      launch(structure.queue(), SPARGO_KERNEL(Kernels, pack_slices), structure.rows(), structure.rows(),
             layout.width, layout.low.size(), layout.slices, structure.row_start(), structure.column(),
             values, Buffer<u16>(), Buffer<u16>(), packed_);
    });
  }

  std::string_view name() const override { return layout_.width == 1 ? "SELL" : "blocks"; }
  offset_t bytes_read() const override {
    return layout_.structure.entries() * static_cast<offset_t>(layout_.width * size_of(packed_.type) + 4) -
           (layout_.high ? 0 : 2 * layout_.low.size()) +
           layout_.slices.size() * offset_t{sizeof(dialect::slice_t)};
  }

  BoundLeaf bind(const LeafSite& site) const override {
    Step before;
    BoundLeaf leaf = for_one_column(row_function(layout_.long_rows.bind(site, values_, before)));
    leaf.before = std::move(before);
    return leaf;
  }

  BoundLeaf short_rows() const override { return row_function({}); }
  const LongRows* long_rows() const override { return &layout_.long_rows; }

 private:
  BoundLeaf row_function(const Array& sums) const {
    BoundLeaf leaf;
    const std::string values = fmt::format("IN({})", suffix_of(packed_.type));
    if (layout_.width > 1) {
      leaf.file = "sparse/sell_slice sparse/sell_block_product";
      leaf.defines =
          fmt::format("#define HAS_WIDE {:d}\n#define WIDTH {}\n", bool(layout_.high), layout_.width);
      leaf.parameters = {"IN(slice_t)", "IN(u16)", "IN(u16)", values, "offset_t"};
      leaf.arguments =
          arguments_of(layout_.slices, layout_.low, layout_.high, *packed_.memory, layout_.low.size());
      return leaf;
    }
    leaf.file = "sparse/sell_slice sparse/sell_product";
    leaf.defines =
        fmt::format("#define HAS_WIDE {:d}\n#define HAS_LONG {:d}\n", bool(layout_.high), bool(sums.memory));
    leaf.parameters = {"IN(slice_t)", "IN(u16)", "IN(u16)", values, values};
    leaf.arguments = arguments_of(layout_.slices, layout_.low, layout_.high, *packed_.memory,
                                  sums.memory ? sums.memory->handle() : nullptr);
    leaf.uneven = sums.memory != nullptr;
    return leaf;
  }

  const DeviceSellLayout& layout_;
  Array values_, packed_;
};

std::unique_ptr<const Packed> DeviceSellLayout::pack(const Array& values) const {
  return std::make_unique<PackedDeviceSell>(*this, values);
}

class DeviceBlockLayout final : public DeviceSellLayout {
 public:
  DeviceBlockLayout(StructurePtr runs, int run)
      : DeviceSellLayout(*runs, most_in_slice, run), runs_(std::move(runs)) {}

 private:
  StructurePtr runs_;
};

}  // namespace

LayoutPtr block_layout_on_device(const Structure& structure) {
  const Blocks& blocks = structure.blocks();
  const int longest = blocks.nodes->longest_row();
  if (structure.entries() == 0 || longest > most_in_slice || (has_few_rows(structure) && longest > 16))
    return nullptr;
  return std::make_shared<DeviceBlockLayout>(in_blocks(blocks.nodes, blocks.height, 1), blocks.width);
}

LayoutPtr sell_layout_on_device(const Structure& structure) {
  return std::make_shared<DeviceSellLayout>(structure, longest_short_row(structure), 1);
}

}  // namespace spargo::detail
