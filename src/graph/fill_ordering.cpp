#include "graph/fill_ordering.hpp"

#include "core/error.hpp"
#include "graph/elimination_tree.hpp"
#include "graph/minimum_degree.hpp"

namespace spargo::detail {
namespace {

FillOrdering find_fill_ordering(const GraphView& pattern, const std::vector<index_t>& column_of_row) {
  // Minimum degree counts the symmetrised pattern in 32 bits, with a fifth to spare.
  constexpr offset_t most_nonzeros = largest_index / 3;
  if (pattern.edges() + pattern.vertices() > most_nonzeros)
    throw OutOfMemory(fmt::format("a factorisation on the host takes at most {} entries", most_nonzeros));
  const Graph graph = symmetrised(pattern, inverse_permutation(column_of_row));
  FillOrdering found{approximate_minimum_degree(graph.view())};
  for (const offset_t count : column_counts(graph.view(), found.order)) {
    found.nonzeros += static_cast<double>(count);
    found.multiplications += static_cast<double>(count * count) / 2;
  }
  return found;
}

}  // namespace

std::shared_ptr<const FillOrdering> FillOrderings::of(const GraphView& pattern,
                                                      const std::vector<index_t>& column_of_row) const {
  const auto find_known = [&]() -> std::shared_ptr<const FillOrdering> {
    const UpdateLock lock(mutex_);
    for (const Known& known : known_)
      if (known.column_of_row == column_of_row) return known.ordering;
    return nullptr;
  };
  if (auto known = find_known()) return known;

  auto ordering = std::make_shared<const FillOrdering>(find_fill_ordering(pattern, column_of_row));
  const UpdateLock lock(mutex_);
  if (known_.size() == 2) known_.erase(known_.begin());
  known_.push_back({column_of_row, ordering});
  return ordering;
}

}  // namespace spargo::detail
