#pragma once

#include "commands.hpp"

namespace spargo::cli {

/// The file that an output's name stands for: "-" is standard output.
std::string output_path(const std::string& name);

/// Throws where an output could not be written, or would replace another or an input; x0 may be replaced.
void check_outputs(const SolveRequest& request);

/// Whether an output takes standard output, so that the report has to go to standard error.
bool writes_to_standard_output(const SolveRequest& request);

}  // namespace spargo::cli
