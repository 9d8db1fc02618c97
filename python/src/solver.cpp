#include "binding.hpp"
#include "commands.hpp"
#include "core/stopwatch.hpp"
#include "solver/setup.hpp"

#include <fmt/format.h>

#include <map>
#include <sstream>

namespace spargo::python {
namespace {

struct AnySolver {
  std::shared_ptr<const Setup> setup;
};

/// Lets Python handle its signals, so that Ctrl-C throws. Taking the GIL can take milliseconds, so it does
/// that seldom.
void check_signals(const Progress&) {
  thread_local Stopwatch since;
  if (since.seconds() < 0.1) return;
  since = {};
  with_gil([] {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  });
}

template <class T>
constexpr const char* wanted = std::is_same_v<T, bool>          ? "True or False"
                               : std::is_integral_v<T>          ? "a whole number"
                               : std::is_floating_point_v<T>    ? "a number"
                               : std::is_same_v<T, std::string> ? "a string"
                                                                : "a list of whole numbers";
template <class T>
constexpr const char* wanted<std::optional<T>> = wanted<T>;

/// The keys are those of the command's settings. The arrays and the monitor come apart.
Options options_from(const nb::dict& given) {
  std::map<std::string, nb::handle> left;
  for (const auto& [key, value] : given) left[nb::cast<std::string>(key)] = value;
  cli::Settings settings;
  cli::for_each_setting(
      settings, [&]<class T>(const std::string& name, T& setting, const char*, const char*) {
        if (const auto found = left.extract(name); found && !nb::try_cast(found.mapped(), setting))
          fail("{} must be {}, and is {}", name, wanted<T>, nb::repr(found.mapped()).c_str());
      });
  if (!left.empty()) fail("there is no option '{}'", left.begin()->first);
  return settings.parsed();
}

AnySolver make_solver(const AnyOperator& matrix, const std::optional<AnyOperator>& custom,
                      const nb::typed<nb::dict, nb::str, nb::object>& settings,
                      const std::vector<std::optional<Columns>>& sets, const nb::object& monitor,
                      bool rows_as_given) {
  Options options = options_from(settings);
  options.progress = check_signals;
  if (!monitor.is_none())
    options.monitor = [kept = shared(monitor)](const Progress& now) {
      bool stop = false;
      with_gil([&] {
        stop = nb::cast<bool>(
            (*kept)(now.iterations, now.relative_residual, DualTerm(static_cast<const Iterate&>(now).x)));
      });
      return stop;
    };
  const ReleasedGil released;
  ColumnSet* const targets[] = {&options.null_space, &options.amg.coordinates, &options.amg.near_null_space};
  for (std::size_t k = 0; k < std::size(targets); ++k)
    if (const auto& set = sets.at(k))
      Access::inner(*targets[k]) = copy_of(block_of(*set), Order::column_major);
  return {set_up(matrix.inner, options, custom ? custom->inner : nullptr,
                 rows_as_given ? Rows::as_given : Rows::examined)};
}

std::vector<Report> solve_columns(const Setup& setup, const Columns& given, const Columns& result,
                                  const std::optional<Columns>& guess, Mode mode) {
  const QueuePtr& queue = setup.matrix()->queue();
  const Type type = setup.matrix()->type();
  const Columns b = staged(queue, given, true), x = staged(queue, result, false);
  if (guess) {
    copy_columns(x, *guess);
  } else {
    evaluate(block_of(x).values, 0);
  }
  std::vector<Report> reports;
  if (b.value.type == type && b.count > 0) {
    reports = checked_solve(setup, mode, block_of(b), block_of(x));
  } else {
    for (int j = 0; j <= b.count; ++j) {
      std::vector<Array> in = parts_in(type, b, j), out = parts_in(type, x, j);
      std::vector<Report> parts;
      for (std::size_t part = 0; part < in.size(); ++part)
        parts.push_back(checked_solve(setup, mode, in[part], out[part], true));
      reports.push_back(cli::summary_of(parts));
    }
  }
  copy_columns(result, x);
  return reports;
}

nb::dict fields_of(const Report& report) {
  nb::list attempts, levels;
  for (const Attempt& each : report.attempts)
    attempts.append(nb::make_tuple(to_string(each.method), to_string(each.precond), each.why,
                                   to_string(each.reason), each.note, each.iterations,
                                   each.relative_residual));
  for (const LevelSize& level : report.levels) levels.append(nb::make_tuple(level.rows, level.entries));
  std::ostringstream text;
  text << report;
  nb::dict fields;
  fields["reason"] = to_string(report.reason);
  fields["message"] = report.message;
  fields["iterations"] = report.iterations;
  fields["residual"] = report.residual;
  fields["relative_residual"] = report.relative_residual;
  fields["setup_seconds"] = report.setup_seconds;
  fields["solve_seconds"] = report.solve_seconds;
  fields["method"] = to_string(report.method);
  fields["precond"] = to_string(report.precond);
  fields["device"] = report.device;
  fields["shift"] = report.shift;
  fields["history"] = report.history;
  fields["attempts"] = attempts;
  fields["levels"] = levels;
  fields["error_estimate"] = report.error_estimate;
  fields["warning"] = report.warning;
  fields["at_precision"] = report.at_precision;
  fields["_text"] = text.str();
  return fields;
}

}  // namespace

void bind_solver(nb::module_& module) {
  nb::enum_<Reuse>(module, "Reuse")
      .value("nothing", Reuse::nothing)
      .value("structure", Reuse::structure)
      .value("everything", Reuse::everything);

  const auto first = [](const AnySolver& solver) {
    return solver.setup->plans()[solver.setup->first_plan()];
  };
  nb::class_<AnySolver>(module, "Solver")
      .def_static("make", make_solver, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none(),
                  nb::arg())
      .def_prop_ro("method", [=](const AnySolver& solver) { return to_string(first(solver).method); })
      .def_prop_ro("precond", [=](const AnySolver& solver) { return to_string(first(solver).precond); })
      .def(
          "updated",
          [](const AnySolver& solver, const AnyOperator& matrix, Reuse reuse) {
            return AnySolver{updated(*solver.setup, matrix.inner, reuse)};
          },
          without_gil())
      .def(
          "preconditioner",
          [](const AnySolver& solver) { return AnyOperator{preconditioner_of(*solver.setup)}; },
          without_gil())
      .def("inverse", [](const AnySolver& solver) { return AnyOperator{inverse_of(solver.setup)}; })
      .def(
          "solve",
          [](const AnySolver& solver, const Columns& b, const Columns& x, const std::optional<Columns>& guess,
             Mode mode) {
            std::vector<Report> reports;
            {
              const ReleasedGil released;
              reports = solve_columns(*solver.setup, b, x, guess, mode);
            }
            nb::list all;
            for (const Report& report : reports) all.append(fields_of(report));
            if (reports.size() > 1) all.append(fields_of(cli::summary_of(reports)));
            return all;
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
          nb::sig("def solve(self, b: Array, x: Array, guess: Array | None, mode: Mode, /) -> "
                  "list[dict[str, typing.Any]]"),
          "A report for each column. The last one is of them all.");
}

}  // namespace spargo::python
