#pragma once

#include "commands.hpp"
#include "io/formats.hpp"

namespace spargo::cli {

/// What `spargo solve` reads, on the host: this process's rows of each.
struct Input {
  std::int64_t rows = 0;  ///< Of the whole.
  detail::SplitPtr split = nullptr;
  detail::MatrixPtr matrix = nullptr;
  detail::Columns b = {}, x0 = {}, coordinates = {};
  std::string b_source = "the matrix file's own";
  std::vector<detail::MatrixPtr> dA = {};
  detail::Columns db = {};

  std::int64_t tangents() const { return std::max(std::ssize(dA), db.cols); }
  bool is_complex() const;
  detail::RowRange own() const { return split ? own_range(*split) : detail::RowRange{0, rows}; }
};

/// `single` refuses values that single precision cannot hold.
Input read_input(const SolveRequest& request, bool single, const Team& team);
/// Fills in the options that are columns of numbers. A generated problem's own coordinates serve where the
/// settings give nothing of the kind.
void read_option_files(const Settings& settings, const Input& input, Options& options);

}  // namespace spargo::cli
