#pragma once

#include "commands.hpp"
#include "io/formats.hpp"

namespace spargo::cli {

/// What `spargo solve` reads, on the host.
struct Input {
  detail::MatrixPtr matrix;
  detail::Columns b, x0, coordinates;
  std::string b_source;
  std::vector<detail::MatrixPtr> dA = {};
  detail::Columns db = {};

  std::int64_t tangents() const { return std::max(std::ssize(dA), db.cols); }
  bool is_complex() const;
};

/// `single` refuses values that single precision cannot hold.
Input read_input(const SolveRequest& request, bool single);
/// Fills in the options that are columns of numbers. A generated problem's own coordinates serve where the
/// settings give nothing of the kind.
void read_option_files(const Settings& settings, const Input& input, Options& options);

}  // namespace spargo::cli
