#include "options.hpp"

namespace spargo::python {
namespace {

using api::OptionKind;

template <class T>
std::optional<api::OptionValue> cast_to(nb::handle value) {
  T result{};
  if (nb::try_cast(value, result)) return result;
  return std::nullopt;
}

std::optional<api::OptionValue> value_from(nb::handle value, OptionKind kind) {
  switch (kind) {
    case OptionKind::flag: return cast_to<bool>(value);
    case OptionKind::integer: return cast_to<std::int64_t>(value);
    case OptionKind::number: return cast_to<double>(value);
    case OptionKind::choice: return cast_to<std::string>(value);
    case OptionKind::offsets: return cast_to<std::vector<std::int64_t>>(value);
    case OptionKind::columns: return nb::cast<api::Array>(value);
    case OptionKind::matrix: return nb::cast<api::Operator>(value);
    case OptionKind::inner_solver: break;
  }
  return std::nullopt;
}

}  // namespace

api::NamedOptions named_options_in(const OptionDict& given) {
  api::NamedOptions named;
  for (const auto& [key, value] : given) {
    const auto name = nb::cast<std::string>(key);
    const std::optional<api::OptionInfo> option = api::find_option(name);
    if (!option) api::fail("there is no option '{}'", name);
    std::optional<api::OptionValue> taken = value_from(value, option->kind);
    if (!taken)
      api::fail("{} must be {}, and is {}", name,
                option->kind == OptionKind::flag ? "True or False" : describe(option->kind),
                nb::repr(value).c_str());
    named.emplace(name, std::move(*taken));
  }
  return named;
}

/// The registry's tables, from which the package's keywords and the manual's reference are written.
void bind_options(nb::module_& module) {
  nb::enum_<OptionKind>(module, "OptionKind")
      .value("flag", OptionKind::flag)
      .value("integer", OptionKind::integer)
      .value("number", OptionKind::number)
      .value("choice", OptionKind::choice)
      .value("offsets", OptionKind::offsets)
      .value("columns", OptionKind::columns)
      .value("matrix", OptionKind::matrix)
      .value("inner_solver", OptionKind::inner_solver);
  nb::class_<api::OptionInfo>(module, "OptionInfo")
      .def_ro("name", &api::OptionInfo::name)
      .def_ro("kind", &api::OptionInfo::kind)
      .def_ro("help", &api::OptionInfo::help)
      .def_ro("allowed", &api::OptionInfo::allowed)
      .def_ro("by_default", &api::OptionInfo::by_default);
  nb::class_<api::AlgorithmInfo>(module, "AlgorithmInfo")
      .def_ro("name", &api::AlgorithmInfo::name)
      .def_ro("summary", &api::AlgorithmInfo::summary)
      .def_ro("spans_ranks", &api::AlgorithmInfo::spans_ranks);
  module.def("check_options", [](const OptionDict& given) { api::options_from(named_options_in(given)); });
  module.def("options", api::list_options);
  module.def("methods", api::list_methods);
  module.def("preconditioners", api::list_preconditioners);
}

}  // namespace spargo::python
