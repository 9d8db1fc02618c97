#pragma once

#include "precond/preconditioner.hpp"

namespace spargo::detail {

/// L U as one matrix, which holds U and, below it, an L with ones on its diagonal. With orders, entry (i, j)
/// of L U stands for entry (row_order[i], column_order[j]) of A.
struct Factors {
  MatrixPtr lu;
  Buffer<index_t> row_order = {}, column_order = {};
};

/// Over the pivots: those that cannot be divided by.
Term is_unusable_pivot(const Array& pivots);

/// The two triangular solves, or with `sweeps` that many Jacobi sweeps for each. Fails at an unusable pivot.
Preconditioner inverse_of_factors(const Factors& factors, int sweeps, std::string note = {});

Option sweeps_option(int& sweeps);

}  // namespace spargo::detail
