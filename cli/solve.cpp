#include <spargo/spargo.hpp>

#include "commands.hpp"
#include "core/log.hpp"
#include "core/stopwatch.hpp"
#include "input.hpp"
#include "json.hpp"
#include "outputs.hpp"
#include "page.hpp"
#include "solver/setup.hpp"

#include <unistd.h>

#include <algorithm>

namespace spargo::cli {
namespace {

using detail::Access, detail::Columns, detail::fail;

/// One line on a terminal, rewritten ten times a second at most, and gone afterwards.
class ProgressLine {
 public:
  ~ProgressLine() { clear(); }

  void show(const Progress& progress) {
    if (watch_.seconds() < shown_at_ + 0.1) return;
    shown_at_ = watch_.seconds();
    std::cerr << fmt::format("\r\033[Kiteration {}, residual {:.2e}, {:.1f} s", progress.iterations,
                             progress.relative_residual, shown_at_);
  }

  void clear() {
    if (std::exchange(shown_at_, 0) > 0) std::cerr << "\r\033[K";
  }

 private:
  detail::Stopwatch watch_;
  double shown_at_ = 0;
};

/// One for each right-hand side, and one for each tangent.
struct Reports {
  std::vector<Report> columns, tangents = {};
};

/// It uses up the input's matrices, so that no copy of them stays.
template <class T>
Reports solve_as(const Device& device, Input& input, const Options& options, const SolveRequest& request,
                 const Team& team) {
  const auto& queue = Access::queue(device);
  const auto on_device = [&](const Columns& given, std::int64_t cols) {
    auto made = given.cols == 0
                    ? DenseMatrix<T>(device, input.own().size(), cols)
                    : Access::make<DenseMatrix<T>>(detail::Block{
                          sent_to(given.values, queue, detail::type_of<T>), given.rows, given.cols});
    Access::inner(made).row_split = input.split;
    return made;
  };
  const auto joined = [&](detail::MatrixPtr& rows) {
    rows = sent_to(*rows, queue, detail::type_of<T>);
    detail::OperatorPtr whole = team.joined(std::move(rows), input.split);
    detail::host_queue()->context().pool().trim();
    return whole;
  };
  const Solver<T> solver(Access::make<Operator<T>>(joined(input.matrix)), options);
  const DenseMatrix<T> b = on_device(input.b, input.b.cols);
  DenseMatrix<T> x = on_device(input.x0, b.cols());
  Reports reports{solver.solve(b, x)};
  if (request.output) team.write(output_path(*request.output), Access::inner(x));
  if (input.tangents() == 0) return reports;

  // A dx = db − dA x, where each dA has a pattern of its own.
  DenseMatrix<T> dx = on_device({}, input.tangents()), sides = on_device(input.db, input.tangents());
  for (std::int64_t k = 0; k < std::ssize(input.dA); ++k)
    sides.column(k) -= Access::make<Expression<T>>(
        joined(input.dA[k])->formula(Mode::plain, column_of(Access::inner(x), 0)));
  reports.tangents = solver.solve(sides, dx);
  if (request.dx) team.write(output_path(*request.dx), Access::inner(dx));
  return reports;
}

Json json_of(const Report& report, bool with_history) {
  Json json = {{"converged", report.converged()},
               {"reason", to_string(report.reason)},
               {"message", report.message},
               {"iterations", report.iterations},
               {"residual", report.residual},
               {"relative_residual", report.relative_residual},
               {"setup_seconds", report.setup_seconds},
               {"solve_seconds", report.solve_seconds},
               {"method", to_string(report.method)},
               {"precond", to_string(report.precond)},
               {"device", report.device},
               {"shift", report.shift},
               {"operator_complexity", report.operator_complexity()},
               {"error_estimate", report.error_estimate ? Json(*report.error_estimate) : Json()},
               {"warning", report.warning},
               {"at_precision", report.at_precision},
               {"levels", Json::array()},
               {"attempts", Json::array()}};
  for (const LevelSize& level : report.levels)
    json["levels"].push_back({{"rows", level.rows}, {"entries", level.entries}});
  for (const Attempt& attempt : report.attempts)
    json["attempts"].push_back({{"method", to_string(attempt.method)},
                                {"precond", to_string(attempt.precond)},
                                {"why", attempt.why},
                                {"reason", to_string(attempt.reason)},
                                {"note", attempt.note},
                                {"iterations", attempt.iterations},
                                {"relative_residual", attempt.relative_residual}});
  if (with_history) json["history"] = report.history;
  return json;
}

}  // namespace

void Team::write(const std::string& path, const detail::Block& columns) const {
  write_in_parts(path, columns.rows, columns.cols, columns.values.type, [&](const auto& write) {
    for (std::int64_t j = 0; j < columns.cols; ++j) write(column_of(columns, j));
  });
}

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
    summary.at_precision &= report.converged() || report.at_precision;
    if (summary.warning.empty()) summary.warning = report.warning;
    if (summary.message.empty()) summary.message = report.message;
  }
  return summary;
}

// Starting a GPU takes about as long as the CPU needs for a thousand iterations at this size.
std::string automatic_device(std::int64_t entries) {
  constexpr std::int64_t least_for_gpu = 2'000'000;
  const std::string chosen = detail::environment("SPARGO_DEVICE");
  return entries < least_for_gpu && (chosen.empty() || chosen == "auto") ? "cpu" : "auto";
}

ExitStatus solve(const SolveRequest& request, const Team& team) {
  const Settings& settings = request.settings;
  const std::string& precision = settings.precision;
  if (precision != "single" && precision != "double")
    fail("there is no precision '{}'; choose from single, double", precision);
  Options options = settings.parsed();
  options.history |= request.page.has_value();
  // Whatever can be refused before a long read or a long solve is refused now.
  detail::check_options(options);
  std::optional<Device> device;
  if (settings.device != "auto") device = team.device(settings.device);
  if (request.dx && request.dA.empty() && !request.db) fail("--dx needs --dA or --db");
  if (team.leads()) check_outputs(request);

  const bool single = precision == "single";
  Input input = read_input(request, single, team);
  read_option_files(settings, input, options);
  const std::int64_t rows = input.rows, entries = sum_over_ranks(input.split, input.matrix->entries());
  if (!device) device = team.device(automatic_device(entries * input.b.cols));
  const bool complex = input.is_complex();
  std::optional<Density> density;
  if (request.page) team.add_up(density.emplace(*input.matrix->structure(), input.own().first).count);

  ProgressLine line;
  if (isatty(STDERR_FILENO)) options.progress = [&](const Progress& progress) { line.show(progress); };
  const auto solve_all = complex ? (single ? solve_as<std::complex<float>> : solve_as<std::complex<double>>)
                                 : (single ? solve_as<float> : solve_as<double>);
  const Reports all = solve_all(*device, input, options, request, team);
  const std::vector<Report>& reports = all.columns;
  line.clear();

  Report summary = summary_of(reports);
  for (std::size_t k = 0; k < all.tangents.size() && summary.converged(); ++k) {
    summary.reason = all.tangents[k].reason;
    if (!summary.converged())
      summary.message = fmt::format("x converged, but tangent {} (counting from 0) did not. {}", k,
                                    all.tangents[k].message);
  }
  const std::string description = fmt::format("{} x {}, {} entries, {} {}; b is {}", rows, rows, entries,
                                              complex ? "complex" : "real", precision, input.b_source);
  if (request.page && team.leads())
    write_page(output_path(*request.page),
               {request.matrix, description, *density, summary, reports,
                detail::rtol_for(options, single ? detail::Type::f32 : detail::Type::f64)});
  std::ostream& out = writes_to_standard_output(request) ? std::cerr : std::cout;
  if (request.json) {
    Json json = json_of(summary, settings.options.history);
    json.update({{"precision", precision},
                 {"complex", complex},
                 {"matrix", request.matrix},
                 {"rows", rows},
                 {"entries", entries},
                 {"b", input.b_source},
                 {"columns", Json::array()},
                 {"tangents", Json::array()}});
    for (const Report& report : all.tangents)
      json["tangents"].push_back(json_of(report, settings.options.history));
    for (const Report& report : reports) json["columns"].push_back(json_of(report, settings.options.history));
    print(json, out);
  } else {
    out << request.matrix << ": " << description << '\n';
    if (reports.size() > 1)
      out << fmt::format("{} of {} right-hand sides converged; at worst:\n",
                         std::count_if(reports.begin(), reports.end(), std::mem_fn(&Report::converged)),
                         reports.size());
    out << summary << '\n';
    for (std::size_t k = 0; k < all.tangents.size(); ++k)
      out << fmt::format("tangent {}: {} after {} iteration{}, relative residual {:.2e}\n", k,
                         to_string(all.tangents[k].reason), all.tangents[k].iterations,
                         all.tangents[k].iterations == 1 ? "" : "s", all.tangents[k].relative_residual);
    for (const auto& [what, path] :
         {std::pair{"dx", request.dx}, {"x", request.output}, {"the report", request.page}})
      if (path && path != "-") out << what << " is in " << *path << '\n';
  }
  return summary.converged() ? success : not_converged;
}

}  // namespace spargo::cli
