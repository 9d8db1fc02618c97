#include "precond/diagonal.hpp"
#include "precond/numbering.hpp"

namespace spargo::detail {
namespace {

class Identity final : public ShapedOperator {
 public:
  explicit Identity(const LinearOperator& like) : ShapedOperator(like) {}
  Term formula(Mode, const Term& x) const override { return x; }
};

class NoPreconditioner final : public Analysis {
 public:
  Preconditioner take_values(const PreconditionerInput& input) const override {
    return {identity_like(*input.matrix)};
  }
};

}  // namespace

OperatorPtr identity_like(const LinearOperator& like) { return std::make_shared<Identity>(like); }

PreconditionerKind none_preconditioner() {
  return {.name = "none",
          .summary = "The identity",
          .scope = Scope::whole_matrix,
          .keeps_symmetry = always,
          .renumber = renumber_by_nodes,
          .analyse = analyse_as<NoPreconditioner>};
}

}  // namespace spargo::detail
