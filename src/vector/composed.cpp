#include "vector/composed.hpp"

namespace spargo::detail {
namespace {

class Composed final : public ShapedOperator {
 public:
  Composed(OperatorPtr left, OperatorPtr right)
      : ShapedOperator(left->queue(), left->type(), left->height(), right->width()),
        left_(std::move(left)),
        right_(std::move(right)) {}

  Term formula(Mode mode, const Term& x) const override {
    return mode == Mode::plain ? left_->formula(mode, right_->formula(mode, x))
                               : right_->formula(mode, left_->formula(mode, x));
  }

 private:
  OperatorPtr left_, right_;
};

}  // namespace

OperatorPtr composed(OperatorPtr left, OperatorPtr right) {
  return std::make_shared<Composed>(std::move(left), std::move(right));
}

}  // namespace spargo::detail
