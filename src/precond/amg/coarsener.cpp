#include "precond/amg/coarsener.hpp"

#include "precond/amg/scalar_prolongator.hpp"
#include "precond/amg/strength.hpp"
#include "ranks/split_toolbox.hpp"
#include "sparse/dominance.hpp"
#include "sparse/product.hpp"
#include "sparse/triple_product.hpp"

namespace spargo::detail {
namespace {

Coarsening plan_for_convection(const Matrix& matrix, const Array& diagonal, double threshold) {
  const Structure& given = *matrix.structure();
  Coarsening step{
      .aggregates = {},
      .unsymmetric = std::make_shared<Structure>(given.cols(), given.row_start(), given.column())};
  const MatrixPtr connections =
      convective_connections(*std::make_shared<Matrix>(step.unsymmetric, matrix.values()))->own_block();
  const Array sizes = evaluated(matrix.queue(), abs(diagonal));
  step.aggregates = aggregate(connections, sizes, 1, true, threshold);
  step.smoother = strong_connections(*connections, sizes, share_for_convective_smoothing * threshold).strong;
  return step;
}

void plan_prolongator(Coarsening& step, const Matrix& matrix, const NearNullSpace& modes,
                      const CoarseningRules& rules) {
  const bool is_scalar = modes.node_size == 1 && modes.modes == 1;
  if (is_scalar && rules.has_symmetric_magnitudes() && matrix.longest_row() <= longest_row_to_merge) {
    step.prolongator = scalar_prolongator_structure(*matrix.structure(), step.aggregates, modes);
    const bool can_stay = is_affordable(*step.prolongator, matrix.entries(), 1);
    step.smoother = nullptr;
    if (can_stay) return;
  }
  step.tentative = tentative_structure(step.aggregates, modes);
  if (step.smoother) step.prolongator = product_structure(*step.smoother, *step.tentative, rules.value_size);
  if (!step.smoother || (step.unsymmetric && has_costly_hub(*matrix.structure(), *step.prolongator)) ||
      !is_affordable(*step.prolongator, matrix.entries(), modes.modes)) {
    step.smoother = nullptr;
    step.prolongator = step.tentative;
  }
  // The numeric step needs neither of these.
  step.aggregates.of_node = {};
  step.aggregates.is_strong = {};
}

class LocalCoarsener final : public Coarsener {
 public:
  std::optional<Coarsening> plan(const CurrentLevel& level, const CoarseningRules& rules) const override {
    const MatrixPtr matrix = level.matrix->own_block();
    const NearNullSpace& modes = level.near_null;
    const bool is_scalar = modes.node_size == 1 && modes.modes == 1;
    Coarsening step;
    if (is_scalar && rules.mirror == Mirror::none) {
      step = plan_for_convection(*matrix, level.diagonal, rules.strength_threshold);
    } else {
      step.aggregates = aggregate(matrix, level.diagonal, modes.node_size, rules.has_symmetric_magnitudes(),
                                  rules.strength_threshold);
      // With one unknown and one mode, the weak connections can go to the diagonal.
      step.smoother = is_scalar ? step.aggregates.strong : matrix->structure();
    }
    if (!shrinks(matrix->rows(), offset_t{step.aggregates.count} * modes.modes)) return std::nullopt;

    plan_prolongator(step, *matrix, modes, rules);
    step.aggregates.strong = nullptr;
    if (step.prolongator->blocks().nodes || !matrix->queue()->context().is_host())
      step.right_product = product_structure(*matrix->structure(), *step.prolongator, rules.value_size);
    return step;
  }

  Transfers descend(const Coarsening& step, CurrentLevel& level,
                    const CoarseningRules& rules) const override {
    const MatrixPtr matrix = level.matrix->own_block();
    auto [prolongator, coarse_modes] =
        step.tentative ? tentative(step.tentative, step.aggregates, level.near_null)
                       : scalar_prolongator(step.prolongator, *matrix, step.aggregates,
                                            level.inverse_diagonal, level.omega, level.near_null);
    MatrixPtr restrictor;
    // The restrictor must reach upstream as the prolongator reaches downstream (Sala and Tuminaro, 2008).
    if (step.smoother && step.unsymmetric) {
      const MatrixPtr adjoint =
          std::make_shared<Matrix>(step.unsymmetric, matrix->values())->in_mode(Mode::adjoint);
      const MatrixPtr smoother =
          filtered_smoother(*adjoint, evaluated(matrix->queue(), conj(level.inverse_diagonal)), level.omega,
                            step.smoother, level.near_null);
      restrictor = product_on(step.prolongator, *smoother, *prolongator)->in_mode(Mode::adjoint);
    }
    if (step.smoother) {
      const MatrixPtr smoother =
          filtered_smoother(*matrix, level.inverse_diagonal, level.omega, step.smoother, level.near_null);
      prolongator = product_on(step.prolongator, *smoother, *prolongator);
    }
    level = {nullptr, {}, coarse_modes};  // This frees the fine level's vectors before the products.
    if (!restrictor) restrictor = prolongator->in_mode(rules.restriction());
    level.matrix = galerkin_product(step, *restrictor, *matrix, *prolongator);
    return {prolongator, restrictor};
  }
};

}  // namespace

const Coarsener& local_coarsener() {
  static const auto* const coarsener = new LocalCoarsener;  // Never destroyed, so a global may solve at exit.
  return *coarsener;
}

SparseOperatorPtr convective_connections(const SparseOperator& matrix) {
  const double sign = sign_of_diagonal(matrix);
  return whole_sum(1, matrix, 1, *whole_in_mode(matrix, Mode::adjoint))->mapped([&](const Term& value) {
    return sign == 0 ? abs(value) : max(-sign * real(value), 0.0);
  });
}

MatrixPtr galerkin_product(const Coarsening& step, const Matrix& restrictor, const Matrix& matrix,
                           const Matrix& prolongator) {
  if (step.right_product) {
    const StructurePtr& structure = step.galerkin->get([&] {
      return product_structure(*restrictor.structure(), *step.right_product, size_of(matrix.type()));
    });
    return product_on(structure, restrictor, *product_on(step.right_product, matrix, prolongator));
  }
  MatrixPtr first;
  const StructurePtr& structure = step.galerkin->get([&] {
    first = triple_product_on_host(restrictor, matrix, prolongator, nullptr);
    return first->structure();
  });
  return first ? first : triple_product_on_host(restrictor, matrix, prolongator, structure);
}

bool has_costly_hub(const Structure& matrix, const Structure& prolongator) {
  return offset_t{matrix.longest_row()} * prolongator.longest_row() > 20000 + matrix.entries() / 32;
}

// The products are about the squares of the prolongator's rows.
bool is_affordable(const Structure& prolongator, offset_t nonzeros, int modes) {
  if (prolongator.rows() == 0) return true;
  const Array starts = as_array(prolongator.row_start());
  const Term length = slice(starts, 1, prolongator.rows()) - slice(starts, 0, prolongator.rows());
  const double work = value_of(evaluate_scalar(length * length, Type::i64, Reduction::sum));
  return work <= 1e5 + 8.0 * modes * modes * static_cast<double>(nonzeros);
}

}  // namespace spargo::detail
