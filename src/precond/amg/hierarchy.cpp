#include "precond/amg/hierarchy.hpp"

#include "precond/amg/dense_inverse.hpp"
#include "precond/amg/fsai.hpp"
#include "precond/amg/near_null_space.hpp"
#include "precond/each_rank.hpp"
#include "ranks/split_toolbox.hpp"
#include "sparse/blocks.hpp"
#include "sparse/dominance.hpp"
#include "sparse/layout.hpp"
#include "sparse/toolbox.hpp"
#include "vector/composed.hpp"

#include <fmt/core.h>

namespace spargo::detail {
namespace {

/// The type of the cycle. Single precision needs the inverses of the diagonal, even times a large condition
/// number, to stay far inside its range.
Type cycle_type(Type type, const Array& scale, const AmgOptions& options) {
  if (!options.single_precision || any(either(less(scale, 1e-15), less(1e15, scale)))) return type;
  return is_complex(type) ? Type::c32 : Type::f32;
}

/// A complex matrix that equals its transpose keeps that symmetry.
Mirror mirror_of(const SparseOperator& matrix, Symmetry declared) {
  if (declared == Symmetry::general) return Mirror::none;
  if (matrix.is_hermitian()) return Mirror::adjoint;
  return matrix.match_with(Mode::transposed) != Match::none ? Mirror::transpose : Mirror::none;
}

}  // namespace

Hierarchy::Hierarchy(const SparseOperatorPtr& matrix, const Array& diagonal, const Options& options,
                     const Renumbering* numbering, const FinestStructures& kept)
    : options_(options.amg),
      kept_(kept),
      mirror_(mirror_of(*matrix, options.symmetry)),
      finest_(matrix),
      level_{matrix, diagonal, near_null_space(*matrix, diagonal, options, numbering)},
      finest_node_size_(level_.near_null.node_size),
      cycle_{.levels = {},
             .coarse_solver = nullptr,
             .type = cycle_type(matrix->type(), level_.near_null.scale, options.amg),
             .is_hermitian = mirror_ == Mirror::adjoint} {
  if (options_.smoother == Smoother::fsai && !cycle_.is_hermitian)
    fail("amg.smoother fsai needs a Hermitian matrix");
  // A Galerkin correction falls short in energy (Braess, 1995). Any positive weight leaves the cycle
  // definite.
  cycle_.weight = 1.2;

  // The products of the set-up are far cheaper in blocks.
  if (finest_node_size_ > 1 && finest_node_size_ <= largest_block) level_.matrix = finest_in_blocks();
}

SparseOperatorPtr Hierarchy::finest_in_blocks() const {
  if (const SplitMatrix* split = as_split(*finest_)) {
    const SplitStructure& given = *split->structure();
    if (given.nodes) return finest_;
    const std::optional<RowTransfer>& blocks = kept_.split_blocks.get([&] {
      RowTransfer padding(given.strip(), counting(given.rows->first(), given.rows->size()),
                          given.columns.all_global(), {given.rows, given.rows, finest_node_size_});
      const bool pays = fills_blocks(given.entries, padding.structure()->nodes->entries, finest_node_size_);
      meet(given.rows);
      return pays ? std::optional(std::move(padding)) : std::nullopt;
    });
    return blocks ? blocks->matrix(split->strip_values()) : finest_;
  }
  const MatrixPtr whole = finest_->own_block();
  if (whole->structure()->blocks().nodes) return whole;
  const RenumberingPtr& blocks = kept_.blocks.get([&] {
    return std::make_shared<const Renumbering>(
        *whole->structure(), node_structure(*whole->structure(), finest_node_size_), Buffer<index_t>());
  });
  return blocks->inward(whole);
}

std::vector<Coarsening> Hierarchy::coarsen() {
  constexpr std::size_t most_levels = 25;
  std::vector<Coarsening> steps;
  while (!is_small_enough() && steps.size() + 1 < most_levels) {
    if (!level_.diagonal.memory) level_.diagonal = level_.matrix->diagonal();
    std::optional<Coarsening> step = coarsener().plan(level_, rules());
    if (!step) break;
    add_smoothed_level();
    descend(steps.emplace_back(std::move(*step)));
  }
  return steps;
}

void Hierarchy::follow(const std::vector<Coarsening>& steps) {
  for (const Coarsening& step : steps) {
    add_smoothed_level();
    descend(step);
  }
}

Preconditioner Hierarchy::finish(const InnerSolver& inner_solver, Demand demand) {
  const int modes = level_.near_null.modes;
  std::string note =
      fmt::format("The cycle is in {} precision, for {} near-null vector{} on nodes of {} row{}.",
                  is_double(cycle_.type) ? "double" : "single", modes, modes == 1 ? "" : "s",
                  finest_node_size_, finest_node_size_ == 1 ? "" : "s");
  if (has_fsai_) note += " The finest smoother is FSAI.";
  if (!options_.coarse_solver.empty()) {
    const Preconditioner inner = coarse_solver(inner_solver, demand);
    const std::string inner_note = "On the coarsest level: " + inner.note;
    if (!inner.op) return failed(inner.failure, inner_note);
    cycle_.coarse_solver = inner.op;
    note += ' ' + inner_note;
  } else if (is_small_enough()) {
    cycle_.coarse_solver = dense_inverse(*level_.matrix, level_.near_null.scale, cycle_.type);
  } else {
    add_smoothed_level();  // It would not shrink, so its connections are weak.
  }
  sizes_.push_back({level_.matrix->height().total(), level_.matrix->entries()});
  return {.op = v_cycle(*finest_, std::move(cycle_)), .note = note, .levels = sizes_, .work = work_};
}

const Coarsener& Hierarchy::coarsener() const {
  return as_split(*finest_) ? split_coarsener() : local_coarsener();
}

CoarseningRules Hierarchy::rules() const {
  return {.mirror = mirror_,
          .strength_threshold = options_.strength.value_or(mirror_ == Mirror::none ? 0.5 : 0.25),
          .value_size = size_of(cycle_.type),
          .coarse_size = options_.coarse_size};
}

bool Hierarchy::is_small_enough() const {
  const Extent rows = level_.matrix->height();
  return rows.total() <= options_.coarse_size && is_whole(rows.split);
}

OperatorPtr Hierarchy::for_cycle(SparseOperatorPtr matrix) const {
  if (matrix->type() != cycle_.type)
    matrix = matrix->mapped([&](const Term& value) { return convert(value, cycle_.type); });
  if (cycle_.is_hermitian && matrix != finest_) return matrix->packed_alone();
  matrix->pack();
  return matrix;
}

// Near-null vectors that depend on each other within an aggregate leave rows of zeros, which get 0.
void Hierarchy::find_inverse_diagonal() {
  if (!level_.diagonal.memory) level_.diagonal = level_.matrix->diagonal();
  const Array& diagonal = level_.diagonal;
  const Term is_regular = less(negligible_share(diagonal.type) * level_.near_null.scale, abs(diagonal));
  level_.inverse_diagonal = evaluated(level_.matrix->queue(), where(is_regular, 1.0 / diagonal, 0.0));
}

/// The rows of a scalar M-matrix have ratios of about 1. Quadratic elements have much more.
bool Hierarchy::wants_fsai(const Array& ratios) const {
  if (!cycle_.levels.empty() || !cycle_.is_hermitian) return false;
  if (options_.smoother != Smoother::automatic) return options_.smoother == Smoother::fsai;
  const double mean = value_of(evaluate_scalar(min(ratios, 3.0), ratios.type, Reduction::mean));
  return finest_node_size_ == 1 && mean > 1.4;
}

void Hierarchy::add_smoothed_level() {
  find_inverse_diagonal();
  const bool is_finest = cycle_.levels.empty();
  const auto given = std::dynamic_pointer_cast<const Matrix>(finest_);
  const bool is_stencil = is_finest && given && given->packed().name() == "DIA";
  const OperatorPtr matrix = for_cycle(is_stencil ? finest_ : level_.matrix);
  const SmoothedMatrix smoothed{*level_.matrix, *matrix, level_.inverse_diagonal,
                                off_diagonal_ratios(*level_.matrix)};
  const double radius = jacobi_radius(smoothed);
  level_.omega = 4 / (3 * radius);

  // The deep levels cost little, and what they leave undone adds up.
  const int steps = options_.steps * (cycle_.levels.size() < 2 ? 1 : 2);
  LevelSmoother smoother;
  if (wants_fsai(smoothed.ratios)) {
    const FsaiPattern& pattern = kept_.fsai.get([&] { return FsaiPattern(*level_.matrix); });
    smoother = fsai_smoother(smoothed, steps, pattern);
    work_ += 4 * steps * Work::of_product(cycle_.type, finest_->height().total(), pattern.entries());
    has_fsai_ = true;
  } else if (options_.smoother == Smoother::l1_jacobi ||
             (options_.smoother == Smoother::automatic && mirror_ == Mirror::transpose)) {
    smoother = l1_jacobi_smoother(smoothed, steps);
  } else if (options_.smoother == Smoother::automatic && mirror_ == Mirror::none) {
    smoother = convection_smoother(smoothed, options_.steps);
  } else {
    smoother = chebyshev_smoother(smoothed, steps, radius);
  }
  if (mirror_ == Mirror::none) {
    evaluate(level_.inverse_diagonal,
             where(level_.inverse_diagonal, level_.inverse_diagonal / (1.0 + smoothed.ratios), 0.0));
    level_.omega = 2.0;
  }
  work_ += 2.0 * static_cast<double>(smoother.steps.size()) *
           Work::of_product(cycle_.type, matrix->height().total(), level_.matrix->entries());
  cycle_.levels.push_back({matrix, smoother});
}

void Hierarchy::descend(const Coarsening& step) {
  sizes_.push_back({level_.matrix->height().total(), level_.matrix->entries()});
  const Transfers transfers = coarsener().descend(step, level_, rules());
  work_ += 2 * Work::of_product(cycle_.type, transfers.prolongator->height().total(),
                                transfers.prolongator->entries());
  CycleLevel& fine = cycle_.levels.back();
  fine.prolongator = for_cycle(transfers.prolongator);
  fine.restrictor = for_cycle(transfers.restrictor);
  if (!transfers.handover) return;
  fine.prolongator = composed(fine.prolongator, for_cycle(transfers.handover->transposed()));
  fine.restrictor = composed(for_cycle(transfers.handover), fine.restrictor);
}

Preconditioner Hierarchy::coarse_solver(const InnerSolver& inner_solver, Demand demand) {
  Options inner = options_.coarse_solver.get();
  if (!names_a_solver(inner)) inner.method = Method::direct;

  // A row of zeros gets a typical diagonal entry, so that any solver can take the matrix.
  find_inverse_diagonal();
  SparseOperatorPtr matrix = level_.matrix;
  if (const Term is_empty = is_zero(level_.inverse_diagonal); any(is_empty)) {
    const Array mean = evaluate_scalar(level_.diagonal, level_.diagonal.type, Reduction::mean);
    matrix = matrix->decoupled(evaluated(matrix->queue(), where(is_empty, where(mean, mean, 1.0), 0.0)));
  }
  if (!is_whole(matrix->height().split)) return inner_solver.take_values(matrix, inner, demand);
  return on_each_rank(*matrix, [&](MatrixPtr whole) {
    // The Galerkin products keep symmetry only to rounding, which cancellation can make large beside a row.
    if (cycle_.is_hermitian && !whole->is_hermitian())
      whole = sum_of(0.5, *whole, 0.5, *whole->in_mode(Mode::adjoint));
    return inner_solver.take_values(whole, inner, demand);
  });
}

}  // namespace spargo::detail
