#include "direct/refinement.hpp"

#include "core/threads.hpp"

#include <optional>
#include <utility>

namespace spargo::detail {
namespace {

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

/// Infinite where any is not finite.
template <class W>
double largest_of_column(const W* values, offset_t count) {
  double largest = 0;
  bool is_finite = true;
  for (offset_t i = 0; i < count; ++i) {
    largest = std::max(largest, magnitude(values[i]));
    is_finite &= values[i] - values[i] == W(0);
  }
  return is_finite ? largest : HUGE_VAL;
}

template <class W>
BackwardError measure(const HostMatrix<W>& matrix, const W* b, const W* x, double largest_x, W* residual) {
  const GraphView& pattern = matrix.pattern;
  std::vector<BackwardError> parts(threads_for(pattern.edges() / 8));
  parallel_parts(static_cast<int>(parts.size()), [&](int part) {
    const Share share{part, static_cast<int>(parts.size())};
    BackwardError error;
    for (offset_t i = share.begin(matrix.rows()); i < share.end(matrix.rows()); ++i) {
      W left = b[i];
      double terms = 0, row_norm = 0;
      for (offset_t k = pattern.start[i]; k < pattern.start[i + 1]; ++k) {
        const W term = times(matrix.values[k], x[pattern.target[k]]);
        left -= term;
        terms += magnitude(term);
        row_norm += magnitude(matrix.values[k]);
      }
      residual[i] = left;
      // Near underflow no entry has a relative accuracy. A long row's own sum rounds more than a short one's.
      const double given = magnitude(b[i]) + (1 + row_norm) * 1e-290;
      const double length = static_cast<double>(pattern.start[i + 1] - pattern.start[i]);
      const double size = std::isfinite(terms) ? magnitude(left) / (1 + length / 256) : HUGE_VAL;
      const double unit = row_norm > 0 ? 1 / row_norm : 1;
      error.componentwise = std::max(error.componentwise, size / (terms + given));
      error.normwise =
          std::max(error.normwise, size == HUGE_VAL ? size : size / (row_norm * largest_x + given));
      error.terms = std::max(error.terms, terms * unit);
      error.residual = std::max(error.residual, size * unit);
      error.right_side = std::max(error.right_side, magnitude(b[i]) * unit);
    }
    parts[part] = error;
  });
  BackwardError all;
  for (const BackwardError& part : parts)
    all = {std::max(all.componentwise, part.componentwise), std::max(all.normwise, part.normwise),
           std::max(all.terms, part.terms), std::max(all.residual, part.residual),
           std::max(all.right_side, part.right_side)};
  return all;
}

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

template <class W>
std::vector<Refined> solve_and_refine(const HostMatrix<W>& matrix, const RoughSolve<W>& solve,
                                      const RefinementGoal& goal, ColumnSpan<const W> b, ColumnSpan<W> x) {
  const offset_t rows = matrix.rows();
  std::vector<Refined> results(b.count);
  std::vector<Refinement> active;
  for (offset_t j = 0; j < b.count; ++j) active.emplace_back(j, goal);
  HostVector<W> memory(rows * b.count);
  const ColumnSpan<W> residuals{memory.data(), rows, b.count};

  solve(b, x);
  for (bool is_first = true; !active.empty(); is_first = false) {
    std::vector<Refinement> still_active;
    for (offset_t k = 0; k < std::ssize(active); ++k) {
      Refinement& each = active[k];
      W* const own = x[each.column];
      for (offset_t i = 0; i < rows && !is_first; ++i) own[i] += residuals[k][i];
      const double largest_x = largest_of_column(own, rows);
      if (largest_x == HUGE_VAL) continue;
      if (!is_first) each.note_step(largest_of_column(residuals[k], rows), largest_x);
      const auto verdict =
          each.judge(measure(matrix, b[each.column], own, largest_x, residuals[std::ssize(still_active)]));
      if (verdict) results[each.column] = {*verdict, each.relative_residual()};
      if (!verdict) still_active.push_back(each);
    }
    active = std::move(still_active);
    if (!active.empty()) solve(residuals.part(0, std::ssize(active)), residuals.part(0, std::ssize(active)));
  }
  return results;
}

#define INSTANTIATE(W)                                                                       \
  template std::vector<Refined> solve_and_refine(const HostMatrix<W>&, const RoughSolve<W>&, \
                                                 const RefinementGoal&, ColumnSpan<const W>, ColumnSpan<W>);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)
#undef INSTANTIATE

}  // namespace spargo::detail
