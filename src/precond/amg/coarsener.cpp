#include "precond/amg/coarsener.hpp"

#include "sparse/product.hpp"

namespace spargo::detail {
namespace {

class LocalCoarsener final : public Coarsener {
 public:
  std::optional<Coarsening> plan(const Stage& stage, const CoarseningRules& rules) const override {
    const MatrixPtr matrix = stage.matrix->own_block();
    const NearNullSpace& modes = stage.modes;
    Coarsening step{aggregate(matrix, stage.diagonal, modes.block, rules.hermitian, rules.share)};
    if (!shrinks(matrix->rows(), offset_t{step.aggregates.count} * modes.modes)) return std::nullopt;
    step.tentative = tentative_structure(step.aggregates, modes);
    step.smoother = modes.block == 1 && modes.modes == 1 ? step.aggregates.strong : matrix->structure();
    step.prolongator = product_structure(*step.smoother, *step.tentative, rules.value_size);
    if (!is_affordable(*step.prolongator, matrix->entries(), modes.modes))
      step.smoother = nullptr, step.prolongator = step.tentative;
    step.half_product = product_structure(*matrix->structure(), *step.prolongator, rules.value_size);
    step.coarse =
        product_structure(*step.prolongator->transposed().structure, *step.half_product, rules.value_size);
    step.aggregates.strong = nullptr;
    step.aggregates.of_node = {};
    return step;
  }

  Transfers descend(const Coarsening& step, Stage& stage, const CoarseningRules&) const override {
    const MatrixPtr matrix = stage.matrix->own_block();
    auto [prolongator, coarse_modes] = tentative(step.tentative, step.aggregates, stage.modes);
    if (step.smoother)
      prolongator = product_on(
          step.prolongator,
          *filtered_smoother(*matrix, stage.inverse, stage.omega, step.smoother, stage.modes), *prolongator);
    stage = {nullptr, {}, coarse_modes};
    const MatrixPtr restrictor = prolongator->in_mode(Mode::adjoint);
    stage.matrix =
        product_on(step.coarse, *restrictor, *product_on(step.half_product, *matrix, *prolongator));
    return {prolongator, restrictor};
  }
};

}  // namespace

const Coarsener& local_coarsener() {
  static const auto* const coarsener = new LocalCoarsener;  // Never destroyed, so a global may solve at exit.
  return *coarsener;
}

// The products are about the squares of the prolongator's rows.
bool is_affordable(const Structure& prolongator, offset_t entries, int modes) {
  const Array starts = as_array(prolongator.row_start());
  const Term length = slice(starts, 1, prolongator.rows()) - slice(starts, 0, prolongator.rows());
  const double work = value_of(evaluate_scalar(length * length, Type::i64, Reduction::sum));
  return work <= 1e5 + 8.0 * modes * modes * static_cast<double>(entries);
}

}  // namespace spargo::detail
