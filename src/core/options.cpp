#include <spargo/options.hpp>
#include <spargo/types.hpp>

#include "core/error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

namespace spargo {
namespace {

constexpr std::array<std::string_view, 7> method_names = {"auto",   "cg",     "bicgstab", "gmres",
                                                          "jacobi", "minres", "direct"};
constexpr std::array<std::string_view, 12> precond_names = {
    "auto", "none", "custom", "jacobi", "block-jacobi", "chebyshev",
    "ilu0", "ic0",  "iluk",   "ilut",   "block-ilu",    "amg"};
constexpr std::array<std::string_view, 3> smoother_names = {"auto", "chebyshev", "l1-jacobi"};
constexpr std::array<std::string_view, 4> symmetry_names = {"auto", "general", "symmetric", "hermitian"};

template <class Enum, std::size_t N>
Enum parse(std::string_view what, const std::array<std::string_view, N>& names, std::string_view name) {
  std::vector<std::string_view> choices;
  for (std::size_t i = 0; i < N; ++i) {
    if (names[i] == "custom") continue;
    if (std::ranges::equal(names[i], name, [](char a, char b) { return a == b || (a == '-' && b == '_'); }))
      return static_cast<Enum>(i);
    choices.push_back(names[i]);
  }
  detail::fail("there is no {} '{}'; choose from {}", what, name,
               fmt::format("{}", fmt::join(choices, ", ")));
}

}  // namespace

const char* version() { return SPARGO_VERSION; }

std::string_view to_string(Method method) { return method_names.at(static_cast<std::size_t>(method)); }
std::string_view to_string(Precond precond) { return precond_names.at(static_cast<std::size_t>(precond)); }
std::string_view to_string(Symmetry symmetry) {
  return symmetry_names.at(static_cast<std::size_t>(symmetry));
}
Symmetry parse_symmetry(std::string_view name) { return parse<Symmetry>("symmetry", symmetry_names, name); }
Method parse_method(std::string_view name) { return parse<Method>("method", method_names, name); }
Smoother parse_smoother(std::string_view name) { return parse<Smoother>("smoother", smoother_names, name); }
Precond parse_precond(std::string_view name) { return parse<Precond>("preconditioner", precond_names, name); }

}  // namespace spargo
