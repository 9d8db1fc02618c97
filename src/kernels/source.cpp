#include "kernels/source.hpp"

#include "kernels/lookahead.hpp"

#include <fmt/core.h>

namespace spargo::detail {
namespace {

std::string module_name(std::string_view files, Type type) {
  return fmt::format("{}-{}", files, suffix_of(type));
}

}  // namespace

std::string kernel_text(std::string_view files) {
  const std::size_t space = files.find(' ');
  const std::string first(embedded_kernel(files.substr(0, space)));
  return space == std::string_view::npos ? first : first + kernel_text(files.substr(space + 1));
}

std::string text_for_type(std::string_view files, Type type) {
  const Type other = !is_integer(type) ? complex_of(type) : size_of(type) == 4 ? Type::u32 : Type::u64;
  return fmt::format("#define R {0}\n#define {1} {2}\n{3}#undef R\n#undef {1}\n", suffix_of(real_of(type)),
                     is_integer(type) ? 'U' : 'C', suffix_of(other), kernel_text(files));
}

std::string group_shape(int size, int per_unit) {
  return fmt::format(
      "#undef GROUP_SIZE\n#undef GROUPS_PER_UNIT\n#define GROUP_SIZE {}\n#define GROUPS_PER_UNIT {}\n", size,
      per_unit);
}

std::string prelude(Dialect dialect, const Tuning& tuning) {
  return fmt::format(
      "{}{}{}{}#if HAS_DOUBLE\n{}#endif\n{}", group_shape(tuning.group_size, tuning.groups_per_unit),
      kernel_text(dialect == Dialect::cuda ? "kernels/cuda_prelude" : "kernels/opencl_prelude"),
      kernel_text("kernels/common_prelude"), text_for_type("kernels/arithmetic", Type::f32),
      text_for_type("kernels/arithmetic", Type::f64), end_of_prelude);
}

Module& module_for(Context& context, const std::string& key, std::string_view name,
                   const std::function<std::string()>& body) {
  const Capabilities& can = context.capabilities();
  return context.module(key, name, [&] {
    const std::string text = body();
    const bool starts_early = text.find("FOLLOW_PREVIOUS") != std::string::npos;
    return prelude(can.dialect, can.tuning) + (starts_early ? kernel_text("kernels/early_launch") : "") +
           text;
  });
}

Module& module_for(Context& context, std::string_view files, Type type, std::string_view defines) {
  const std::string name = module_name(files, type);
  return module_for(context, name + std::string(defines), name.substr(name.rfind('/') + 1), [&] {
    return fmt::format("#define VALUE {}\n{}{}{}", suffix_of(type),
                       is_integer(type) ? text_for_type("kernels/integer", type) : "", defines,
                       kernel_text(files));
  });
}

std::string ModuleSource::key() const { return module_name(files, type) + defines; }

std::vector<std::future<void>> start_compiling(Context& context, const std::vector<ModuleSource>& modules) {
  std::vector<std::future<void>> compiling;
  for (const ModuleSource& module : modules) {
    if (Lookahead* ahead = Lookahead::current()) ahead->add(module);
    if (!context.is_host() && !context.has_module(module.key()))
      compiling.push_back(
          std::async(std::launch::async, [&context, module] { module_for(context, module); }));
  }
  return compiling;
}

void compile_together(Context& context, const std::vector<ModuleSource>& modules) {
  for (std::future<void>& compiled : start_compiling(context, modules)) compiled.get();
}

}  // namespace spargo::detail
