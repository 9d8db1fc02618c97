// cuSPARSE's SpSV, and Krylov loops over it, its incomplete factorisations and cuBLAS. Buffers are allocated,
// and the product is prepared, before the clock starts.

#define DISABLE_CUSPARSE_DEPRECATED  // csric02 and csrilu02 have no successors.

#include "peers/cuda_kernels.hpp"
#include "peers/cusparse_product.hpp"

#include <cublas_v2.h>

#include <utility>

namespace bench {
namespace {

constexpr double one = 1;

/// One triangle of CSR arrays, in one mode.
class SpSv {
 public:
  SpSv(int n, const Storage& csr, cusparseFillMode_t side, cusparseDiagType_t diagonal,
       cusparseOperation_t mode, double* b, double* x)
      : mode_(mode) {
    check(cusparseCreate(&handle_));
    check(cusparseCreateCsr(&A_, n, n, csr.size, csr.offsets.get(), csr.columns.get(), csr.values.get(),
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    check(cusparseSpMatSetAttribute(A_, CUSPARSE_SPMAT_FILL_MODE, &side, sizeof side));
    check(cusparseSpMatSetAttribute(A_, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal));
    check(cusparseCreateDnVec(&b_, n, b, CUDA_R_64F));
    check(cusparseCreateDnVec(&x_, n, x, CUDA_R_64F));
  }

  ~SpSv() {
    if (plan_) cusparseSpSV_destroyDescr(plan_);
    cusparseDestroyDnVec(b_);
    cusparseDestroyDnVec(x_);
    cusparseDestroySpMat(A_);
    cusparseDestroy(handle_);
  }

  SpSv(const SpSv&) = delete;
  SpSv& operator=(const SpSv&) = delete;

  void analyse() {
    if (plan_) check(cusparseSpSV_destroyDescr(plan_));
    check(cusparseSpSV_createDescr(&plan_));
    std::size_t bytes = 0;
    call(cusparseSpSV_bufferSize, &bytes);
    if (!buffer_) buffer_ = allocate<char>(bytes);
    call(cusparseSpSV_analysis, buffer_.get());
  }

  void solve() { call(cusparseSpSV_solve); }
  void read_from(double* b) { check(cusparseDnVecSetValues(b_, b)); }

 private:
  template <class Function, class... Last>
  void call(Function function, Last... last) {
    check(function(handle_, mode_, &one, A_, b_, x_, CUDA_R_64F, CUSPARSE_SPSV_ALG_DEFAULT, plan_, last...));
  }

  cusparseOperation_t mode_;
  cusparseHandle_t handle_ = nullptr;
  cusparseSpMatDescr_t A_ = nullptr;
  cusparseDnVecDescr_t b_ = nullptr, x_ = nullptr;
  cusparseSpSVDescr_t plan_ = nullptr;
  DeviceArray<char> buffer_;
};

class LowerSolve final : public Contender {
 public:
  explicit LowerSolve(const Task& task)
      : Contender("cuSPARSE SpSV"),
        n_(task.rows),
        analyses_(task.job == Job::lower_analysis),
        csr_(plain_csr(task)),
        b_(upload(task.vector)),
        x_(allocate<double>(n_)),
        lower_(n_, csr_, CUSPARSE_FILL_MODE_LOWER, CUSPARSE_DIAG_TYPE_NON_UNIT,
               CUSPARSE_OPERATION_NON_TRANSPOSE, b_.get(), x_.get()) {
    lower_.analyse();
  }

  std::vector<double> result() override {
    if (analyses_) lower_.solve();
    return download(x_, n_);
  }

 private:
  void run() override { analyses_ ? lower_.analyse() : lower_.solve(); }
  void wait() override { check(cudaDeviceSynchronize()); }

  int n_;
  bool analyses_;
  Storage csr_;
  DeviceArray<double> b_, x_;
  SpSv lower_;
};

/// The preconditioner writes to the product's input. A wait for a scalar is nothing beside a triangular
/// solve.
class Preconditioned final : public Product {
 public:
  Preconditioned(const Task& task, bool cholesky)
      : Product(cholesky ? "cuSPARSE csric02" : "cuSPARSE csrilu02", task, sliced_ell(task),
                CUSPARSE_SPMV_SELL_ALG1),
        cg_(task.job == Job::ic_cg),
        cholesky_(cholesky),
        factors_(plain_csr(task)),
        values_(upload(task.values)),
        b_(upload(task.vector)),
        lower_(n, factors_, CUSPARSE_FILL_MODE_LOWER,
               cholesky ? CUSPARSE_DIAG_TYPE_NON_UNIT : CUSPARSE_DIAG_TYPE_UNIT,
               CUSPARSE_OPERATION_NON_TRANSPOSE, r_.get(), between_.get()),
        upper_(n, factors_, cholesky ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER,
               CUSPARSE_DIAG_TYPE_NON_UNIT,
               cholesky ? CUSPARSE_OPERATION_TRANSPOSE : CUSPARSE_OPERATION_NON_TRANSPOSE, between_.get(),
               cg_ ? v_.get() : in.get()) {
    answer = allocate<double>(n);
    check(cublasCreate(&blas_));
    check(cusparseCreateMatDescr(&general_));
  }

  ~Preconditioned() override {
    cusparseDestroyMatDescr(general_);
    cublasDestroy(blas_);
  }

 private:
  template <class Info>
  void factor(cusparseStatus_t (*create)(Info*), auto size, auto analyse, auto compute,
              cusparseStatus_t (*destroy)(Info)) {
    Info info = nullptr;
    const auto call = [&](auto function, auto... last) {
      check(function(handle, n, static_cast<int>(factors_.size), general_, factors_.values.get(),
                     factors_.offsets.get(), factors_.columns.get(), info, last...));
    };
    int bytes = 0;
    check(create(&info));
    call(size, &bytes);
    if (!buffer_) buffer_ = allocate<char>(bytes);
    call(analyse, CUSPARSE_SOLVE_POLICY_USE_LEVEL, buffer_.get());
    call(compute, CUSPARSE_SOLVE_POLICY_USE_LEVEL, buffer_.get());
    check(destroy(info));
  }

  void run() override {
    check(cudaMemcpyAsync(factors_.values.get(), values_.get(), factors_.size * sizeof(double),
                          cudaMemcpyDeviceToDevice));
    if (cholesky_) {
      factor(cusparseCreateCsric02Info, cusparseDcsric02_bufferSize, cusparseDcsric02_analysis,
             cusparseDcsric02, cusparseDestroyCsric02Info);
    } else {
      factor(cusparseCreateCsrilu02Info, cusparseDcsrilu02_bufferSize, cusparseDcsrilu02_analysis,
             cusparseDcsrilu02, cusparseDestroyCsrilu02Info);
    }
    lower_.analyse();
    upper_.analyse();
    check(cudaMemsetAsync(answer.get(), 0, n * sizeof(double)));
    copy(b_, r_);
    target_ = 1e-16 * dot(b_, b_);
    cg_ ? cg() : bicgstab();
  }

  void cg() {
    const Vector &p = in, &q = out, &z = v_;
    precondition(r_);
    copy(z, p);
    for (double rho = dot(r_, z);;) {
      multiply();
      const double alpha = rho / dot(p, q);
      add(alpha, p, answer);
      add(-alpha, q, r_);
      if (is_done()) return;
      precondition(r_);
      const double last = std::exchange(rho, dot(r_, z));
      cuda::update_direction(n, z.get(), nullptr, nullptr, rho / last, p.get());
    }
  }

  void bicgstab() {
    copy(r_, p_);
    for (double rho = dot(b_, r_);;) {
      precondition(p_);
      multiply();
      copy(out, v_);
      const double alpha = rho / dot(b_, v_);
      add(alpha, in, answer);
      add(-alpha, v_, r_);
      precondition(r_);
      multiply();
      const double omega = dot(out, r_) / dot(out, out);
      add(omega, in, answer);
      add(-omega, out, r_);
      if (is_done()) return;
      const double last = std::exchange(rho, dot(b_, r_));
      add(-omega, v_, p_);
      cuda::update_direction(n, r_.get(), nullptr, nullptr, rho / last * alpha / omega, p_.get());
    }
  }

  using Vector = DeviceArray<double>;

  void precondition(const Vector& vector) {
    lower_.read_from(vector.get());
    lower_.solve();
    upper_.solve();
  }

  double dot(const Vector& a, const Vector& b) {
    double sum = 0;
    check(cublasDdot(blas_, n, a.get(), 1, b.get(), 1, &sum));
    return sum;
  }

  bool is_done() { return !(dot(r_, r_) > target_); }
  void copy(const Vector& from, const Vector& to) {
    check(cublasDcopy(blas_, n, from.get(), 1, to.get(), 1));
  }
  void add(double factor, const Vector& x, const Vector& y) {
    check(cublasDaxpy(blas_, n, &factor, x.get(), 1, y.get(), 1));
  }

  bool cg_, cholesky_;
  Storage factors_;
  Vector values_, b_, r_ = allocate<double>(n), p_ = allocate<double>(n), v_ = allocate<double>(n),
                      between_ = allocate<double>(n);
  SpSv lower_, upper_;
  DeviceArray<char> buffer_;
  double target_ = 0;
  cublasHandle_t blas_ = nullptr;
  cusparseMatDescr_t general_ = nullptr;
};

}  // namespace

void add_cusparse_triangular(const Task& task, int device, Contenders& contenders) {
  check(cudaSetDevice(device));
  if (task.job == Job::lower_solve || task.job == Job::lower_analysis)
    return contenders.push_back(std::make_unique<LowerSolve>(task));
  // On a symmetric matrix both give the same preconditioner.
  if (task.job == Job::ic_cg) contenders.push_back(std::make_unique<Preconditioned>(task, true));
  contenders.push_back(std::make_unique<Preconditioned>(task, false));
}

}  // namespace bench
