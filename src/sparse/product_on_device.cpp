// The sizes of teams and tables follow the mean rows, and decide only the speed. A row that does not fit a
// table goes to a larger one, and then to a bitmap.

#include "kernels/launch.hpp"
#include "sparse/product.hpp"

#include <fmt/core.h>

#include <bit>

namespace spargo::detail {
namespace {

double mean_length(offset_t entries, offset_t rows) {
  return static_cast<double>(entries) / static_cast<double>(rows);
}
double mean_length(const Structure& structure) { return mean_length(structure.entries(), structure.rows()); }

/// The power of two from `least` to `most` that is next above the wanted size.
int size_for(double wanted, int least, int most) {
  return static_cast<int>(std::bit_ceil(static_cast<u32>(std::clamp<double>(wanted, least, most))));
}

/// The shape of a launch of product_teams.kernel.
struct Teams {
  Teams(const Context& context, int wanted)
      : team(context.capabilities().has_warps ? wanted
                                              : std::min(32, context.capabilities().tuning.group_size)),
        group(context.capabilities().has_warps ? 128 : team) {}

  std::string defines() const {
    return fmt::format("{}#define TEAM {}\n", group_shape(group, 2048 / group), team);
  }
  Grid grid(offset_t teams) const { return {divide_up(teams, group / team), group}; }

  int team, group;
};

constexpr int least_slots = 32, most_slots = 1024;

Teams teams_for_table(const Context& context, int slots) { return {context, size_for(slots / 16.0, 4, 32)}; }

ModuleSource hash_module(const Context& context, int slots, bool fills) {
  return {"sparse/product_teams sparse/product_hash", Type::f32,
          fmt::format("{}#define SLOTS {}\n#define FILLS {:d}\n", teams_for_table(context, slots).defines(),
                      slots, fills)};
}

ModuleSource values_module(Type type, const Teams& teams, int capacity, bool long_rows) {
  return {
      "kernels/search sparse/product_teams sparse/product_values", type,
      fmt::format("{}#define CAPACITY {}\n#define LONG_ROWS {:d}\n", teams.defines(), capacity, long_rows)};
}

Arguments operands(const Structure& a, const Structure& b, const Buffer<offset_t>& row_start,
                   const Buffer<index_t>& column) {
  return arguments_of(a.row_start(), a.column(), b.row_start(), b.column(), row_start, column);
}

/// With no `column` it counts them.
void collect(const Structure& a, const Structure& b, const Buffer<offset_t>& row_start,
             const Buffer<index_t>& column) {
  const QueuePtr& queue = a.queue();
  Context& context = queue->context();
  const double products = std::min<double>(mean_length(a) * mean_length(b), 2.0 * b.cols());
  const double expected = column ? 4.5 * mean_length(column.size(), a.rows()) : products;
  int count = a.rows();
  Buffer<index_t> list;
  for (int slots = size_for(expected, least_slots, most_slots); count > 0; slots = most_slots) {
    const Teams teams = teams_for_table(context, slots);
    const int shift = std::countr_zero(static_cast<u32>(size_for(mean_length(b) / 8, 1, teams.team)));
    const Buffer<index_t> left(queue, count);
    const auto left_count = Buffer<int>::zeros(queue, 1);
    Arguments arguments = arguments_of(count, list);
    arguments.append(operands(a, b, row_start, column));
    arguments.append(arguments_of(shift, left_count, left));
    Module& kernels = module_for(context, hash_module(context, slots, bool(column)));
    queue->launch(kernels.kernel("collect_columns"), teams.grid(count), arguments);
    count = left_count.read(0);
    list = left;
    if (slots == most_slots) break;
  }
  if (count == 0) return;
  Arguments arguments = arguments_of(count, list);
  arguments.append(operands(a, b, row_start, column));
  Module& kernels =
      module_for(context, "kernels/scan kernels/search sparse/product_teams sparse/product_bitmap", Type::f32,
                 fmt::format("#define TEAM {}\n", std::min(32, context.capabilities().tuning.group_size)));
  queue->launch(kernels.kernel("collect_columns"), count, arguments);
}

}  // namespace

void look_ahead_to_products(Lookahead& ahead, Type type) {
  for (int slots = least_slots; slots <= most_slots; slots *= 2)
    for (const bool fills : {false, true}) ahead.add(hash_module(ahead.device(), slots, fills));
  for (int capacity = 32; capacity <= 256; capacity *= 2)
    ahead.add(values_module(type, {ahead.device(), capacity / 8}, capacity, false));
}

ListColumns count_on_device(const Structure& a, const Structure& b, const Buffer<offset_t>& row_start) {
  collect(a, b, row_start, {});
  return [&a, &b, row_start](const Buffer<index_t>& column) { collect(a, b, row_start, column); };
}

void multiply_on_device(const Matrix& a, const Matrix& b, const Structure& product, const Array& values) {
  const QueuePtr& queue = product.queue();
  const int longest = product.longest_row();
  const int capacity = size_for(std::min<double>(longest, 2 * mean_length(product)), 32, 512);
  const Teams teams(queue->context(),
                    std::max(std::min(capacity / 8, 32), size_for(mean_length(*b.structure()) / 2, 4, 32)));
  Arguments arguments = arguments_of(product.rows());
  arguments.append(operands(*a.structure(), *b.structure(), product.row_start(), product.column()));
  arguments.append(arguments_of(*a.values().memory, *b.values().memory, *values.memory));
  for (const bool long_rows : {false, true}) {
    if (long_rows && longest <= capacity) break;
    Module& kernels = module_for(queue->context(), values_module(values.type, teams, capacity, long_rows));
    queue->launch(kernels.kernel("multiply_rows"),
                  teams.grid(long_rows ? 2 * divide_up(values.size, capacity) : product.rows()), arguments);
  }
}

}  // namespace spargo::detail
