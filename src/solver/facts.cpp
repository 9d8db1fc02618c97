#include "solver/facts.hpp"

#include "precond/precond.hpp"

namespace spargo::detail {

RowFacts row_facts(const Stored& matrix) {
  const Array ratio = off_diagonal_ratios(matrix);
  const Array counts = make_array(matrix.queue(), Type::i64, 3);
  Program program(matrix.queue());
  program.sum(element(counts, 0), convert(is_true(ratio * 0.0), Type::i64));
  program.sum(element(counts, 1), convert(less(ratio, 0.97), Type::i64));
  program.sum(element(counts, 2), convert(equal(ratio, 0.0), Type::i64));
  program.run();
  const std::vector<offset_t> count = buffer_of<offset_t>(counts).to_host();
  const offset_t coupled = matrix.height().total() - count[2], dominant = count[1] - count[2];
  return {count[0], count[0] > 0 ? first_true(not_equal(ratio, ratio)) : -1,
          count[0] == 0 && 10 * dominant >= 9 * coupled};
}

double mean_row_sum(const Stored& matrix) {
  const Array ones = make_array(matrix.queue(), matrix.type(), matrix.width());
  const Array means = make_array(matrix.queue(), real_of(matrix.type()), 2);
  const Term share = combine(Op::minimum, abs(matrix.formula(Mode::plain, ones) / matrix.diagonal()), 0.25);
  const Term is_coupled = convert(less(1, matrix.row_lengths()), means.type);
  Program program(matrix.queue());
  program.assign(ones, 1.0);
  program.add({element(means, 0), where(is_coupled, share, 0.0), Reduction::mean});
  program.add({element(means, 1), is_coupled, Reduction::mean});
  program.run();
  const auto found = to_complex_host(means);
  return found[1].real() > 0 ? found[0].real() / found[1].real() : 0.25;
}

}  // namespace spargo::detail
