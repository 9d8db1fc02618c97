#pragma once

// The smoothed prolongator for one unknown and one mode, straight from the matrix's short rows. It is the
// product of filtered_smoother and the tentative prolongator, neither of which is stored.

#include "precond/amg/prolongator.hpp"

namespace spargo::detail {

/// A row's work is about the square of its length.
inline constexpr int longest_row_to_merge = 256;

StructurePtr scalar_prolongator_structure(const Structure& matrix, const Aggregates& aggregates,
                                          const NearNullSpace& fine);

/// `inverse` is D⁻¹.
Tentative scalar_prolongator(const StructurePtr& structure, const Matrix& matrix,
                             const Aggregates& aggregates, const Array& inverse, double omega,
                             const NearNullSpace& fine);

/// Its values, from the norm of the mode on each aggregate. Of the aggregates it needs `of_node` and
/// `is_strong`.
Array smoothed_mode(const Structure& structure, const Matrix& matrix, const Aggregates& aggregates,
                    const Array& inverse, double omega, const Array& mode, const Array& norms);

}  // namespace spargo::detail
