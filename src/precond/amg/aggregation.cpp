// The seeds of the aggregates are a distance-2 independent set in the graph of strong connections. Each takes
// its neighbours, and the nodes that are left join the aggregate that they are most strongly connected to.

#include "precond/amg/aggregation.hpp"

#include "graph/independent_set.hpp"
#include "kernels/launch.hpp"
#include "kernels/scan.hpp"
#include "kernels/select.hpp"
#include "kernels/sort.hpp"
#include "precond/amg/strength.hpp"
#include "sparse/blocks.hpp"
#include "sparse/product.hpp"
#include "sparse/toolbox.hpp"
#include "vector/indices.hpp"

namespace spargo::dialect {
struct AggregationKernels {
  SPARGO_KERNEL_FILE("precond/amg/aggregation", f32);
#include "precond/amg/aggregation.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

/// Entry (i, j) is the sum of those between the unknowns of nodes i and j.
MatrixPtr summed_by_node(const Matrix& matrix, int node_size) {
  const QueuePtr& queue = matrix.queue();
  const offset_t rows = matrix.rows();
  const auto node_of_row = std::make_shared<Structure>(
      rows / node_size, buffer_of<offset_t>(evaluated(queue, positions(rows + 1))),
      buffer_of<index_t>(evaluated(queue, convert(positions(rows) / node_size, Type::i32))));
  const auto sum = std::make_shared<Matrix>(node_of_row, constant_array(queue, matrix.type(), rows, 1));
  return product_of(*sum->in_mode(Mode::transposed), *product_of(matrix, *sum));
}

/// A matrix between nodes whose magnitudes are symmetric.
MatrixPtr node_connections(const MatrixPtr& matrix, int node_size, bool hermitian) {
  if (node_size == 1 && hermitian) return matrix;
  const Structure& given = *matrix->structure();
  MatrixPtr connections;
  if (node_size > 1 && given.blocks().height == node_size && given.blocks().width == node_size) {
    connections = block_magnitudes(*matrix);
  } else {
    // It gets a structure of its own, since the matrix's would keep the transpose.
    connections =
        std::make_shared<Matrix>(std::make_shared<Structure>(given.cols(), given.row_start(), given.column()),
                                 evaluated(matrix->queue(), abs(matrix->values())));
    if (node_size > 1) connections = summed_by_node(*connections, node_size);
  }
  return hermitian ? connections : sum_of(1, *connections, 1, *connections->in_mode(Mode::transposed));
}

}  // namespace

Aggregates aggregate(const MatrixPtr& matrix, const Array& diagonal, int node_size, bool hermitian,
                     double strength_threshold) {
  const MatrixPtr connections = node_connections(matrix, node_size, hermitian);
  const StrengthGraph graph = strong_connections(
      *connections, abs(connections == matrix ? diagonal : connections->diagonal()), strength_threshold);

  const IndependentSet seeds = distance2_independent_set(graph.strong->row_start(), graph.strong->column());
  const Buffer<offset_t>& number_of_seed = seeds.is_member;
  exclusive_scan(number_of_seed);
  const Buffer<index_t> of_node =
      join_aggregates(*connections->structure(), graph.strength, seeds.adjacent_member, number_of_seed);
  Aggregates aggregates = with_members(static_cast<index_t>(number_of_seed.read(of_node.size())), of_node);
  aggregates.strong = graph.strong;
  aggregates.is_strong = graph.is_strong;
  return aggregates;
}

Buffer<index_t> join_aggregates(const Structure& connections, const Buffer<float>& strength,
                                const Buffer<index_t>& seed_of, const Buffer<offset_t>& number) {
  const index_t nodes = connections.rows();
  Buffer<index_t> of_node(connections.queue(), nodes);
  launch(connections.queue(), SPARGO_KERNEL(dialect::AggregationKernels, join_aggregates), nodes, nodes,
         connections.row_start(), connections.column(), strength, seed_of, number, of_node);
  return of_node;
}

Aggregates with_members(index_t count, const Buffer<index_t>& of_node) {
  const Buffer<offset_t> members = sorted_order({of_node, offset_t{count} + 1});
  return {.count = count,
          .of_node = of_node,
          .start = as_indices(offsets_of_rows(gathered(of_node, members), offset_t{count} + 1)),
          .members = as_indices(members)};
}

}  // namespace spargo::detail
