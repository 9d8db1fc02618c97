#include <spargo/report.hpp>

#include <fmt/core.h>

#include <array>
#include <ostream>

namespace spargo {
namespace {

std::string duration(double seconds) {
  return seconds < 0.9995 ? fmt::format("{:.3g} ms", seconds * 1e3) : fmt::format("{:.2f} s", seconds);
}

}  // namespace

std::string_view to_string(Reason reason) {
  constexpr std::array<std::string_view, 7> names = {"converged", "max_iters", "stagnated", "indefinite",
                                                     "breakdown", "diverged",  "zero_pivot"};
  return names.at(static_cast<std::size_t>(reason));
}

std::ostream& operator<<(std::ostream& out, const Report& report) {
  out << (report.converged() ? "converged in"
                             : fmt::format("not converged ({}) after", to_string(report.reason)))
      << fmt::format(" {} iteration{}, relative residual {:.2e}\n", report.iterations,
                     report.iterations == 1 ? "" : "s", report.relative_residual)
      << fmt::format("method {}, precond {}, device {}; set-up {}, solve {}", to_string(report.method),
                     to_string(report.precond), report.device, duration(report.setup_seconds),
                     duration(report.solve_seconds));
  if (!report.message.empty()) out << '\n' << report.message;
  return out;
}

}  // namespace spargo
