#include "krylov/row_weights.hpp"

namespace spargo::detail {
namespace {

class ScaledResult final : public ShapedOperator {
 public:
  ScaledResult(OperatorPtr op, Array factors)
      : ShapedOperator(*op), op_(std::move(op)), factors_(std::move(factors)) {}

  bool is_fixed() const override { return op_->is_fixed(); }

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    Array spare = y;
    program.assign(y, factors_ * Applied{op_, mode}(program, x, spare));
  }

 private:
  OperatorPtr op_;
  Array factors_;
};

class DividedInput final : public ShapedOperator {
 public:
  DividedInput(OperatorPtr op, Array divisors)
      : ShapedOperator(*op), op_(std::move(op)), divisors_(std::move(divisors)) {}

  bool is_fixed() const override { return op_->is_fixed(); }

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    const Array quotient = program.temporary_like(quotient_, x);
    program.assign(quotient, x / divisors_);
    op_->append(program, mode, quotient, y);
  }

 private:
  OperatorPtr op_;
  Array divisors_;
  ScratchSlot quotient_;
};

}  // namespace

OperatorPtr with_scaled_result(OperatorPtr op, Array factors) {
  return std::make_shared<ScaledResult>(std::move(op), std::move(factors));
}

MethodInput with_weighted_rows(MethodInput input) {
  if (!input.row_weights.memory) return input;
  input.A.op = with_scaled_result(input.A.op, input.row_weights);
  // With no preconditioner, the weights are left to even out the rows.
  if (input.is_preconditioned) input.M.op = std::make_shared<DividedInput>(input.M.op, input.row_weights);
  return input;
}

}  // namespace spargo::detail
