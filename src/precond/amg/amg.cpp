// Smoothed aggregation. What decides the patterns is worked out with the first values, and kept; the numbers
// are found in the matrix's own precision, and stored for the cycle in single precision where they fit.

#include "kernels/source.hpp"
#include "precond/amg/coarsener.hpp"
#include "precond/amg/cycle.hpp"
#include "precond/amg/near_null_space.hpp"
#include "precond/precond.hpp"

#include <fmt/core.h>

namespace spargo::detail {

namespace {

constexpr std::size_t most_levels = 25;

/// Whether the inverses of the diagonal, even times a large condition number, stay far inside its range.
bool fits_single_precision(const Array& scale) { return !any(less(scale, 1e-15) + less(1e15, scale)); }

/// A row whose Gershgorin disc reaches past `limit` gets a larger diagonal. So the steps converge on any
/// definite matrix, however poor the estimate of its eigenvalues.
struct Smoothing {
  Polynomial steps;
  double limit;
};

/// Baker, Falgout, Kolev and Yang, 2011. Any weight under 2 converges.
Smoothing l1_jacobi(int count) { return {Polynomial(count, {0, 1.4}), 1}; }

/// Chebyshev's polynomials of the fourth kind need no lowest eigenvalue (Lottes, 2023).
Smoothing fourth_kind(int count, double highest) {
  Smoothing smoothing{{}, highest * (1 + 0.9 / (count * count + 1))};
  for (int k = 1; k <= count; ++k)
    smoothing.steps.push_back({(2.0 * k - 3) / (2 * k + 1), (8.0 * k - 4) / (2 * k + 1) / highest});
  return smoothing;
}

/// The product of two operators that have formulas.
class Chained final : public ShapedOperator {
 public:
  Chained(OperatorPtr left, OperatorPtr right)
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

class Hierarchy {
 public:
  Hierarchy(const StoredPtr& matrix, const Array& diagonal, const Options& options)
      : options_(options.amg),
        hermitian_(options.symmetry != Symmetry::general && matrix->is_hermitian()),
        finest_(matrix),
        stage_{matrix, diagonal, near_null_space(*matrix, diagonal, options)},
        type_(matrix->type()) {
    if (options_.single_precision && fits_single_precision(stage_.modes.scale))
      type_ = is_complex(type_) ? Type::c32 : Type::f32;
  }

  /// Builds the levels, and gives their patterns.
  std::vector<Coarsening> coarsen() {
    std::vector<Coarsening> steps;
    while (!is_coarsest()) {
      add_level();
      auto step = levels_.size() < most_levels ? coarsener().plan(stage_, rules()) : std::nullopt;
      if (!step) break;
      descend(steps.emplace_back(std::move(*step)));
    }
    return steps;
  }

  void follow(const std::vector<Coarsening>& steps) {
    for (const Coarsening& step : steps) {
      add_level();
      descend(step);
    }
    if (!is_coarsest()) add_level();
  }

  Preconditioner finish() {
    Preconditioner result;
    if (is_coarsest()) note_size();
    result.levels = sizes_;
    result.op = v_cycle(*finest_, std::move(levels_),
                        is_coarsest() ? dense_inverse(*stage_.matrix, stage_.modes.scale, type_) : Block{},
                        hermitian_);
    const int block = finest_block_, modes = stage_.modes.modes;
    result.note = fmt::format("The cycle is in {} precision, for {} near-null vector{} on nodes of {} row{}.",
                              is_double(type_) ? "double" : "single", modes, modes == 1 ? "" : "s", block,
                              block == 1 ? "" : "s");
    return result;
  }

 private:
  const Coarsener& coarsener() const {
    const auto* own = dynamic_cast<const Coarsener*>(finest_.get());
    return own ? *own : local_coarsener();
  }

  CoarseningRules rules() const {
    return {hermitian_, options_.strength.value_or(hermitian_ ? 0.25 : 0.5), size_of(type_)};
  }

  bool is_coarsest() const {
    const Extent rows = stage_.matrix->height();
    return rows.total() <= options_.coarse_size && is_whole(rows.split);
  }

  void note_size() { sizes_.push_back({stage_.matrix->height().total(), stage_.matrix->entries()}); }

  OperatorPtr for_cycle(StoredPtr matrix) const {
    if (matrix->type() != type_)
      matrix = matrix->mapped([&](const Term& value) { return convert(value, type_); });
    if (hermitian_ && matrix != finest_) return matrix->packed_alone();
    matrix->pack();
    return matrix;
  }

  void add_level() {
    auto& [matrix, diagonal, modes, inverse, omega] = stage_;
    const QueuePtr& queue = matrix->queue();
    if (!diagonal.memory) diagonal = matrix->diagonal();
    inverse = evaluated(queue, where(less(negligible_share(diagonal.type) * modes.scale, abs(diagonal)),
                                     1.0 / diagonal, 0.0));
    CycleLevel level{for_cycle(matrix), contiguous_on(queue, convert(inverse, type_)), {}};
    const double highest = highest_eigenvalue(*level.matrix, level.inverse, 6);
    omega = 4 / (3 * highest);
    const bool l1 =
        options_.smoother == Smoother::l1_jacobi || (options_.smoother == Smoother::automatic && !hermitian_);
    // The deep levels cost little, and what they leave undone adds up.
    const int steps = options_.steps * (levels_.size() < 2 ? 1 : 2);
    const Smoothing smoothing = l1 ? l1_jacobi(steps) : fourth_kind(steps, 1.1 * highest);
    level.smoother = smoothing.steps;
    const Term excess = (1.0 + off_diagonal_ratios(*matrix)) / smoothing.limit;
    level.inverse = evaluated(queue, convert(where(inverse, inverse / max(excess, 1.0), 0.0), type_));
    levels_.push_back(std::move(level));
    note_size();
  }

  void descend(const Coarsening& step) {
    const Transfers transfers = coarsener().descend(step, stage_, rules());
    OperatorPtr &up = levels_.back().prolongator, &down = levels_.back().restrictor;
    up = for_cycle(transfers.prolongator);
    down = for_cycle(transfers.restrictor);
    if (!transfers.handover) return;
    up = std::make_shared<Chained>(up, for_cycle(transfers.handover->transposed()));
    down = std::make_shared<Chained>(for_cycle(transfers.handover), down);
  }

  const AmgOptions& options_;
  bool hermitian_;
  StoredPtr finest_;
  Stage stage_;
  int finest_block_ = stage_.modes.block;
  Type type_;
  std::vector<CycleLevel> levels_;
  std::vector<LevelSize> sizes_;
};

}  // namespace

Preconditioner amg(const StoredPtr& whole, const Options& options, const Analyses& kept) {
  const StoredPtr matrix = without_dense_rows(whole);
  const Type type = matrix->type();
  compile_together(matrix->queue()->context(), {{"precond/amg/strength", type},
                                                {"precond/amg/aggregation", Type::f32},
                                                {"precond/amg/prolongator", type},
                                                {"sparse/search precond/precond", type},
                                                {"precond/nodes", type},
                                                {"kernels/buckets", Type::f32},
                                                {"kernels/select", Type::f32},
                                                {"kernels/scan kernels/sort", Type::f32},
                                                {"vector/runs", type}});
  Array diagonal = matrix->diagonal();
  if (matrix->height().total() == 0 || any(1.0 / diagonal * 0.0)) return jacobi(*matrix);
  std::optional<Hierarchy> hierarchy;
  const auto& steps = kept.amg.get([&] {
    hierarchy.emplace(matrix, std::exchange(diagonal, {}), options);
    auto found = std::make_shared<std::vector<Coarsening>>(hierarchy->coarsen());
    meet(matrix->height().split);
    return found;
  });
  if (!hierarchy) {
    hierarchy.emplace(matrix, std::exchange(diagonal, {}), options);
    hierarchy->follow(*steps);
  }
  return hierarchy->finish();
}

}  // namespace spargo::detail
