#pragma once

// Incomplete LU on a pattern that is fixed beforehand. ILU(0), IC(0), ILU(k) and block ILU differ only in
// that pattern.

#include "precond/factor_pattern.hpp"
#include "precond/factors.hpp"

namespace spargo::detail {

class IncompleteLu {
 public:
  /// The symbolic step. The factors get the positions of `pattern`, the diagonal, and that many levels of
  /// fill.
  IncompleteLu(MatrixPtr pattern, bool multicolour, int levels);

  /// The numeric step, for A + shift × diag(A). It runs on the device, in the order of a lower triangular
  /// solve.
  Factors factor(const Matrix& matrix, double shift = 0) const;

  /// For a Report. It is empty where there is no fill.
  std::string note_on_fill(const Matrix& matrix) const;

 private:
  FactorPattern pattern_;
  int levels_;
};

Option multicolour_option(bool& multicolour);
Option levels_option(int& levels);

}  // namespace spargo::detail
