#include "direct/factorisation.hpp"

#include "core/error.hpp"
#include "core/log.hpp"
#include "direct/condition.hpp"
#include "direct/factors_on_host.hpp"
#include "direct/inverse_error.hpp"
#include "direct/wide_columns.hpp"
#include "sparse/toolbox.hpp"

namespace spargo::detail {
namespace {

void check_permutation(const DirectOptions& options, offset_t rows) {
  if (options.permutation.empty()) return;
  if (options.ordering != Ordering::automatic) fail("give an ordering or a permutation, not both");
  if (std::ssize(options.permutation) != rows)
    fail("the permutation has {} entries, and the matrix has {} rows", options.permutation.size(), rows);
  std::vector<bool> is_seen(rows);
  for (const std::int64_t row : options.permutation) {
    if (row < 0 || row >= rows) fail("the permutation holds {}, and the rows are 0 to {}", row, rows - 1);
    if (is_seen[row]) fail("the permutation holds {} twice", row);
    is_seen[row] = true;
  }
}

FactorTask task_for(const Matrix& given, const FactorSettings& settings) {
  check_permutation(settings.options, given.rows());
  const bool looks = settings.options.kind != Factor::lu &&
                     (settings.symmetry != Symmetry::general || settings.options.kind != Factor::automatic);
  const bool is_hermitian = looks && given.match_by_entries(Mode::adjoint) != Match::none;
  const bool may_be_symmetric = looks && !is_hermitian && is_complex(given.type());
  return {.orderings = given.structure()->fill_orderings(),
          .options = settings.options,
          .is_hermitian = is_hermitian,
          .is_symmetric = may_be_symmetric && given.match_by_entries(Mode::transposed) != Match::none,
          .has_single_values = !is_double(given.type()),
          .may_choose_single = settings.may_choose_single,
          .most_multiplications = settings.most_multiplications};
}

bool has_failed(const Refined& result) { return result.accuracy == Accuracy::none; }

Choice kind_choice(Factor& kind) {
  return one_of(kind, "kind of factors", {"auto", "cholesky", "ldl", "lu"});
}
Choice ordering_choice(Ordering& ordering) {
  return one_of(ordering, "ordering", {"auto", "amd", "nd", "natural"});
}

}  // namespace

Factorisation::Factorisation(const MatrixPtr& matrix, const FactorSettings& settings,
                             const Factorisation* old)
    : given_(matrix),
      settings_(settings),
      task_(task_for(*matrix, settings_)),
      attempts_(matrix, task_, old ? &old->attempts_ : nullptr) {}

MatrixPtr Factorisation::like_given(const MatrixPtr& matrix) const {
  return sent_to(*matrix, given_->queue(), given_->type());
}

void Factorisation::solve_once(Mode mode, const Block& b, const Block& x) const {
  const FactorSet& factors = attempts_.leading();
  with_wide_columns(factors.queue(), b, x, [&](const Block& in, const Block& out) {
    factors.solve(mode, in, out);
    return true;
  });
}

void Factorisation::solve_half(Triangle triangle, const Block& b, const Block& x) const {
  const FactorSet& factors = attempts_.shown();
  with_wide_columns(factors.queue(), b, x, [&](const Block& in, const Block& out) {
    factors.solve_half(triangle, in, out);
    return true;
  });
}

offset_t Factorisation::solve(Mode mode, const Block& b, const Block& x, bool keeps_failures) const {
  offset_t first_failure = -1;
  with_wide_columns(queue(), b, x, [&](const Block& in, const Block& out) {
    constexpr offset_t panel = 32;
    for (offset_t first = 0; first < b.cols && (first_failure < 0 || keeps_failures); first += panel) {
      const offset_t count = std::min(panel, b.cols - first);
      const offset_t failure = solve_panel(mode, columns_of(in, first, count), columns_of(out, first, count));
      if (first_failure < 0 && failure >= 0) first_failure = first + failure;
    }
    return first_failure < 0 || keeps_failures;
  });
  return first_failure;
}

// More careful factors may lie on the host, so the columns may have to go there.
std::vector<Refined> Factorisation::refine(const FactorSet& factors, bool doubts_pivots, Mode mode,
                                           const Block& b, const Block& x) const {
  std::vector<Refined> results;
  with_wide_columns(factors.queue(), b, x, [&](const Block& in, const Block& out) {
    results = attempts_.refine(factors, doubts_pivots, mode, in, out);
    return true;
  });
  return results;
}

offset_t Factorisation::solve_panel(Mode mode, const Block& b, const Block& x) const {
  const FactorSet* factors = &attempts_.leading();
  std::vector<Refined> results = refine(*factors, false, mode, b, x);
  // An outer method that has diverged passes NaN, which is no fault of the factors.
  while (std::ranges::any_of(results, has_failed) && !first_not_finite(b)) {
    const FactorSet* const next = attempts_.more_careful_than(*factors);
    if (!next) break;
    factors = next;
    results = refine(*factors, false, mode, b, x);
  }
  if (!factors->facts().zero_pivots.empty())
    for (offset_t j = 0; j < b.cols; ++j)
      if (has_failed(results[j]) || results[j].relative_residual > std::sqrt(epsilon_of(given_->type())))
        try_tiny_pivots(mode, columns_of(b, j, 1), columns_of(x, j, 1), results[j]);
  const auto failure = std::ranges::find_if(results, has_failed);
  return failure == results.end() ? -1 : failure - results.begin();
}

// What looked like rounding error may have been a true pivot of a matrix that is only ill-conditioned. If it
// was not, x is huge, and its rounding leaves a residual no smaller than the one before.
void Factorisation::try_tiny_pivots(Mode mode, const Block& b, const Block& x, Refined& result) const {
  const Array trial = make_array(queue_of(x.values), x.values.type, x.rows);
  const Refined found = refine(attempts_.with_tiny_pivots(), true, mode, b, as_block(trial))[0];
  // A singular system's residual can be spread over its rows, but cannot fall by more than that.
  const double needed_gain = has_failed(found) ? std::max(2 * static_cast<double>(b.rows), 10.0) : 10;
  if (!(found.relative_residual * needed_gain < result.relative_residual)) return;
  if (!is_double(given_->type()) && found.relative_residual > 0.1) return;  // Rounding x would leave nothing.
  evaluate(column_of(x, 0), trial);
  result = {Accuracy::normwise, found.relative_residual};
}

LogDeterminant Factorisation::log_determinant() const {
  LogDeterminant found = attempts_.accurate().log_determinant();
  if (task_.is_hermitian && found.sign != 0.0) found.sign = found.sign.real() > 0 ? 1 : -1;
  return found;
}

bool Factorisation::is_exactly_singular() const {
  return !facts().zero_pivots.empty() && !attempts_.with_tiny_pivots().facts().zero_pivots.empty();
}

Inertia Factorisation::inertia() const {
  if (!facts().is_hermitian)
    fail("only Cholesky and LDL factors of a Hermitian matrix have an inertia, and these are {}",
         facts().kind == Factor::lu ? "LU factors" : "of a complex symmetric one");
  if (attempts_.trusted().facts().kind == Factor::cholesky && facts().zero_pivots.empty())
    return {.positive = given_->rows()};
  return attempts_.shown().inertia();
}

double Factorisation::condition() const { return estimated_condition(attempts_.trusted()); }

std::array<MatrixPtr, 3> Factorisation::matrices() const {
  std::array<MatrixPtr, 3> all = attempts_.shown().matrices();
  for (MatrixPtr& each : all) each = like_given(each);
  return all;
}

MatrixPtr Factorisation::selected_inverse() const {
  if (given_->rows() == 0) return given_;
  for (const FactorSet* factors = &attempts_.opened(attempts_.accurate());;) {
    if (const auto& zeros = factors->facts().zero_pivots; !zeros.empty())
      fail("the matrix has no inverse: the pivot of row {} (counting from 0) is zero, or at rounding level",
           zeros[0]);
    const MatrixPtr wanted = with_diagonal(factors->matrix(), 0);
    // After a matching, the factors hold only those places of the diagonal that A has.
    if (wanted != factors->matrix() && factors->has_matched_columns())
      return factorise(like_given(wanted), settings_)->selected_inverse();
    const Array values = factors->selected_inverse(*wanted->structure());

    const double error =
        std::max(error_on_diagonal(*wanted, values),
                 error_in_sample(*wanted->structure(), values, [&](const Block& b, const Block& x) {
                   attempts_.refine(*factors, false, Mode::plain, b, x);
                 }));
    const bool is_single = factors->facts().is_single;
    if (const FactorSet* next =
            error > (is_single ? 1e-3 : 1e-9) ? attempts_.more_careful_than(*factors) : nullptr) {
      factors = next;
      continue;
    }
    if (error > 1e-3)
      warn(fmt::format(
          "The matrix is so ill-conditioned that its selected inverse is off by {:.0e} of its size, or more.",
          error));
    return like_given(std::make_shared<Matrix>(wanted->structure(), values)->in_mode(Mode::transposed));
  }
}

FactorCost predicted_cost(const MatrixPtr& matrix) {
  const FactorSettings defaults;
  return cost_on_host(*widened_on(host_queue(), matrix), task_for(*matrix, defaults));
}

double counted_multiplications(const Matrix& matrix, const FactorSettings& settings) {
  const FactorTask task = task_for(matrix, settings);
  OrderingRequest request = task.ordering_request();
  request.wants_short_tree = !matrix.queue()->context().is_host();
  return task.orderings.of(graph_of(*sent_to(matrix.structure(), host_queue())), request, task.heartbeat())
      ->multiplications;
}

OperatorPtr inverse_by(const FactorisationPtr& factors, IfUnsolved if_unsolved) {
  return std::make_shared<BlockFunction>(*factors->matrix(), [=](Mode mode, const Block& b, const Block& x) {
    if (factors->solve(mode, b, x, true) >= 0 && if_unsolved == IfUnsolved::warn)
      warn("The factors found no solution for the result of inverse(), so that may be wrong.");
  });
}

OperatorPtr rough_inverse_by(const FactorisationPtr& factors) {
  return std::make_shared<BlockFunction>(*factors->matrix(),
                                         std::bind_front(&Factorisation::solve_once, factors));
}

OptionList direct_options(DirectOptions& options) {
  return {
      {"kind",
       kind_choice(options.kind),
       {},
       "The factorisation. auto takes the first that suits the matrix"},
      {"ordering",
       ordering_choice(options.ordering),
       {},
       "Approximate minimum degree, nested dissection, or the rows as they are numbered"},
      {"precision",
       one_of(options.precision, "precision", {"auto", "single", "double"}),
       {},
       "Of the factors. Solves are refined to that of the matrix, and auto takes single where that saves "
       "much time"},
  };
}

std::string_view to_string(Factor kind) { return kind_choice(kind).names.at(static_cast<std::size_t>(kind)); }
std::string_view to_string(Ordering ordering) {
  return ordering_choice(ordering).names.at(static_cast<std::size_t>(ordering));
}

}  // namespace spargo::detail
