#include "direct/gpu/modules.hpp"

#include <fmt/core.h>

namespace spargo::detail {
namespace {

/// A driver for a CPU takes several times as long to compile these kernels with their loops unrolled.
std::string definitions(const Context& context, int threads, int groups_per_unit, int blocks_in_tile = 1) {
  return fmt::format(
      "{}#define TILE_ROWS {}\n{}", group_shape(threads, groups_per_unit), blocks_in_tile * BLOCK,
      context.info().gpu ? "" : "#ifndef __CUDA_ARCH__\n#undef UNROLL\n#define UNROLL NO_UNROLL\n#endif\n");
}

}  // namespace

ModuleSource DirectModules::assembly() const {
  return {"direct/sizes direct/gpu/front direct/gpu/assembly", type, definitions(context, tile_threads, 6)};
}

ModuleSource DirectModules::block(Factor kind) const {
  const std::string shape = definitions(context, tile_threads, type == Type::c64 ? 1 : 2);
  if (kind == Factor::lu)
    return {"direct/sizes direct/gpu/front direct/gpu/sweep direct/gpu/lu_block", type, shape};
  return {"direct/sizes direct/gpu/front direct/gpu/sweep direct/gpu/symmetric_block", type,
          fmt::format("{}#define PIVOTS {}\n", shape, kind == Factor::ldl ? 1 : 0)};
}

ModuleSource DirectModules::panel() const {
  return {"direct/sizes direct/gpu/front direct/gpu/tile_product direct/gpu/panel", type,
          definitions(context, tile_threads, type == Type::c64 ? 2 : 3)};
}

ModuleSource DirectModules::update() const {
  return {
      uses_tensor_cores()
          ? "direct/gpu/front direct/gpu/update_shape direct/gpu/tensor_tile direct/gpu/tensor_update"
          : "direct/sizes direct/gpu/front direct/gpu/tile_product direct/gpu/update_shape direct/gpu/update",
      type,
      definitions(context, update_threads(), uses_tensor_cores() || !is_double(type) ? 2 : 1,
                  blocks_in_update(type))};
}

ModuleSource DirectModules::substitution(int width) const {
  const int groups = width > 1 || type == Type::c64 ? 2 : 4;
  return {width > 1 && uses_tensor_cores()
              ? "direct/gpu/front direct/gpu/tensor_tile direct/gpu/tensor_terms direct/gpu/substitution"
              : "direct/gpu/front direct/gpu/row_terms direct/gpu/substitution",
          type, fmt::format("{}#define WIDTH {}\n", definitions(context, tile_threads, groups), width)};
}

ModuleSource DirectModules::selected_inverse() const {
  return {"direct/sizes direct/gpu/front direct/gpu/tile_product direct/gpu/selected_inverse", type,
          definitions(context, tile_threads, 2)};
}

}  // namespace spargo::detail
