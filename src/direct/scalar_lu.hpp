#pragma once

#include "direct/block_order.hpp"
#include "direct/host_factors.hpp"

namespace spargo::detail {

/// LU an entry at a time, for factors too sparse for fronts to pay. Null where a pivot may be rounding error,
/// or where pivoting causes far more fill than was predicted. For Cholesky it keeps to the diagonal, and is
/// null where a pivot is not positive.
template <class W>
std::shared_ptr<const DirectFactors<W>> factor_by_entries(const HostMatrix<W>& matrix, const Scales& scales,
                                                          const std::shared_ptr<const BlockOrder>& order,
                                                          Factor kind);

/// New values on the pivots and the pattern of `old`, or else on new pivots. Null as above, and where `old`
/// was made in another way.
template <class W>
std::shared_ptr<const DirectFactors<W>> refactor_by_entries(const HostMatrix<W>& matrix, const Scales& scales,
                                                            const DirectFactors<W>& old);

}  // namespace spargo::detail
