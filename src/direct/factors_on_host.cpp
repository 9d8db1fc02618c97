#include "direct/factors_on_host.hpp"

#include "direct/wide_columns.hpp"

namespace spargo::detail {
namespace {

template <class W>
class FactorsOnHost final : public FactorSet {
 public:
  FactorsOnHost(MatrixPtr matrix, const FactorTask& task, Care care, const FactorsOnHost* old)
      : matrix_(std::move(matrix)),
        factors_(factor<W>(arrays_of<W>(*matrix_), task, care, old ? old->factors_.get() : nullptr)),
        open_(dynamic_cast<const OpenFactors<W>*>(factors_.get())) {}

  const FactorFacts& facts() const override { return factors_->facts; }
  const MatrixPtr& matrix() const override { return matrix_; }
  Array row_scales() const override {
    return as_array(Buffer<double>::from_host(queue(), factors_->scales.row));
  }
  LogDeterminant log_determinant() const override { return factors_->log_determinant(); }

  void solve(Mode mode, const Block& b, const Block& x) const override {
    factors_->solve(mode, span_of(b), span_of(x));
  }

  bool is_open() const override { return open_ != nullptr; }
  bool has_matched_columns() const override {
    return open_->symbolic()->row_at != open_->symbolic()->column_at;
  }
  Inertia inertia() const override { return open_->inertia(); }
  FactorOrder order() const override { return open_->order(); }
  std::array<MatrixPtr, 3> matrices() const override { return as_matrices(open_->matrices()); }

  void solve_half(Triangle triangle, const Block& b, const Block& x) const override {
    if (triangle == Triangle::lower) return open_->solve_lower(span_of(b), span_of(x));
    open_->solve_upper(span_of(b), span_of(x));
  }

  Array selected_inverse(const Structure& pattern) const override {
    return as_array(Buffer<W>::from_host(queue(), open_->selected_inverse(graph_of(pattern))));
  }

 private:
  static ColumnSpan<W> span_of(const Block& block) {
    return {reinterpret_cast<W*>(host_address(block.values)), block.rows, block.cols, block.pitch};
  }

  MatrixPtr matrix_;
  std::shared_ptr<const DirectFactors<W>> factors_;
  const OpenFactors<W>* open_;
};

}  // namespace

FactorSetPtr factor_on_host(const MatrixPtr& matrix, const FactorTask& task, Care care,
                            const FactorSet* old) {
  return with_double_of(matrix->type(), [&]<class W>() -> FactorSetPtr {
    return std::make_shared<FactorsOnHost<W>>(matrix, task, care, dynamic_cast<const FactorsOnHost<W>*>(old));
  });
}

FactorCost cost_on_host(const Matrix& matrix, const FactorTask& task) {
  return with_double_of(matrix.type(), [&]<class W>() { return predicted_cost(arrays_of<W>(matrix), task); });
}

}  // namespace spargo::detail
