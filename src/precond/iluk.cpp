#include "precond/dense_rows.hpp"
#include "precond/incomplete.hpp"

namespace spargo::detail {
namespace {

class Iluk final : public Analysis {
 public:
  explicit Iluk(const PreconditionerInput& input)
      : ilu_(matrix_to_factor(input), input.options.iluk.multicolour, input.options.iluk.levels) {}

  Preconditioner take_values(const PreconditionerInput& input) const override {
    const MatrixPtr matrix = matrix_to_factor(input);
    return inverse_of_factors(ilu_.factor(*matrix), input.options.iluk.sweeps, ilu_.note_on_fill(*matrix));
  }

 private:
  /// One level of fill from a dense row could fill the whole matrix.
  static MatrixPtr matrix_to_factor(const PreconditionerInput& input) {
    return input.options.iluk.levels > 0 ? without_dense_rows(input.matrix)->own_block() : input.csr();
  }

  IncompleteLu ilu_;
};

OptionList iluk_options(Options& options) {
  IlukOptions& own = options.iluk;
  return {levels_option(own.levels), multicolour_option(own.multicolour), sweeps_option(own.sweeps)};
}

}  // namespace

PreconditionerKind iluk_preconditioner() {
  return {.name = "iluk",
          .summary = "Incomplete LU by level of fill. Its pattern is found on the host",
          .keeps_symmetry = always,
          .options = iluk_options,
          .analyse = analyse_as<Iluk>};
}

}  // namespace spargo::detail
