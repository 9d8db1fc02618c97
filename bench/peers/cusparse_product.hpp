#pragma once

// cuSPARSE's product with 32-bit indices, preprocessed.

#include "contender.hpp"
#include "peers/cuda_memory.hpp"

#include <cusparse.h>

#include <algorithm>

namespace bench {

struct Storage {
  DeviceArray<int> offsets, columns;
  DeviceArray<double> values;
  std::int64_t size = 0;  // Of the values, with any padding.
};

inline Storage plain_csr(const Task& task) {
  return {upload(task.narrow_offsets()), upload(task.columns), upload(task.values), task.offsets.back()};
}

inline constexpr int slice = 32;

/// Empty where padding would make it several times as large as the matrix.
inline Storage sliced_ell(const Task& task) {
  std::vector<std::int64_t> starts = {0};
  for (int first = 0; first < task.rows; first += slice) {
    std::int64_t longest = 0;
    for (int i = first; i < std::min(first + slice, task.rows); ++i)
      longest = std::max(longest, task.offsets[i + 1] - task.offsets[i]);
    starts.push_back(starts.back() + longest * slice);
  }
  if (starts.back() > std::min<std::int64_t>(8 * task.offsets.back(), INT32_MAX)) return {};
  std::vector<int> columns(starts.back(), -1);
  std::vector<double> values(starts.back());
#pragma omp parallel for
  for (int i = 0; i < task.rows; ++i) {
    for (std::int64_t k = task.offsets[i]; k < task.offsets[i + 1]; ++k) {
      const std::int64_t place = starts[i / slice] + (k - task.offsets[i]) * slice + i % slice;
      columns[place] = task.columns[k];
      values[place] = task.values[k];
    }
  }
  return {upload(std::vector<int>(starts.begin(), starts.end())), upload(columns), upload(values),
          starts.back()};
}

class Product : public Contender {
 public:
  Product(std::string name, const Task& task, Storage storage, cusparseSpMVAlg_t algorithm)
      : Contender(std::move(name)),
        n(task.rows),
        in(upload(task.vector)),
        out(allocate<double>(n)),
        answer(out),
        storage_(std::move(storage)),
        algorithm_(algorithm) {
    check(cusparseCreate(&handle));
    if (algorithm == CUSPARSE_SPMV_SELL_ALG1) {
      check(cusparseCreateSlicedEll(&A_, n, n, task.offsets.back(), storage_.size, slice,
                                    storage_.offsets.get(), storage_.columns.get(), storage_.values.get(),
                                    CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                                    CUDA_R_64F));
    } else {
      check(cusparseCreateCsr(&A_, n, n, storage_.size, storage_.offsets.get(), storage_.columns.get(),
                              storage_.values.get(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                              CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    }
    check(cusparseCreateDnVec(&x_, n, in.get(), CUDA_R_64F));
    check(cusparseCreateDnVec(&y_, n, out.get(), CUDA_R_64F));
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    buffer_ = allocate<char>(bytes);
    call(cusparseSpMV_preprocess, buffer_.get());
  }

  ~Product() override {
    cusparseDestroyDnVec(x_);
    cusparseDestroyDnVec(y_);
    cusparseDestroySpMat(A_);
    cusparseDestroy(handle);
  }

  std::vector<double> result() override { return download(answer, n); }

 protected:
  void multiply() { call(cusparseSpMV, buffer_.get()); }

  const int n;
  DeviceArray<double> in, out, answer;
  cusparseHandle_t handle = nullptr;

 private:
  void run() override { multiply(); }
  void wait() override { check(cudaDeviceSynchronize()); }

  template <class Function, class Last>
  void call(Function function, Last last) {
    const double one = 1, zero = 0;
    check(function(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, A_, x_, &zero, y_, CUDA_R_64F, algorithm_,
                   last));
  }

  Storage storage_;
  cusparseSpMVAlg_t algorithm_;
  cusparseSpMatDescr_t A_ = nullptr;
  cusparseDnVecDescr_t x_ = nullptr, y_ = nullptr;
  DeviceArray<char> buffer_;
};

}  // namespace bench
