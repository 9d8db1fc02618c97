#pragma once

// The modules of the direct solver on a device.

#include <spargo/factor_options.hpp>

#include "direct/gpu/schedule.hpp"
#include "kernels/launch.hpp"
#include "sparse/structure.hpp"

namespace spargo::dialect {
template <class V>
struct LinkKernels {
  SPARGO_KERNEL_FILE("direct/sizes direct/gpu/front direct/gpu/links", V);
#include "direct/sizes.kernel"
  // The second file needs the first.
#include "direct/gpu/links.kernel"
#undef PARTS
#undef GIVEN
};
}  // namespace spargo::dialect

namespace spargo::detail {

/// Of all its kernels with a barrier, but for the update on tensor cores.
inline constexpr int tile_threads = 256;

/// Of an update's tile. Complex sums take twice the registers.
inline int blocks_in_update(Type type) { return is_complex(type) ? 1 : 2; }

/// The threads that share a row of the matrix, in kernels that pass over its entries.
inline int threads_on_row(const Structure& structure) {
  const offset_t wanted =
      std::max<offset_t>(structure.entries() / structure.rows() / 2, structure.longest_row() / 128);
  return static_cast<int>(std::bit_floor(static_cast<std::size_t>(std::clamp<offset_t>(wanted, 1, 32))));
}

/// The sources of the kernels with a barrier, for one device and one type.
struct DirectModules {
  Context& context;
  Type type;

  ModuleSource assembly() const;
  ModuleSource block(Factor kind) const;
  ModuleSource panel() const;
  ModuleSource update() const;
  ModuleSource substitution(int width) const;
  ModuleSource selected_inverse() const;

  bool uses_tensor_cores() const { return context.capabilities().has_double_tensor_cores && is_double(type); }
  int update_threads() const { return uses_tensor_cores() ? 128 : tile_threads; }
  /// The columns that a substitution takes at once, where there are several.
  int substitution_width() const { return (type == Type::c64 ? 8 : 16) * (uses_tensor_cores() ? 2 : 1); }
};

}  // namespace spargo::detail
