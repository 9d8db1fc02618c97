#include "api/page.hpp"

#include "api/page_plots.hpp"

#include <algorithm>

namespace spargo::api {
namespace {

constexpr std::string_view style = R"(
.spargo { --ink: #1c2330; --faint: #5d6675; --rule: #d9dde4; --paper: #fff; --good: #16753c; --bad: #b3261e;
          --hue0: #1f5fbf; --hue1: #c25e00; --hue2: #8a3fb5; --hue3: #00807a; --hue4: #c0266d;
          --hue5: #6b7400; --hue6: #7a5230; --mark: var(--hue0);
          font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);
          max-width: 62rem; padding: 1rem; }
@media (prefers-color-scheme: dark) {
  .spargo { --ink: #e6e9ef; --faint: #a0a8b6; --rule: #39404d; --paper: #161a21; --good: #6fd393; --bad: #ff8f87;
            --hue0: #7db1ff; --hue1: #ffab5e; --hue2: #d29cf5; --hue3: #5fd6cd; --hue4: #ff8fc0;
            --hue5: #cdd862; --hue6: #cfa987; } }
.spargo .hue1 { --mark: var(--hue1); } .spargo .hue2 { --mark: var(--hue2); } .spargo .hue3 { --mark: var(--hue3); }
.spargo .hue4 { --mark: var(--hue4); } .spargo .hue5 { --mark: var(--hue5); } .spargo .hue6 { --mark: var(--hue6); }
.spargo g text { fill: var(--mark); font-weight: 600; }
.spargo .other { --mark: var(--faint); }
.spargo h1 { font-size: 1.5rem; margin: 0; overflow-wrap: anywhere; }
.spargo h2 { font-size: 1.05rem; margin: 1.6rem 0 .4rem; }
.spargo p { margin: .3rem 0; overflow-wrap: anywhere; }
.spargo .faint, .spargo th { color: var(--faint); }
.spargo .good { color: var(--good); } .spargo .bad { color: var(--bad); }
.spargo .pair { display: flex; flex-wrap: wrap; gap: 0 2rem; }
.spargo .pair > * { flex: 1 1 22rem; max-width: 36rem; min-width: 0; }
.spargo svg { width: 100%; display: block; }
.spargo text { font-size: 14px; fill: var(--faint); }
.spargo .rule { stroke: var(--rule); } .spargo .mark { stroke: var(--faint); stroke-dasharray: 4 4; }
.spargo polyline { fill: none; stroke: var(--mark); stroke-width: 2; stroke-linejoin: round; }
.spargo circle, .spargo rect { fill: var(--mark); }
.spargo .pattern { border: 1px solid var(--rule); max-width: 18rem; stroke: var(--mark); shape-rendering: crispEdges; }
.spargo .attempt { padding: .4rem 0; border-bottom: 1px solid var(--rule); }
.spargo table { border-collapse: collapse; font-size: inherit; color: inherit; table-layout: auto; margin: 0; }
.spargo table tbody tr { background: none; }
.spargo th, .spargo td { text-align: left; vertical-align: top; padding: .3rem 1.2rem .3rem 0; border-bottom: 1px solid var(--rule); }
.spargo th { font-weight: 500; }
.spargo .amount { text-align: right; white-space: nowrap; }
.spargo .bar { display: inline-block; height: .7em; background: var(--mark); }
.spargo b { color: var(--mark); }
)";

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : text)
    safe += c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '&' ? "&amp;" : std::string(1, c);
  return safe;
}

/// Nothing where it has no contents.
std::string section(std::string_view heading, const std::string& contents) {
  return contents.empty() ? "" : fmt::format("<section><h2>{}</h2>{}</section>", heading, contents);
}

std::string side_by_side(const std::string& sections) {
  return R"(<div class="pair">)" + sections + "</div>";
}

std::string name_of(const Attempt& attempt, std::size_t k) {
  if (attempt.precond == Precond::none) return fmt::format("<b>{}</b> {}", k + 1, to_string(attempt.method));
  return fmt::format("<b>{}</b> {} with {}", k + 1, to_string(attempt.method), to_string(attempt.precond));
}

std::string list_of_attempts(const Report& report) {
  if (report.attempts.empty()) return "<p>The first guess already met the tolerance.</p>";
  std::string html;
  for (std::size_t k = 0; k < report.attempts.size(); ++k) {
    const Attempt& attempt = report.attempts[k];
    html += fmt::format(
        R"(<div class="attempt {}"><p>{}: <strong>{}</strong> after {} iteration{}, at {:.1e}</p><p class="faint">Why: {}. {}</p></div>)",
        colour_of(k), name_of(attempt, k), to_string(attempt.reason), attempt.iterations,
        attempt.iterations == 1 ? "" : "s", attempt.relative_residual, escaped(attempt.why),
        escaped(attempt.note));
  }
  return html;
}

std::string levels_table(const Report& report) {
  if (report.levels.empty()) return {};
  std::string html = "<table><tr><th><th>Rows<th>Entries";
  int number = 0;
  for (const LevelSize& level : report.levels)
    html += fmt::format("<tr><td>{}<td>{}<td>{}", ++number, level.rows, level.entries);
  return html + fmt::format(R"(</table><p class="faint">The operator complexity is {:.2f}.</p>)",
                            report.operator_complexity());
}

/// A table of the parts of a whole, with a bar for each.
class Shares {
 public:
  Shares(double whole, std::string (*in_words)(double)) : whole_(whole), in_words_(in_words) {}

  /// One that is too small to see is left out.
  void add(std::string_view what, double amount, std::string_view colour = "other") {
    if (amount <= whole_ / 1000) return;
    rows_ += fmt::format(
        R"(<tr class="{}"><td>{}<td class="amount">{}<td><span class="bar" style="width:{:.2f}rem"></span>)",
        colour, what, in_words_(amount), 7 * std::min(amount / whole_, 1.0));
  }
  std::string table(std::string_view name_of_whole) const {
    return fmt::format(R"(<table>{}<tr><th>{}<th class="amount">{}<th></table>)", rows_, name_of_whole,
                       in_words_(whole_));
  }

 private:
  double whole_;
  std::string (*in_words_)(double);
  std::string rows_;
};

/// The attempts are those of one right-hand side.
std::string times_table(const Report& report, std::size_t columns) {
  Shares shares(report.setup_seconds + report.solve_seconds, duration);
  double other_setup = report.setup_seconds, other_solve = report.solve_seconds;
  for (const AttemptCost& cost : report.costs) {
    other_setup -= cost.setup_seconds;
    other_solve -= cost.solve_seconds;
  }
  shares.add("Examining the matrix", other_setup);
  for (std::size_t k = 0; k < report.costs.size(); ++k) {
    const Attempt& attempt = report.attempts.at(k);
    shares.add(name_of(attempt, k) + ": set-up", report.costs[k].setup_seconds, colour_of(k));
    shares.add(name_of(attempt, k) + ": solve", report.costs[k].solve_seconds, colour_of(k));
  }
  shares.add(columns > 1 ? "The other right-hand sides" : "Checking b and x", other_solve);
  return shares.table("Set-up and solve");
}

std::string size_in_words(double bytes) {
  return bytes < 0.9995e9 ? fmt::format("{:.3g} MB", bytes / 1e6) : fmt::format("{:.3g} GB", bytes / 1e9);
}

std::string memory_table(const Report& report) {
  Shares shares(static_cast<double>(report.peak_bytes), size_in_words);
  std::int64_t rest = report.bytes_in_use;
  for (std::size_t k = 0; k < report.costs.size(); ++k) {
    const Attempt& attempt = report.attempts.at(k);
    const std::int64_t bytes = report.costs[k].bytes;
    // Attempts that differ only in their method may share a preconditioner.
    if (k > 0 && attempt.precond == report.attempts[k - 1].precond && bytes == report.costs[k - 1].bytes)
      continue;
    shares.add(name_of(attempt, k), static_cast<double>(bytes), colour_of(k));
    rest -= bytes;
  }
  shares.add("Matrices, vectors and other solvers", static_cast<double>(rest));
  shares.add("Freed since the peak", static_cast<double>(report.peak_bytes - report.bytes_in_use));
  return shares.table("The peak of spargo's pool");
}

std::string headline(const Page& page) {
  const Report& report = page.summary;
  const std::string title =
      fmt::format(R"(<h1>{}</h1><p class="faint">{}</p>)", escaped(page.title), escaped(page.description));
  return fmt::format(
      R"({}<p><strong class="{}">{}</strong> after {} iteration{} on {}, with a relative residual of {:.2e}.</p><p>{}</p>)",
      page.title.empty() ? "" : title, report.converged() ? "good" : "bad",
      report.converged() ? "Converged" : fmt::format("Not converged ({})", to_string(report.reason)),
      report.iterations, report.iterations == 1 ? "" : "s", escaped(report.device), report.relative_residual,
      escaped(report.message + (report.message.empty() ? "" : " ") + report.warning));
}

}  // namespace

std::string as_element(const Page& page) {
  const Report& report = page.summary;
  std::string html = fmt::format(R"(<div class="spargo"><style>{}</style>{})", style, headline(page));
  html += side_by_side(
      section("Convergence", convergence_plot(page.columns, page.target)) +
      section("Scales of the rows", report.row_scales.empty() ? "" : scales_plot(report.row_scales)));
  html += section("Attempts", list_of_attempts(report));
  html += side_by_side(section("Time", times_table(report, page.columns.size())) +
                       section("Memory", memory_table(report)));
  html += side_by_side(section("Sparsity", page.density ? pattern_picture(*page.density) : "") +
                       section("Multigrid levels", levels_table(report)));
  return html + "</div>";
}

void write_page(const std::string& path, const Page& page) {
  OutputFile file(path);
  file.write(fmt::format(R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>spargo: {}</title>
<style>:root {{ color-scheme: light dark; background: light-dark(#fff, #161a21); }} body > div {{ margin: auto; }}</style>
{}
</html>
)",
                         escaped(page.title), as_element(page)));
  file.commit();
}

}  // namespace spargo::api
