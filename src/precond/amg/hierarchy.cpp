#include "precond/amg/hierarchy.hpp"

#include "precond/amg/dense_inverse.hpp"
#include "precond/amg/near_null_space.hpp"
#include "precond/each_rank.hpp"
#include "sparse/dominance.hpp"
#include "sparse/toolbox.hpp"

#include <fmt/core.h>

namespace spargo::detail {
namespace {

/// The type of the cycle. Single precision needs the inverses of the diagonal, even times a large condition
/// number, to stay far inside its range.
Type cycle_type(Type type, const Array& scale, const AmgOptions& options) {
  if (!options.single_precision || any(either(less(scale, 1e-15), less(1e15, scale)))) return type;
  return is_complex(type) ? Type::c32 : Type::f32;
}

/// A row whose Gershgorin disc reaches past `stable_up_to` gets a larger diagonal. So the steps converge on
/// any definite matrix, however poor the estimate of its eigenvalues.
struct Smoothing {
  Polynomial steps;
  double stable_up_to;
};

/// Baker, Falgout, Kolev and Yang, 2011. Any weight under 2 converges.
Smoothing l1_jacobi(int count) { return {Polynomial(count, {.momentum = 0, .weight = 1.4}), 1}; }

/// Chebyshev's polynomials of the fourth kind need no lowest eigenvalue (Lottes, 2023).
Smoothing fourth_kind_chebyshev(int count, double highest) {
  Smoothing smoothing{{}, highest * (1 + 0.9 / (count * count + 1))};
  for (int k = 1; k <= count; ++k)
    smoothing.steps.push_back(
        {.momentum = (2.0 * k - 3) / (2 * k + 1), .weight = (8.0 * k - 4) / (2 * k + 1) / highest});
  return smoothing;
}

/// The product of two operators that have formulas.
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

Hierarchy::Hierarchy(const SparseOperatorPtr& matrix, const Array& diagonal, const Options& options)
    : options_(options.amg),
      finest_(matrix),
      level_{matrix, diagonal, near_null_space(*matrix, diagonal, options)},
      finest_node_size_(level_.near_null.node_size),
      cycle_{.levels = {},
             .coarse_solver = nullptr,
             .type = cycle_type(matrix->type(), level_.near_null.scale, options.amg),
             .is_hermitian = options.symmetry != Symmetry::general && matrix->is_hermitian()} {}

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
  return {.op = v_cycle(*finest_, std::move(cycle_)), .note = note, .levels = sizes_};
}

const Coarsener& Hierarchy::coarsener() const {
  const auto* distributed = dynamic_cast<const Coarsener*>(finest_.get());
  return distributed ? *distributed : local_coarsener();
}

CoarseningRules Hierarchy::rules() const {
  return {.hermitian = cycle_.is_hermitian,
          .strength_threshold = options_.strength.value_or(cycle_.is_hermitian ? 0.25 : 0.5),
          .value_size = size_of(cycle_.type)};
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

void Hierarchy::add_smoothed_level() {
  find_inverse_diagonal();
  const QueuePtr& queue = level_.matrix->queue();
  const Array& inverse = level_.inverse_diagonal;
  const OperatorPtr matrix = for_cycle(level_.matrix);
  const double highest = highest_eigenvalue(*matrix, contiguous_on(queue, convert(inverse, cycle_.type)), 6);
  level_.omega = 4 / (3 * highest);

  Smoother smoother = options_.smoother;
  if (smoother == Smoother::automatic)
    smoother = cycle_.is_hermitian ? Smoother::chebyshev : Smoother::l1_jacobi;
  // The deep levels cost little, and what they leave undone adds up.
  const int steps = options_.steps * (cycle_.levels.size() < 2 ? 1 : 2);
  const Smoothing smoothing =
      smoother == Smoother::l1_jacobi ? l1_jacobi(steps) : fourth_kind_chebyshev(steps, 1.1 * highest);

  const Term excess = (1.0 + off_diagonal_ratios(*level_.matrix)) / smoothing.stable_up_to;
  const Term damped = where(inverse, inverse / max(excess, 1.0), 0.0);
  cycle_.levels.push_back({matrix, evaluated(queue, convert(damped, cycle_.type)), smoothing.steps});
}

void Hierarchy::descend(const Coarsening& step) {
  sizes_.push_back({level_.matrix->height().total(), level_.matrix->entries()});
  const Transfers transfers = coarsener().descend(step, level_, rules());
  CycleLevel& fine = cycle_.levels.back();
  fine.prolongator = for_cycle(transfers.prolongator);
  fine.restrictor = for_cycle(transfers.restrictor);
  if (!transfers.handover) return;
  fine.prolongator =
      std::make_shared<Composed>(fine.prolongator, for_cycle(transfers.handover->transposed()));
  fine.restrictor = std::make_shared<Composed>(for_cycle(transfers.handover), fine.restrictor);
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
