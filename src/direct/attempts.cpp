#include "direct/attempts.hpp"

#include "core/error.hpp"
#include "core/log.hpp"
#include "direct/factors_on_host.hpp"
#include "direct/gpu/device_strategy.hpp"
#include "direct/wide_columns.hpp"

namespace spargo::detail {
namespace {

/// Cholesky on the host in double precision has no choices that could be made with more care.
bool is_beyond_doubt(const FactorSet& factors) {
  return factors.is_on_host() && factors.facts().kind == Factor::cholesky && !factors.facts().is_single;
}

}  // namespace

FactorAttempts::FactorAttempts(MatrixPtr matrix, const FactorTask& task, const FactorAttempts* old)
    : matrix_(std::move(matrix)), task_(task) {
  task_.most_multiplications = HUGE_VAL;
  quick_ = first_factors(task, old);
  for (const FactorSet* factors = quick_.get(); factors && needs_more_care(*factors);)
    factors = more_careful_than(*factors);
}

FactorSetPtr FactorAttempts::first_factors(const FactorTask& task, const FactorAttempts* old) {
  const FactorSet* const lender = old ? old->quick_.get() : nullptr;
  const Context& context = matrix_->queue()->context();
  if (context.is_host() || matrix_->rows() == 0) return on_host(task, Care::quick, lender);
  why_not_on_device_ = obstacle_to_factoring(context);
  try {
    if (why_not_on_device_.empty()) {
      if (auto factors = factor_on_device(widened_on(matrix_->queue(), matrix_), task, Care::quick, lender))
        return factors;
      why_not_on_device_ = "Cholesky met a pivot that may be a zero";
    }
  } catch (const OutOfMemory& error) {
    why_not_on_device_ = error.what();
    warn(fmt::format("The matrix is factored on the host, since {}.", why_not_on_device_));
  }
  return on_host(task, Care::quick, lender);
}

FactorSetPtr FactorAttempts::on_host(const FactorTask& task, Care care, const FactorSet* old) const {
  return factor_on_host(matrix_on_host_.get([&] { return widened_on(host_queue(), matrix_); }), task, care,
                        old);
}

// With a low threshold, growth can pass for a zero pivot, or hide one. A device sees only a block of each
// column when it takes a pivot, so its doubts are settled at once.
bool FactorAttempts::needs_more_care(const FactorSet& factors) const {
  const FactorFacts& facts = factors.facts();
  if (factors.is_on_host()) return !facts.zero_pivots.empty();
  const bool is_doubtful = facts.has_forced_pivots || facts.has_suspect_pivots;
  if (!facts.zero_pivots.empty()) return is_doubtful || facts.is_single;
  return is_doubtful && !passes_trial(factors);
}

const FactorSet& FactorAttempts::leading() const {
  if (const FactorSetPtr* strict = strict_.if_made()) return **strict;
  const FactorSetPtr* in_double = in_double_.if_made();
  return in_double && *in_double ? **in_double : *quick_;
}

const FactorSet* FactorAttempts::more_careful_than(const FactorSet& factors) const {
  if (is_beyond_doubt(factors) || (factors.is_on_host() && &factors != quick_.get())) return nullptr;
  // These zero pivots are sound, so a b that they cannot solve has no solution.
  if (!factors.is_on_host() && !factors.facts().zero_pivots.empty() && !needs_more_care(factors))
    return nullptr;
  if (!factors.is_on_host() && factors.facts().is_single) {
    const FactorSetPtr& in_double = in_double_.get([&]() -> FactorSetPtr {
      try {
        return factor_on_device(factors.matrix(), task_, Care::in_double, &factors);
      } catch (const OutOfMemory&) {
        return nullptr;
      }
    });
    if (in_double) return in_double.get();
  }
  const auto strict = [&] {
    if (!factors.is_on_host()) log(Level::info, "factoring again on the host, where pivots can be delayed");
    return on_host(task_, Care::strict, factors.facts().kind == Factor::lu ? nullptr : &factors);
  };
  return strict_.get(strict).get();
}

const FactorSet& FactorAttempts::with_tiny_pivots() const {
  return *exact_.get([&] { return on_host(task_, Care::exact, &leading()); });
}

Refined FactorAttempts::trial_of(const FactorSet& factors) const {
  return factors.trial.get([&] {
    const Type type = factors.matrix()->type();
    const Term random = pseudorandom(matrix_->rows(), Type::f64, 2654435761U);
    const Array b = evaluated(factors.queue(), convert(random / factors.row_scales(), type));
    const Array x = make_array(factors.queue(), type, b.size);
    return refine(factors, true, Mode::plain, as_block(b), as_block(x))[0];
  });
}

// Where refinement converges, the factors are nearer to A than any singular matrix is, so they have its
// inertia and the sign of its determinant.
const FactorSet& FactorAttempts::trusted() const {
  return *trusted_.get([&] {
    const auto is_sound = [&](const FactorSet& factors) {
      if (factors.is_on_host() && (&factors != quick_.get() || is_beyond_doubt(factors))) return true;
      if (factors.facts().has_forced_pivots) return false;
      return !factors.facts().zero_pivots.empty() || passes_trial(factors);
    };
    const FactorSet* factors = &leading();
    while (!is_sound(*factors)) factors = more_careful_than(*factors);
    return factors;
  });
}

// A device's inverted blocks lose digits where they are ill-conditioned, and its pivots where entries grow.
const FactorSet& FactorAttempts::accurate() const {
  return *accurate_.get([&] {
    const auto is_rough = [&](const FactorSet& factors) {
      if (factors.is_on_host() || !factors.facts().zero_pivots.empty()) return false;
      return trial_of(factors).first_error >
             1000 * epsilon_of(factors.facts().is_single ? Type::f32 : Type::f64);
    };
    const FactorSet* factors = &trusted();
    while (is_rough(*factors)) factors = more_careful_than(*factors);
    return factors;
  });
}

const FactorSet& FactorAttempts::opened(const FactorSet& factors) const {
  if (factors.is_open()) return factors;
  return *by_fronts_.get([&] { return on_host(task_, Care::strict, nullptr); });
}

std::string FactorAttempts::why_on_host() const {
  if (!leading().is_on_host() || quick_->is_on_host()) return why_not_on_device_;
  return "the device's pivots were not good enough, and only the host can delay them";
}

std::vector<Refined> FactorAttempts::refine(const FactorSet& factors, bool doubts_pivots, Mode mode,
                                            const Block& b, const Block& x) const {
  const RefinementGoal goal{epsilon_of(matrix_->type()), !factors.facts().zero_pivots.empty(), doubts_pivots};
  const RoughSolve rough = [&](const Block& in, const Block& out) { factors.solve(mode, in, out); };
  return solve_and_refine(*factors.matrix()->in_mode(mode), rough, goal, b, x);
}

}  // namespace spargo::detail
