#include "precond/ordering.hpp"

#include "core/error.hpp"
#include "precond/matching.hpp"
#include "sparse/toolbox.hpp"

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>

#include <numbers>
#include <numeric>

namespace spargo::detail {
namespace {

using Graph = Eigen::SparseMatrix<char>;

std::vector<index_t> inverse_of(std::span<const index_t> order) {
  std::vector<index_t> inverse(order.size());
  for (index_t k = 0; k < std::ssize(order); ++k) inverse[order[k]] = k;
  return inverse;
}

/// Symmetric, and with its diagonal.
Graph graph_of(const Structure& structure, const std::vector<index_t>& column_of_row) {
  // The ordering counts in 32 bits, with a fifth to spare.
  if (structure.entries() + structure.rows() > largest_index / 3)
    throw OutOfMemory(fmt::format("a factorisation on the host takes at most {} entries", largest_index / 3));
  const std::vector<index_t> new_name = inverse_of(column_of_row);
  std::vector<Eigen::Triplet<char>> edges;
  edges.reserve(2 * structure.entries() + structure.rows());
  for (index_t i = 0; i < structure.rows(); ++i) {
    edges.emplace_back(i, i);
    for (offset_t k = structure.row_start().data()[i]; k < structure.row_start().data()[i + 1]; ++k) {
      edges.emplace_back(i, new_name[structure.column().data()[k]]);
      edges.emplace_back(edges.back().col(), i);
    }
  }
  Graph graph(structure.rows(), structure.rows());
  graph.setFromTriplets(edges.begin(), edges.end());
  return graph;
}

/// The entries in each column of the Cholesky factor, without forming it (Gilbert, Ng and Peyton, 1994). Row
/// i of the factor is the union of the paths from its entries up the elimination tree to i. Each entry adds
/// 1 to its path, and the point where it meets the entry before it in postorder takes that back.
std::vector<offset_t> column_counts(const Graph& graph, const std::vector<index_t>& order) {
  const auto n = static_cast<index_t>(order.size());
  const std::vector<index_t> place = inverse_of(order);
  std::vector<index_t> parent(n, n), link(n + 1);
  const auto root_of = [&](index_t k) {
    while (link[k] != k) k = link[k] = link[link[k]];
    return k;
  };
  std::iota(link.begin(), link.end(), 0);
  for (index_t i = 0; i < n; ++i)
    for (Graph::InnerIterator entry(graph, order[i]); entry; ++entry)
      if (const index_t root = root_of(place[entry.index()]); root < i) parent[root] = link[root] = i;

  std::vector<index_t> size(n + 1, 1), next_free(n + 1), postorder(n), previous(n, -1);
  for (index_t j = 0; j < n; ++j) size[parent[j]] += size[j];
  for (index_t j = n - 1; j >= 0; --j) {
    next_free[j] = std::exchange(next_free[parent[j]], next_free[parent[j]] + size[j]);
    postorder[next_free[j] + size[j] - 1] = j;
  }

  std::vector<offset_t> count(n + 1);
  std::iota(link.begin(), link.end(), 0);
  for (const index_t j : postorder) {
    for (Graph::InnerIterator entry(graph, order[j]); entry; ++entry) {
      const index_t i = place[entry.index()];
      if (i < j) continue;
      ++count[j];
      if (const index_t before = std::exchange(previous[i], j); before >= 0) --count[root_of(before)];
    }
    --count[link[j] = parent[j]];
  }
  for (index_t j = 0; j < n; ++j) count[parent[j]] += count[j];
  count.pop_back();
  return count;
}

FillOrder minimum_degree(const Graph& graph) {
  FillOrder found;
  if (graph.rows() == 0) return found;
  Eigen::PermutationMatrix<Eigen::Dynamic> permutation;
  Graph scratch = graph;
  Eigen::internal::minimum_degree_ordering(scratch, permutation);
  found.order.assign(permutation.indices().begin(), permutation.indices().end());
  for (const offset_t count : column_counts(graph, found.order)) {
    found.entries += static_cast<double>(count);
    found.work += static_cast<double>(count * count) / 2;
  }
  return found;
}

}  // namespace

std::shared_ptr<const FillOrder> Orders::of(const Structure& structure,
                                            const std::vector<index_t>& column_of_row) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [columns, order] : known_)
    if (columns == column_of_row) return order;
  auto order = std::make_shared<const FillOrder>(minimum_degree(graph_of(structure, column_of_row)));
  if (known_.size() == 2) known_.erase(known_.begin());
  return known_.emplace_back(column_of_row, order).second;
}

Arranged arranged(const Matrix& matrix, const Arrangement& steps, const Orders& orders) {
  const QueuePtr host = host_queue();
  MatrixPtr wide = sent_to(matrix, host, is_complex(matrix.type()) ? Type::c64 : Type::f64);
  const Structure& structure = *wide->structure();
  const index_t rows = structure.rows();
  Scaling scaling;
  Matching matching{std::vector<index_t>(rows)};
  std::iota(matching.column_of_row.begin(), matching.column_of_row.end(), 0);
  std::vector<index_t> order = matching.column_of_row;
  if (steps.scale || steps.match) {
    const Buffer<double> logarithms =
        buffer_of<double>(evaluated(host, combine(Op::logarithm, abs(wide->values()))));
    const std::span<const double> sizes(logarithms.data(), logarithms.size());
    scaling = equilibrate(structure, sizes);
    if (steps.match) matching = match(structure, sizes, scaling);
  }

  Arranged result{nullptr, {host, rows},       {host, rows}, std::vector(rows, 1.0), std::vector(rows, 1.0),
                  nullptr, matching.failed_row};
  if (steps.reorder) {
    result.fill = orders.of(structure, matching.column_of_row);
    order = result.fill->order;
  }
  // Powers of two scale without rounding.
  const auto factor = [](double logarithm) {
    return std::exp2(std::clamp(std::round(logarithm / std::numbers::ln2), -510.0, 510.0));
  };
  for (index_t k = 0; k < rows; ++k) {
    const index_t i = result.row_order.data()[k] = order[k];
    const index_t j = result.column_order.data()[k] = matching.column_of_row[i];
    if (steps.scale)
      std::tie(result.row_factor[k], result.column_factor[k]) =
          std::pair(factor(scaling.row[i]), factor(scaling.column[j]));
  }
  result.matrix = permuted(*wide, result.row_order, result.column_order);
  if (!steps.scale) return result;
  const Array by_row = as_array(Buffer<double>::from_host(host, result.row_factor)),
              by_column = as_array(Buffer<double>::from_host(host, result.column_factor));
  result.matrix = scaled(*result.matrix, &by_row, &by_column);
  return result;
}

std::string singular_pattern_note(const Arranged& arranged) {
  return fmt::format(
      "The matrix is singular: row {} (counting from 0) is empty, or one of a set of rows with entries in "
      "too few columns.",
      arranged.unmatched_row);
}

void check_room_on_host(std::string_view what, double bytes) {
  const MemoryUse use = host_queue()->context().pool().use();
  const double room = static_cast<double>(use.limit) - static_cast<double>(use.in_use);
  if (bytes > room)
    throw OutOfMemory(fmt::format("{} would need about {:.3g} GB on the host, which has {:.3g} GB for it",
                                  what, bytes / 1e9, room / 1e9));
}

}  // namespace spargo::detail
