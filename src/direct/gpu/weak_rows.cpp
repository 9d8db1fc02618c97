#include "direct/gpu/weak_rows.hpp"

#include "direct/scaling.hpp"
#include "direct/symbolic.hpp"

namespace spargo::detail {

template <class W>
std::vector<index_t> with_weak_rows_postponed(std::span<const index_t> order, const HostMatrix<W>& matrix,
                                              const Scales& scales, Postponement how) {
  const GraphView& pattern = matrix.pattern;
  const std::vector<index_t> position = inverse_permutation(order);
  const HostVector<W> diagonal = diagonal_of(matrix);
  const auto scaled_size = [&](W value, index_t i, index_t j) {
    return magnitude(value) * (scales.row[i] * scales.column[j]);
  };
  const auto is_weak = [&](index_t i) { return scaled_size(diagonal[i], i, i) < weak_diagonal; };
  std::vector<bool> is_matched(order.size());
  // The position that each row goes with, which is its own or a later one.
  std::vector<index_t> turn = position;
  for (const index_t i : order) {
    if (!is_weak(i)) continue;
    double largest = 0;
    for (offset_t k = pattern.start[i]; k < pattern.start[i + 1]; ++k)
      largest = std::max(largest, scaled_size(matrix.values[k], i, pattern.target[k]));

    index_t partner = -1;
    for (offset_t k = pattern.start[i]; k < pattern.start[i + 1]; ++k) {
      const index_t j = pattern.target[k];
      const double size = scaled_size(matrix.values[k], i, j);
      if (how == Postponement::after_neighbours && size > 0 && !is_weak(j))
        turn[i] = std::max(turn[i], position[j]);
      const bool is_free = j != i && !is_matched[i] && !is_matched[j] && size >= 0.1 * largest;
      if (is_free && (partner < 0 || position[j] < position[partner])) partner = j;
    }
    if (partner < 0) continue;
    is_matched[i] = is_matched[partner] = true;
    turn[i] = std::max(turn[i], position[partner]);
  }

  const Lists<index_t> rows_of_turn = members_of(turn, matrix.rows());
  std::vector<index_t> postponed;
  postponed.reserve(order.size());
  for (index_t p = 0; p < matrix.rows(); ++p) {
    if (turn[order[p]] == p) postponed.push_back(order[p]);
    std::ranges::remove_copy(rows_of_turn[p], std::back_inserter(postponed), order[p]);
  }
  return postponed;
}

template std::vector<index_t> with_weak_rows_postponed(std::span<const index_t>, const HostMatrix<double>&,
                                                       const Scales&, Postponement);
template std::vector<index_t> with_weak_rows_postponed(std::span<const index_t>,
                                                       const HostMatrix<std::complex<double>>&, const Scales&,
                                                       Postponement);

}  // namespace spargo::detail
