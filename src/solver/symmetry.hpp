#pragma once

#include <spargo/options.hpp>

#include "sparse/sparse_operator.hpp"

namespace spargo::detail {

/// Whether the options let the matrix count as Hermitian, and it is.
inline bool counts_as_hermitian(const SparseOperator& matrix, Symmetry declared) {
  return declared != Symmetry::general && matrix.is_hermitian();
}

/// The same for a complex matrix that equals its transpose.
inline bool counts_as_complex_symmetric(const SparseOperator& matrix, Symmetry declared) {
  return declared != Symmetry::general && is_complex(matrix.type()) &&
         matrix.match_with(Mode::transposed) != Match::none;
}

/// Whether the declaration says that an operator of that type is Hermitian.
inline bool declares_hermitian(Symmetry declared, Type type) {
  return declared == Symmetry::hermitian || (declared == Symmetry::symmetric && !is_complex(type));
}

/// Throws where the matrix lacks the declared symmetry. An operator is probed with two products.
void check_symmetry(const LinearOperator& matrix, Symmetry declared);

}  // namespace spargo::detail
