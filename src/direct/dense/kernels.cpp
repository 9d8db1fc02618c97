#include "direct/dense/kernels.hpp"

#include "core/types.hpp"
#include "device/cpu/simd.hpp"

namespace spargo::detail {

template <class T>
const DenseKernels<T>& dense_kernels() {
  static const DenseKernels<T> kernels = simd_level() == Simd::avx512 ? avx512::dense_kernels<T>()
                                         : simd_level() == Simd::avx2 ? avx2::dense_kernels<T>()
                                                                      : baseline::dense_kernels<T>();
  return kernels;
}

#define INSTANTIATE(T) template const DenseKernels<T>& dense_kernels();
SPARGO_FOR_EACH_VALUE(INSTANTIATE)
#undef INSTANTIATE

}  // namespace spargo::detail
