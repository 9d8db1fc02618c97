// Each rank multiplies out its own rows, with the kernels of one process and copies of its neighbours' rows.
// That gives it a part of Pᴴ A P, whose rows go to their owners and add up there. All routes and patterns are
// planned once, and node by node where the matrix is in blocks.

#include "precond/amg/coarsener.hpp"
#include "precond/amg/scalar_prolongator.hpp"
#include "precond/amg/split_aggregates.hpp"
#include "ranks/row_fetch.hpp"
#include "ranks/row_transfer.hpp"
#include "ranks/split_toolbox.hpp"
#include "ranks/splits.hpp"
#include "sparse/blocks.hpp"
#include "sparse/product.hpp"

namespace spargo::detail {

/// Where the coarse level's rows end up.
struct CoarsePlacement {
  RowTransfer matrix;
  SparseOperatorPtr handover = nullptr;  ///< Null unless it moves onto fewer ranks.
  std::optional<Route> vectors = std::nullopt;
};

/// Beside Coarsening, whose `smoother` has ghost rows.
struct SplitCoarsening {
  std::optional<SplitAggregates> aggregates;
  bool smooths_restrictor = false;
  bool pads_pattern = false;   ///< For that, with the positions of Aᴴ.
  int width = 1;               ///< Of the prolongator's blocks.
  StructurePtr strip, square;  ///< Of A: without and with ghost rows.
  StructurePtr smoother_rows;
  std::optional<RowFetch> tentative_rows, prolongator_rows;
  std::optional<Numbering> columns;  ///< Of the prolongator's strip, by blocks.
  SplitStructurePtr prolongator;
  Lazy<CoarsePlacement> placement;
  /// Where the prolongator is a smoothed_mode: it brings the norms for its columns.
  std::optional<Route> norms;
};

namespace {

SplitMatrixPtr distributed(const SparseOperatorPtr& matrix) {
  return std::static_pointer_cast<const SplitMatrix>(matrix);
}

Array with_ghosts(const SplitStructure& structure, const Array& own) {
  return structure.columns.around(own, structure.route.carry(own));
}

SplitMatrixPtr with_symmetric_pattern(const SplitMatrix& matrix) {
  return distributed(whole_sum(1, matrix, 0, *matrix.in_mode(Mode::adjoint)));
}

/// A matrix between nodes whose magnitudes are symmetric.
SplitMatrixPtr connections_between_nodes(const SplitMatrixPtr& matrix, int node_size, bool is_symmetric) {
  const SplitStructure& structure = *matrix->structure();
  if (node_size == 1 && is_symmetric) return matrix;
  SparseOperatorPtr sums;
  if (node_size == 1) {
    sums = matrix->magnitudes();
  } else if (structure.block_height() == node_size) {
    sums = std::make_shared<SplitMatrix>(structure.nodes, block_magnitudes(*matrix->own_block()),
                                         block_magnitudes(*matrix->halo_block())->values());
  } else {
    List node = counting(structure.rows->first(), structure.rows->size());
    for (offset_t& each : node) each /= node_size;
    sums = matrix->magnitudes();
    const SparseOperatorPtr by_node =
        selection_matrix(*sums, structure.rows, nodes_of(structure.rows, node_size), node);
    sums = whole_product(*by_node->transposed(), *whole_product(*sums, *by_node));
  }
  return distributed(is_symmetric ? sums : whole_sum(1, *sums, 1, *sums->transposed()));
}

/// Neighbours hand their rows to the first of them until it has `least`.
SplitPtr onto_fewer(const SplitPtr& split, offset_t least) {
  List starts = split->starts();
  for (auto leader = starts.begin(); *leader < split->total();) {
    leader = std::upper_bound(leader, starts.end(), *leader) - 1;
    auto next = std::lower_bound(leader, starts.end() - 1, *leader + least);
    if (split->total() - *next < least) next = starts.end() - 1;
    std::fill(leader + 1, next, *next);
    leader = next;
  }
  return std::make_shared<Split>(split->ranks(), std::move(starts));
}

/// `part` is this rank's of the Galerkin product. A rank keeps rows only where their work is worth its
/// messages.
CoarsePlacement place_coarse_level(const SplitCoarsening& step, const Matrix& part,
                                   const CoarseningRules& rules) {
  const SplitPtr from = step.prolongator->columns.split();
  const offset_t least_entries = part.queue()->context().is_host() ? 20000 : 1000000;
  const offset_t row_length = sum_over_ranks(from, part.entries()) / from->total() + 1;
  const SplitPtr to =
      onto_fewer(from, from->total() <= rules.coarse_size ? from->total() : least_entries / row_length + 1);

  CoarsePlacement placement{{part.structure(),
                             widened(step.columns->all_global(), step.width),
                             widened(step.prolongator_rows->columns().all_global(), step.width),
                             {to, to, step.width}}};
  if (same_split(from, to)) return placement;
  const List own = counting(to->first(), to->size());
  placement.handover = selection_matrix(part, to, from, own);
  placement.vectors = Route::fetching(from, part.queue(), own);
  return placement;
}

class SplitCoarsener final : public Coarsener {
 public:
  std::optional<Coarsening> plan(const CurrentLevel& level, const CoarseningRules& rules) const override {
    const auto across = std::make_shared<SplitCoarsening>();
    Coarsening step{.aggregates = {}, .across_ranks = across};
    SplitMatrixPtr fine = distributed(level.matrix);
    const NearNullSpace& modes = level.near_null;
    const bool is_scalar = modes.node_size == 1 && modes.modes == 1;
    across->smooths_restrictor = is_scalar && rules.mirror == Mirror::none;
    {
      const SplitMatrixPtr connections =
          across->smooths_restrictor
              ? distributed(convective_connections(*fine))
              : connections_between_nodes(fine, modes.node_size, rules.has_symmetric_magnitudes());
      const Array diagonal = is_scalar ? level.diagonal : connections->diagonal();
      const StrengthGraph graph = strong_connections(*connections, diagonal, rules.strength_threshold);
      across->aggregates.emplace(*connections, graph);
      // With one unknown and one mode, the weak connections can go to the diagonal.
      if (is_scalar) step.smoother = graph.strong;
      if (connections == fine && is_scalar && fine->longest_row() <= longest_row_to_merge)
        step.aggregates.is_strong = graph.is_strong;
      if (across->smooths_restrictor)
        step.smoother = strong_connections(*connections, diagonal,
                                           share_for_convective_smoothing * rules.strength_threshold)
                            .strong;
      across->pads_pattern = across->smooths_restrictor && connections->entries() > fine->entries();
    }
    if (!shrinks(fine->height().total(), across->aggregates->numbering().split()->total() * modes.modes))
      return std::nullopt;
    if (across->pads_pattern) fine = with_symmetric_pattern(*fine);
    plan_products(step, *across, *fine->structure(), modes, rules);
    if (step.smoother && step.aggregates.is_strong) plan_smoothed_mode(step, *across);
    return step;
  }

  Transfers descend(const Coarsening& step, CurrentLevel& level,
                    const CoarseningRules& rules) const override {
    const SplitCoarsening& across = *step.across_ranks;
    SplitMatrixPtr fine = distributed(level.matrix);
    if (across.pads_pattern) fine = with_symmetric_pattern(*fine);
    const Array values = fine->strip_values();
    auto [rough, modes] = across.aggregates->tentative_values(level.near_null);

    MatrixPtr prolongator = std::make_shared<Matrix>(step.tentative, rough), restrictor = prolongator;
    if (across.norms) {
      prolongator = restrictor = merged(step, *fine->structure(), values, level, modes.vectors);
    } else if (step.smoother) {
      const MatrixPtr tentative = across.tentative_rows->matrix(rough);
      prolongator = restrictor =
          smoothed(step, *fine->structure(), values, level.inverse_diagonal, level, *tentative);
      if (across.smooths_restrictor)
        restrictor = smoothed(step, *fine->structure(), fine->in_mode(Mode::adjoint)->strip_values(),
                              evaluated(fine->queue(), conj(level.inverse_diagonal)), level, *tentative);
    }
    level = {nullptr, {}, modes};  // This frees the fine level's vectors before the products.

    const MatrixPtr part = galerkin_product(
        step, *Matrix(step.prolongator, restrictor->values()).in_mode(rules.restriction()),
        Matrix(across.strip, values), *across.prolongator_rows->matrix(prolongator->values()));
    const CoarsePlacement& placement =
        across.placement.get([&] { return place_coarse_level(across, *part, rules); });
    level.matrix = placement.matrix.matrix(part->values());
    NearNullSpace& coarse = level.near_null;
    if (placement.vectors) {
      coarse.vectors = placement.vectors->widened(coarse.modes).carry(coarse.vectors);
      coarse.scale = placement.vectors->carry(coarse.scale);
    }
    coarse.scale.split = level.matrix->height().split;

    const SplitMatrixPtr up = SplitMatrix::of_values(across.prolongator, prolongator->values());
    const SplitMatrixPtr down =
        restrictor == prolongator ? up : SplitMatrix::of_values(across.prolongator, restrictor->values());
    return {up, down->in_mode(rules.restriction()), placement.handover};
  }

 private:
  static void plan_products(Coarsening& step, SplitCoarsening& across, const SplitStructure& fine,
                            const NearNullSpace& modes, const CoarseningRules& rules) {
    const bool has_blocks =
        (modes.node_size == 1 || fine.block_height() == modes.node_size) && modes.modes <= largest_block;
    const int height = has_blocks ? modes.node_size : 1;
    const SplitStructure& units = height > 1 ? *fine.nodes : fine;
    across.width = has_blocks ? modes.modes : 1;
    across.strip = height > 1 ? fine.strip() : without_blocks(fine.strip());
    across.square = with_ghost_rows(across.strip, units.columns);
    step.tentative = across.aggregates->tentative_structure(modes);
    Numbering aggregates = across.aggregates->numbering();
    if (!has_blocks) {
      step.tentative = without_blocks(step.tentative);
      aggregates = aggregates.widened(modes.modes, widened(aggregates.split(), modes.modes));
    }

    if (!step.smoother) step.smoother = across.square;
    across.smoother_rows = without_ghost_rows(step.smoother, units.columns);
    across.tentative_rows.emplace(units.columns, units.route, aggregates, *step.tentative);
    across.columns = across.tentative_rows->columns();
    step.prolongator =
        product_structure(*across.smoother_rows, *across.tentative_rows->structure(), rules.value_size);
    if (on_any_rank(fine.rows,
                    (across.smooths_restrictor && has_costly_hub(*across.strip, *step.prolongator)) ||
                        !is_affordable(*step.prolongator, across.strip->entries(), modes.modes))) {
      step.smoother = nullptr;
      step.prolongator = step.tentative;
      across.columns = aggregates;
    }

    const StructurePtr& by_blocks =
        step.prolongator->blocks().nodes ? step.prolongator->blocks().nodes : step.prolongator;
    across.prolongator = SplitStructure::in_blocks(
        SplitStructure::of_strip(units.rows, *across.columns, by_blocks), height, across.width);
    across.prolongator_rows.emplace(units.columns, units.route, *across.columns, *step.prolongator);
    if (step.prolongator->blocks().nodes || !fine.queue()->context().is_host())
      step.right_product =
          product_structure(*across.strip, *across.prolongator_rows->structure(), rules.value_size);
  }

  /// For short rows with one mode, which need neither the smoother nor the rows of the tentative prolongator.
  static void plan_smoothed_mode(Coarsening& step, SplitCoarsening& across) {
    const Structure& tentative = *across.tentative_rows->structure();
    const QueuePtr& queue = tentative.queue();
    const Array of_node = constant_array(queue, Type::i32, tentative.rows(), tentative.cols());
    evaluate(at_positions(of_node, as_array(rows_of_entries(tentative.row_start(), tentative.entries()))),
             as_array(tentative.column()));
    step.aggregates.of_node = buffer_of<index_t>(of_node);
    across.norms = Route::fetching(across.columns->split(), queue, across.columns->others());
    step.smoother = across.smoother_rows = nullptr;
    across.tentative_rows.reset();
  }

  static MatrixPtr merged(const Coarsening& step, const SplitStructure& fine, const Array& values,
                          const CurrentLevel& level, const Array& norms) {
    const SplitCoarsening& across = *step.across_ranks;
    const Array inverse = with_ghosts(fine, level.inverse_diagonal),
                mode = with_ghosts(fine, level.near_null.vectors);
    return std::make_shared<Matrix>(
        step.prolongator, smoothed_mode(*with_ghost_rows(step.prolongator, fine.columns),
                                        Matrix(across.square, values), step.aggregates, inverse, level.omega,
                                        mode, across.columns->around(norms, across.norms->carry(norms))));
  }

  /// The own rows of (I − omega D⁻¹ A) T, for the strip of A that has those values.
  static MatrixPtr smoothed(const Coarsening& step, const SplitStructure& fine, const Array& values,
                            const Array& inverse, const CurrentLevel& level, const Matrix& tentative) {
    const SplitCoarsening& across = *step.across_ranks;
    NearNullSpace modes = level.near_null;
    if (modes.node_size == 1 && modes.modes == 1) modes.vectors = with_ghosts(fine, modes.vectors);
    const MatrixPtr smoother = filtered_smoother(Matrix(across.square, values), with_ghosts(fine, inverse),
                                                 level.omega, step.smoother, modes);
    return product_on(step.prolongator, Matrix(across.smoother_rows, smoother->values()), tentative);
  }
};

}  // namespace

const Coarsener& split_coarsener() {
  static const auto* const coarsener = new SplitCoarsener;  // Never destroyed, so a global may solve at exit.
  return *coarsener;
}

}  // namespace spargo::detail
