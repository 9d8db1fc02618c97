#include "precond/incomplete.hpp"

namespace spargo::detail {
namespace {

class Ilu0 final : public Analysis {
 public:
  explicit Ilu0(const PreconditionerInput& input) : ilu_(input.csr(), input.options.ilu0.multicolour, 0) {}

  Preconditioner take_values(const PreconditionerInput& input) const override {
    return inverse_of_factors(ilu_.factor(*input.csr()), input.options.ilu0.sweeps);
  }

 private:
  IncompleteLu ilu_;
};

OptionList ilu0_options(Options& options) {
  return {multicolour_option(options.ilu0.multicolour), sweeps_option(options.ilu0.sweeps)};
}

}  // namespace

PreconditionerKind ilu0_preconditioner() {
  return {.name = "ilu0",
          .summary = "Incomplete LU on the pattern of A, with the diagonal added",
          .keeps_symmetry = always,
          .options = ilu0_options,
          .analyse = analyse_as<Ilu0>};
}

}  // namespace spargo::detail
