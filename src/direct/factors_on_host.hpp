#pragma once

#include "direct/factor_set.hpp"
#include "direct/strategy.hpp"

namespace spargo::detail {

/// The matrix is on the host, in double precision. `old` may be null or on a device. Otherwise as `factor`.
FactorSetPtr factor_on_host(const MatrixPtr& matrix, const FactorTask& task, Care care, const FactorSet* old);
FactorCost cost_on_host(const Matrix& matrix, const FactorTask& task);

/// For a matrix on the host, with values of that type, which must outlive the result.
template <class W>
HostMatrix<W> arrays_of(const Matrix& matrix) {
  return {graph_of(*matrix.structure()), buffer_of<W>(matrix.values()).data()};
}

/// L, D and U.
template <class W>
std::array<MatrixPtr, 3> as_matrices(const FactorMatrices<W>& all) {
  const auto matrix_from = [](const HostCsr<W>& csr) {
    return std::make_shared<Matrix>(structure_from(csr.pattern, host_queue()),
                                    as_array(Buffer<W>::from_host(host_queue(), csr.values)));
  };
  return {matrix_from(all.lower), matrix_from(all.diagonal),
          matrix_from(all.upper_transposed)->in_mode(Mode::transposed)};
}

}  // namespace spargo::detail
