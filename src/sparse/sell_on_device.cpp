// The general layout on a GPU: sliced ELLPACK (SELL) with no padding, and a thread for each short row. See
// sell_slice.kernel.

#include "kernels/launch.hpp"
#include "kernels/scan.hpp"
#include "sparse/long_rows.hpp"
#include "sparse/panel_product.hpp"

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

/// A slice takes as long as its longest row, so a row well above the average goes to a team instead.
int longest_short_row(const Structure& structure) {
  // Too few rows to fill the device leave threads to spare, and then only the longest chain of loads counts.
  const bool is_small = structure.rows() <= 128 * structure.queue()->context().capabilities().compute_units;
  if (is_small && structure.longest_row() > 56) return 16;
  constexpr offset_t most = (1 << LENGTH_BITS) - 1;
  const offset_t average = structure.entries() / std::max(structure.rows(), 1);
  // Teams cost launches of their own, so a matrix that is only a little uneven does without.
  if (structure.longest_row() <= std::clamp<offset_t>(2 * average, 40, most)) return most;
  return static_cast<int>(std::clamp<offset_t>(3 * average / 2, 20, most));
}

class DeviceSellLayout final : public Layout {
 public:
  explicit DeviceSellLayout(const Structure& source)
      : structure(source),
        long_rows(source, longest_short_row(source)),
        slices(source.queue(), divide_up(source.rows(), SLICE_ROWS)) {
    using Kernels = dialect::SellKernels<float>;
    const QueuePtr& queue = structure.queue();
    const index_t rows = structure.rows();
    const Buffer<u16> kind(queue, rows);
    const Buffer<index_t> first_column(queue, rows);
    const auto start = Buffer<offset_t>::zeros(queue, slices.size() + 1);
    const auto any_wide = Buffer<int>::zeros(queue, 1);
    launch(queue, SPARGO_KERNEL(Kernels, describe_rows), rows, rows, longest_short_row(source),
           structure.row_start(), structure.column(), kind, first_column);
    launch(queue, SPARGO_KERNEL(Kernels, describe_slices), slices.size(), slices.size(), rows, kind,
           first_column, slices, start, any_wide);
    exclusive_scan(start);
    launch(queue, SPARGO_KERNEL(Kernels, place_slices), slices.size(), slices.size(), start, slices);
    low = {queue, start.read(slices.size())};
    if (any_wide.read(0)) high = {queue, low.size()};
    launch(queue, SPARGO_KERNEL(Kernels, pack_slices), rows, rows, slices, structure.row_start(),
           structure.column(), Buffer<float>(), low, high, Buffer<float>());
  }

  std::unique_ptr<const Packed> pack(const Array& values) const override;

  const Structure& structure;
  const LongRows long_rows;
  Buffer<dialect::slice_t> slices;
  Buffer<u16> low, high;
};

class PackedDeviceSell final : public Packed {
 public:
  PackedDeviceSell(const DeviceSellLayout& layout, const Array& values)
      : layout_(layout),
        values_(layout.long_rows.needed_of(values)),
        packed_(make_array(queue_of(values), values.type, layout.low.size())) {
    const Structure& structure = layout.structure;
    with_type(values.type, [&]<class V>() {
      using Kernels = dialect::SellKernels<V>;
      launch(structure.queue(), SPARGO_KERNEL(Kernels, pack_slices), structure.rows(), structure.rows(),
             layout.slices, structure.row_start(), structure.column(), values, Buffer<u16>(), Buffer<u16>(),
             packed_);
    });
  }

  std::string_view name() const override { return "SELL"; }
  offset_t bytes_read() const override {
    return layout_.structure.entries() * static_cast<offset_t>(size_of(packed_.type) + 4) -
           (layout_.high ? 0 : 2 * packed_.size) + layout_.slices.size() * offset_t{sizeof(dialect::slice_t)};
  }

  BoundLeaf bind(const LeafSite& site) const override {
    if (site.input.columns > 1) return bind_panel_product(*this, layout_.structure.rows(), values_, site);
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

}  // namespace

LayoutPtr sell_layout_on_device(const Structure& structure) {
  return std::make_shared<DeviceSellLayout>(structure);
}

}  // namespace spargo::detail
