#include "solver/row_scales.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace spargo::detail {

RowSurvey survey_rows(const SparseOperator& matrix) {
  RowSurvey survey{matrix.row_magnitudes()};
  if (matrix.height().total() == 0) return survey;
  const Array& largest = survey.magnitudes.largest;
  const Array found = make_array(matrix.queue(), largest.type, 3);
  Program program(matrix.queue());
  program.add({element(found, 0), where(largest, largest, HUGE_VAL), Reduction::min});
  program.add({element(found, 1), largest, Reduction::max});
  program.add(
      {element(found, 2), convert(is_zero(is_coupled(survey.magnitudes)), largest.type), Reduction::max});
  program.run();
  const auto numbers = to_complex_host(found);
  survey.least = numbers[0].real();
  survey.most = numbers[1].real();
  if (!std::isfinite(survey.most)) matrix.check_finite();
  survey.has_fixing_rows = numbers[2].real() > 0;
  return survey;
}

Array uneven_row_scales(const RowSurvey& survey) {
  if (survey.most <= scaled_test_slack * survey.least) return {};
  const Array& largest = survey.magnitudes.largest;
  return evaluated(queue_of(largest), where(largest, largest, HUGE_VAL));
}

std::vector<RowScale> count_rows_by_scale(const SparseOperator& matrix) {
  constexpr int least = -324, most = 308;  // The first is under every double but zero.
  std::array<std::int64_t, most - least + 1> own{};
  for (const auto& largest : to_complex_host(matrix.row_magnitudes().largest))
    ++own[static_cast<int>(std::clamp<double>(std::floor(std::log10(largest.real())), least, most)) - least];
  const auto all = from_each_rank(matrix.height().split, own);
  std::vector<RowScale> counts;
  for (int exponent = least; exponent <= most; ++exponent) {
    std::int64_t rows = 0;
    for (const auto& of_rank : all) rows += of_rank[exponent - least];
    if (rows > 0) counts.push_back({std::pow(10.0, exponent), rows});
  }
  return counts;
}

}  // namespace spargo::detail
