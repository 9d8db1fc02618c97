#include "precond/amg/coarsener.hpp"

#include "sparse/product.hpp"

namespace spargo::detail {
namespace {

class LocalCoarsener final : public Coarsener {
 public:
  std::optional<Coarsening> plan(const CurrentLevel& level, const CoarseningRules& rules) const override {
    const MatrixPtr matrix = level.matrix->own_block();
    const NearNullSpace& modes = level.near_null;
    Coarsening step{
        aggregate(matrix, level.diagonal, modes.node_size, rules.hermitian, rules.strength_threshold)};
    if (!shrinks(matrix->rows(), offset_t{step.aggregates.count} * modes.modes)) return std::nullopt;
    step.tentative = tentative_structure(step.aggregates, modes);
    // With one unknown and one mode, the weak connections can go to the diagonal.
    const bool is_scalar = modes.node_size == 1 && modes.modes == 1;
    step.smoother = is_scalar ? step.aggregates.strong : matrix->structure();
    step.prolongator = product_structure(*step.smoother, *step.tentative, rules.value_size);
    if (!is_affordable(*step.prolongator, matrix->entries(), modes.modes)) {
      step.smoother = nullptr;
      step.prolongator = step.tentative;
    }
    step.right_product = product_structure(*matrix->structure(), *step.prolongator, rules.value_size);
    step.galerkin =
        product_structure(*step.prolongator->transposed().structure, *step.right_product, rules.value_size);
    // The numeric step needs neither of these.
    step.aggregates.strong = nullptr;
    step.aggregates.of_node = {};
    return step;
  }

  Transfers descend(const Coarsening& step, CurrentLevel& level, const CoarseningRules&) const override {
    const MatrixPtr matrix = level.matrix->own_block();
    auto [prolongator, coarse_modes] = tentative(step.tentative, step.aggregates, level.near_null);
    if (step.smoother) {
      const MatrixPtr smoother =
          filtered_smoother(*matrix, level.inverse_diagonal, level.omega, step.smoother, level.near_null);
      prolongator = product_on(step.prolongator, *smoother, *prolongator);
    }
    level = {nullptr, {}, coarse_modes};  // This frees the fine level's vectors before the products.
    const MatrixPtr restrictor = prolongator->in_mode(Mode::adjoint);
    level.matrix =
        product_on(step.galerkin, *restrictor, *product_on(step.right_product, *matrix, *prolongator));
    return {prolongator, restrictor};
  }
};

}  // namespace

const Coarsener& local_coarsener() {
  static const auto* const coarsener = new LocalCoarsener;  // Never destroyed, so a global may solve at exit.
  return *coarsener;
}

// The products are about the squares of the prolongator's rows.
bool is_affordable(const Structure& prolongator, offset_t nonzeros, int modes) {
  const Array starts = as_array(prolongator.row_start());
  const Term length = slice(starts, 1, prolongator.rows()) - slice(starts, 0, prolongator.rows());
  const double work = value_of(evaluate_scalar(length * length, Type::i64, Reduction::sum));
  return work <= 1e5 + 8.0 * modes * modes * static_cast<double>(nonzeros);
}

}  // namespace spargo::detail
