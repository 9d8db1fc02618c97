#include <spargo/report.hpp>

#include "core/stopwatch.hpp"

#include <fmt/core.h>

#include <array>
#include <ostream>

namespace spargo {

std::string detail::duration(double seconds) {
  return seconds < 0.9995 ? fmt::format("{:.3g} ms", seconds * 1e3) : fmt::format("{:.2f} s", seconds);
}

std::string_view to_string(Reason reason) {
  constexpr std::array<std::string_view, 10> names = {"converged", "max_iters",   "stagnated",  "indefinite",
                                                      "breakdown", "diverged",    "zero_pivot", "stopped",
                                                      "too_large", "inconsistent"};
  return names.at(static_cast<std::size_t>(reason));
}

double Report::operator_complexity() const {
  double sum = 0;
  for (const LevelSize& level : levels)
    sum += static_cast<double>(level.entries) / static_cast<double>(levels[0].entries);
  return sum;
}

std::ostream& operator<<(std::ostream& out, const Report& report) {
  out << (report.converged() ? "converged in"
                             : fmt::format("not converged ({}) after", to_string(report.reason)))
      << fmt::format(" {} iteration{}, relative residual {:.2e}\n", report.iterations,
                     report.iterations == 1 ? "" : "s", report.relative_residual)
      << fmt::format("method {}, precond {}, device {}; set-up {}, solve {}", to_string(report.method),
                     to_string(report.precond), report.device, detail::duration(report.setup_seconds),
                     detail::duration(report.solve_seconds));
  for (const Attempt& attempt : report.attempts) {
    if (report.attempts.size() > 1)
      out << fmt::format(
          "\n  {}{} ({}): {}{}", to_string(attempt.method),
          attempt.method == Method::direct ? "" : fmt::format(" with {}", to_string(attempt.precond)),
          attempt.why, to_string(attempt.reason),
          attempt.iterations == 0
              ? "."
              : fmt::format(" at {:.1e} after {}.", attempt.relative_residual, attempt.iterations));
    if (!attempt.note.empty() && !report.message.starts_with(attempt.note))
      out << (report.attempts.size() > 1 ? ' ' : '\n') << attempt.note;
  }
  for (std::size_t k = 0; k < report.levels.size(); ++k)
    out << (k == 0 ? "\nlevels of " : ", ") << report.levels[k].rows;
  if (!report.levels.empty())
    out << fmt::format(" rows; operator complexity {:.2f}", report.operator_complexity());
  if (!report.message.empty()) out << '\n' << report.message;
  if (!report.warning.empty()) out << "\nWarning: " << report.warning;
  return out;
}

}  // namespace spargo
