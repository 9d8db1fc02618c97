// The DIA layout, for matrices whose entries fill a few diagonals, as those of stencils on grids do. It
// stores no indices, and where the values are symmetric a product reads the lower half from the upper one.

#include "device/cpu/simd.hpp"
#include "expression/panel_row.hpp"
#include "kernels/launch.hpp"
#include "sparse/panel_product.hpp"

#include <fmt/core.h>

namespace spargo::dialect {
template <class V>
struct DiaKernels {
  SPARGO_KERNEL_FILE("sparse/dia", V);
#include "sparse/dia.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

/// How the diagonals below the main one are read.
enum class Lower { stored, mirrored, conjugated };

/// One diagonal for the host's loop: row i has value[i] and x[i], for i from `first` up to `end`.
struct Band {
  offset_t value, x;  // Positions that row 0 would have.
  offset_t first, end;
  bool mirror;
};

/// On the host: 8 bytes an entry in double precision, or 4 where mirrored, and 24 a row for x and the result.
template <class V, bool conjugated>
void multiply_tile(std::span<const Band> bands, const V* packed, const V* x, offset_t first, int count,
                   V* result) {
  constexpr int lanes = 128 / sizeof(V);
  constexpr offset_t ahead = 512 / sizeof(V);
  constexpr std::ptrdiff_t together =
      9;  // More streams than this crowd each other out of the first-level cache.
  const offset_t end = first + count;
  const auto term = [&](const Band& band, offset_t row, V sum) {
    const V stored = packed[band.value + row];
    const V next = dialect::mul_add(conjugated && band.mirror ? dialect::conjugate(stored) : stored,
                                    x[band.x + row], sum);
    return dialect::has_negative_zero(stored) ? sum : next;
  };
  const auto covers_tile = [&](const Band& band) {
    return count == tile_size && band.first <= first && end <= band.end;
  };
  std::fill_n(result, count, V{});
  while (!bands.empty()) {
    const auto group = std::span(
        bands.begin(),
        std::find_if_not(bands.begin(), bands.begin() + std::min(together, std::ssize(bands)), covers_tile));
    if (group.empty()) {
      const Band band = bands.front();
      const offset_t last = std::min(end, band.end);
#pragma omp simd
      for (offset_t row = std::max(first, band.first); row < last; ++row)
        result[row - first] = term(band, row, result[row - first]);
      bands = bands.subspan(1);
      continue;
    }
    for (int done = 0; done < tile_size; done += lanes) {
      const offset_t row = first + done;
      V sum[lanes];
#pragma omp simd
      for (int lane = 0; lane < lanes; ++lane) sum[lane] = result[done + lane];
      for (const Band& band : group) {
        __builtin_prefetch(packed + band.value + row + ahead);
        __builtin_prefetch(packed + band.value + row + ahead + lanes / 2);
#pragma omp simd
        for (int lane = 0; lane < lanes; ++lane) sum[lane] = term(band, row + lane, sum[lane]);
      }
#pragma omp simd
      for (int lane = 0; lane < lanes; ++lane) result[done + lane] = sum[lane];
    }
    bands = bands.subspan(group.size());
  }
}

/// The same sums for a panel, whose columns take the SIMD lanes. A few rows go together, so that none waits
/// for its last sum.
template <class V, int columns>
void multiply_panel_tile(std::span<const Band> bands, bool conjugated, const V* packed, const V* x,
                         offset_t first, int count, V* result) {
  const auto multiply_rows = [&]<int rows, bool checks_ends>(offset_t row) {
    PanelRow<V, columns> sum[rows];
    for (const Band& band : bands) {
      if (checks_ends && (row < band.first || row >= band.end)) continue;
#pragma GCC unroll 4
      for (int k = 0; k < rows; ++k) {
        const V stored = packed[band.value + row + k];
        if (dialect::has_negative_zero(stored)) [[unlikely]]
          continue;
        sum[k].add_product(conjugated && band.mirror ? dialect::conjugate(stored) : stored,
                           x + (band.x + row + k) * columns);
      }
    }
#pragma GCC unroll 4
    for (int k = 0; k < rows; ++k) sum[k].store(result + (row - first + k) * columns);
  };
  const offset_t inner_first = bands.front().first, inner_end = std::min(bands.back().end, first + count);
  for (offset_t row = first; row < first + count;) {
    if (row >= inner_first && row + 4 <= inner_end) {
      multiply_rows.template operator()<4, false>(std::exchange(row, row + 4));
    } else {
      multiply_rows.template operator()<1, true>(row++);
    }
  }
}

/// On a GPU, 8 threads share a longer row of the CSR arrays, or each warp's reads would flood the cache.
int team_shift(const Structure& structure) {
  return structure.queue()->context().is_host() || structure.longest_row() < 12 ? 0 : 3;
}

class DiaLayout final : public Layout {
 public:
  DiaLayout(const Structure& source, std::vector<int> ascending)
      : structure(source),
        offsets(std::move(ascending)),
        on_device(Buffer<int>::from_host(source.queue(), offsets)),
        // An odd number of 32s, or the same row of every diagonal would share a cache set.
        stride((divide_up(source.rows(), 32) | 1) * 32) {}

  std::unique_ptr<const Packed> pack(const Array& values) const override;

  bool is_dia() const override { return true; }

  int count() const { return static_cast<int>(offsets.size()); }

  bool is_symmetric() const {
    return structure.rows() == structure.cols() &&
           std::equal(offsets.begin(), offsets.end(), offsets.rbegin(), [](int a, int b) { return a == -b; });
  }

  const Structure& structure;
  const std::vector<int> offsets;
  const Buffer<int> on_device;
  const offset_t stride;
};

class PackedDia final : public Packed {
 public:
  PackedDia(const DiaLayout& layout, const Array& values)
      : layout_(layout), packed_(make_array(queue_of(values), values.type, layout.count() * layout.stride)) {
    const Structure& structure = layout.structure;
    const QueuePtr& queue = structure.queue();
    const index_t rows = structure.rows();
    with_type(values.type, [&]<class V>() {
      using Kernels = dialect::DiaKernels<V>;
      const int shift = team_shift(structure);
      launch(queue, SPARGO_KERNEL(Kernels, pack_diagonals), offset_t{rows} << shift, arg<"rows">(rows),
             arg<"shift">(shift), arg<"diagonals">(layout.count()), arg<"stride">(layout.stride),
             arg<"offset">(layout.on_device), arg<"row_start">(structure.row_start()),
             arg<"column">(structure.column()), arg<"value">(values), arg<"packed">(packed_));
      if (!layout.is_symmetric()) return;
      const auto differ = Buffer<int>::zeros(queue, 2);
      launch(queue, SPARGO_KERNEL(Kernels, compare_halves), rows, rows, layout.count(), layout.stride,
             layout.on_device, packed_, differ);
      const std::vector<int> found = differ.to_host();
      lower_ = !found[0] ? Lower::mirrored : !found[1] ? Lower::conjugated : Lower::stored;
      hermitian_ = !found[1];
    });
  }

  std::string_view name() const override { return lower_ == Lower::stored ? "DIA" : "symmetric DIA"; }
  offset_t bytes_read() const override {
    const offset_t read = lower_ == Lower::stored ? layout_.count() : (layout_.count() + 1) / 2;
    return read * layout_.structure.rows() * static_cast<offset_t>(size_of(packed_.type));
  }
  bool is_known_hermitian() const override { return hermitian_; }
  int parameter_bytes() const override { return usual_leaf_parameter_bytes + 4 * layout_.count(); }

  BoundLeaf bind(const LeafSite& site) const override {
    if (site.queue->context().is_host()) return on_host(site.input);
    if (site.input.columns > 1) return bind_panel_product(*this, layout_.structure.rows(), {}, site);
    return for_one_column(short_rows());
  }

  BoundLeaf short_rows() const override {
    BoundLeaf leaf;
    leaf.file = "sparse/dia_product";
    leaf.defines = fmt::format("#define DIAGONALS {}\n#define MIRRORED {:d}\n#define CONJUGATED {:d}\n",
                               layout_.count(), lower_ != Lower::stored, lower_ == Lower::conjugated);
    leaf.parameters = {"index_t", "offset_t", fmt::format("IN({})", suffix_of(packed_.type)),
                       "const PASTE(LEAF, offsets)"};
    leaf.arguments = arguments_of(layout_.structure.cols(), layout_.stride, *packed_.memory);
    leaf.arguments.add_bytes(layout_.offsets.data(), layout_.offsets.size() * sizeof(int));
    return leaf;
  }

 private:
  BoundLeaf on_host(const Array& x) const {
    const offset_t rows = layout_.structure.rows(), cols = layout_.structure.cols();
    std::vector<Band> bands;
    for (int d = 0; d < layout_.count(); ++d) {
      const offset_t offset = layout_.offsets[d];
      const bool mirror = lower_ != Lower::stored && offset < 0;
      const offset_t value =
          mirror ? (layout_.count() - 1 - d) * layout_.stride + offset : d * layout_.stride;
      bands.push_back({value, offset, std::max<offset_t>(0, -offset), std::min(rows, cols - offset), mirror});
    }
    BoundLeaf leaf;
    leaf.work = layout_.structure.entries() / 2;
    with_type(packed_.type, [&]<class V>() {
      const V *packed = buffer_of<V>(packed_).data(), *input = reinterpret_cast<const V*>(host_address(x));
      if (x.columns > 1) {
        const auto loop = with_panel_columns(
            x.columns, []<int known>() { return vectorised<&multiply_panel_tile<V, known>>(); });
        leaf.tile = [=, conjugated = lower_ == Lower::conjugated](offset_t first, int count, void* result) {
          loop(bands, conjugated, packed, input, first, count, static_cast<V*>(result));
        };
        return;
      }
      constexpr bool complex = dialect::is_complex_value<V>;
      const auto loop = lower_ == Lower::conjugated ? vectorised<&multiply_tile<V, complex>>()
                                                    : vectorised<&multiply_tile<V, false>>();
      leaf.tile = [loop, bands, packed, input](offset_t first, int count, void* result) {
        loop(bands, packed, input, first, count, static_cast<V*>(result));
      };
    });
    return leaf;
  }

  const DiaLayout& layout_;
  Array packed_;
  Lower lower_ = Lower::stored;
  bool hermitian_ = false;
};

std::unique_ptr<const Packed> DiaLayout::pack(const Array& values) const {
  return std::make_unique<PackedDia>(*this, values);
}

}  // namespace

LayoutPtr dia_layout(const Structure& structure) {
  using Kernels = dialect::DiaKernels<float>;
  const index_t rows = structure.rows();
  // Empty places cost 8 bytes each in double precision; past this many, indices are cheaper.
  const auto pays = [&](offset_t diagonals) {
    return diagonals <= MOST_DIAGONALS && 8 * diagonals * rows <= 11 * structure.entries();
  };
  if (structure.entries() == 0 || !pays(structure.longest_row())) return nullptr;

  const QueuePtr& queue = structure.queue();
  const auto seen = Buffer<u8>::zeros(queue, divide_up(offset_t{rows} + structure.cols(), 4) * 4);
  const auto found = Buffer<int>::zeros(queue, 1 + MOST_DIAGONALS);
  const int shift = team_shift(structure);
  launch(queue, SPARGO_KERNEL(Kernels, mark_diagonals), offset_t{rows} << shift, rows, shift,
         structure.row_start(), structure.column(), seen);
  launch(queue, SPARGO_KERNEL(Kernels, list_diagonals), seen.size(), seen.size(), rows, seen, found);
  const std::vector<int> list = found.to_host();
  if (!pays(list[0])) return nullptr;
  std::vector<int> offsets(list.begin() + 1, list.begin() + 1 + list[0]);
  std::sort(offsets.begin(), offsets.end());
  return std::make_shared<DiaLayout>(structure, std::move(offsets));
}

}  // namespace spargo::detail
