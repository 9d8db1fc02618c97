#include <spargo/types.hpp>

#include "api/cache.hpp"
#include "commands.hpp"
#include "flags.hpp"

#include <CLI/CLI.hpp>

#include <iostream>

namespace spargo::cli {
namespace {

constexpr const char* matrix_help =
    "A Matrix Market, Harwell-Boeing, Rutherford-Boeing, SciPy .npz or PETSc binary file, gzipped or not, "
    "or a generated problem such as gallery:poisson3d:100";

SettingFlags add_solve_options(CLI::App& command, SolveRequest& request, std::span<char* const> words) {
  const auto add = [&](const char* flag, auto& target, const char* value, const char* help) {
    command.add_option(flag, target, help)->type_name(value);
  };
  command.add_option("MATRIX", request.files.matrix, matrix_help)->required()->type_name("");
  add("-b", request.files.b, "FILE",
      "Right-hand sides: Matrix Market, .npy, PETSc or columns of text [the matrix file's own, else ones]");
  add("-o", request.output, "FILE",
      "Write the solution as a Matrix Market array, or as .npy; - is standard output");
  add("--x0", request.files.x0, "FILE", "First guess [zero]");
  command
      .add_option("--dA", request.files.dA, "A derivative of the matrix; repeat it for each tangent [zero]")
      ->type_name("FILE")
      ->allow_extra_args(false);
  add("--db", request.files.db, "FILE", "Derivatives of b, a column for each tangent [zero]");
  add("--dx", request.dx, "FILE", "Write the derivatives of the solution, a column for each tangent");
  SettingFlags flags(command, words);
  add("--report", request.page, "FILE",
      "Write an HTML page with the pattern, the convergence and the choices");
  add("--config", request.config, "FILE",
      "A JSON object of these settings, such as {\"max_iters\": 500}; flags win");
  command.add_flag("--json", request.json, "Print the report as one JSON object");
  command.footer("Exit status: 0 converged, 1 not converged, 2 bad input, bad usage or no such device.");
  return flags;
}

}  // namespace

int run(int argc, char** argv, const api::Team* ranks) {
  CLI::App app(ranks ? "Solves sparse linear systems on MPI ranks."
                     : "Solves sparse linear systems on NVIDIA GPUs, OpenCL devices and CPU threads.",
               ranks ? "spargo-mpi" : "spargo");
  app.set_version_flag("--version", std::string("spargo ") + spargo::version());
  app.require_subcommand(0, 1);
  app.footer("Try: " + std::string(ranks ? "mpirun -n 2 spargo-mpi" : "spargo") +
             " solve gallery:poisson3d:50");

  SolveRequest request;
  CLI::App* solve_command = app.add_subcommand("solve", "Solve A x = b");
  const SettingFlags flags = add_solve_options(*solve_command, request, {argv, argv + argc});

  std::string matrix, output;
  bool json = false;
  CLI::App* info_command = app.add_subcommand("info", "Describe a matrix, and what solve would pick for it");
  info_command->add_option("MATRIX", matrix, matrix_help)->required()->type_name("");
  info_command->add_flag("--json", json, "Print one JSON object");
  CLI::App* convert_command =
      app.add_subcommand("convert", "Write a matrix as general coordinate Matrix Market");
  convert_command->add_option("MATRIX", matrix, matrix_help)->required()->type_name("");
  convert_command->add_option("OUT", output, "The file to write; gzipped where it ends in .gz")
      ->required()
      ->type_name("");
  CLI::App* devices_command =
      app.add_subcommand("devices", "List the devices, and why a back end is missing");
  devices_command->add_flag("--json", json, "Print one JSON list");

  std::string device = "auto", precision = "double";
  bool reset = false;
  CLI::App* tune_command =
      app.add_subcommand("tune", "Measure launch parameters for a device, and store the best");
  tune_command->add_option("--device", device, device_help)->type_name("D");
  tune_command->add_flag("--reset", reset, "Go back to the defaults, and measure nothing");
  tune_command->add_flag("--json", json, "Print one JSON object");

  std::vector<std::string> matrices;
  CLI::App* cache_command = app.add_subcommand("cache", "Show, warm or clear the cache of compiled kernels");
  cache_command->require_subcommand(0, 1);
  CLI::App* show_command =
      cache_command->add_subcommand("show", "Its folder and size, which the others print too");
  CLI::App* warm_command =
      cache_command->add_subcommand("warm", "Compile what solves with these matrices need");
  warm_command->add_option("MATRIX", matrices, "As for solve [a few from the gallery]")->type_name("");
  warm_command->add_option("--device", device, device_help)->type_name("D");
  warm_command->add_option("--precision", precision, "single or double [double]")
      ->type_name("P")
      ->check(CLI::IsMember({"single", "double"}).description(""));
  CLI::App* clear_command =
      cache_command->add_subcommand("clear", "Remove the compiled kernels; what tune stored stays");
  for (CLI::App* command : {cache_command, show_command, warm_command, clear_command})
    command->add_flag("--json", json, "Print one JSON object");

  for (CLI::App* command : {info_command, convert_command, devices_command, tune_command, cache_command})
    if (ranks) command->disabled()->group("");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? success : bad_input;
  }
  if (*solve_command) {
    const api::Team alone;
    const api::Team& team = ranks ? *ranks : alone;
    if (request.config) {
      team.check_source(*request.config);
      request.settings = read_config(*request.config);
    }
    flags.apply_to(request.settings);
    request.files.options = request.settings.column_files();
    return solve(request, team);
  }
  if (*info_command) info(matrix, json);
  if (*convert_command) convert(matrix, output);
  if (*devices_command) list_devices(json);
  if (*tune_command) tune(device, reset, json);
  if (*warm_command) warm_cache(device, precision, matrices);
  if (*clear_command) api::clear_cache();
  if (*cache_command) show_cache(json);
  if (!app.get_subcommands().empty()) return success;
  std::cerr << app.help();
  return bad_input;
}

int reporting_errors(const std::function<int()>& work) {
  try {
    const int status = work();
    if (std::cout.flush()) return status;
    std::cerr << "spargo: cannot write to standard output\n";
  } catch (const std::bad_alloc&) {
    std::cerr << "spargo: the host is out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "spargo: " << error.what() << '\n';
  }
  return bad_input;
}

}  // namespace spargo::cli
