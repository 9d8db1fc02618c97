#include "solver/facts.hpp"

#include "sparse/dominance.hpp"

namespace spargo::detail {

RowFacts row_facts(const SparseOperator& matrix) {
  constexpr double dominant_ratio = 0.97;
  const Array ratio = off_diagonal_ratios(matrix);
  const Array counts = make_array(matrix.queue(), Type::i64, 3);
  Program program(matrix.queue());
  program.sum(element(counts, 0), convert(is_not_finite(ratio), Type::i64));
  program.sum(element(counts, 1), convert(less(ratio, dominant_ratio), Type::i64));
  program.sum(element(counts, 2), convert(is_zero(ratio), Type::i64));
  program.run();
  const std::vector<offset_t> found = buffer_of<offset_t>(counts).to_host();
  const offset_t zero_diagonals = found[0], dominant = found[1], only_diagonal = found[2];

  if (zero_diagonals > 0) return {.zero_diagonals = zero_diagonals, .first_empty = first_true(is_nan(ratio))};
  const offset_t coupled = matrix.height().total() - only_diagonal;
  return {.dominant = 10 * (dominant - only_diagonal) >= 9 * coupled};
}

double mean_row_sum(const SparseOperator& matrix) {
  constexpr double most_of_a_row = 0.25;
  const Array ones = make_array(matrix.queue(), matrix.type(), matrix.width());
  const Array means = make_array(matrix.queue(), real_of(matrix.type()), 2);
  const Term share = min(abs(matrix.formula(Mode::plain, ones) / matrix.diagonal()), most_of_a_row);
  const Term has_neighbours = convert(less(1, matrix.row_lengths()), means.type);
  Program program(matrix.queue());
  program.assign(ones, 1.0);
  program.add({element(means, 0), where(has_neighbours, share, 0.0), Reduction::mean});
  program.add({element(means, 1), has_neighbours, Reduction::mean});
  program.run();
  const auto found = to_complex_host(means);
  const double mean_over_all = found[0].real(), share_of_coupled = found[1].real();
  return share_of_coupled > 0 ? mean_over_all / share_of_coupled : most_of_a_row;
}

}  // namespace spargo::detail
