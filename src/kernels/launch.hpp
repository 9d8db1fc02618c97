#pragma once

#include "core/threads.hpp"
#include "device/array.hpp"
#include "device/cpu/simd.hpp"
#include "kernels/dialect.hpp"
#include "kernels/lookahead.hpp"
#include "kernels/named_arguments.hpp"
#include "kernels/source.hpp"

#include <algorithm>
#include <type_traits>

namespace spargo::detail {

using dialect::u16, dialect::u32, dialect::u64, dialect::u8, dialect::with_element_type, dialect::with_type;

/// A kernel with no barrier: where its source is, and its C++ form.
template <class... Parameters>
struct PortableKernel {
  std::string_view file;
  Type type;
  const char* name;
  void (*on_host)(Parameters...);
};

template <class... Parameters>
PortableKernel(std::string_view, Type, const char*, void (*)(Parameters...)) -> PortableKernel<Parameters...>;

// NOLINTNEXTLINE(bugprone-macro-parentheses): File is a type.
#define SPARGO_KERNEL(File, name) \
  (PortableKernel{File::file, dialect::type_of<typename File::value_t>, #name, &File::name})
/// The same for one whose arithmetic is worth compiling for each instruction set.
// NOLINTNEXTLINE(bugprone-macro-parentheses): File is a type.
#define SPARGO_VECTORISED_KERNEL(File, name) \
  (PortableKernel{File::file, dialect::type_of<typename File::value_t>, #name, vectorised<&File::name>()})

/// A kernel's parameter from the caller's argument. A pointer takes a Buffer of its type or an Array.
template <class Parameter, class Argument>
Parameter parameter_from(const Argument& argument) {
  using Item = std::remove_const_t<std::remove_pointer_t<Parameter>>;
  if constexpr (!std::is_pointer_v<Parameter>) {
    return Parameter{argument};
  } else if constexpr (std::is_same_v<Argument, Array>) {
    return buffer_of<Item>(argument).data();
  } else {
    static_assert(std::is_same_v<Argument, Buffer<Item>>);
    return argument.data();
  }
}

/// Adds plain values as they are, and buffers as their handles.
template <class... Values>
Arguments arguments_of(const Values&... values) {
  Arguments arguments;
  [[maybe_unused]] const auto add = [&]<class T>(const T& value) {
    if constexpr (requires { value.handle(); }) {
      arguments.add(value.handle());
    } else {
      arguments.add(value);
    }
  };
  (add(values), ...);
  return arguments;
}

/// For a kernel that has no C++ form, so that only the check of the names knows its parameters.
template <ParameterName... names, class... Values>
Arguments arguments_for(const ParameterList& list, const Named<names, Values>&... named) {
  Arguments arguments = arguments_of(named.value...);
  std::size_t position = 0;
  check_arguments_once<Named<names, Values>...>(list, {{named.name, arguments.size(position++)}...});
  return arguments;
}

/// Of one launch. A kernel strides over what they do not cover.
inline constexpr offset_t most_groups = offset_t{1} << 22;

/// The work-groups that give each of `items` a thread.
inline offset_t groups_for(const Context& context, offset_t items) {
  return std::clamp<offset_t>(divide_up(items, context.capabilities().tuning.group_size), 1, most_groups);
}

/// The launch of a kernel whose FOR_EACH has `items` turns. The caller keeps the buffers alive.
template <class... Parameters, class... Args>
Step bind_kernel(Context& context, const PortableKernel<Parameters...>& kernel, offset_t items,
                 const Args&... args) {
  if (context.is_host()) {
    if (Lookahead* ahead = Lookahead::current()) ahead->add({kernel.file, kernel.type});
    return [function = kernel.on_host, items, ... parameters = parameter_from<Parameters>(args)](Queue&) {
      constexpr offset_t typical_work = 16;
      const int parts = threads_for(items * typical_work);
      parallel_parts(parts, [&](int part) {
        dialect::thread_share = {part, parts};
        function(parameters...);
      });
    };
  }
  const Kernel& compiled = module_for(context, kernel.file, kernel.type).kernel(kernel.name);
  return [&compiled, groups = groups_for(context, items),
          arguments = arguments_of(parameter_from<Parameters>(args)...)](Queue& queue) {
    queue.launch(compiled, groups, arguments);
  };
}

template <class... Parameters, class... Args>
void launch(const QueuePtr& queue, const PortableKernel<Parameters...>& kernel, offset_t items,
            const Args&... args) {
  if (items > 0) bind_kernel(queue->context(), kernel, items, args...)(*queue);
}

template <class... Parameters, ParameterName... names, class... Args>
void launch(const QueuePtr& queue, const PortableKernel<Parameters...>& kernel, offset_t items,
            const Named<names, Args>&... named) {
  check_arguments_once<Named<names, Args>...>({kernel.file, kernel.name}, {{named.name, 0}...});
  launch(queue, kernel, items, named.value...);
}

/// The launch of a kernel whose first statement is FOLLOW_PREVIOUS().
inline Step bind_early(const Kernel& kernel, offset_t groups, int group_size, Arguments arguments) {
  return [&kernel, grid = Grid{groups, group_size, true}, arguments = std::move(arguments)](Queue& queue) {
    queue.launch(kernel, grid, arguments);
  };
}

inline Step in_turn(std::vector<Step> steps) {
  return [steps = std::move(steps)](Queue& queue) {
    for (const Step& step : steps) step(queue);
  };
}

}  // namespace spargo::detail
