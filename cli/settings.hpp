#pragma once

#include <spargo/options.hpp>

#include <string>

namespace spargo::cli {

/// The settings of `spargo solve` that both flags and a config file can give.
struct Settings {
  std::string device = "auto", method = "auto", precond = "auto", precision = "double";
  std::string smoother = "auto", symmetry = "auto";
  std::optional<std::string> coordinates, near_null_space, null_space;  ///< Files.
  Options options;

  /// The options, with the choices that are named above.
  Options parsed() const {
    Options all = options;
    all.method = parse_method(method);
    all.precond = parse_precond(precond);
    all.amg.smoother = parse_smoother(smoother);
    all.symmetry = parse_symmetry(symmetry);
    return all;
  }
};

inline constexpr const char* device_help = "auto, cpu, cuda, cuda:N, opencl or opencl:N [auto]";

/// Calls visit(name, member, placeholder, help) for each. "ilut.pivot_floor" is the flag --ilut-pivot-floor,
/// and the key "pivot_floor" in the config's object "ilut".
template <class Visit>
void for_each_setting(Settings& settings, const Visit& visit) {
  Options& options = settings.options;
  visit("device", settings.device, "D", device_help);
  visit("method", settings.method, "M", "auto, cg, bicgstab, gmres, minres, jacobi or direct [auto]");
  visit("precond", settings.precond, "P",
        "auto, none, jacobi, block-jacobi, chebyshev, ilu0, ic0, iluk, ilut, block-ilu or amg [auto]");
  visit("rtol", options.rtol, "R",
        "Stop at |b - Ax| <= max(rtol |b|, atol), with rows of every scale solved [1e-8; 1e-5 in single "
        "precision]");
  visit("atol", options.atol, "A", "[0]");
  visit("max_iters", options.max_iters, "N", "[10000 for each plan that is tried]");
  visit("restart", options.restart, "N", "GMRES's iterations between restarts, up to 1000 [30]");
  visit("omega", options.omega, "W", "The weight of method jacobi, between 0 and 2 [1]");
  visit("precision", settings.precision, "P", "single or double [double]");
  visit("null_space", settings.null_space, "FILE",
        "Vectors that the matrix maps to zero, or the word constant");
  visit("symmetry", settings.symmetry, "S",
        "auto, general, symmetric or hermitian; a false one is refused [auto]");
  visit("history", options.history, "", "Add each iteration's residual to the JSON report");

  const auto blocks = [&](const std::string& name, auto& group, const char* help) {
    visit(name + ".size", group.size, "N", help);
    visit(name + ".offsets", group.offsets, "0,N,...", "Or the rows at which blocks start, and then the end");
  };
  const auto sweeps = [&](const std::string& name, auto& group) {
    visit(name + ".sweeps", group.sweeps, "N", "Jacobi sweeps for each triangular solve [0: solve exactly]");
  };
  const auto factors = [&](const std::string& name, auto& group) {
    visit(name + ".multicolour", group.multicolour, "", "Order the rows by colour");
    sweeps(name, group);
  };
  blocks("block_jacobi", options.block_jacobi, "Rows in a block, up to 32 [a node's unknowns, else 4]");
  visit("chebyshev.degree", options.chebyshev.degree, "N", "Products with A in one use [4]");
  visit("chebyshev.lowest", options.chebyshev.lowest, "L", "The least eigenvalue to fit [highest / 30]");
  visit("chebyshev.highest", options.chebyshev.highest, "L",
        "The largest eigenvalue of A over its diagonal [estimated]");
  factors("ilu0", options.ilu0);
  factors("ic0", options.ic0);
  visit("iluk.levels", options.iluk.levels, "K", "Levels of fill [1]");
  factors("iluk", options.iluk);
  visit("ilut.drop", options.ilut.drop, "T", "Drop entries under this share of their row's largest [1e-5]");
  visit("ilut.fill", options.ilut.fill, "F", "Keep at most this many times the entries of A [10]");
  visit("ilut.scale", options.ilut.scale, "", "Scale rows and columns [on; --ilut-scale=false]");
  visit("ilut.match", options.ilut.match, "", "Move large entries to the diagonal [on]");
  visit("ilut.reorder", options.ilut.reorder, "", "Order the rows for little fill [on]");
  visit("ilut.pivot_floor", options.ilut.pivot_floor, "T",
        "Raise pivots to this share of their row's largest [1e-4]");
  sweeps("ilut", options.ilut);
  blocks("block_ilu", options.block_ilu, "Rows in a block [a 64th of all, at least 256]");
  visit("block_ilu.levels", options.block_ilu.levels, "K", "Levels of fill [0]");
  factors("block_ilu", options.block_ilu);
  visit("amg.block_size", options.amg.block_size, "N",
        "The rows of a node [from the coordinates or the pattern]");
  visit("amg.coordinates", settings.coordinates, "FILE",
        "For elasticity: a row for each node, a column for each axis");
  visit("amg.near_null_space", settings.near_null_space, "FILE",
        "Vectors that the matrix nearly maps to zero [constants]");
  visit("amg.strength", options.amg.strength, "T",
        "The share of its row's strongest that an entry needs to count [0.25; 0.5 if not Hermitian]");
  visit("amg.smoother", settings.smoother, "S", "auto, chebyshev or l1-jacobi [auto]");
  visit("amg.steps", options.amg.steps, "N", "Of the smoother, before and after the coarse correction [2]");
  visit("amg.coarse_size", options.amg.coarse_size, "N", "Invert a level of at most this many rows [128]");
  visit("amg.single_precision", options.amg.single_precision, "",
        "Store the levels so where their range allows [on]");
}

/// The defaults, with what a JSON file changes.
Settings read_config(const std::string& path);

}  // namespace spargo::cli
