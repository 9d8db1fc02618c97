#include "direct/gpu/weak_rows.hpp"

#include "direct/scaling.hpp"
#include "direct/symbolic.hpp"

namespace spargo::detail {

template <class W>
std::vector<index_t> with_weak_rows_postponed(std::span<const index_t> order, const HostMatrix<W>& matrix,
                                              const Scales& scales) {
  const GraphView& pattern = matrix.pattern;
  const std::vector<index_t> position = inverse_permutation(order);
  const HostVector<W> diagonal = diagonal_of(matrix);
  const auto scaled_size = [&](W value, index_t i, index_t j) {
    return magnitude(value) * (scales.row[i] * scales.column[j]);
  };
  std::vector<bool> is_matched(order.size());
  // The position that each row goes with, which is its own or a later one.
  std::vector<index_t> turn = position;
  for (const index_t i : order) {
    if (is_matched[i] || scaled_size(diagonal[i], i, i) >= weak_diagonal) continue;
    double largest = 0;
    for (offset_t k = pattern.start[i]; k < pattern.start[i + 1]; ++k)
      largest = std::max(largest, scaled_size(matrix.values[k], i, pattern.target[k]));

    index_t partner = -1, last_neighbour = position[i];
    for (offset_t k = pattern.start[i]; k < pattern.start[i + 1]; ++k) {
      const index_t j = pattern.target[k];
      if (j == i || scaled_size(matrix.values[k], i, j) < 0.1 * largest) continue;
      last_neighbour = std::max(last_neighbour, position[j]);
      if (!is_matched[j] && (partner < 0 || position[j] < position[partner])) partner = j;
    }
    is_matched[i] = true;
    if (partner >= 0) is_matched[partner] = true;
    turn[i] = partner >= 0 ? std::max(position[i], position[partner]) : last_neighbour;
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
                                                       const Scales&);
template std::vector<index_t> with_weak_rows_postponed(std::span<const index_t>,
                                                       const HostMatrix<std::complex<double>>&,
                                                       const Scales&);

}  // namespace spargo::detail
