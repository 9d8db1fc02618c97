#include "api/report.hpp"

#include <algorithm>

namespace spargo::api {

Report summary_of(const std::vector<Report>& reports) {
  const auto failed =
      std::find_if(reports.begin(), reports.end(), [](const Report& r) { return !r.converged(); });
  Report summary = failed == reports.end() ? reports.front() : *failed;
  summary.solve_seconds = 0;
  for (const Report& report : reports) {
    summary.iterations = std::max(summary.iterations, report.iterations);
    summary.residual = std::max(summary.residual, report.residual);
    summary.relative_residual = std::max(summary.relative_residual, report.relative_residual);
    summary.solve_seconds += report.solve_seconds;
    summary.error_estimate = std::max(summary.error_estimate, report.error_estimate);
    summary.peak_bytes = std::max(summary.peak_bytes, report.peak_bytes);
    summary.at_precision &= report.converged() || report.at_precision;
    if (summary.warning.empty()) summary.warning = report.warning;
    if (summary.message.empty()) summary.message = report.message;
  }
  return summary;
}

}  // namespace spargo::api
