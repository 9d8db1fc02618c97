#pragma once

#include "device/backend.hpp"

#include <functional>
#include <future>
#include <string>
#include <string_view>

namespace spargo::detail {

/// The text of src/<file>.kernel, embedded when the library was built.
std::string_view embedded_kernel(std::string_view file);
/// The same for several files, whose names are separated by spaces.
std::string kernel_text(std::string_view files);

/// The same, with R as the real type, and C as its complex form or U as an integer's unsigned one.
std::string text_for_type(std::string_view files, Type type);
/// Gives the kernels that follow another size of work-group, and registers for that many on a compute unit.
std::string group_shape(int size, int per_unit);
/// For kernels whose warps differ much in their work. A group holds its place on the device until its last
/// warp ends, so twice as many groups of half the size waste less.
inline std::string half_groups(const Tuning& tuning) {
  return group_shape(tuning.half_group(), 2 * tuning.groups_per_unit);
}

/// The line in every source that ends the prelude.
inline constexpr std::string_view end_of_prelude = "// ---- End of the prelude.\n";

/// What makes the dialect compile in CUDA or OpenCL.
std::string prelude(Dialect dialect, const Tuning& tuning);

/// The module for the prelude followed by body(). Bodies that differ must have different keys.
Module& module_for(Context& context, const std::string& key, std::string_view name,
                   const std::function<std::string()>& body);

/// The module for the kernel files, whose names are separated by spaces, with VALUE as `type`, after
/// the lines in `defines`.
Module& module_for(Context& context, std::string_view files, Type type, std::string_view defines = {});

/// The arguments of module_for.
struct ModuleSource {
  std::string_view files;
  Type type;
  std::string defines = {};

  std::string key() const;
};

inline Module& module_for(Context& context, const ModuleSource& source) {
  return module_for(context, source.files, source.type, source.defines);
}

/// Starts to compile, side by side, those of these modules that are new. Each future waits when it is
/// destroyed.
std::vector<std::future<void>> start_compiling(Context& context, const std::vector<ModuleSource>& modules);
/// The same, and waits.
void compile_together(Context& context, const std::vector<ModuleSource>& modules);

}  // namespace spargo::detail
