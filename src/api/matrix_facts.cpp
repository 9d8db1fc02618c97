#include "api/matrix_facts.hpp"

#include "api/conversions.hpp"
#include "api/devices.hpp"
#include "direct/factorisation.hpp"
#include "io/formats.hpp"
#include "solver/plans.hpp"

namespace spargo::api {
namespace {

MatrixFacts::RowLengths row_lengths_of(const detail::Structure& structure) {
  const detail::GraphView pattern = graph_of(structure);
  MatrixFacts::RowLengths lengths{.least = structure.longest_row(), .most = structure.longest_row()};
  for (detail::index_t row = 0; row < structure.rows(); ++row) {
    const std::int64_t length = std::ssize(pattern.neighbours(row));
    lengths.least = std::min(lengths.least, length);
    if (length == 0) ++lengths.empty;
  }
  lengths.mean = static_cast<double>(structure.entries()) / std::max(structure.rows(), 1);
  return lengths;
}

MatrixFacts::Diagonal diagonal_signs_of(const detail::Matrix& matrix) {
  MatrixFacts::Diagonal signs;
  for (const std::complex<double> value : to_complex_host(matrix.diagonal())) {
    const bool is_real = value.imag() == 0;
    if (value == 0.0) {
      ++signs.zero;
    } else if (is_real && value.real() > 0) {
      ++signs.positive;
    } else if (is_real && value.real() < 0) {
      ++signs.negative;
    } else {
      ++signs.other;
    }
  }
  return signs;
}

MatrixFacts::FirstPlan first_plan_of(const detail::Matrix& matrix) {
  MatrixFacts::FirstPlan found;
  try {
    const detail::Plan plan = first_plan(matrix);
    found.method = plan.method;
    found.precond = plan.precond;
    found.why = plan.why;
    found.device = Device(automatic_device(matrix.entries())).name();
  } catch (const Error& error) {
    found.refusal = error.what();
  }
  return found;
}

std::optional<MatrixFacts::Factors> predicted_factors_of(const detail::MatrixPtr& matrix) {
  if (matrix->rows() != matrix->cols() || first_not_finite(matrix->values()) >= 0) return std::nullopt;
  try {
    const detail::FactorCost cost = predicted_cost(matrix);
    return {{detail::to_string(cost.kind), detail::to_string(cost.ordering), cost.entries, cost.bytes,
             cost.operations}};
  } catch (const OutOfMemory&) {
    return std::nullopt;
  }
}

}  // namespace

MatrixFacts facts_of(const std::string& source) {
  const detail::Problem problem = detail::load_problem(source, {});
  const detail::Matrix& matrix = *problem.matrix;
  return {.rows = matrix.rows(),
          .cols = matrix.cols(),
          .entries = matrix.entries(),
          .right_hand_sides = problem.right_sides.cols,
          .is_complex = is_complex(matrix.type()),
          .is_symmetric = matrix.match_with(Mode::transposed) != detail::Match::none,
          .is_hermitian = matrix.is_hermitian(),
          .diagonal = diagonal_signs_of(matrix),
          .row_lengths = row_lengths_of(*matrix.structure()),
          .solve = first_plan_of(matrix),
          .factors = predicted_factors_of(problem.matrix)};
}

}  // namespace spargo::api
