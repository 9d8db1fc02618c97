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

/// How a product is dealt out to threads. See dense_product.kernel.
struct Division {
  offset_t threads = 0;  ///< For each part.
  offset_t part_size = 0;
  int width = 0, lines = 1, team = 1;
};

Division for_columns(const Block& block, int group, offset_t resident) {
  const int usual = std::min(size_of(block.values.type) == 4 ? 64 : 32, group);
  const auto width =
      static_cast<int>(block.rows <= group / 2 ? divide_up(block.rows, divide_up(block.rows, 64)) : usual);
  // Few bands can be cut to fill the device exactly once. Otherwise several rounds keep the last one short.
  const offset_t bands = divide_up(block.rows, width), rounds = bands <= resident / 4 ? 1 : 4;
  return {bands * group, part_size(block.cols, rounds * resident / bands, 8 * (group / width)), width};
}

Division for_rows(const Block& block, int group, offset_t resident) {
  // A thread has 8 loads in flight: all from one line where the lines are many and long.
  const offset_t capacity = resident * group;
  const int lines = block.cols < 64 ? 4 : block.cols >= 1024 && block.rows >= capacity / 64 ? 1 : 2;
  const auto team = static_cast<int>(
      std::min<u64>(std::bit_ceil<u64>(divide_up(block.cols, 8 / lines)), std::min(32, group)));
  const offset_t threads = divide_up(block.rows, lines) * team;
  return {threads, part_size(block.cols, (lines == 1 ? 1 : 2) * capacity / threads, 16 * team), 0, lines,
          team};
}

/// The launches of dense_product.kernel for one product.
class DenseLaunches {
 public:
  DenseLaunches(const Block& block, const LeafSite& site, const Division& division)
      : site_(site),
        rows_(block.rows),
        kernels_(module_for(
            site.queue->context(), "kernels/team vector/dense_product", block.values.type,
            fmt::format("#define CONJUGATED {:d}\n#define TEAM {}\n#define LINES {}\n#define PANEL {:d}\n",
                        block.conjugated, division.team, division.lines, site.input.columns > 1))) {}

  /// With that many groups for each column.
  void add(const char* name, offset_t groups, offset_t inner, offset_t part, const Array& a, offset_t pitch,
           const Array& out, auto... more) {
    const Array& x = site_.input;
    const StopFlag stop = stop_flag(site_.queue, site_.stop, a.type);
    Arguments arguments =
        arguments_for({"vector/dense_product", "PARAMETERS"}, arg<"results">(rows_), arg<"inner">(inner),
                      arg<"part_size">(part), arg<"a">(*a.memory), arg<"a_at">(a.offset), arg<"pitch">(pitch),
                      arg<"x">(*x.memory), arg<"x_at">(x.offset), arg<"out">(*out.memory),
                      arg<"out_at">(out.offset), arg<"stop">(stop.memory), arg<"stop_at">(stop.offset));
    if (x.columns > 1)
      arguments.append(
          arguments_of(static_cast<u32>(groups), x.stride, a.pitch, x.pitch, out.pitch, stop.pitch));
    arguments.append(arguments_of(more...));
    const int group = site_.queue->context().capabilities().tuning.group_size;
    if (groups > 0)
      steps_.push_back(bind_early(kernels_.kernel(name), groups * x.columns, group, std::move(arguments)));
  }

  Step all() { return in_turn(std::move(steps_)); }

 private:
  const LeafSite& site_;
  offset_t rows_;
  Module& kernels_;
  std::vector<Step> steps_;
};

}  // namespace

BoundLeaf dense_on_device(const Block& block, const LeafSite& site) {
  const Capabilities& can = site.queue->context().capabilities();
  const int group = can.tuning.group_size, columns = site.input.columns;
  const offset_t rows = block.rows, cols = block.cols,
                 resident = offset_t{can.compute_units} * can.tuning.groups_per_unit;
  const bool by_columns = block.order == Order::column_major, is_panel = columns > 1;
  const auto workspace_of = [&](offset_t size) {
    return as_panel(site.scratch(size * columns), columns, Order::column_major);
  };
  BoundLeaf leaf;
  if (cols == 0 || (by_columns && (cols <= 32 || (rows >= resident * group / 2 && cols <= largest_index)))) {
    if (!is_panel) {
      read_rows(leaf, block, false);
      return leaf;
    }
    leaf.entries = workspace_of(rows);
    DenseLaunches launches(block, site, {});
    launches.add("sum_along_rows", divide_up(rows, group), cols, cols, block.values, block.pitch,
                 leaf.entries, 1);
    leaf.before = launches.all();
    return leaf;
  }

  const Division division = (by_columns ? for_columns : for_rows)(block, group, resident);
  const offset_t size = division.part_size;
  const offset_t parts = divide_up(cols, size);

  // The sums of a few parts are left to the pass.
  const bool adds_parts = parts > 16, has_few_parts = parts > 1 && !adds_parts;
  leaf.stores_result = site.result.memory && !is_panel && !has_few_parts;
  const Array workspace = parts > 1 || !leaf.stores_result ? workspace_of((parts + 1) * rows) : Array{};
  const Array partial = workspace.memory ? slice(workspace, 0, parts * rows) : site.result;
  const Array total = leaf.stores_result ? site.result : slice(workspace, parts * rows, rows);

  DenseLaunches launches(block, site, division);
  const offset_t groups = divide_up(division.threads * parts, group);
  if (by_columns) {
    launches.add("combine_lines", groups, cols, size, block.values, block.pitch, partial, division.width);
  } else {
    launches.add("dot_lines", groups, cols, size, block.values, block.pitch, partial);
  }
  if (adds_parts) {
    // Narrow enough that a thread has one batch of loads, where a group can do that.
    const int narrow = static_cast<int>(
        std::clamp<u64>(std::bit_floor<u64>(8 * group / parts), std::min(2, group), std::min(32, group)));
    launches.add("add_parts", divide_up(rows, narrow), parts, parts, partial, rows, total, narrow);
  }
  if (is_panel) {
    if (has_few_parts)
      launches.add("sum_along_rows", divide_up(rows, group), parts, parts, partial, rows, total, 0);
    leaf.entries = parts > 1 ? total : partial;
  } else if (!leaf.stores_result) {
    read_rows(leaf, {adds_parts ? total : partial, rows, adds_parts ? 1 : parts}, true);
  }
  leaf.before = launches.all();
  return leaf;
}

}  // namespace spargo::detail
