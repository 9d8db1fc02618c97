#pragma once

// Each preconditioner's own options. They apply wherever it is used, by name or by the library's choice.

#include <cstdint>
#include <optional>
#include <vector>

namespace spargo {

struct BlockJacobiOptions {
  /// Rows in a block, from 1 to 32. By default the unknowns of a node, where the pattern shows them; else 4.
  std::optional<std::int64_t> size = std::nullopt;
  /// Instead of a size: block k has the rows from offsets[k] up to offsets[k + 1].
  std::vector<std::int64_t> offsets = {};
};

/// A polynomial in D⁻¹A, with D the diagonal, that is fitted to the eigenvalues from `lowest` to `highest`.
struct ChebyshevOptions {
  int degree = 4;                                ///< The products with A in one use, from 1 to 100.
  std::optional<double> lowest = std::nullopt;   ///< By default a 30th of the highest.
  std::optional<double> highest = std::nullopt;  ///< By default estimated.
};

struct Ilu0Options {
  /// Orders the rows by colour. A use then takes few steps on a GPU, and the solve takes more iterations.
  bool multicolour = false;
  /// From 1 to 100: that many Jacobi sweeps stand in for each triangular solve.
  int sweeps = 0;
};

/// These are as for ILU(0).
struct Ic0Options {
  bool multicolour = false;
  int sweeps = 0;
};

struct IlukOptions {
  int levels = 1;  ///< Of fill, from 0 to 100.
  bool multicolour = false;
  int sweeps = 0;
};

struct IlutOptions {
  /// Entries under this share of their row's largest are dropped. It is raised where `fill` demands that.
  double drop = 1e-5;
  double fill = 10;     ///< The factors have at most this many times the entries of A; 1 or more.
  bool scale = true;    ///< Scales rows and columns so that their largest entries are 1.
  bool match = true;    ///< Moves large entries to the diagonal.
  bool reorder = true;  ///< Takes the rows in an order that leaves little fill.
  /// A pivot under this share of its row's largest entry is raised to that.
  double pivot_floor = 1e-4;
  int sweeps = 0;
};

/// ILU(k) of each diagonal block on its own.
struct BlockIluOptions {
  /// Rows in a block. By default a 64th of all, and at least 256.
  std::optional<std::int64_t> size = std::nullopt;
  /// Instead of a size: block k has the rows from offsets[k] up to offsets[k + 1].
  std::vector<std::int64_t> offsets = {};
  int levels = 0;
  bool multicolour = false;
  int sweeps = 0;
};

}  // namespace spargo
