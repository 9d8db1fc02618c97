// cuSPARSE's products, and CG loops over each of them and cuBLAS.

#include "peers/cuda_kernels.hpp"
#include "peers/cusparse_product.hpp"

#include <cublas_v2.h>

namespace bench {
namespace {

std::vector<double> inverse_diagonal(const Task& task) {
  std::vector<double> inverse(task.rows);
#pragma omp parallel for
  for (int i = 0; i < task.rows; ++i)
    for (std::int64_t k = task.offsets[i]; k < task.offsets[i + 1]; ++k)
      if (task.columns[k] == i) inverse[i] = 1 / task.values[k];
  return inverse;
}

/// With scalars on the device it fetches the residual norm only every eighth iteration.
class Cg final : public Product {
 public:
  Cg(const std::string& name, const Task& task, Storage storage, cusparseSpMVAlg_t algorithm, bool on_device)
      : Product(name + (on_device ? ", device scalars" : ", host scalars"), task, std::move(storage),
                algorithm),
        iterations_(task.iterations),
        on_device_(on_device),
        b_(upload(task.vector)),
        inverse_(upload(inverse_diagonal(task))),
        r_(allocate<double>(n)),
        z_(allocate<double>(n)),
        scalars_(allocate<double>(6)) {
    answer = allocate<double>(n);
    check(cublasCreate(&blas_));
    check(cublasSetPointerMode(blas_, on_device ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST));
  }

  ~Cg() override { cublasDestroy(blas_); }

 private:
  void run() override {
    double *x = answer.get(), *r = r_.get(), *z = z_.get(), *p = in.get(), *q = out.get();
    double on_host[6] = {};
    double* scalars = on_device_ ? scalars_.get() : on_host;
    double *rho = scalars, *next_rho = scalars + 1, *curvature = scalars + 2, *alpha = scalars + 3,
           *rr = scalars + 5;
    check(cudaMemsetAsync(x, 0, n * sizeof(double)));
    check(cublasDcopy(blas_, n, b_.get(), 1, r, 1));
    cuda::multiply(n, inverse_.get(), r, p);
    check(cublasDdot(blas_, n, r, 1, p, 1, rho));
    for (int iteration = 1; iteration <= iterations_; ++iteration) {
      multiply();
      check(cublasDdot(blas_, n, p, 1, q, 1, curvature));
      if (on_device_) {
        cuda::divide(rho, curvature, alpha);
      } else {
        alpha[1] = -(alpha[0] = *rho / *curvature);
      }
      check(cublasDaxpy(blas_, n, alpha, p, 1, x, 1));
      check(cublasDaxpy(blas_, n, alpha + 1, q, 1, r, 1));
      if (!on_device_ || iteration % 8 == 0 || iteration == iterations_) {
        check(cublasDdot(blas_, n, r, 1, r, 1, rr));
        if (on_device_) check(cudaMemcpy(on_host + 5, rr, sizeof(double), cudaMemcpyDeviceToHost));
        if (on_host[5] == 0 || iteration == iterations_) break;
      }
      cuda::multiply(n, inverse_.get(), r, z);
      check(cublasDdot(blas_, n, r, 1, z, 1, next_rho));
      cuda::update_direction(n, z, on_device_ ? next_rho : nullptr, rho, on_device_ ? 0 : *next_rho / *rho,
                             p);
      std::swap(rho, next_rho);
    }
  }

  int iterations_;
  bool on_device_;
  DeviceArray<double> b_, inverse_, r_, z_, scalars_;
  cublasHandle_t blas_ = nullptr;
};

}  // namespace

void add_cusparse(const Task& task, int device, Contenders& contenders) {
  check(cudaSetDevice(device));
  const Storage csr = plain_csr(task);
  const auto add = [&](const std::string& name, const Storage& storage, cusparseSpMVAlg_t algorithm) {
    if (task.iterations == 0)
      return contenders.push_back(std::make_unique<Product>(name, task, storage, algorithm));
    for (const bool on_device : {false, true})
      contenders.push_back(std::make_unique<Cg>(name, task, storage, algorithm, on_device));
  };
  add("cuSPARSE CSR 1", csr, CUSPARSE_SPMV_CSR_ALG1);
  add("cuSPARSE CSR 2", csr, CUSPARSE_SPMV_CSR_ALG2);
  if (const Storage sliced = sliced_ell(task); sliced.values)
    add("cuSPARSE sliced ELL", sliced, CUSPARSE_SPMV_SELL_ALG1);
}

}  // namespace bench
