#include "api/solver.hpp"

#include "options.hpp"

#include <sstream>

namespace spargo::python {
namespace {

std::function<bool(const Progress&)> as_monitor(const nb::object& function) {
  if (function.is_none()) return nullptr;
  return [kept = shared(function)](const Progress& now) {
    bool stop = false;
    with_gil(
        [&] { stop = nb::cast<bool>((*kept)(now.iterations, now.relative_residual, api::iterate_in(now))); });
    return stop;
  };
}

api::Solver make_solver(const api::Operator& matrix, const std::optional<api::Operator>& preconditioner,
                        const OptionDict& given, const nb::object& monitor, bool rows_as_given) {
  const api::NamedOptions named = named_options_in(given);
  const std::function<bool(const Progress&)> watch = as_monitor(monitor);
  const ReleasedGil released;
  Options options = api::options_from(named);
  options.progress = [](const Progress&) { check_signals(); };
  options.monitor = watch;
  return {matrix, preconditioner, options,
          rows_as_given ? api::Solver::Rows::as_given : api::Solver::Rows::examined};
}

/// A member of a report. An item of a list is a tuple of its own members.
template <class T>
nb::object object_of(const T& value) {
  if constexpr (api::ListOfRecords<T>) {
    nb::list all;
    for (const auto& each : value) {
      nb::list members;
      api::for_each_member(each, [&](const char*, const auto& member) { members.append(member); });
      all.append(nb::tuple(members));
    }
    return all;
  } else {
    return nb::cast(value);
  }
}

nb::dict fields_of(const Report& report) {
  nb::dict fields;
  api::for_each_member(report,
                       [&](const char* name, const auto& member) { fields[name] = object_of(member); });
  std::ostringstream text;
  text << report;
  fields["_text"] = text.str();
  return fields;
}

nb::list solve_columns(const api::Solver& solver, const api::Array& b, const api::Array& x,
                       const std::optional<api::Array>& guess, Mode mode,
                       std::optional<int> first_derivative) {
  std::vector<Report> reports;
  {
    const ReleasedGil released;
    reports = solver.solve(b, x, guess, mode, first_derivative);
  }
  nb::list all;
  for (const Report& report : reports) all.append(fields_of(report));
  if (reports.size() > 1) all.append(fields_of(api::summary_of(reports)));
  return all;
}

}  // namespace

void bind_solver(nb::module_& module) {
  using api::Solver;
  nb::enum_<Reuse>(module, "Reuse")
      .value("nothing", Reuse::nothing)
      .value("structure", Reuse::structure)
      .value("everything", Reuse::everything);

  nb::class_<Solver>(module, "Solver")
      .def_static("make", make_solver, nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg())
      .def_prop_ro("method", [](const Solver& solver) { return to_string(solver.method()); })
      .def_prop_ro("precond", [](const Solver& solver) { return to_string(solver.precond()); })
      .def("updated", &Solver::updated, without_gil())
      .def("preconditioner", &Solver::preconditioner, without_gil())
      .def("inverse", &Solver::inverse)
      .def("solve", solve_columns, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none(),
           nb::sig("def solve(self, b: Array, x: Array, guess: Array | None, mode: Mode, first_derivative: "
                   "int | None, /) -> "
                   "list[dict[str, typing.Any]]"),
           "A report for each column. The last one is of them all.");
}

}  // namespace spargo::python
