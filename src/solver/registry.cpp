// The registry. A line X(name) joins the enumerator of that name to the function name_preconditioner() or
// name_method(), in its own file. Keep the lines in the order of the enumerators.

#include "solver/registry.hpp"

#include "core/error.hpp"

// clang-format off
#define SPARGO_PRECONDITIONERS(X) \
  X(none)                         \
  X(jacobi)                       \
  X(block_jacobi)                 \
  X(chebyshev)                    \
  X(ilu0)                         \
  X(ic0)                          \
  X(iluk)                         \
  X(ilut)                         \
  X(block_ilu)                    \
  X(amg)                          \
  X(schwarz)                      \
  X(ssor)                         \
  X(schur)                        \
  X(ams)                          \

#define SPARGO_METHODS(X) \
  X(cg)                   \
  X(bicgstab)             \
  X(gmres)                \
  X(jacobi)               \
  X(minres)               \
  X(direct)               \
  X(cocg)

// clang-format on

namespace spargo {
namespace detail {

#define SPARGO_DECLARE(name) PreconditionerKind name##_preconditioner();
SPARGO_PRECONDITIONERS(SPARGO_DECLARE)
#undef SPARGO_DECLARE
#define SPARGO_DECLARE(name) MethodKind name##_method();
SPARGO_METHODS(SPARGO_DECLARE)
#undef SPARGO_DECLARE

// An enumerator with no line above does not compile.
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wswitch"

PreconditionerKind kind_of(Precond precond) {
  switch (precond) {
    case Precond::automatic: return {.name = "auto"};
    case Precond::custom: return {.name = "custom"};
#define SPARGO_CASE(name) \
  case Precond::name: return name##_preconditioner();
      SPARGO_PRECONDITIONERS(SPARGO_CASE)
#undef SPARGO_CASE
  }
  fail("there is no preconditioner with the number {}", static_cast<int>(precond));
}

MethodKind kind_of(Method method) {
  switch (method) {
    case Method::automatic: return {.name = "auto"};
#define SPARGO_CASE(name) \
  case Method::name: return name##_method();
      SPARGO_METHODS(SPARGO_CASE)
#undef SPARGO_CASE
  }
  fail("there is no method with the number {}", static_cast<int>(method));
}

#pragma GCC diagnostic pop

std::span<const Precond> registered_preconditioners() {
#define SPARGO_ENUMERATOR(name) Precond::name,
  static constexpr Precond all[] = {SPARGO_PRECONDITIONERS(SPARGO_ENUMERATOR)};
#undef SPARGO_ENUMERATOR
  return all;
}

std::span<const Method> registered_methods() {
#define SPARGO_ENUMERATOR(name) Method::name,
  static constexpr Method all[] = {SPARGO_METHODS(SPARGO_ENUMERATOR)};
#undef SPARGO_ENUMERATOR
  return all;
}

namespace {

/// By the value of their enumerators. `custom` gets no name, so it cannot be chosen by one.
template <class Enum>
std::vector<std::string_view> names_of(std::span<const Enum> registered) {
  std::vector<std::string_view> names(static_cast<std::size_t>(std::ranges::max(registered)) + 1);
  names[static_cast<std::size_t>(Enum::automatic)] = kind_of(Enum::automatic).name;
  for (const Enum each : registered) names[static_cast<std::size_t>(each)] = kind_of(each).name;
  return names;
}

}  // namespace

Choice method_choice(Method& method) { return one_of(method, "method", names_of(registered_methods())); }

Choice precond_choice(Precond& precond) {
  return one_of(precond, "preconditioner", names_of(registered_preconditioners()));
}

PreconditionerKind kind_of_inverse(Method method, Precond precond) {
  const auto factorisation = kind_of(method).factorisation;
  return factorisation ? factorisation() : kind_of(precond);
}

}  // namespace detail

std::string_view to_string(Method method) { return detail::kind_of(method).name; }
std::string_view to_string(Precond precond) { return detail::kind_of(precond).name; }

Method parse_method(std::string_view name) {
  Method method = Method::automatic;
  detail::method_choice(method).choose(name);
  return method;
}

Precond parse_precond(std::string_view name) {
  Precond precond = Precond::automatic;
  detail::precond_choice(precond).choose(name);
  return precond;
}

}  // namespace spargo
