#include "kernels/launch.hpp"
#include "vector/dense_product.hpp"

#include <fmt/core.h>

#include <bit>

namespace spargo::detail {
namespace {

/// A thread for each row of a column-major block, within the pass.
void read_rows(BoundLeaf& leaf, const Block& block, bool sum_only) {
  leaf.file = "vector/dense_row";
  leaf.defines = fmt::format("#define CONJUGATED {:d}\n#define SUM_ONLY {:d}\n", block.conjugated, sum_only);
  leaf.parameters = {fmt::format("IN({})", suffix_of(block.values.type)), "offset_t", "offset_t", "int"};
  leaf.arguments =
      arguments_of(*block.values.memory, block.values.offset, block.pitch, static_cast<int>(block.cols));
}

/// The size of the parts that cut `inner` into about `wanted`, none under `least`, of which it is a multiple.
offset_t part_size(offset_t inner, offset_t wanted, offset_t least) {
  return std::max<offset_t>(divide_up(inner, std::max<offset_t>(wanted, 1) * least), 1) * least;
}

}  // namespace

BoundLeaf dense_on_device(const Block& block, const LeafSite& site) {
  Context& context = site.queue->context();
  const Capabilities& can = context.capabilities();
  const int group = can.tuning.group_size;
  const offset_t rows = block.rows, cols = block.cols,
                 resident = offset_t{can.compute_units} * can.tuning.groups_per_unit;
  const bool by_columns = block.order == Order::column_major;
  BoundLeaf leaf;
  if (cols == 0 || (by_columns && (cols <= 32 || (rows >= resident * group / 2 && cols <= largest_index)))) {
    read_rows(leaf, block, false);
    return leaf;
  }

  // For dots, a thread has 8 loads in flight: from one line where the lines are many and long.
  const int lines = cols < 64 ? 4 : cols >= 1024 && rows >= resident * group / 64 ? 1 : 2, depth = 8 / lines;
  const int team =
      by_columns
          ? 1
          : static_cast<int>(std::min<u64>(std::bit_ceil<u64>(divide_up(cols, depth)), std::min(32, group)));
  const int width = static_cast<int>(rows <= group / 2 ? divide_up(rows, divide_up(rows, knob("DW", 128)))
                                                       : std::min(32, group));
  const offset_t bands = divide_up(rows, by_columns ? width : lines), waves = by_columns   ? knob("DV", 2)
                                                                              : lines == 1 ? 1
                                                                                           : 2;
  const offset_t size = by_columns
                            ? part_size(cols, waves * resident / bands, knob("DM", 32) * (group / width))
                            : part_size(cols, waves * resident * group / team / bands, 16 * team);
  const offset_t parts = divide_up(cols, size);

  // The sums of a few parts are left to the pass, unless that would do nothing else.
  leaf.stores_result = site.result.memory != nullptr;
  const bool adds_parts = parts > (leaf.stores_result ? 1 : 16);
  const Array room = parts > 1 || !leaf.stores_result ? site.scratch((parts + 1) * rows) : Array{};
  const Array partial = room.memory ? slice(room, 0, parts * rows) : site.result;
  const Array total = leaf.stores_result ? site.result : slice(room, parts * rows, rows);
  if (!leaf.stores_result)
    read_rows(leaf, {adds_parts ? total : partial, rows, adds_parts ? 1 : parts}, true);

  Module& kernels =
      module_for(context, "kernels/team vector/dense_product", block.values.type,
                 fmt::format("#define CONJUGATED {:d}\n#define TEAM {}\n#define LINES {}\n#define DEPTH {}\n",
                             block.conjugated, team, lines, depth));
  std::vector<Step> steps;
  const auto add = [&](const char* name, offset_t groups, offset_t inner, offset_t part, const Array& a,
                       offset_t pitch, const Array& out, auto... more) {
    Arguments arguments = arguments_of(rows, inner, part, *a.memory, a.offset, pitch, *site.input.memory,
                                       site.input.offset, *out.memory, out.offset);
    arguments.append(stop_arguments(site, a.type));
    arguments.append(arguments_of(more...));
    steps.push_back(bind_early(kernels.kernel(name), groups, group, std::move(arguments)));
  };
  if (by_columns) {
    add("combine_lines", bands * parts, cols, size, block.values, block.pitch, partial, width);
  } else {
    add("dot_lines", divide_up(bands * parts * team, group), cols, size, block.values, block.pitch, partial);
  }
  if (adds_parts) {
    // Narrow enough that a thread has one batch of loads, where a group can do that.
    const int narrow = static_cast<int>(std::clamp<offset_t>(std::bit_floor<u64>(8 * group / parts),
                                                             std::min(2, group), std::min(32, group)));
    add("add_parts", divide_up(rows, narrow), parts, parts, partial, rows, total, narrow);
  }
  leaf.before = in_turn(std::move(steps));
  return leaf;
}

}  // namespace spargo::detail
