#include "peers/cuda_kernels.hpp"

namespace bench::cuda {
namespace {

constexpr int block = 256;

__global__ void multiply_kernel(int n, const double* a, const double* b, double* z) {
  const unsigned i = blockIdx.x * block + threadIdx.x;
  if (i < n) z[i] = a[i] * b[i];
}

__global__ void direction_kernel(int n, const double* z, const double* above, const double* below,
                                 double beta, double* p) {
  const unsigned i = blockIdx.x * block + threadIdx.x;
  if (i < n) p[i] = z[i] + p[i] * (above ? *above / *below : beta);
}

__global__ void divide_kernel(const double* above, const double* below, double* quotient) {
  quotient[0] = *above / *below;
  quotient[1] = -quotient[0];
}

}  // namespace

void multiply(int n, const double* a, const double* b, double* z) {
  multiply_kernel<<<(n + block - 1) / block, block>>>(n, a, b, z);
}

void update_direction(int n, const double* z, const double* above, const double* below, double beta,
                      double* p) {
  direction_kernel<<<(n + block - 1) / block, block>>>(n, z, above, below, beta, p);
}

void divide(const double* above, const double* below, double* quotient) {
  divide_kernel<<<1, 1>>>(above, below, quotient);
}

}  // namespace bench::cuda
