// The automatic choice: the plans that suit a matrix's properties, in the order of their predicted costs. A
// prediction of iterations is rough, so review.cpp checks it against the real ones. docs/solvers.md gives the
// same rules in words.

#include "solver/automatic.hpp"

#include "core/log.hpp"
#include "precond/fields.hpp"
#include "solver/facts.hpp"
#include "solver/registry.hpp"
#include "solver/symmetry.hpp"
#include "sparse/dominance.hpp"

#include <algorithm>

namespace spargo::detail {
namespace {

using Plans = std::vector<Plan>;

constexpr std::string_view like_diffusion = "like a diffusion or elasticity problem";
constexpr std::string_view stronger = "a stronger preconditioner";
constexpr std::string_view last_resort = "needs no pivots, so it can solve a singular system";

/// Up to this size, a wrong guess at the iterations would cost more than the factors.
constexpr offset_t most_rows_of_small = 1000;
/// Multiplications for each nonzero. Past that, incomplete factors get their turn first.
constexpr double dear_factors = 200000;
/// A plan that often fails counts as this many times its cost.
constexpr double long_shot = 3;

class Chooser {
 public:
  Chooser(const SparseOperator& matrix, const Options& options)
      : matrix_(matrix),
        options_(options),
        model_(matrix),
        rows_(row_facts(matrix)),
        sign_(sign_of_diagonal(matrix)),
        side_(std::sqrt(matrix.height().total())),
        may_factor_(options.method == Method::automatic && fits_one_rank(matrix)) {
    if (sign_ != 0 && !rows_.dominant) {
      const RowSums sums = survey_row_sums(matrix);
      row_sum_ = std::min(sums.mean, std::abs(sums.energy));
      has_large_row_sums_ = sums.mean > 0.1;
      is_like_waves_ = sums.energy < -100 * epsilon_of(matrix.type());
    }
  }

  Plans with_any_method(const KnownFill& fill) {
    const bool is_hermitian = counts_as_hermitian(matrix_, options_.symmetry);
    const bool is_symmetric = counts_as_complex_symmetric(matrix_, options_.symmetry);
    if (is_hermitian) {
      add_hermitian();
    } else if (is_symmetric) {
      add_complex_symmetric();
    } else {
      add_general(Method::bicgstab, Method::gmres);
    }
    add_saddle_point(is_hermitian ? Method::minres : Method::gmres);
    sort_by_cost();
    if (may_factor_) add_direct_in_its_place(FactorForecast(matrix_, options_, fill));

    if (is_hermitian && sign_ != 0) add_incomplete_cholesky(Method::cg);
    if (!is_hermitian && is_symmetric && rows_.zero_diagonals == 0)
      plans_.push_back({Method::bicgstab, Precond::ilu0, stronger, patience()});
    if (!is_whole(matrix_.height().split))
      plans_.push_back({Method::gmres, Precond::schwarz, "factors of each rank's part",
                        may_factor_ ? patience() : default_max_iters});
    plans_.push_back({Method::gmres, Precond::ilut, "the strongest preconditioner", patience()});
    if (may_factor_) plans_.push_back(direct("nothing cheaper is left", HUGE_VAL));
    plans_.push_back({is_hermitian ? Method::minres : Method::gmres, Precond::none, last_resort});
    return std::move(plans_);
  }

  Plans with_method(Method method) {
    switch (kind_of(method).demand) {
      case Demand::nothing:
        add_general(method, method);
        add_saddle_point(method);
        sort_by_cost();
        plans_.push_back({method, Precond::ilut, stronger});
        break;
      case Demand::hermitian:
        add_definite(method);
        sort_by_cost();
        add_incomplete_cholesky(method);
        break;
      case Demand::hermitian_and_definite:
        add(method, Precond::jacobi, "the cheapest preconditioner", jacobi_iterations());
        add_saddle_point(method);
        sort_by_cost();
        plans_.back().patience = default_max_iters;
        break;
    }
    plans_.push_back(
        {.method = method, .precond = Precond::none, .why = last_resort, .when = When::nothing_has_run});
    return std::move(plans_);
  }

 private:
  /// A grid in two dimensions needs about as many iterations as it has points along its four sides.
  offset_t patience() const { return std::clamp<offset_t>(std::llround(4 * side_), 200, default_max_iters); }
  double row_length() const { return static_cast<double>(matrix_.entries()) / std::max(side_ * side_, 1.0); }

  bool has_modes() const {
    return options_.amg.near_null_space.cols() + options_.amg.coordinates.cols() +
               options_.null_space.cols() >
           0;
  }
  bool has_edges() const {
    return options_.ams.coordinates.cols() > 0 ||
           on_any_rank(matrix_.height().split, options_.ams.gradient.rows() > 0);
  }

  double jacobi_iterations() const {
    if (rows_.dominant) return 20;
    if (sign_ == 0 || is_like_waves_) return 3 * side_;
    if (has_edges()) return 15 * side_;
    const double on_a_grid =
        has_modes() ? 4 * side_
                    : std::min(std::max((has_large_row_sums_ ? 6 : 3) / row_sum_, 30.0), 4 * side_);
    return on_a_grid * std::max(1.0, row_length() / 20);
  }

  Plan& add(Method method, Precond precond, std::string_view why, double iterations, double doubt = 1) {
    // Unsymmetric multigrid smooths a restrictor too, and has larger coarse levels.
    const double set_ups = precond == Precond::amg && method == Method::gmres ? 1.7 : 1;
    const Forecast forecast{doubt * set_ups * model_.set_up(precond),
                            doubt * iterations * model_.iteration(method, model_.expected_work(precond))};
    log(Level::debug, "{} with precond {} is predicted to take {:.2g} + {:.2g} s", to_string(method),
        to_string(precond), forecast.set_up, forecast.solve);
    // With the factors for a rival, the review ends a slow plan.
    const offset_t own_patience = may_factor_ ? std::min(5 * patience(), default_max_iters - 1) : patience();
    return plans_.emplace_back(Plan{
        .method = method, .precond = precond, .why = why, .patience = own_patience, .forecast = forecast});
  }

  /// It needs vectors that A nearly maps to zero, and short rows.
  void add_multigrid(Method method, double iterations) {
    if (has_edges()) {
      add(method, Precond::ams, "the options give the discrete gradient of edge elements", 15);
      return;
    }
    if (rows_.dominant || sign_ == 0 || matrix_.height().total() <= most_rows_of_small ||
        matrix_.longest_row() > 1000)
      return;
    const double row_sum = has_modes() ? 0 : row_sum_;
    if (row_sum > 0.15) return;
    const bool is_likely = row_sum <= 0.05 && !is_like_waves_;
    add(method, Precond::amg, is_likely ? like_diffusion : stronger, iterations, is_likely ? 1 : long_shot);
  }

  /// Elasticity and elements of higher order take more. They have long rows, or unknowns that a constant does
  /// not suit.
  double multigrid_iterations() const { return row_length() > 35 || has_large_row_sums_ ? 60 : 20; }

  void add_definite(Method method) {
    add(method, Precond::jacobi, seems_definite, jacobi_iterations());
    add_multigrid(method, multigrid_iterations());
  }

  void add_incomplete_cholesky(Method method) {
    // Without the factors, nothing that follows is surely stronger.
    plans_.push_back({method, Precond::ic0, stronger, may_factor_ ? patience() : default_max_iters});
  }

  void add_hermitian() {
    const bool may_be_definite = sign_ != 0 && !is_like_waves_;
    if (may_be_definite) add_definite(Method::cg);
    Plan& minres = add(Method::minres, rows_.zero_diagonals == 0 ? Precond::jacobi : Precond::none,
                       not_definite, rows_.dominant ? 20 : 3 * side_, rows_.dominant ? 2 : long_shot);
    if (may_be_definite) minres.when = When::cg_found_indefinite;
  }

  void add_complex_symmetric() {
    if (rows_.zero_diagonals > 0) return;
    add(Method::cocg, Precond::jacobi, "complex symmetric", jacobi_iterations(), is_like_waves_ ? 1.5 : 1);
    if (!is_like_waves_)
      add_multigrid(has_edges() ? Method::gmres : Method::cocg, 1.5 * multigrid_iterations());
  }

  /// A short recurrence suits the many iterations of a weak preconditioner.
  void add_general(Method for_weak, Method for_strong) {
    if (rows_.zero_diagonals > 0) return;
    // Otherwise both may diverge.
    const double doubt = rows_.weakly_dominant ? 1 : long_shot;
    const double iterations = jacobi_iterations() * (for_weak == Method::bicgstab ? 0.9 : 2);
    add(for_weak, Precond::jacobi, rows_.dominant ? "its diagonal dominates" : "the cheapest preconditioner",
        iterations, rows_.dominant ? 1 : 1.5 * doubt);
    add(for_weak, Precond::ilu0, "not Hermitian, with no zero on the diagonal",
        rows_.dominant ? iterations : std::max(iterations / (rows_.weakly_dominant ? 6 : 3), 10.0), doubt);
    add_multigrid(for_strong, 2 * multigrid_iterations());
  }

  void add_saddle_point(Method method) {
    const bool may_be_one = options_.fields.cols() > 0 ||
                            (rows_.zero_diagonals > 0 && matrix_.height().total() > most_rows_of_small);
    if (!may_be_one || !is_saddle_point(matrix_, options_)) return;
    const bool is_minres = method == Method::minres;
    std::erase_if(plans_, [](const Plan& plan) { return plan.precond == Precond::none; });
    if (is_minres && options_.method == Method::automatic)
      method = Method::gmres;  // It needs half the iterations.
    add(method, Precond::schur, "a saddle point", 50, is_minres ? 1 : long_shot);
  }

  void sort_by_cost() {
    std::ranges::stable_sort(plans_, {}, [](const Plan& plan) {
      return plan.when == When::always ? plan.forecast->total() : HUGE_VAL;
    });
  }

  Plan direct(std::string_view why, double multiplications_per_entry) const {
    constexpr offset_t most_refinement_steps = 30;
    return {Method::direct, Precond::none, why, most_refinement_steps,
            multiplications_per_entry * static_cast<double>(matrix_.entries() + 1)};
  }

  void add_direct_in_its_place(const FactorForecast& factors) {
    // The factors of a singular matrix take longer, and may be made twice.
    if (!plans_.empty() && !rows_.dominant && options_.null_space.cols() == 0) {
      const double iterating = plans_.front().forecast->total();
      if (matrix_.height().total() <= most_rows_of_small) {
        plans_.insert(plans_.begin(), direct("small, and its diagonal does not dominate", dear_factors));
        return;
      }
      // Small matrices come from much else than meshes, where the guesses at iterations fail, and the CPU
      // orders them quickly.
      const bool is_modest = side_ <= 100 && matrix_.queue()->context().is_host();
      const bool is_grid = !matrix_.height().split && matrix_.own_block()->structure()->has_few_diagonals();
      if (is_modest && !is_grid && jacobi_iterations() > 50) {
        plans_.insert(plans_.begin(), direct("small, and its diagonal does not dominate", 15000));
      } else if (factors.least_seconds() < iterating && factors.estimated_seconds() < iterating) {
        log(Level::debug, "factors are predicted to take {:.2g} s", factors.estimated_seconds());
        // The search has been wrong where the ordering shows far more work.
        const double limit = 10 * factors.multiplications() / static_cast<double>(matrix_.entries()) + 5000;
        plans_.insert(plans_.begin(),
                      direct("its factors are predicted to be cheapest", std::min(limit, dear_factors)));
      }
    }
    plans_.push_back(direct(
        plans_.empty() ? "no iteration suits it" : "iterations are too slow, or have failed", dear_factors));
  }

  const SparseOperator& matrix_;
  const Options& options_;
  CostModel model_;
  RowFacts rows_;
  int sign_;
  double side_;
  bool may_factor_;
  double row_sum_ = 1;  ///< Beside the diagonal. It is small where a constant is nearly a null vector.
  bool has_large_row_sums_ = false, is_like_waves_ = false;
  Plans plans_;
};

}  // namespace

Plans choose_both(const SparseOperator& matrix, const Options& options, const KnownFill& fill) {
  return Chooser(matrix, options).with_any_method(fill);
}

Plans choose_precond(const SparseOperator& matrix, const Options& options) {
  return Chooser(matrix, options).with_method(options.method);
}

}  // namespace spargo::detail
