#pragma once

#include <spargo/derivative.hpp>

#include "dual/node.hpp"
#include "solver/solver.hpp"

namespace spargo::detail {

/// Throws unless the solver's matrix has these entries.
void check_is_solvers(const SparseOperator* own, const SparseOperatorPtr& given);

/// −λᵢ conj(xⱼ) for each entry.
Term gradient_on(const Structure& structure, const Array& lambda, const Array& x);

struct Adjoint {
  Array lambda;
  Report report;
};

/// Solves Aᴴ λ = g for each column, and warns of each failure.
std::vector<Adjoint> solve_adjoints(const Setup& setup, const Block& of_x);

/// `count` is the number of A's tangents, and times(x) is A x for a constant x.
DualReport solve_forward(const Setup& setup, int count,
                         const std::function<DualTerm(const DualTerm& x)>& times, const DualArray& b,
                         DualArray& x);

}  // namespace spargo::detail
