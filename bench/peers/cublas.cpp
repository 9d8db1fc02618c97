// The cuBLAS calls for each operation. A reduction leaves its result on the device, as ours does.

#include "peers/cuda_memory.hpp"
#include "vector_task.hpp"

#include <cublas_v2.h>

namespace bench {
namespace {

class Cublas final : public VectorContender {
 public:
  Cublas(const VectorTask& given, bool plain_copy)
      : VectorContender(plain_copy ? "cudaMemcpy" : "cuBLAS", given),
        plain_copy_(plain_copy),
        z_(upload(task.z)) {
    reset();
    check(cublasCreate(&blas_));
    check(
        cublasSetPointerMode(blas_, task.reduces() ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST));
  }

  ~Cublas() override { cublasDestroy(blas_); }

 private:
  void reset() override {
    x_ = upload(task.x);
    y_ = upload(task.y);
  }

  std::vector<double> outcome() override {
    if (task.operation != Operation::norm_inf && task.operation != Operation::argmax)
      return task.reduces() ? download(number_, 1) : download(x_, task.x.size());
    const int at = download(position_, 1)[0] - 1;
    return {task.operation == Operation::argmax ? at : task.x[at]};
  }

  void run() override {
    const int n = static_cast<int>(task.x.size()), inner = static_cast<int>(task.y.size());
    double *x = x_.get(), *y = y_.get(), *z = z_.get(), *number = number_.get();
    const double one = 1, zero = 0;
    if (plain_copy_) return check(cudaMemcpyAsync(x, y, n * sizeof(double), cudaMemcpyDeviceToDevice));
    switch (task.operation) {
      case Operation::copy: return check(cublasDcopy(blas_, n, y, 1, x, 1));
      case Operation::scale: return check(cublasDscal(blas_, n, &factor_a, x, 1));
      case Operation::add:
        check(cublasDcopy(blas_, n, y, 1, x, 1));
        return check(cublasDaxpy(blas_, n, &one, z, 1, x, 1));
      case Operation::axpy: return check(cublasDaxpy(blas_, n, &factor_a, y, 1, x, 1));
      case Operation::axpby:
        check(cublasDcopy(blas_, n, y, 1, x, 1));
        check(cublasDscal(blas_, n, &factor_a, x, 1));
        return check(cublasDaxpy(blas_, n, &factor_b, z, 1, x, 1));
      case Operation::add_axpby:
        check(cublasDaxpy(blas_, n, &factor_a, y, 1, x, 1));
        return check(cublasDaxpy(blas_, n, &factor_b, z, 1, x, 1));
      case Operation::rotate: return check(cublasDrot(blas_, n, x, 1, y, 1, &cosine, &sine));
      case Operation::swap: return check(cublasDswap(blas_, n, x, 1, y, 1));
      case Operation::dot: return check(cublasDdot(blas_, n, x, 1, y, 1, number));
      case Operation::sum:  // cuBLAS has no plain sum, and no value here is negative.
      case Operation::norm1: return check(cublasDasum(blas_, n, x, 1, number));
      case Operation::norm2: return check(cublasDnrm2(blas_, n, x, 1, number));
      case Operation::norm_inf:
      case Operation::argmax: return check(cublasIdamax(blas_, n, x, 1, position_.get()));
      case Operation::product:
        return check(task.by_rows()
                         ? cublasDgemv(blas_, CUBLAS_OP_T, inner, n, &one, z, inner, y, 1, &zero, x, 1)
                         : cublasDgemv(blas_, CUBLAS_OP_N, n, inner, &one, z, n, y, 1, &zero, x, 1));
    }
  }

  void wait() override { check(cudaDeviceSynchronize()); }

  bool plain_copy_;
  DeviceArray<double> x_, y_, z_, number_ = allocate<double>(1);
  DeviceArray<int> position_ = allocate<int>(1);
  cublasHandle_t blas_ = nullptr;
};

}  // namespace

void add_cublas(const VectorTask& task, int device, Contenders& contenders) {
  check(cudaSetDevice(device));
  contenders.push_back(std::make_unique<Cublas>(task, false));
  if (task.operation == Operation::copy) contenders.push_back(std::make_unique<Cublas>(task, true));
}

}  // namespace bench
