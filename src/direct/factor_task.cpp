#include "direct/factor_task.hpp"

#include "core/error.hpp"
#include "core/stopwatch.hpp"

namespace spargo::detail {

Factor FactorTask::first_kind(bool has_positive_diagonal) const {
  const bool allows_ldl = is_hermitian || is_symmetric;
  if (options.kind == Factor::cholesky && !is_hermitian)
    fail("kind cholesky needs a Hermitian matrix, and this one is not; take kind {}",
         allows_ldl ? "ldl" : "lu");
  if (options.kind == Factor::ldl && !allows_ldl)
    fail("kind ldl needs a symmetric or Hermitian matrix, and this one is neither; take kind lu");
  if (options.kind != Factor::automatic) return options.kind;
  if (!allows_ldl) return Factor::lu;
  return is_hermitian && has_positive_diagonal ? Factor::cholesky : Factor::ldl;
}

bool FactorTask::must_use_single(Care care) const {
  if (care != Care::quick || options.precision == FactorPrecision::double_) return false;
  return has_single_values || options.precision == FactorPrecision::single;
}

bool FactorTask::uses_single(Care care, const Symbolic& tree) const {
  if (must_use_single(care)) return true;
  if (care != Care::quick || options.precision == FactorPrecision::double_) return false;
  // Refinement then takes some more solves, each of which costs about 25 operations for an entry.
  return may_choose_single && tree.operations > 600 * tree.factor_entries;
}

// The errors of single precision are taken to add up at random, or a large matrix would have few pivots above
// them.
ZeroLevel FactorTask::zero_level(Care care) const {
  if (care == Care::exact) return {};
  if (has_single_values || (care == Care::quick && options.precision == FactorPrecision::single))
    return {.least = 10 * epsilon_of(Type::f32), .per_root = 2 * epsilon_of(Type::f32)};
  return {.least = 100 * epsilon_of(Type::f64), .per_row = epsilon_of(Type::f64)};
}

OrderingRequest FactorTask::ordering_request() const {
  return {.method = options.permutation.empty() ? options.ordering : Ordering::natural,
          .given_order = {options.permutation.begin(), options.permutation.end()}};
}

std::function<void()> FactorTask::heartbeat() const {
  if (!options.progress) return nullptr;
  return [&progress = options.progress, since = Stopwatch()]() mutable {
    if (since.seconds() < 0.05) return;
    since = {};
    progress(0);
  };
}

void FactorTask::check_cost(double multiplications) const {
  if (multiplications > most_multiplications) throw TooCostly{multiplications};
}

std::vector<index_t> wanted_order(const OrderingRequest& request, index_t rows) {
  const bool is_natural = request.method == Ordering::natural && request.given_order.empty();
  return is_natural ? identity_permutation(rows) : request.given_order;
}

void refuse_cholesky(index_t row) {
  fail(
      "the matrix is not positive definite: Cholesky met a pivot that is not positive in row {} (counting "
      "from "
      "0); take kind ldl",
      row);
}

}  // namespace spargo::detail
