#include "solver/inverse.hpp"

#include "solver/driver.hpp"

namespace spargo::detail {
namespace {

bool is_finite(const Block& block) {
  for (offset_t j = 0; j < block.cols; ++j)
    if (first_not_finite(column_of(block, j)) >= 0) return false;
  return true;
}

void apply_inverse(const Setup& setup, OnFailure on_failure, Mode mode, const Block& x, const Block& y) {
  if (!is_finite(x)) {
    // NaN from an outer method that has diverged is that method's failure to report, so its column is passed
    // on.
    if (x.cols == 1) return evaluate(column_of(y, 0), column_of(x, 0));
    for (offset_t j = 0; j < x.cols; ++j)
      apply_inverse(setup, on_failure, mode, columns_of(x, j, 1), columns_of(y, j, 1));
    return;
  }
  for (offset_t j = 0; j < y.cols; ++j) evaluate(column_of(y, j), 0.0);
  if (on_failure == OnFailure::go_on) return solve_with_no_report(setup, mode, x, y);
  for (const Report& report : solve(setup, mode, x, y))
    warn_if_failed(setup, report, "the result of inverse()");
}

}  // namespace

OperatorPtr inverse_of(const std::shared_ptr<const Setup>& setup, OnFailure on_failure) {
  return std::make_shared<BlockFunction>(*setup->given(),
                                         [setup, on_failure](Mode mode, const Block& x, const Block& y) {
                                           apply_inverse(*setup, on_failure, mode, x, y);
                                         });
}

}  // namespace spargo::detail
