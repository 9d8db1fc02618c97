// The manual's CUDA blocks. It exits with 77 where there is no GPU.

#include <spargo/spargo.hpp>

using namespace spargo;

#include "derivatives_1.cuda.inc"

int main() {
  cudaStream_t stream = nullptr;
  if (cudaStreamCreate(&stream) != cudaSuccess) return 77;
  const Device device("cuda");
  const int n = 2, nnz = 3;
  Vector<int> own_offsets(device, {0, 2, 3}), own_columns(device, {0, 1, 1});
  Vector<double> own_values(device, {2.0, 1.0, 4.0}), own_x(device, {1.0, 2.0}), own_y(device, n);
  device.synchronize();
  int *row_offsets = native_pointer(own_offsets).data, *columns = native_pointer(own_columns).data;
  double *values = native_pointer(own_values).data, *x = native_pointer(own_x).data,
         *y = native_pointer(own_y).data;
#include "porting_1.cuda.inc"
  gpu.synchronize();

  DualVector<double> u(own_y, 1), squares(device, n, 1);
  u.tangent(0) = 1.0;
  square_all(u, squares);
  return squares.tangent(0).to_host() == std::vector{8.0, 16.0} ? 0 : 1;
}
