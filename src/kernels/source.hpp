#pragma once

#include "device/backend.hpp"

#include <functional>
#include <string>
#include <string_view>

namespace spargo::detail {

/// The text of src/<file>.kernel, embedded when the library was built.
std::string_view embedded_kernel(std::string_view file);
/// The same for several files, whose names are separated by spaces.
std::string kernel_text(std::string_view files);

/// The line in every source that ends the prelude.
inline constexpr std::string_view end_of_prelude = "// ---- End of the prelude.\n";

/// What makes the dialect compile in CUDA or OpenCL.
std::string prelude(Dialect dialect, const Tuning& tuning);

/// The module for the prelude followed by body(). Bodies that differ must have different keys.
Module& module_for(Context& context, const std::string& key, std::string_view name,
                   const std::function<std::string()>& body);

/// The module for the kernel files, whose names are separated by spaces, with VALUE as `type`.
Module& module_for(Context& context, std::string_view files, Type type);

/// Compiles, side by side, those of these modules that are new. The arguments are module_for's.
void compile_together(Context& context, std::initializer_list<std::pair<std::string_view, Type>> modules);

}  // namespace spargo::detail
