#include "sparse/panel_product.hpp"

#include "kernels/launch.hpp"
#include "sparse/long_rows.hpp"

#include <fmt/core.h>

#include <bit>

namespace spargo::detail {

std::string row_function_defines(const BoundLeaf& leaf, int columns, int alignment, bool reads_whole_rows) {
  std::string parameters, names;
  for (std::size_t k = 0; k < leaf.parameters.size(); ++k) {
    parameters += fmt::format(", {} m{}", leaf.parameters[k], k);
    names += fmt::format(", m{}", k);
  }
  return fmt::format(
      "{}#define LEAF row_product\n#define LEAF_PARAMETERS {}\n#define LEAF_ARGUMENTS {}\n"
      "#define COLUMNS {}\n#define ROW_ALIGNMENT {}\n#define WHOLE_X {:d}\n",
      leaf.defines, parameters, names, columns, alignment, reads_whole_rows);
}

BoundLeaf bind_panel_product(const Packed& packed, offset_t rows, const Array& values, const LeafSite& site) {
  // Finding a row's entries takes more instructions than the products do, so a thread has several columns.
  constexpr int bytes_for_thread = 32;
  Context& context = site.queue->context();
  const Array& x = site.input;
  const int item = static_cast<int>(size_of(x.type)),
            own_columns = std::min(x.columns, bytes_for_thread / item);
  const int group = context.capabilities().tuning.group_size, spread = x.columns / own_columns;

  BoundLeaf product;
  product.stores_result = site.result.memory != nullptr;
  if (!product.stores_result)
    product.entries = as_panel(site.scratch(rows * x.columns), x.columns, Order::row_major);
  const Array& y = product.stores_result ? site.result : product.entries;
  assert(x.offset % own_columns == 0 && y.offset % own_columns == 0);

  const Array stop = site.stop.memory ? site.stop : Array{nullptr, Type::f32};
  const std::string stop_type = fmt::format("#define stop_t {}\n", suffix_of(stop.type));
  const Arguments operands =
      arguments_for({"sparse/panel_operands", "PANEL_OPERANDS"}, arg<"rows">(static_cast<index_t>(rows)),
                    arg<"column_bits">(std::countr_zero(static_cast<unsigned>(x.columns))),
                    arg<"x">(*x.memory), arg<"x_at">(x.offset), arg<"y">(*y.memory), arg<"y_at">(y.offset),
                    arg<"stop">(stop.memory ? stop.memory->handle() : site.queue->zeros()),
                    arg<"stop_at">(stop.offset), arg<"stop_pitch">(stop.pitch));

  const BoundLeaf leaf = packed.short_rows();
  Module& kernels = module_for(
      context, fmt::format("sparse/many_columns {} sparse/panel_operands sparse/panel_product", leaf.file),
      x.type,
      group_shape(group, 3) + stop_type +
          row_function_defines(leaf, own_columns, std::min(own_columns * item, 16), true));
  Arguments arguments = operands;
  arguments.append(leaf.arguments);
  std::vector<Step> steps;
  if (rows > 0)
    steps.push_back(bind_early(kernels.kernel("multiply_panel"), divide_up(rows * spread, group), group,
                               std::move(arguments)));
  if (const LongRows* long_rows = packed.long_rows())
    long_rows->add_panel_steps(site, values, stop_type, operands, steps);
  product.before = in_turn(std::move(steps));
  return product;
}

}  // namespace spargo::detail
