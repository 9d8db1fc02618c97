#include <spargo/report.hpp>

#include "core/stopwatch.hpp"

#include <fmt/core.h>

#include <array>
#include <ostream>

namespace spargo {

std::string_view to_string(Reason reason) {
  constexpr std::array<std::string_view, 11> names = {"converged", "max_iters",    "stagnated",  "indefinite",
                                                      "breakdown", "diverged",     "zero_pivot", "stopped",
                                                      "too_large", "inconsistent", "not_finite"};
  return names.at(static_cast<std::size_t>(reason));
}

double Report::operator_complexity() const {
  double sum = 0;
  for (const LevelSize& level : levels)
    sum += static_cast<double>(level.entries) / static_cast<double>(levels[0].entries);
  return sum;
}

namespace {

std::string describe_attempt(const Attempt& attempt) {
  std::string text(to_string(attempt.method));
  if (attempt.method != Method::direct) text += fmt::format(" with {}", to_string(attempt.precond));
  text += fmt::format(" ({}): {}", attempt.why, to_string(attempt.reason));
  if (attempt.iterations > 0)
    text += fmt::format(" at {:.1e} after {}", attempt.relative_residual, attempt.iterations);
  return text + '.';
}

/// A single attempt shows only its note, since the lines before have said the rest.
void print_attempts(std::ostream& out, const Report& report) {
  const bool lists_all = report.attempts.size() > 1;
  for (const Attempt& attempt : report.attempts) {
    if (lists_all) out << "\n  " << describe_attempt(attempt);
    const bool is_in_message = report.message.starts_with(attempt.note);
    if (!attempt.note.empty() && !is_in_message) out << (lists_all ? ' ' : '\n') << attempt.note;
  }
}

void print_levels(std::ostream& out, const Report& report) {
  if (report.levels.empty()) return;
  for (std::size_t k = 0; k < report.levels.size(); ++k)
    out << (k == 0 ? "\nlevels of " : ", ") << report.levels[k].rows;
  out << fmt::format(" rows; operator complexity {:.2f}", report.operator_complexity());
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Report& report) {
  if (report.converged()) {
    out << "converged in";
  } else {
    out << "not converged (" << to_string(report.reason) << ") after";
  }
  out << fmt::format(" {} iteration{}, relative residual {:.2e}\n", report.iterations,
                     report.iterations == 1 ? "" : "s", report.relative_residual);
  out << fmt::format("method {}, precond {}, device {}; set-up {}, solve {}", to_string(report.method),
                     to_string(report.precond), report.device, detail::duration(report.setup_seconds),
                     detail::duration(report.solve_seconds));
  print_attempts(out, report);
  print_levels(out, report);
  if (!report.message.empty()) out << '\n' << report.message;
  if (!report.warning.empty()) out << "\nWarning: " << report.warning;
  return out;
}

}  // namespace spargo
