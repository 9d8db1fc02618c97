#include "precond/amg/aggregation.hpp"

#include "kernels/launch.hpp"
#include "kernels/scan.hpp"
#include "kernels/select.hpp"
#include "kernels/sort.hpp"
#include "sparse/product.hpp"
#include "sparse/toolbox.hpp"

namespace spargo::dialect {
template <class V>
struct StrengthKernels {
  SPARGO_KERNEL_FILE("precond/amg/strength", V);
#include "precond/amg/strength.kernel"
};

struct AggregationKernels {
  SPARGO_KERNEL_FILE("precond/amg/aggregation", f32);
#include "precond/amg/aggregation.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {

namespace {

using dialect::AggregationKernels;

/// A matrix between nodes whose magnitudes are symmetric.
MatrixPtr ties_of(const MatrixPtr& matrix, int block, bool hermitian) {
  if (block == 1 && hermitian) return matrix;
  const QueuePtr& queue = matrix->queue();
  // A structure of its own, since the matrix's would keep the transpose.
  const Structure& all = *matrix->structure();
  MatrixPtr ties =
      std::make_shared<Matrix>(std::make_shared<Structure>(all.cols(), all.row_start(), all.column()),
                               evaluated(queue, abs(matrix->values())));
  if (block > 1) {
    const offset_t rows = matrix->rows();
    const Array ones = make_array(queue, ties->type(), rows);
    evaluate(ones, 1.0);
    const auto node_of = std::make_shared<Matrix>(
        std::make_shared<Structure>(
            rows / block, buffer_of<offset_t>(evaluated(queue, positions(rows + 1))),
            buffer_of<index_t>(evaluated(queue, convert(positions(rows) / block, Type::i32)))),
        ones);
    ties = product_of(*node_of->in_mode(Mode::transposed), *product_of(*ties, *node_of));
  }
  return hermitian ? ties : sum_of(1, *ties, 1, *ties->in_mode(Mode::transposed));
}

/// For each node the root next to it, or -1. Sets `is_root` for each.
Buffer<index_t> choose_roots(const Structure& graph, const Buffer<offset_t>& is_root) {
  const QueuePtr& queue = graph.queue();
  const index_t nodes = graph.rows();
  const Buffer<u32> state(queue, nodes), near(queue, nodes);
  const auto last_open_round = Buffer<int>::zeros(queue, 1);
  launch(queue, SPARGO_KERNEL(AggregationKernels, rank_nodes), nodes, nodes, graph.row_start(), state, near);
  // A look at the flag costs a GPU more than a round that has nothing left to do.
  const int between_looks = queue->context().is_host() ? 1 : 4;
  for (int round = 1;; ++round) {
    launch(queue, SPARGO_KERNEL(AggregationKernels, look_one_step), nodes, nodes, graph.row_start(),
           graph.column(), state, near);
    launch(queue, SPARGO_KERNEL(AggregationKernels, look_two_steps), nodes, nodes, graph.row_start(),
           graph.column(), near, state, round, last_open_round);
    if (round % between_looks == 0 && last_open_round.read(0) != round) break;
  }
  Buffer<index_t> root_of(queue, nodes);
  launch(queue, SPARGO_KERNEL(AggregationKernels, find_roots), nodes, nodes, graph.row_start(),
         graph.column(), state, root_of, is_root);
  return root_of;
}

}  // namespace

Graph strong_ties(const Matrix& ties, const Term& diagonal, double share,
                  const std::function<void(const Array&)>& complete) {
  const Structure& all = *ties.structure();
  const QueuePtr& queue = ties.queue();
  const index_t nodes = all.rows();
  const Array weight = evaluated(queue, where(diagonal, 1.0 / sqrt(diagonal), 0.0));
  const Array strongest = make_array(queue, weight.type, nodes);
  const Buffer<float> strength(queue, all.entries());
  const auto start = Buffer<offset_t>::zeros(queue, offset_t{nodes} + 1);
  with_type(ties.type(), [&]<class V>() {
    using Strength = dialect::StrengthKernels<V>;
    launch(queue, SPARGO_KERNEL(Strength, find_strongest), nodes, nodes, all.row_start(), all.column(),
           ties.values(), weight, strongest);
    if (complete) complete(strongest);
    launch(queue, SPARGO_KERNEL(Strength, mark_strong), nodes, nodes, static_cast<dialect::RealOf<V>>(share),
           all.row_start(), all.column(), ties.values(), weight, strongest, strength, start);
  });
  exclusive_scan(start);
  const offset_t count = start.read(nodes);
  if (count == all.entries()) return {ties.structure(), strength};
  const Buffer<index_t> column(queue, count);
  launch(queue, SPARGO_KERNEL(AggregationKernels, list_strong), nodes, nodes, all.row_start(), all.column(),
         strength, start, column);
  return {std::make_shared<Structure>(nodes, start, column), strength};
}

Aggregates aggregate(const MatrixPtr& matrix, const Array& diagonal, int block, bool hermitian,
                     double share) {
  const MatrixPtr ties = ties_of(matrix, block, hermitian);
  const Graph graph = strong_ties(*ties, abs(ties == matrix ? diagonal : ties->diagonal()), share);
  const Structure& strong = *graph.strong;
  const QueuePtr& queue = strong.queue();
  const index_t nodes = strong.rows();
  const Buffer<index_t> of_node(queue, nodes);
  const auto number = Buffer<offset_t>::zeros(queue, offset_t{nodes} + 1);
  const Buffer<index_t> root_of = choose_roots(strong, number);
  exclusive_scan(number);
  launch(queue, SPARGO_KERNEL(AggregationKernels, join_aggregates), nodes, nodes,
         ties->structure()->row_start(), ties->structure()->column(), graph.strength, root_of, number,
         of_node);
  const offset_t count = number.read(nodes);
  const auto narrowed = [&](const Buffer<offset_t>& wide) {
    return buffer_of<index_t>(evaluated(queue, convert(as_array(wide), Type::i32)));
  };
  const Buffer<offset_t> members = sorted_order({of_node, count + 1});
  return {static_cast<index_t>(count), of_node,
          narrowed(offsets_of_rows(gathered(of_node, members), count + 1)), narrowed(members), graph.strong};
}

}  // namespace spargo::detail
