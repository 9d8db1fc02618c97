// This file is compiled once for each instruction set, which SPARGO_INSTRUCTION_SET names.

#include "direct/dense/factor_loops.hpp"
#include "direct/dense/solve_loops.hpp"

namespace spargo::detail::SPARGO_INSTRUCTION_SET {

template <class T>
DenseKernels<T> dense_kernels() {
  using Factoring = FactorLoops<T>;
  return {.vector_rows = Tile<T>::size,
          .strip_rows = Tile<T>::rows,
          .pack = Factoring::pack,
          .unpack = Factoring::unpack,
          .solve_strip = Factoring::solve_strip,
          .combine = Factoring::combine,
          .update = Factoring::update,
          .update_rank_one = Factoring::update_rank_one,
          .forward = forward_substitution<T>,
          .backward = backward_substitution<T>};
}

template DenseKernels<float> dense_kernels();
template DenseKernels<double> dense_kernels();
template DenseKernels<std::complex<float>> dense_kernels();
template DenseKernels<std::complex<double>> dense_kernels();

}  // namespace spargo::detail::SPARGO_INSTRUCTION_SET
