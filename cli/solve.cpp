#include <spargo/spargo.hpp>

#include "commands.hpp"
#include "core/log.hpp"
#include "core/stopwatch.hpp"
#include "io/formats.hpp"
#include "io/output_file.hpp"
#include "json.hpp"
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

struct Input {
  detail::MatrixPtr matrix;
  Columns b, x0, coordinates;
  std::string b_source;
};

/// One row of the right length counts as a column.
Columns read_columns(const std::string& path, std::int64_t rows, const detail::ReadLimits& limits) {
  Columns columns = detail::load_columns(path, limits);
  if (columns.rows == 1 && columns.cols == rows) std::swap(columns.rows, columns.cols);
  if (columns.rows != rows) fail("{}: it has {} rows, and the matrix has {}", path, columns.rows, rows);
  if (columns.cols == 0) fail("{}: it has no columns", path);
  return columns;
}

Input read_input(const SolveRequest& request, bool single) {
  const detail::ReadLimits limits{detail::largest_of(single ? detail::Type::f32 : detail::Type::f64)};
  const detail::Problem problem = detail::load_problem(request.matrix, limits);
  const std::int64_t rows = problem.matrix->rows();
  if (rows != problem.matrix->cols())
    fail("{}: the matrix is {} x {}, and only a square one can be solved", request.matrix, rows,
         problem.matrix->cols());
  Input input{problem.matrix, problem.right_sides, {}, problem.coordinates, "the matrix file's own"};
  if (request.b) {
    input.b = read_columns(*request.b, rows, limits);
    input.b_source = *request.b;
  } else if (input.b.cols == 0) {
    const Vector<double> ones(Device("cpu"), rows, 1.0);
    input.b = {Access::inner(ones), rows, 1};
    input.b_source = "all ones";
  }
  if (request.x0) input.x0 = read_columns(*request.x0, rows, limits);
  if (request.x0 && input.x0.cols != input.b.cols)
    fail("{}: it has {} columns, and b has {}", *request.x0, input.x0.cols, input.b.cols);
  return input;
}

ColumnSet as_option(const Columns& columns) {
  const detail::Block block{columns.values, columns.rows, columns.cols};
  if (is_complex(columns.values.type)) return Access::make<DenseMatrix<std::complex<double>>>(block);
  return Access::make<DenseMatrix<double>>(block);
}

/// A generated problem's own coordinates serve where the settings give nothing of the kind.
void read_option_files(const Settings& settings, const Input& input, Options& options) {
  const std::int64_t rows = input.matrix->rows();
  if (settings.null_space == "constant") {
    options.null_space = Vector<double>(Device("cpu"), rows, 1.0);
  } else if (settings.null_space) {
    options.null_space = as_option(read_columns(*settings.null_space, rows, {}));
  }
  if (settings.near_null_space)
    options.amg.near_null_space = as_option(read_columns(*settings.near_null_space, rows, {}));
  if (settings.coordinates) {
    options.amg.coordinates = as_option(detail::load_columns(*settings.coordinates, {}));
  } else if (input.coordinates.cols > 0 && !settings.near_null_space && !options.amg.block_size) {
    options.amg.coordinates = as_option(input.coordinates);
  }
}

template <class T>
std::vector<Report> solve_as(const Device& device, Input& input, const Options& options,
                             const std::optional<std::string>& output) {
  const auto& queue = Access::queue(device);
  const auto on_device = [&](const Columns& columns) {
    return Access::make<DenseMatrix<T>>(
        detail::Block{sent_to(columns.values, queue, detail::type_of<T>), columns.rows, columns.cols});
  };
  const auto matrix = Access::make<SparseMatrix<T>>(sent_to(*input.matrix, queue, detail::type_of<T>));
  const DenseMatrix<T> b = on_device(input.b);
  DenseMatrix<T> x = input.x0.cols > 0 ? on_device(input.x0) : DenseMatrix<T>(device, b.rows(), b.cols());
  std::vector<Report> reports = Solver<T>(matrix, options).solve(b, x);
  if (output) write_dense(*output, x);
  return reports;
}

/// All columns as one: the first failure's reason, the most iterations, the worst residuals, the total time.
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
  }
  return summary;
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

// Starting a GPU takes about as long as the CPU needs for a thousand iterations at this size.
std::string automatic_device(std::int64_t entries) {
  constexpr std::int64_t least_for_gpu = 2'000'000;
  const std::string chosen = detail::environment("SPARGO_DEVICE");
  return entries < least_for_gpu && (chosen.empty() || chosen == "auto") ? "cpu" : "auto";
}

ExitStatus solve(const SolveRequest& request) {
  const Settings& settings = request.settings;
  const std::string& precision = settings.precision;
  if (precision != "single" && precision != "double")
    fail("there is no precision '{}'; choose from single, double", precision);
  Options options = settings.options;
  options.method = parse_method(settings.method);
  options.precond = parse_precond(settings.precond);
  options.amg.smoother = parse_smoother(settings.smoother);
  options.history |= request.page.has_value();
  // Whatever can be refused before a long read or a long solve is refused now.
  detail::check_options(options);
  std::optional<Device> device;
  if (settings.device != "auto") device.emplace(settings.device);
  for (const auto& path : {request.output, request.page})
    if (path) detail::OutputFile::check(*path);

  const bool single = precision == "single";
  Input input = read_input(request, single);
  read_option_files(settings, input, options);
  const std::int64_t rows = input.matrix->rows(), entries = input.matrix->values().size;
  if (!device) device.emplace(automatic_device(entries * input.b.cols));
  const bool complex =
      is_complex(input.matrix->type()) || is_complex(input.b.values.type) || is_complex(input.x0.values.type);

  ProgressLine line;
  if (isatty(STDERR_FILENO)) options.progress = [&](const Progress& progress) { line.show(progress); };
  const auto run = complex ? (single ? solve_as<std::complex<float>> : solve_as<std::complex<double>>)
                           : (single ? solve_as<float> : solve_as<double>);
  const std::vector<Report> reports = run(*device, input, options, request.output);
  line.clear();

  const Report summary = summary_of(reports);
  const std::string description = fmt::format("{} x {}, {} entries, {} {}; b is {}", rows, rows, entries,
                                              complex ? "complex" : "real", precision, input.b_source);
  if (request.page)
    write_page(*request.page, {request.matrix, description, *input.matrix->structure(), summary, reports,
                               detail::rtol_for(options, single ? detail::Type::f32 : detail::Type::f64)});
  if (request.json) {
    Json json = json_of(summary, settings.options.history);
    json.update({{"precision", precision},
                 {"complex", complex},
                 {"matrix", request.matrix},
                 {"rows", rows},
                 {"entries", entries},
                 {"b", input.b_source},
                 {"columns", Json::array()}});
    for (const Report& report : reports) json["columns"].push_back(json_of(report, settings.options.history));
    print(json);
  } else {
    std::cout << request.matrix << ": " << description << '\n';
    if (reports.size() > 1)
      std::cout << fmt::format("{} of {} right-hand sides converged; at worst:\n",
                               std::count_if(reports.begin(), reports.end(), std::mem_fn(&Report::converged)),
                               reports.size());
    std::cout << summary << '\n';
    if (request.output) std::cout << "x is in " << *request.output << '\n';
    if (request.page) std::cout << "the report is in " << *request.page << '\n';
  }
  return summary.converged() ? success : not_converged;
}

}  // namespace spargo::cli
