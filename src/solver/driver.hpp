#pragma once

#include "solver/setup.hpp"

namespace spargo::detail {

/// Solves for a block of columns on x's queue, and gives a report for each. x holds the first guesses, has
/// the right shape, and does not overlap b.
/// `shares_of_atol` is empty, or has a factor for each column.
std::vector<Report> solve(const Setup& setup, Mode mode, const Block& b, const Block& x,
                          std::span<const double> shares_of_atol = {});
/// The same for one vector, which may be any view.
Report solve(const Setup& setup, Mode mode, const Array& b, const Array& x);
/// For an inner solver, which has no use for advice or warnings.
void solve_with_no_report(const Setup& setup, Mode mode, const Block& b, const Block& x);

/// For right-hand sides that are derivatives, from column `first` on. Their scale is not that of b, so atol
/// may be above all of one. These shares hold it to the relative tolerance.
std::vector<double> shares_for_derivatives(const Setup& setup, const Block& sides, offset_t first = 0);

/// For a solve whose result is passed on as `what`, such as "a gradient", whether it converged or not.
void warn_if_failed(const Setup& setup, const Report& report, std::string_view what);

}  // namespace spargo::detail
