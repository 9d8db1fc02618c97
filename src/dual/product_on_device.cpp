#include "dual/product.hpp"
#include "kernels/launch.hpp"

#include <fmt/core.h>

#include <bit>

namespace spargo::detail {

void multiply_on_device(const DualProduct& product) {
  const auto& [a, x, y, shape, structure] = product;
  const QueuePtr& queue = queue_of(y.value);
  const Capabilities& can = queue->context().capabilities();
  const offset_t rows = y.value.size, cols = x.value.size;
  const bool by_rows = structure || shape.order == Order::row_major;
  const int group = std::min(can.tuning.group_size, 128);
  const int most = 64 / std::max<int>(8, static_cast<int>(size_of(y.value.type)));
  const auto batches = static_cast<int>(divide_up(y.count, most)),
             width = static_cast<int>(divide_up(y.count, batches));
  const int lines = by_rows && !structure ? 2 : 1;
  // With few tangents, adding up a team's sums costs more than its loads.
  const int turns = !structure || width <= 2 ? 4 : batches == 1 ? 2 : 1;
  const int depth = structure ? std::max(turns / 2, 1) : std::max(20 / (1 + width) / lines, 1);
  const offset_t length = structure ? divide_up(structure->entries(), rows * turns) : cols / turns;
  const int team =
      by_rows ? static_cast<int>(std::min<u64>(std::bit_ceil<u64>(length), std::min(32, group))) : 1;

  const offset_t groups = divide_up(rows, lines * group / team) * batches;
  const Pieces pieces(y, structure ? 0 : cols, offset_t{can.compute_units} * 2048 / group / groups,
                      16 * team);
  Module& kernels = module_for(
      queue->context(), "kernels/team dual/product", y.value.type,
      fmt::format("{}#define SPARSE {:d}\n#define BY_ROWS {:d}\n#define DUAL_A {:d}\n#define DUAL_X "
                  "{:d}\n#define WIDTH {}\n#define LINES {}\n#define DEPTH {}\n#define TEAM {}\n",
                  group_shape(group, 512 / group), bool(structure), by_rows, a.count > 0, x.count > 0, width,
                  lines, depth, team));
  queue->launch(
      kernels.kernel("multiply"), Grid{groups * pieces.count, group, true},
      arguments_for({"dual/product", "multiply"}, arg<"rows">(rows), arg<"cols">(cols),
                    arg<"tangents">(y.count), arg<"piece_size">(pieces.size),
                    arg<"row_start">(structure ? structure->row_start() : Buffer<offset_t>()),
                    arg<"column">(structure ? structure->column() : Buffer<index_t>()),
                    arg<"a">(*a.value.memory), arg<"a_at">(a.value.offset), arg<"a_pitch">(a.pitch),
                    arg<"line_pitch">(shape.pitch), arg<"x">(*x.value.memory), arg<"x_at">(x.value.offset),
                    arg<"x_pitch">(x.pitch), arg<"out">(*pieces.out.memory), arg<"out_at">(pieces.out.offset),
                    arg<"out_pitch">(pieces.pitch), arg<"piece_step">(pieces.step)));
  pieces.add_up();
}

}  // namespace spargo::detail
