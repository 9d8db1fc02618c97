#include "solver/facts.hpp"

#include "precond/precond.hpp"

namespace spargo::detail {

RowFacts row_facts(const Stored& matrix) {
  const Array ratio = off_diagonal_ratios(matrix);
  const Array counts = make_array(matrix.queue(), Type::i64, 2);
  Program program(matrix.queue());
  program.sum(element(counts, 0), convert(is_true(ratio * 0.0), Type::i64));
  program.sum(element(counts, 1), convert(less(ratio, 0.97), Type::i64));
  program.run();
  const std::vector<offset_t> count = buffer_of<offset_t>(counts).to_host();
  return {count[0], count[0] > 0 ? first_true(not_equal(ratio, ratio)) : -1,
          count[0] == 0 && 10 * count[1] >= 9 * matrix.height().total()};
}

double rounding_in_product(const Stored& matrix, Mode mode, const Array& x) {
  const auto sizes = matrix.mapped([](const Term& value) { return abs(value); });
  return epsilon_of(x.type) * norm_of(sizes->formula(mode, abs(x)));
}

double mean_row_sum(const Stored& matrix) {
  const Array ones = make_array(matrix.queue(), matrix.type(), matrix.width());
  evaluate(ones, 1.0);
  const Term share = combine(Op::minimum, abs(matrix.formula(Mode::plain, ones) / matrix.diagonal()), 0.25);
  return value_of(evaluate_scalar(share, share->type, Reduction::mean));
}

}  // namespace spargo::detail
