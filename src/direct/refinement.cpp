#include "direct/refinement.hpp"

#include "direct/wide_columns.hpp"
#include "kernels/launch.hpp"

#include <optional>
#include <utility>

namespace spargo::dialect {
template <class V>
struct RefinementKernels {
  SPARGO_KERNEL_FILE("direct/sizes direct/refinement", V);
#include "direct/sizes.kernel"
  // The second file needs the first.
#include "direct/refinement.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

using Measures = dialect::RefinementKernels<double>;

constexpr double double_epsilon = epsilon_of(Type::f64);
/// In units of that: a backward error that is not worth a step, and one that is accepted in the end.
constexpr double at_rounding = 50 * double_epsilon, accepted_error = 1000 * double_epsilon;
constexpr int most_steps = 30;
/// A singular system also has a tiny backward error, with a huge x. Its residual is then not small beside b.
constexpr double suspect_residual = 1e-4;

/// What b may have in the rows of zero pivots. An ill-conditioned matrix leaves far more there than rounding
/// does.
constexpr double consistent_residual = 1e-5;

struct BackwardError {
  double componentwise = 0, normwise = 0;
  double terms = 0, residual = 0,
         right_side = 0;  ///< Their largest entries, with each row divided by its 1-norm.

  double relative_residual() const { return residual == 0 ? 0 : residual / right_side; }
};

/// For each of some columns, Measures::measures numbers. Those that are not finite come as infinite.
class ColumnMeasures {
 public:
  ColumnMeasures(const Matrix& matrix, offset_t columns)
      : matrix_(matrix), found_(Buffer<int>::zeros(matrix.queue(), columns * Measures::measures)) {}

  /// With `corrects` it first adds `residual` to x. It then leaves the residual of x there.
  void measure(offset_t number, bool corrects, const Array& b, const Array& x, const Array& residual) const {
    const Structure& structure = *matrix_.structure();
    // Each thread ends with atomic operations, so there should not be too many.
    const offset_t threads = std::min<offset_t>(structure.rows(), 1 << 17);
    const auto found_at = static_cast<int>(number * Measures::measures);
    with_double_of(matrix_.type(), [&]<class W>() {
      using Kernels = dialect::RefinementKernels<KernelValue<W>>;
      launch(matrix_.queue(), SPARGO_KERNEL(Kernels, correct_column), threads, structure.rows(),
             int{corrects}, from_start(x), x.offset, from_start(residual), residual.offset, found_, found_at);
      launch(matrix_.queue(), SPARGO_KERNEL(Kernels, measure_column), threads, arg<"rows">(structure.rows()),
             arg<"row_start">(structure.row_start()), arg<"column">(structure.column()),
             arg<"value">(matrix_.values()), arg<"b">(from_start(b)), arg<"b_at">(b.offset),
             arg<"x">(from_start(x)), arg<"x_at">(x.offset), arg<"residual">(from_start(residual)),
             arg<"at">(residual.offset), arg<"found">(found_), arg<"found_at">(found_at));
    });
  }

  std::vector<double> to_host() const {
    std::vector<double> sizes;
    for (const int bits : found_.to_host())
      sizes.push_back(Measures::from_leading_bits(std::min(bits, Measures::leading_bits(HUGE_VAL))));
    return sizes;
  }

 private:
  const Matrix& matrix_;
  Buffer<int> found_;
};

/// Where one column stands.
class Refinement {
 public:
  Refinement(offset_t column, const RefinementGoal& goal) : column(column), goal_(&goal) {}

  offset_t column;

  /// With what rounding x to the caller's type may add.
  double relative_residual() const {
    const double rounding = goal_->epsilon == double_epsilon || latest_.terms == 0
                                ? 0
                                : goal_->epsilon / 4 * latest_.terms / latest_.right_side;
    return latest_.relative_residual() + rounding;
  }

  void note_step(double correction, double largest_x) {
    change_before_ = change_;
    change_ = correction == 0 ? 0 : correction / largest_x;
    ++steps_;
  }

  /// Nothing where another step is wanted.
  std::optional<Accuracy> judge(const BackwardError& now) {
    const BackwardError before = std::exchange(latest_, now);
    if (now.normwise == HUGE_VAL) return Accuracy::none;
    const bool needs_proof = goal_->doubts_pivots || now.relative_residual() > suspect_residual;
    const bool has_proof = !needs_proof || (change_ <= 0.01 && now.relative_residual() < 0.5);
    if (steps_ == 0 && !has_proof) return std::nullopt;
    if (has_proof && (now.componentwise <= at_rounding || suffices_in_single(now)))
      return Accuracy::componentwise;

    // Rows whose terms are all rounding error never improve componentwise, so that alone is not waited for
    // long.
    const bool gains_normwise = now.normwise > at_rounding && now.normwise < before.normwise / 2;
    const bool gains = gains_normwise || now.componentwise < before.componentwise / 2;
    if (steps_ == 0 || (gains && steps_ < most_steps)) return std::nullopt;
    if (has_proof && now.componentwise <= accepted_error) return Accuracy::componentwise;
    const bool is_consistent =
        goal_->is_singular &&
        now.relative_residual() <= std::max(std::sqrt(goal_->epsilon), consistent_residual);
    return (has_proof && now.normwise <= accepted_error) || is_consistent ? Accuracy::normwise
                                                                          : Accuracy::none;
  }

 private:
  /// The corrections shrink at a steady rate, so the next one can be foreseen.
  bool suffices_in_single(const BackwardError& now) const {
    if (goal_->epsilon == double_epsilon || steps_ == 0 || change_ > change_before_ / 2) return false;
    return now.componentwise <= goal_->epsilon / 4 &&
           change_ * change_ <= goal_->epsilon / 8 * change_before_;
  }

  const RefinementGoal* goal_;
  BackwardError latest_;
  int steps_ = 0;
  double change_ = 1, change_before_ = 1;  ///< The last two corrections, beside x.
};

}  // namespace

std::vector<Refined> solve_and_refine(const Matrix& matrix, const RoughSolve& solve,
                                      const RefinementGoal& goal, const Block& b, const Block& x) {
  if (b.rows == 0) return std::vector<Refined>(b.cols, {Accuracy::componentwise, 0});
  std::vector<Refined> results(b.cols);
  std::vector<Refinement> active;
  for (offset_t j = 0; j < b.cols; ++j) active.emplace_back(j, goal);
  const Block residuals = make_block(matrix.queue(), matrix.type(), b.rows, b.cols, Order::column_major);

  solve(b, x);
  for (bool is_first = true; !active.empty(); is_first = false) {
    const ColumnMeasures measures(matrix, std::ssize(active));
    for (offset_t k = 0; k < std::ssize(active); ++k)
      measures.measure(k, !is_first, column_of(b, active[k].column), column_of(x, active[k].column),
                       column_of(residuals, k));
    const std::vector<double> all = measures.to_host();

    std::vector<Refinement> still_active;
    for (offset_t k = 0; k < std::ssize(active); ++k) {
      Refinement& each = active[k];
      const double* const found = all.data() + k * Measures::measures;
      if (found[Measures::largest_of_x] == HUGE_VAL) continue;
      if (is_first) results[each.column].first_error = found[Measures::normwise_error];
      if (!is_first) each.note_step(found[Measures::largest_correction], found[Measures::largest_of_x]);
      const auto verdict = each.judge({found[Measures::componentwise_error], found[Measures::normwise_error],
                                       found[Measures::largest_terms], found[Measures::largest_residual],
                                       found[Measures::largest_of_b]});
      if (verdict) {
        results[each.column] = {*verdict, each.relative_residual(), results[each.column].first_error};
        continue;
      }
      if (std::ssize(still_active) < k)
        evaluate(column_of(residuals, std::ssize(still_active)), column_of(residuals, k));
      still_active.push_back(each);
    }
    active = std::move(still_active);
    const Block corrections = columns_of(residuals, 0, std::ssize(active));
    if (!active.empty()) solve(corrections, corrections);
  }
  return results;
}

}  // namespace spargo::detail
