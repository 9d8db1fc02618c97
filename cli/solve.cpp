#include "api/devices.hpp"
#include "api/page.hpp"
#include "api/report.hpp"
#include "commands.hpp"
#include "json.hpp"
#include "outputs.hpp"

#include <unistd.h>

#include <algorithm>

namespace spargo::cli {
namespace {

/// One line on a terminal, rewritten ten times a second at most, and gone afterwards.
class ProgressLine {
 public:
  ~ProgressLine() { clear(); }

  void start() { watch_ = {}; }

  void show(const Progress& progress) {
    if (watch_.seconds() < shown_at_ + 0.1) return;
    shown_at_ = watch_.seconds();
    if (progress.factored) {
      std::cerr << fmt::format("\r\033[Kfactoring, {:.0f}%, {:.1f} s", 100 * *progress.factored, shown_at_);
      return;
    }
    std::cerr << fmt::format("\r\033[Kiteration {}, residual {:.2e}, {:.1f} s", progress.iterations,
                             progress.relative_residual, shown_at_);
  }

  void clear() {
    if (std::exchange(shown_at_, 0) > 0) std::cerr << "\r\033[K";
  }

 private:
  api::Stopwatch watch_;
  double shown_at_ = 0;
};

/// A member of a report, at any depth.
template <class T>
Json json_of(const T& value) {
  if constexpr (std::is_same_v<T, std::optional<double>>) {
    return value ? Json(*value) : Json();
  } else if constexpr (api::ListOfRecords<T>) {
    Json list = Json::array();
    for (const auto& each : value) {
      Json& object = list.emplace_back();
      api::for_each_member(each, [&](const char* name, const auto& member) { object[name] = member; });
    }
    return list;
  } else {
    return value;
  }
}

Json json_of_report(const Report& report, bool with_history) {
  Json json = {{"converged", report.converged()}};
  api::for_each_member(report, [&](const char* name, const auto& member) { json[name] = json_of(member); });
  json["operator_complexity"] = report.operator_complexity();
  if (!with_history) json.erase("history");
  return json;
}

using Reports = api::Problem::Reports;

/// That of the right-hand sides, unless only a tangent has failed.
Report overall_report(const Reports& reports) {
  Report summary = api::summary_of(reports.columns);
  for (std::size_t k = 0; k < reports.tangents.size() && summary.converged(); ++k) {
    const Report& tangent = reports.tangents[k];
    if (tangent.converged()) continue;
    summary.reason = tangent.reason;
    summary.message =
        fmt::format("x converged, but tangent {} (counting from 0) did not. {}", k, tangent.message);
  }
  return summary;
}

void print_as_json(std::ostream& out, const SolveRequest& request, const api::Problem& problem,
                   const Report& summary, const Reports& reports) {
  const bool with_history = request.settings.options().history;
  Json json = json_of_report(summary, with_history);
  json.update({{"precision", request.settings.precision()},
               {"complex", problem.is_complex()},
               {"matrix", request.files.matrix},
               {"rows", problem.rows()},
               {"entries", problem.entries()},
               {"b", problem.source_of_b()},
               {"columns", Json::array()},
               {"tangents", Json::array()}});
  for (const Report& report : reports.columns)
    json["columns"].push_back(json_of_report(report, with_history));
  for (const Report& report : reports.tangents)
    json["tangents"].push_back(json_of_report(report, with_history));
  print(json, out);
}

void print_as_text(std::ostream& out, const SolveRequest& request, const std::string& description,
                   const Report& summary, const Reports& reports) {
  out << request.files.matrix << ": " << description << '\n';
  if (reports.columns.size() > 1)
    out << fmt::format("{} of {} right-hand sides converged; at worst:\n",
                       std::ranges::count_if(reports.columns, &Report::converged), reports.columns.size());
  out << summary << '\n';
  for (std::size_t k = 0; k < reports.tangents.size(); ++k) {
    const Report& tangent = reports.tangents[k];
    out << fmt::format("tangent {}: {} after {} iteration{}, relative residual {:.2e}\n", k,
                       to_string(tangent.reason), tangent.iterations, tangent.iterations == 1 ? "" : "s",
                       tangent.relative_residual);
  }
  for (const auto& [what, path] :
       {std::pair{"dx", request.dx}, {"x", request.output}, {"the report", request.page}})
    if (path && path != "-") out << what << " is in " << *path << '\n';
}

std::optional<std::string> output_path_if(const std::optional<std::string>& name) {
  return name ? std::optional(output_path(*name)) : std::nullopt;
}

}  // namespace

ExitStatus solve(const SolveRequest& request, const api::Team& team) {
  // Whatever can be refused before a long read or a long solve is refused now.
  const Settings& settings = request.settings;
  const api::Precision precision = api::parse_precision(settings.precision());
  Options options = settings.options();
  api::check(options);
  std::optional<Device> device;
  if (settings.device() != "auto") device = team.device(settings.device());
  if (request.dx && request.files.dA.empty() && !request.files.db) api::fail("--dx needs --dA or --db");
  if (team.leads()) check_outputs(request);

  ProgressLine line;
  if (isatty(STDERR_FILENO)) options.progress = [&](const Progress& progress) { line.show(progress); };
  if (request.page) options.history = true;
  api::Problem problem(request.files, options, precision, team);
  if (!device) device = team.device(api::automatic_device(problem.entries() * problem.right_hand_sides()));
  const api::Density density = request.page ? problem.density(api::squares_along_a_side) : api::Density();
  line.start();
  const Reports reports = problem.solve(*device, output_path_if(request.output), output_path_if(request.dx));
  line.clear();

  const Report summary = overall_report(reports);
  const std::string description =
      fmt::format("{0} x {0}, {1} entries, {2} {3}; b is {4}", problem.rows(), problem.entries(),
                  problem.is_complex() ? "complex" : "real", settings.precision(), problem.source_of_b());
  if (request.page && team.leads())
    api::write_page(output_path(*request.page), {.summary = summary,
                                                 .columns = reports.columns,
                                                 .title = as_utf8(request.files.matrix),
                                                 .description = as_utf8(description),
                                                 .density = &density,
                                                 .target = api::rtol_of(options, precision)});
  std::ostream& out = writes_to_standard_output(request) ? std::cerr : std::cout;
  if (request.json) {
    print_as_json(out, request, problem, summary, reports);
  } else {
    print_as_text(out, request, description, summary, reports);
  }
  return summary.converged() ? success : not_converged;
}

}  // namespace spargo::cli
