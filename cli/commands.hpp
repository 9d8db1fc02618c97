#pragma once

#include <spargo/report.hpp>

#include "api/problem.hpp"
#include "settings.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace spargo::cli {

enum ExitStatus { success = 0, not_converged = 1, bad_input = 2 };

struct SolveRequest {
  api::ProblemFiles files;
  std::optional<std::string> output, config, page, dx;
  Settings settings;
  bool json = false;
};

/// Parses a command line, and carries it out. With a team of ranks, `solve` is the only command.
int run(int argc, char** argv, const api::Team* ranks);
/// The status of the work, or else that of its error, which it prints.
int reporting_errors(const std::function<int()>& work);

// Each prints to standard output, and throws spargo::Error for bad input.
ExitStatus solve(const SolveRequest& request, const api::Team& team);
void info(const std::string& matrix, bool json);
void convert(const std::string& matrix, const std::string& output);
void list_devices(bool json);
void tune(const std::string& device, bool reset, bool json);
void show_cache(bool json);
/// With no matrices, for a few from the gallery.
void warm_cache(const std::string& device, const std::string& precision, std::vector<std::string> matrices);

}  // namespace spargo::cli
