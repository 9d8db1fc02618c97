// Smoothed aggregation. What decides the patterns is worked out with the first values, and kept; the numbers
// are found in the matrix's own precision, and stored for the cycle in single precision where they fit.

#include "kernels/source.hpp"
#include "precond/amg/cycle.hpp"
#include "precond/amg/near_null_space.hpp"
#include "precond/precond.hpp"
#include "sparse/product.hpp"

#include <fmt/core.h>

namespace spargo::detail {

/// The step from one level to the next, without its numbers.
struct Coarsening {
  Aggregates aggregates;
  StructurePtr tentative;
  StructurePtr smoother;  ///< Null where the tentative prolongator is used as it is.
  StructurePtr prolongator, half_product, coarse;
};

namespace {

constexpr std::size_t most_levels = 25;

/// Whether the inverses of the diagonal, even times a large condition number, stay far inside its range.
bool fits_single_precision(const Array& scale) { return !any(less(scale, 1e-15) + less(1e15, scale)); }

/// The products of the Galerkin step are about the squares of the prolongator's rows.
bool is_affordable(const Structure& prolongator, const Structure& matrix, int modes) {
  const Array starts = as_array(prolongator.row_start());
  const Term length = slice(starts, 1, prolongator.rows()) - slice(starts, 0, prolongator.rows());
  const double work = value_of(evaluate_scalar(length * length, Type::i64, Reduction::sum));
  return work <= 1e5 + 8.0 * modes * modes * static_cast<double>(matrix.entries());
}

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

class Hierarchy {
 public:
  Hierarchy(MatrixPtr matrix, Array diagonal, const Options& options)
      : options_(options.amg),
        hermitian_(matrix->is_hermitian()),
        finest_(matrix),
        matrix_(std::move(matrix)),
        diagonal_(std::move(diagonal)),
        modes_(near_null_space(*matrix_, diagonal_, options)),
        type_(matrix_->type()) {
    if (options_.single_precision && fits_single_precision(modes_.scale))
      type_ = is_complex(type_) ? Type::c32 : Type::f32;
  }

  /// Builds the levels, and gives their patterns.
  std::vector<Coarsening> coarsen() {
    std::vector<Coarsening> steps;
    while (!is_coarsest()) {
      add_level();
      Coarsening step{aggregate(matrix_, diagonal_, modes_.block, hermitian_,
                                options_.strength.value_or(hermitian_ ? 0.25 : 0.5)),
                      {},
                      {},
                      {},
                      {},
                      {}};
      const offset_t coarse_rows = offset_t{step.aggregates.count} * modes_.modes;
      if (coarse_rows == 0 || 10 * coarse_rows > 9 * matrix_->rows() || levels_.size() == most_levels) break;
      step.tentative = tentative_structure(step.aggregates, modes_);
      step.smoother = modes_.block == 1 && modes_.modes == 1 ? step.aggregates.strong : matrix_->structure();
      step.prolongator = product_structure(*step.smoother, *step.tentative, size_of(type_));
      if (!is_affordable(*step.prolongator, *matrix_->structure(), modes_.modes))
        step.smoother = nullptr, step.prolongator = step.tentative;
      step.half_product = product_structure(*matrix_->structure(), *step.prolongator, size_of(type_));
      step.coarse =
          product_structure(*step.prolongator->transposed().structure, *step.half_product, size_of(type_));
      step.aggregates.strong = nullptr;
      step.aggregates.of_node = {};
      descend(step);
      steps.push_back(std::move(step));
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
    result.levels = sizes_;
    if (is_coarsest()) result.levels.push_back({matrix_->rows(), matrix_->values().size});
    result.op = v_cycle(*finest_, std::move(levels_),
                        is_coarsest() ? dense_inverse(*matrix_, modes_.scale, type_) : Block{}, hermitian_);
    const int block = finest_block_;
    result.note = fmt::format("The cycle is in {} precision, for {} near-null vector{} on nodes of {} row{}.",
                              is_double(type_) ? "double" : "single", modes_.modes,
                              modes_.modes == 1 ? "" : "s", block, block == 1 ? "" : "s");
    return result;
  }

 private:
  bool is_coarsest() const { return matrix_->rows() <= options_.coarse_size; }

  OperatorPtr for_cycle(MatrixPtr matrix) const {
    if (matrix->type() != type_)
      matrix = std::make_shared<Matrix>(matrix->structure(),
                                        evaluated(matrix->queue(), convert(matrix->values(), type_)));
    if (hermitian_ && matrix != finest_) return packed_alone(*matrix);
    matrix->packed();
    return matrix;
  }

  void add_level() {
    const QueuePtr& queue = matrix_->queue();
    if (!diagonal_.memory) diagonal_ = matrix_->diagonal();
    inverse_ = evaluated(queue, where(less(negligible_share(diagonal_.type) * modes_.scale, abs(diagonal_)),
                                      1.0 / diagonal_, 0.0));
    Level level{for_cycle(matrix_), contiguous_on(queue, convert(inverse_, type_)), {}};
    highest_ = highest_eigenvalue(*level.matrix, level.inverse, 6);
    const bool l1 =
        options_.smoother == Smoother::l1_jacobi || (options_.smoother == Smoother::automatic && !hermitian_);
    // The deep levels cost little, and what they leave undone adds up.
    const int steps = options_.steps * (levels_.size() < 2 ? 1 : 2);
    const Smoothing smoothing = l1 ? l1_jacobi(steps) : fourth_kind(steps, 1.1 * highest_);
    level.smoother = smoothing.steps;
    const Term excess = (1.0 + off_diagonal_ratios(*matrix_)) / smoothing.limit;
    level.inverse = evaluated(queue, convert(where(inverse_, inverse_ / max(excess, 1.0), 0.0), type_));
    levels_.push_back(std::move(level));
    sizes_.push_back({matrix_->rows(), matrix_->values().size});
  }

  void descend(const Coarsening& step) {
    auto [prolongator, coarse_modes] = tentative(step.tentative, step.aggregates, modes_);
    if (step.smoother)
      prolongator = product_on(
          step.prolongator, *filtered_smoother(*matrix_, inverse_, 4 / (3 * highest_), step.smoother, modes_),
          *prolongator);
    modes_ = coarse_modes;
    diagonal_ = inverse_ = {};
    const MatrixPtr restrictor = prolongator->in_mode(Mode::adjoint);
    matrix_ = product_on(step.coarse, *restrictor, *product_on(step.half_product, *matrix_, *prolongator));
    levels_.back().prolongator = for_cycle(prolongator);
    levels_.back().restrictor = for_cycle(restrictor);
  }

  const AmgOptions& options_;
  bool hermitian_;
  MatrixPtr finest_;
  // The level at hand.
  MatrixPtr matrix_;
  Array diagonal_;
  NearNullSpace modes_;
  Array inverse_;
  double highest_ = 0;

  int finest_block_ = modes_.block;
  Type type_;
  std::vector<Level> levels_;
  std::vector<LevelSize> sizes_;
};

}  // namespace

Preconditioner amg(const MatrixPtr& matrix, const Options& options, const Analyses& kept) {
  const Type type = matrix->type();
  compile_together(matrix->queue()->context(), {{"precond/amg/strength", type},
                                                {"precond/amg/aggregation", Type::f32},
                                                {"precond/amg/prolongator", type},
                                                {"sparse/search precond/precond", type},
                                                {"sparse/search precond/precond", Type::f32},
                                                {"kernels/buckets", Type::f32},
                                                {"kernels/select", Type::f32},
                                                {"kernels/scan kernels/sort", Type::f32},
                                                {"vector/runs", type}});
  Array diagonal = matrix->diagonal();
  if (matrix->rows() == 0 || any(1.0 / diagonal * 0.0)) return jacobi(*matrix);
  std::optional<Hierarchy> hierarchy;
  const auto& steps = kept.amg.get([&] {
    return std::make_shared<std::vector<Coarsening>>(
        hierarchy.emplace(matrix, std::exchange(diagonal, {}), options).coarsen());
  });
  if (!hierarchy) hierarchy.emplace(matrix, std::exchange(diagonal, {}), options).follow(*steps);
  return hierarchy->finish();
}

}  // namespace spargo::detail
