#include "solver/facts.hpp"

#include "sparse/dominance.hpp"

namespace spargo::detail {

RowFacts row_facts(const SparseOperator& matrix) {
  constexpr double dominant_ratio = 0.97;
  const Array ratio = off_diagonal_ratios(matrix);
  const Array counts = make_array(matrix.queue(), Type::i64, 4);
  Program program(matrix.queue());
  program.sum(element(counts, 0), convert(is_not_finite(ratio), Type::i64));
  program.sum(element(counts, 1), convert(less(ratio, dominant_ratio), Type::i64));
  program.sum(element(counts, 2), convert(is_zero(ratio), Type::i64));
  program.sum(element(counts, 3), convert(less(ratio, 1.001), Type::i64));
  program.run();
  const std::vector<offset_t> found = buffer_of<offset_t>(counts).to_host();
  const offset_t zero_diagonals = found[0], dominant = found[1], only_diagonal = found[2];

  if (zero_diagonals > 0) return {.zero_diagonals = zero_diagonals, .first_empty = first_true(is_nan(ratio))};
  const offset_t coupled = matrix.height().total() - only_diagonal;
  const auto are_most = [&](offset_t count) { return 10 * (count - only_diagonal) >= 9 * coupled; };
  return {.dominant = are_most(dominant), .weakly_dominant = are_most(found[3])};
}

RowSums survey_row_sums(const SparseOperator& matrix) {
  const double most_of_a_row = RowSums().mean;
  const Array ones = constant_array(matrix.queue(), matrix.type(), matrix.width(), 1);
  const Array sums = evaluated(matrix.queue(), matrix.formula(Mode::plain, ones)),
              diagonal = matrix.diagonal();
  const Array means = make_array(matrix.queue(), real_of(matrix.type()), 4);
  const Term has_neighbours = convert(less(1, matrix.row_lengths()), means.type);
  const Term terms[] = {where(has_neighbours, min(abs(sums / diagonal), most_of_a_row), 0.0), has_neighbours,
                        has_neighbours * real(sums), has_neighbours * real(diagonal)};
  Program program(matrix.queue());
  for (offset_t k = 0; k < means.size; ++k) program.add({element(means, k), terms[k], Reduction::mean});
  program.run();
  const auto found = to_complex_host(means);
  const double share_of_coupled = found[1].real();
  if (share_of_coupled == 0) return {};
  return {.mean = found[0].real() / share_of_coupled, .energy = found[2].real() / found[3].real()};
}

}  // namespace spargo::detail
