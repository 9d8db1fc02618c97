#include "krylov/krylov.hpp"

namespace spargo::detail {
namespace {

class ScaledResult final : public ShapedOperator {
 public:
  ScaledResult(OperatorPtr op, Array factors)
      : ShapedOperator(*op), op_(std::move(op)), factors_(std::move(factors)) {}

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    Array spare = y;
    program.assign(y, factors_ * Applied{op_, mode}(program, x, spare));
  }

  bool is_fixed() const override { return op_->is_fixed(); }

 private:
  OperatorPtr op_;
  Array factors_;
};

/// It has a vector of its own, so it serves one workspace.
class DividedInput final : public ShapedOperator {
 public:
  DividedInput(OperatorPtr op, const Array& divisors)
      : ShapedOperator(*op),
        op_(std::move(op)),
        divisors_(divisors),
        input_(make_array(queue_of(divisors), type(), height())) {}

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    program.assign(input_, x / divisors_);
    op_->append(program, mode, input_, y);
  }

  bool is_fixed() const override { return op_->is_fixed(); }

 private:
  OperatorPtr op_;
  Array divisors_, input_;
};

}  // namespace

OperatorPtr with_scaled_result(OperatorPtr op, Array factors) {
  return std::make_shared<ScaledResult>(std::move(op), std::move(factors));
}

System with_weighted_rows(System system) {
  if (!system.row_weights.memory) return system;
  system.A.op = with_scaled_result(system.A.op, system.row_weights);
  // With no preconditioner, the weights are left to even out the rows.
  if (system.is_preconditioned) system.M.op = std::make_shared<DividedInput>(system.M.op, system.row_weights);
  return system;
}

}  // namespace spargo::detail
