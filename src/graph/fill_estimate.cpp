#include "graph/fill_estimate.hpp"

#include <algorithm>
#include <cmath>

namespace spargo::detail {

double estimated_multiplications(const GraphView& pattern) {
  const index_t vertices = pattern.vertices();
  const auto dense = static_cast<std::size_t>(std::max(10 * std::sqrt(vertices), 40.0));
  std::vector<char> is_seen(vertices);
  std::vector<index_t> queue(vertices + 1);
  double sum = 0;
  for (index_t root = 0; root < vertices; ++root) {
    if (is_seen[root]) continue;
    is_seen[root] = 1;
    queue[0] = root;
    double widest = 1;
    index_t end = 1;
    for (index_t next = 0; next < end;) {
      widest = std::max<double>(widest, end - next);
      for (const index_t end_of_level = end; next < end_of_level; ++next) {
        if (pattern.neighbours(queue[next]).size() > dense) continue;
        for (const index_t neighbour : pattern.neighbours(queue[next])) {
          queue[end] = neighbour;
          end += is_seen[neighbour] == 0;
          is_seen[neighbour] = 1;
        }
      }
    }
    // The levels around an inner vertex are about twice as wide as a good separator. A long and thin graph
    // costs what its band does.
    const double separator = widest / 2;
    sum += std::min(end * separator * separator / 2,
                    5 * separator * separator * separator + end * separator / 4);
  }
  return sum;
}

}  // namespace spargo::detail
