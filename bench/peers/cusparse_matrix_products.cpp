// cuSPARSE's products with many columns and with a sparse matrix. All their memory is allocated beforehand.

#include "contender.hpp"
#include "peers/cuda_memory.hpp"

#include <cusparse.h>

namespace bench {
namespace {

constexpr double one = 1, zero = 0;
constexpr cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;

class WithMatrix : public Contender {
 public:
  WithMatrix(std::string name, const Task& given)
      : Contender(std::move(name)),
        task(given),
        offsets_(upload(task.narrow_offsets())),
        columns_(upload(task.columns)),
        values_(upload(task.values)) {
    check(cusparseCreate(&handle));
    A = describe(task.offsets.back(), offsets_.get(), columns_.get(), values_.get());
  }

  ~WithMatrix() override {
    cusparseDestroySpMat(A);
    cusparseDestroy(handle);
  }

 protected:
  cusparseSpMatDescr_t describe(std::int64_t entries, int* offsets, int* columns, double* values) const {
    cusparseSpMatDescr_t matrix = nullptr;
    check(cusparseCreateCsr(&matrix, task.rows, task.rows, entries, offsets, columns, values,
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    return matrix;
  }

  void wait() override { check(cudaDeviceSynchronize()); }

  const Task& task;
  cusparseHandle_t handle = nullptr;
  cusparseSpMatDescr_t A = nullptr;

 private:
  DeviceArray<int> offsets_, columns_;
  DeviceArray<double> values_;
};

class Columns final : public WithMatrix {
 public:
  Columns(std::string name, const Task& given, cusparseSpMMAlg_t algorithm)
      : WithMatrix(std::move(name), given),
        algorithm_(algorithm),
        in_(upload(task.vector)),
        out_(upload(task.vector)) {
    const bool by_rows = task.job == Job::columns_by_rows;
    for (const auto& [matrix, values] : {std::pair{&x_, in_.get()}, {&y_, out_.get()}})
      check(cusparseCreateDnMat(matrix, task.rows, many_columns, by_rows ? many_columns : task.rows, values,
                                CUDA_R_64F, by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL));
    std::size_t bytes = 0;
    call(cusparseSpMM_bufferSize, &bytes);
    buffer_ = allocate<char>(bytes);
    call(cusparseSpMM_preprocess, buffer_.get());
  }

  ~Columns() override {
    cusparseDestroyDnMat(x_);
    cusparseDestroyDnMat(y_);
  }

  std::vector<double> result() override { return download(out_, task.vector.size()); }

 private:
  void run() override { call(cusparseSpMM, buffer_.get()); }

  template <class Function, class Last>
  void call(Function function, Last last) {
    check(function(handle, plain, plain, &one, A, x_, &zero, y_, CUDA_R_64F, algorithm_, last));
  }

  cusparseSpMMAlg_t algorithm_;
  DeviceArray<double> in_, out_;
  DeviceArray<char> buffer_;
  cusparseDnMatDescr_t x_ = nullptr, y_ = nullptr;
};

class Square final : public WithMatrix {
 public:
  Square(std::string name, const Task& given, cusparseSpGEMMAlg_t algorithm)
      : WithMatrix(std::move(name), given), algorithm_(algorithm), offsets_(allocate<int>(task.rows + 1)) {
    if (task.job == Job::square_again) plan();
  }

  std::vector<double> result() override {
    const std::vector<int> offsets = download(offsets_, task.rows + 1);
    return digest_of_square(task, {offsets.begin(), offsets.end()}, download(columns_, entries_),
                            download(values_, entries_));
  }

 private:
  struct Room {
    std::size_t bytes = 0, held = 0;
    DeviceArray<char> memory;

    void* get() {
      if (!memory || bytes > held) memory = allocate<char>(held = bytes);
      return memory.get();
    }
  };

  void begin() {
    square_.reset(describe(0, offsets_.get(), nullptr, nullptr), cusparseDestroySpMat);
    cusparseSpGEMMDescr_t state = nullptr;
    check(cusparseSpGEMM_createDescr(&state));
    state_.reset(state, cusparseSpGEMM_destroyDescr);
  }

  void give_arrays() {
    std::int64_t side = 0;
    check(cusparseSpMatGetSize(square_.get(), &side, &side, &entries_));
    if (!values_) {
      columns_ = allocate<int>(entries_);
      values_ = upload(std::vector<double>(entries_));
    }
    check(cusparseCsrSetPointers(square_.get(), offsets_.get(), columns_.get(), values_.get()));
  }

  template <class Function, class... More>
  void numeric(Function function, More... more) {
    check(function(handle, plain, plain, &one, A, A, &zero, square_.get(), CUDA_R_64F, algorithm_,
                   state_.get(), more...));
  }

  template <class Function, class... More>
  void symbolic(Function function, More... more) {
    check(function(handle, plain, plain, A, A, square_.get(), algorithm_, state_.get(), more...));
  }

  void plan() {
    auto& [a, b, c, d, e] = rooms_;
    begin();
    symbolic(cusparseSpGEMMreuse_workEstimation, &a.bytes, nullptr);
    symbolic(cusparseSpGEMMreuse_workEstimation, &a.bytes, a.get());
    symbolic(cusparseSpGEMMreuse_nnz, &b.bytes, nullptr, &c.bytes, nullptr, &d.bytes, nullptr);
    symbolic(cusparseSpGEMMreuse_nnz, &b.bytes, b.get(), &c.bytes, c.get(), &d.bytes, d.get());
    give_arrays();
    symbolic(cusparseSpGEMMreuse_copy, &e.bytes, nullptr);
    symbolic(cusparseSpGEMMreuse_copy, &e.bytes, e.get());
  }

  void run() override {
    if (task.job == Job::square_again) return numeric(cusparseSpGEMMreuse_compute);
    Room &a = rooms_[0], &b = rooms_[1], &c = rooms_[2];
    begin();
    numeric(cusparseSpGEMM_workEstimation, &a.bytes, nullptr);
    numeric(cusparseSpGEMM_workEstimation, &a.bytes, a.get());
    if (algorithm_ == CUSPARSE_SPGEMM_ALG1) {
      numeric(cusparseSpGEMM_compute, &b.bytes, nullptr);
    } else {
      numeric(cusparseSpGEMM_estimateMemory, 1.0F, &c.bytes, nullptr, nullptr);
      numeric(cusparseSpGEMM_estimateMemory, 1.0F, &c.bytes, c.get(), &b.bytes);
    }
    numeric(cusparseSpGEMM_compute, &b.bytes, b.get());
    give_arrays();
    numeric(cusparseSpGEMM_copy);
  }

  cusparseSpGEMMAlg_t algorithm_;
  DeviceArray<int> offsets_, columns_;
  DeviceArray<double> values_;
  std::int64_t entries_ = 0;
  Room rooms_[5];
  std::shared_ptr<cusparseSpMatDescr> square_;
  std::shared_ptr<cusparseSpGEMMDescr> state_;
};

}  // namespace

void add_cusparse_matrix_products(const Task& task, int device, Contenders& contenders) {
  check(cudaSetDevice(device));
  if (task.job == Job::square) {
    contenders.push_back(std::make_unique<Square>("cuSPARSE SpGEMM 1", task, CUSPARSE_SPGEMM_ALG1));
    contenders.push_back(std::make_unique<Square>("cuSPARSE SpGEMM 2", task, CUSPARSE_SPGEMM_ALG2));
  } else if (task.job == Job::square_again) {
    contenders.push_back(
        std::make_unique<Square>("cuSPARSE SpGEMMreuse", task, CUSPARSE_SPGEMM_CSR_ALG_DETERMINITIC));
    contenders.push_back(std::make_unique<Square>("cuSPARSE SpGEMMreuse, any order", task,
                                                  CUSPARSE_SPGEMM_CSR_ALG_NONDETERMINITIC));
  } else {
    contenders.push_back(std::make_unique<Columns>("cuSPARSE SpMM 1", task, CUSPARSE_SPMM_CSR_ALG1));
    contenders.push_back(std::make_unique<Columns>("cuSPARSE SpMM 2", task, CUSPARSE_SPMM_CSR_ALG2));
    contenders.push_back(std::make_unique<Columns>("cuSPARSE SpMM 3", task, CUSPARSE_SPMM_CSR_ALG3));
  }
}

}  // namespace bench
