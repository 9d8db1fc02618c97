#include "page.hpp"

#include "json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace spargo::cli {
namespace {

constexpr std::string_view style = R"(
:root { color-scheme: light dark; --ink: #1c2330; --faint: #5d6675; --rule: #d9dde4; --paper: #fff;
        --mark: #1f5fbf; --good: #16753c; --bad: #b3261e; }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6e9ef; --faint: #a0a8b6; --rule: #39404d; --paper: #161a21; --mark: #7db1ff;
          --good: #6fd393; --bad: #ff8f87; } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.5rem; margin: 0; overflow-wrap: anywhere; }
h2 { font-size: 1.05rem; margin: 1.6rem 0 .4rem; }
p { margin: .3rem 0; overflow-wrap: anywhere; }
.faint, th { color: var(--faint); }
.good { color: var(--good); } .bad { color: var(--bad); }
.pair { display: flex; flex-wrap: wrap; gap: 0 2rem; }
.pair > :first-child { flex: 3 1 22rem; } .pair > :last-child { flex: 2 1 15rem; }
svg { width: 100%; display: block; }
svg text { font-size: 13px; fill: var(--faint); }
.rule { stroke: var(--rule); } .mark { stroke: var(--faint); stroke-dasharray: 4 4; }
polyline { fill: none; stroke: var(--mark); stroke-width: 2; stroke-linejoin: round; }
circle { fill: var(--mark); }
.pattern { border: 1px solid var(--rule); max-width: 22rem; stroke: var(--mark); shape-rendering: crispEdges; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; }
th, td { text-align: left; vertical-align: top; padding: .3rem 1.2rem .3rem 0; border-bottom: 1px solid var(--rule); }
th { font-weight: 500; }
)";

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : Json::parse(text_of(text)).get<std::string>())  // This leaves only UTF-8.
    safe += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : std::string(1, c);
  return safe;
}

/// A square for each block of rows and columns, darker with more entries.
std::string pattern_picture(const api::Density& density) {
  constexpr int shades = 4;
  const auto& [rows, side, count] = density;
  const double most = std::log1p(*std::max_element(count.begin(), count.end()));
  std::string paths[shades];
  for (std::int64_t cell = 0; cell < side * side; ++cell)
    if (count[cell] > 0)
      paths[static_cast<int>(std::log1p(count[cell]) / most * (shades - 0.01))] +=
          fmt::format("M{} {}.5h1", cell % side, cell / side);
  std::string svg = fmt::format(
      R"(<svg class="pattern" viewBox="0 0 {0} {0}" role="img" aria-label="Where the matrix has entries">)",
      side);
  for (int shade = 0; shade < shades; ++shade)
    svg += fmt::format(R"(<path opacity="{:.1f}" d="{}"/>)", 0.4 + 0.2 * shade, paths[shade]);
  return svg + fmt::format(R"(</svg><p class="faint">{}</p>)", side == rows
                                                                   ? "A square for each stored entry."
                                                                   : "Darker squares hold more entries.");
}

/// The least of 1, 2 or 5 times a power of ten that cuts the span into at most six steps.
std::int64_t tick_step(double span) {
  for (std::int64_t power = 1;; power *= 10)
    for (const std::int64_t step : {power, 2 * power, 5 * power})
      if (span <= 6.0 * static_cast<double>(step)) return step;
}

std::string convergence_plot(const std::vector<Report>& columns, double target) {
  constexpr double left = 56, right = 540, top = 24, bottom = 300;
  constexpr std::size_t most_points = 2000, most_lines = 16;
  const auto decades = [](double residual) {
    return std::isnan(residual) ? 20 : std::clamp(std::log10(residual), -20.0, 20.0);
  };
  const std::span shown(columns.data(), std::min(columns.size(), most_lines));
  double low = target > 0 ? std::min(decades(target), -1.0) : -1, high = 0;
  std::int64_t last = 1;
  for (const Report& report : shown) {
    last = std::max(last, report.iterations);
    low = std::min(low, decades(report.relative_residual));
    for (const double residual : report.history)
      low = std::min(low, decades(residual)), high = std::max(high, decades(residual));
  }
  low = std::floor(low);
  high = std::ceil(high);
  const auto x = [&](auto iteration) {
    return left + (right - left) * static_cast<double>(iteration) / static_cast<double>(last);
  };
  const auto y = [&](double exponent) { return top + (bottom - top) * (high - exponent) / (high - low); };

  std::string svg = R"(<svg viewBox="0 0 560 345" role="img" aria-label="Relative residual by iteration">)";
  const auto line = [&](const char* kind, double x1, double y1, double x2, double y2) {
    svg += fmt::format(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", kind, x1, y1, x2, y2);
  };
  const auto label = [&](double at_x, double at_y, const char* anchor, std::string_view text) {
    svg += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", at_x, at_y, anchor, text);
  };
  for (auto exponent = static_cast<std::int64_t>(low); exponent <= static_cast<std::int64_t>(high);
       ++exponent) {
    if (exponent % tick_step(high - low) != 0) continue;
    const double at = y(static_cast<double>(exponent));
    line("rule", left, at, right, at);
    label(left - 8, at + 4, "end", exponent == 0 ? "1" : fmt::format("1e{}", exponent));
  }
  line("rule", left, bottom, right, bottom);
  for (std::int64_t iteration = 0; iteration <= last; iteration += tick_step(static_cast<double>(last)))
    label(x(iteration), bottom + 18, "middle", std::to_string(iteration));
  label((left + right) / 2, bottom + 38, "middle", "iterations");
  if (target > 0) {
    line("mark", left, y(decades(target)), right, y(decades(target)));
    label(left + 6, y(decades(target)) - 5, "start", "tolerance");
  }
  std::int64_t done = 0;
  for (std::size_t k = 0; k < shown[0].attempts.size(); done += shown[0].attempts[k++].iterations) {
    if (done == 0 || shown[0].attempts[k].iterations == 0) continue;
    line("mark", x(done), top - 4, x(done), bottom);
    label(x(done), top - 9, "middle", std::to_string(k + 1));
  }
  for (const Report& report : shown) {
    const std::size_t count = report.history.size(), step = count / most_points + 1;
    svg += R"(<polyline points=")";
    for (std::size_t k = 0; k < count; k = k + 1 == count ? count : std::min(k + step, count - 1))
      svg += fmt::format("{:.1f},{:.1f} ", x(k), y(decades(report.history[k])));
    svg += fmt::format(R"("/><circle r="4" cx="{:.1f}" cy="{:.1f}"/>)", x(report.iterations),
                       y(decades(report.relative_residual)));
  }
  return svg +
         fmt::format(
             R"(</svg><p class="faint">The line is the method's estimate of ‖b − Ax‖ / ‖b‖, and the dot is the recomputed value.{}</p>)",
             columns.size() > 1
                 ? fmt::format(" Right-hand sides shown: {} of {}.", shown.size(), columns.size())
                 : "");
}

std::string choices_table(const Report& report) {
  if (report.attempts.empty()) return "<p>The first guess already met the tolerance.</p>";
  std::string html =
      R"(<div class="wide"><table><tr><th><th>Method<th>Preconditioner<th>Why<th>Outcome<th>Iterations<th>Residual)";
  int number = 0;
  for (const Attempt& attempt : report.attempts)
    html += fmt::format(
        R"(<tr><td>{}<td>{}<td>{}<td>{}<td>{}<br><span class="faint">{}</span><td>{}<td>{:.1e})", ++number,
        to_string(attempt.method), to_string(attempt.precond), escaped(attempt.why),
        to_string(attempt.reason), escaped(attempt.note), attempt.iterations, attempt.relative_residual);
  return html + "</table></div>";
}

std::string levels_table(const Report& report) {
  if (report.levels.empty()) return {};
  std::string html = "<h2>Multigrid levels</h2><table><tr><th><th>Rows<th>Entries";
  int number = 0;
  for (const LevelSize& level : report.levels)
    html += fmt::format("<tr><td>{}<td>{}<td>{}", ++number, level.rows, level.entries);
  return html + fmt::format(R"(</table><p class="faint">The operator complexity is {:.2f}.</p>)",
                            report.operator_complexity());
}

}  // namespace

void write_page(const std::string& path, const Page& page) {
  const Report& report = page.summary;
  api::OutputFile file(path);
  file.write(fmt::format(
      R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>spargo: {0}</title><style>{1}</style>
<h1>{0}</h1><p class="faint">{2}</p>
<p><strong class="{3}">{4}</strong> after {5} iteration{6}, with a relative residual of {7:.2e}.</p><p>{8}</p>
<div class="pair"><section><h2>Convergence</h2>{9}</section><section><h2>Sparsity</h2>{10}</section></div>
<h2>Choices</h2>{11}
<h2>Times</h2><table><tr><th>Device<td>{12}<tr><th>Set-up<td>{13}<tr><th>Solve<td>{14}</table>
</html>
)",
      escaped(page.title), style, escaped(page.description), report.converged() ? "good" : "bad",
      report.converged() ? "Converged" : fmt::format("Not converged ({})", to_string(report.reason)),
      report.iterations, report.iterations == 1 ? "" : "s", report.relative_residual,
      escaped(report.message + (report.message.empty() ? "" : " ") + report.warning),
      convergence_plot(page.columns, page.target), pattern_picture(page.density),
      choices_table(report) + levels_table(report), escaped(report.device),
      api::duration(report.setup_seconds), api::duration(report.solve_seconds)));
  file.commit();
}

}  // namespace spargo::cli
