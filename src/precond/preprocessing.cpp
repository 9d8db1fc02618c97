#include "precond/preprocessing.hpp"

#include "graph/matching.hpp"
#include "sparse/toolbox.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

namespace spargo::detail {
namespace {

/// A power of two scales without rounding. The product of two of these stays in range.
double nearest_power_of_two(double logarithm) {
  return std::exp2(std::clamp(std::round(logarithm / std::numbers::ln2), -510.0, 510.0));
}

}  // namespace

Preprocessed preprocessed(const Matrix& matrix, const PreprocessingSteps& steps) {
  const QueuePtr host = host_queue();
  const MatrixPtr on_host = sent_to(matrix, host, is_complex(matrix.type()) ? Type::c64 : Type::f64);
  const GraphView pattern = graph_of(*on_host->structure());
  const index_t rows = pattern.vertices();

  Scaling scaling;
  Matching matching{identity_permutation(rows)};
  if (steps.scale || steps.match) {
    const auto logarithms =
        buffer_of<double>(evaluated(host, combine(Op::logarithm, abs(on_host->values()))));
    const std::span<const double> weights(logarithms.data(), logarithms.size());
    scaling = equilibrate(pattern, weights);
    if (steps.match) matching = maximum_weight_matching(pattern, weights, scaling);
  }

  Preprocessed result;
  result.unmatched_row = matching.unmatched_row;
  const std::vector<index_t> moved_columns =
      std::ranges::is_sorted(matching.column_of_row) ? std::vector<index_t>() : matching.column_of_row;
  if (steps.reorder)
    result.ordering = matrix.structure()->fill_orderings().of(
        pattern, {.method = Ordering::amd, .column_of_row = moved_columns});
  result.row_order = {host, rows};
  result.column_order = {host, rows};
  result.row_factor.assign(rows, 1.0);
  result.column_factor.assign(rows, 1.0);
  for (index_t k = 0; k < rows; ++k) {
    const index_t row = steps.reorder ? result.ordering->vertex[k] : k;
    const index_t column = matching.column_of_row[row];
    result.row_order.data()[k] = row;
    result.column_order.data()[k] = column;
    if (!steps.scale) continue;
    result.row_factor[k] = nearest_power_of_two(scaling.row[row]);
    result.column_factor[k] = nearest_power_of_two(scaling.column[column]);
  }

  result.matrix = permuted(*on_host, result.row_order, result.column_order);
  if (steps.scale) {
    const Array by_row = as_array(Buffer<double>::from_host(host, result.row_factor));
    const Array by_column = as_array(Buffer<double>::from_host(host, result.column_factor));
    result.matrix = scaled(*result.matrix, &by_row, &by_column);
  }
  return result;
}

std::string structurally_singular_note(index_t unmatched_row) {
  return fmt::format(
      "The matrix is singular: row {} (counting from 0) is empty, or one of a set of rows with entries in "
      "too few columns.",
      unmatched_row);
}

std::string describe_fill(offset_t nonzeros, const Matrix& matrix) {
  const offset_t given = std::max<offset_t>(matrix.entries(), 1);
  return fmt::format("{:.3g} times the entries of A",
                     static_cast<double>(nonzeros) / static_cast<double>(given));
}

}  // namespace spargo::detail
