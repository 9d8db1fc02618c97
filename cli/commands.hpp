#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace spargo::cli {

enum ExitStatus { success = 0, not_converged = 1, bad_input = 2 };

/// The settings of `spargo solve` that a config file may also give. Empty means not given.
struct Settings {
  std::optional<std::string> device, method, precond, precision;
  std::optional<double> rtol, atol, omega;
  std::optional<std::int64_t> max_iters;
  std::optional<int> restart;
};

struct SolveRequest {
  std::string matrix;
  std::optional<std::string> b, x0, output, config;
  Settings settings;
  bool json = false;
};

/// Fills in, from a JSON file, the settings that are still empty.
void read_config(const std::string& path, Settings& settings);

/// The device that `auto` means for the command, for a matrix with this many entries.
std::string automatic_device(std::int64_t entries);

// Each prints to standard output, and throws spargo::Error for bad input.
ExitStatus solve(SolveRequest request);
void info(const std::string& matrix, bool json);
void convert(const std::string& matrix, const std::string& output);
void list_devices(bool json);
void tune(const std::string& device, bool reset, bool json);
void show_cache(bool json);
void clear_cache();
/// With no matrices, for a few from the gallery.
void warm_cache(const std::string& device, const std::string& precision, std::vector<std::string> matrices);

}  // namespace spargo::cli
