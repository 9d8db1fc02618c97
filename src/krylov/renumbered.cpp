#include "krylov/renumbered.hpp"

namespace spargo::detail {
namespace {

MethodInput with_own_weights(MethodInput input) {
  if (input.row_weights.memory)
    input.row_weights = make_array(input.queue, input.row_weights.type, input.row_weights.size);
  return input;
}

class RenumberedMethod final : public KrylovMethod {
 public:
  RenumberedMethod(const MethodKind& kind, const MethodInput& input, RenumberingPtr numbering)
      : KrylovMethod(input), numbering_(std::move(numbering)), inner_(kind.make(with_own_weights(input))) {}

  Term correction_so_far() const override {
    const Array own = vector();
    evaluate(own, inner_->correction_so_far());
    return numbering_->outward(own);
  }

 private:
  RunResult iterate(const Goal& goal) override {
    evaluate(inner_->residual(), numbering_->inward(r));
    if (row_weights().memory) evaluate(inner_->row_weights(), numbering_->inward(row_weights()));
    const RunResult result = inner_->run(goal);
    evaluate(d, numbering_->outward(inner_->correction()));
    return result;
  }

  RenumberingPtr numbering_;
  std::unique_ptr<KrylovMethod> inner_;
};

}  // namespace

std::unique_ptr<KrylovMethod> make_renumbered(const MethodKind& kind, const MethodInput& input,
                                              RenumberingPtr numbering) {
  return std::make_unique<RenumberedMethod>(kind, input, std::move(numbering));
}

}  // namespace spargo::detail
