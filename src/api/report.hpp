#pragma once

// A report by the names of its members, which are the same in C++, JSON and Python.

#include <spargo/report.hpp>

#include <concepts>

namespace spargo::api {

/// Many as one: the first failure's reason, the most iterations, the worst residuals and the total time.
Report summary_of(const std::vector<Report>& reports);

// These call visit(name, value) for each member. An enumerator comes as its name.

template <class Visit>
void for_each_member(const LevelSize& level, const Visit& visit) {
  visit("rows", level.rows);
  visit("entries", level.entries);
}

template <class Visit>
void for_each_member(const Attempt& attempt, const Visit& visit) {
  visit("method", to_string(attempt.method));
  visit("precond", to_string(attempt.precond));
  visit("why", attempt.why);
  visit("reason", to_string(attempt.reason));
  visit("note", attempt.note);
  visit("iterations", attempt.iterations);
  visit("relative_residual", attempt.relative_residual);
}

template <class Visit>
void for_each_member(const AttemptCost& cost, const Visit& visit) {
  visit("setup_seconds", cost.setup_seconds);
  visit("solve_seconds", cost.solve_seconds);
  visit("bytes", cost.bytes);
}

template <class Visit>
void for_each_member(const RowScale& rows, const Visit& visit) {
  visit("scale", rows.scale);
  visit("rows", rows.rows);
}

template <class Visit>
void for_each_member(const Report& report, const Visit& visit) {
  visit("reason", to_string(report.reason));
  visit("message", report.message);
  visit("iterations", report.iterations);
  visit("residual", report.residual);
  visit("relative_residual", report.relative_residual);
  visit("setup_seconds", report.setup_seconds);
  visit("solve_seconds", report.solve_seconds);
  visit("method", to_string(report.method));
  visit("precond", to_string(report.precond));
  visit("device", report.device);
  visit("shift", report.shift);
  visit("error_estimate", report.error_estimate);
  visit("warning", report.warning);
  visit("at_precision", report.at_precision);
  visit("levels", report.levels);
  visit("attempts", report.attempts);
  visit("history", report.history);
  visit("costs", report.costs);
  visit("row_scales", report.row_scales);
  visit("bytes_in_use", report.bytes_in_use);
  visit("peak_bytes", report.peak_bytes);
}

/// A member of a report whose items have members of their own.
template <class T>
concept ListOfRecords = std::same_as<T, std::vector<Attempt>> || std::same_as<T, std::vector<LevelSize>> ||
    std::same_as<T, std::vector<AttemptCost>> || std::same_as<T, std::vector<RowScale>>;

}  // namespace spargo::api
