// A notebook's view of a report.

#include "api/page.hpp"

#include "binding.hpp"

namespace spargo::python {
namespace {

template <class T>
void take(T& member, nb::handle object, const char* name) {
  if constexpr (std::is_enum_v<T>) {
    const auto text = nb::cast<std::string>(object.attr(name));
    for (member = {}; to_string(member) != text;) member = static_cast<T>(static_cast<int>(member) + 1);
  } else {
    member = nb::cast<T>(object.attr(name));
  }
}

Attempt attempt_from(nb::handle given) {
  Attempt attempt;
  take(attempt.method, given, "method");
  take(attempt.precond, given, "precond");
  take(attempt.why, given, "why");
  take(attempt.reason, given, "reason");
  take(attempt.note, given, "note");
  take(attempt.iterations, given, "iterations");
  take(attempt.relative_residual, given, "relative_residual");
  return attempt;
}

/// What the page shows of it.
Report report_from(nb::handle given) {
  Report report;
  take(report.reason, given, "reason");
  take(report.message, given, "message");
  take(report.warning, given, "warning");
  take(report.device, given, "device");
  take(report.iterations, given, "iterations");
  take(report.relative_residual, given, "relative_residual");
  take(report.history, given, "history");
  take(report.setup_seconds, given, "setup_seconds");
  take(report.solve_seconds, given, "solve_seconds");
  take(report.bytes_in_use, given, "bytes_in_use");
  take(report.peak_bytes, given, "peak_bytes");
  for (const nb::handle each : given.attr("attempts")) report.attempts.push_back(attempt_from(each));
  for (const nb::handle each : given.attr("costs"))
    report.costs.push_back(
        {nb::cast<double>(each[0]), nb::cast<double>(each[1]), nb::cast<std::int64_t>(each[2])});
  for (const nb::handle each : given.attr("levels"))
    report.levels.push_back({nb::cast<std::int64_t>(each[0]), nb::cast<std::int64_t>(each[1])});
  for (const nb::handle each : given.attr("row_scales"))
    report.row_scales.push_back({nb::cast<double>(each[0]), nb::cast<std::int64_t>(each[1])});
  return report;
}

std::string view_of(nb::handle report) {
  const Report summary = report_from(report);
  std::vector<Report> columns;
  for (const nb::handle each : report.attr("columns")) columns.push_back(report_from(each));
  if (columns.empty()) columns.push_back(summary);
  return api::as_element({summary, columns});
}

}  // namespace

void bind_page(nb::module_& module) { module.def("view_of", view_of); }

}  // namespace spargo::python
