#include "sparse/renumbering.hpp"

#include "core/log.hpp"
#include "graph/local_order.hpp"
#include "kernels/launch.hpp"
#include "kernels/scan.hpp"
#include "kernels/select.hpp"
#include "kernels/sort.hpp"
#include "sparse/blocks.hpp"
#include "vector/block.hpp"
#include "vector/indices.hpp"

namespace spargo::dialect {
template <class V>
struct RenumberingKernels {
  SPARGO_KERNEL_FILE("kernels/search sparse/renumbering", V);
#include "kernels/search.kernel"

#include "sparse/renumbering.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

using dialect::RenumberingKernels;

StructurePtr renumbered_structure(const Structure& given, const Buffer<index_t>& order,
                                  const Buffer<index_t>& place) {
  using Kernels = RenumberingKernels<float>;
  constexpr int longest_to_count = 512;
  const QueuePtr& queue = given.queue();
  const index_t rows = given.rows();
  const int shift = given.team_shift();
  const auto start = Buffer<offset_t>::zeros(queue, offset_t{rows} + 1);
  launch(queue, SPARGO_KERNEL(Kernels, measure_new_rows), rows, rows, order, given.row_start(), start);
  exclusive_scan(start);
  const Buffer<index_t> renamed(queue, given.entries());
  launch(queue, SPARGO_KERNEL(Kernels, rename_columns), offset_t{rows} << shift, rows, shift, order, place,
         given.row_start(), given.column(), start, renamed);

  if (given.longest_row() > longest_to_count) {
    const Buffer<offset_t> sorted =
        sorted_order({rows_of_entries(start, renamed.size()), rows}, {renamed, given.cols()});
    return std::make_shared<Structure>(given.cols(), start, gathered(renamed, sorted));
  }
  const Buffer<index_t> column(queue, given.entries());
  launch(queue, SPARGO_VECTORISED_KERNEL(Kernels, sort_columns), offset_t{rows} << shift, rows, shift, start,
         renamed, column);
  return std::make_shared<Structure>(given.cols(), start, column);
}

MatrixPtr moved_to(const StructurePtr& structure, const Matrix& given, const Buffer<index_t>& order,
                   const Buffer<index_t>& place) {
  const QueuePtr& queue = structure->queue();
  const Structure& from = *given.structure();
  const int shift = from.team_shift();
  const Array values = make_array(queue, given.type(), structure->entries());
  if (values.size > given.entries()) evaluate(values, 0.0);
  with_type(values.type, [&]<class V>() {
    launch(queue, SPARGO_KERNEL(RenumberingKernels<V>, move_values), offset_t{from.rows()} << shift,
           arg<"rows">(from.rows()), arg<"shift">(shift), arg<"size">(structure->blocks().width),
           arg<"order">(order), arg<"place">(place), arg<"row_start">(from.row_start()),
           arg<"column">(from.column()), arg<"value">(given.values()),
           arg<"node_start">(structure->nodes().row_start()), arg<"node_column">(structure->nodes().column()),
           arg<"new_start">(structure->row_start()), arg<"new_value">(values));
  });
  return std::make_shared<Matrix>(structure, values);
}

Buffer<index_t> rows_of_nodes(const Buffer<index_t>& node_order, int node_size) {
  if (node_size == 1) return node_order;
  Buffer<index_t> rows(node_order.queue(), node_order.size() * node_size);
  for (int unknown = 0; unknown < node_size; ++unknown)
    evaluate(slice(as_array(rows), unknown, node_order.size(), node_size),
             as_array(node_order) * node_size + unknown);
  return rows;
}

bool is_full_in_blocks(const Structure& given, const Structure& nodes) {
  return fills_blocks(given.entries(), nodes.entries(), given.rows() / nodes.rows());
}

class InGivenNumbering final : public ShapedOperator {
 public:
  InGivenNumbering(OperatorPtr own, Buffer<index_t> place)
      : ShapedOperator(*own), own_(std::move(own)), place_(std::move(place)) {}

  bool is_fixed() const override { return own_->is_fixed(); }

  void append(Program& program, Mode mode, const Array& x, const Array& y) const override {
    const Array own_x = program.temporary_like(own_x_, x), own_y = program.temporary_like(own_y_, y);
    program.assign(at_positions(own_x, as_array(place_)), x);
    own_->append(program, mode, own_x, own_y);
    program.assign(y, at_positions(own_y, as_array(place_)));
  }

 private:
  OperatorPtr own_;
  Buffer<index_t> place_;
  ScratchSlot own_x_, own_y_;
};

}  // namespace

Renumbering::Renumbering(const Structure& given, const StructurePtr& nodes, const Buffer<index_t>& order)
    : node_size_(given.rows() / nodes->rows()) {
  if (order) {
    order_ = rows_of_nodes(order, node_size_);
    place_ = inverse_order(order_);
  } else {
    order_ = place_ =
        buffer_of<index_t>(evaluated(given.queue(), convert(positions(given.rows()), Type::i32)));
  }
  if (is_full_in_blocks(given, *nodes)) {
    structure_ = in_blocks(order ? renumbered_structure(*nodes, order, inverse_order(order)) : nodes,
                           node_size_, node_size_);
  } else {
    structure_ = renumbered_structure(given, order_, place_);
  }
}

Block Renumbering::inward(const Block& given) const {
  Block own = make_block(order_.queue(), given.values.type, given.rows, given.cols, given.order);
  for (offset_t j = 0; j < given.cols; ++j)
    evaluate(column_of(own, j), inward(evaluated(order_.queue(), column_of(given, j))));
  return own;
}

MatrixPtr Renumbering::inward(const MatrixPtr& given) const {
  {
    const UpdateLock lock(mutex_);
    if (MatrixPtr made = last_made_.lock(); made && last_given_.lock() == given) return made;
  }
  MatrixPtr made = moved_to(structure_, *given, order_, place_);
  made->take_symmetry_of(*given);
  const UpdateLock lock(mutex_);
  last_given_ = given;
  last_made_ = made;
  return made;
}

OperatorPtr Renumbering::outward(OperatorPtr own) const {
  return std::make_shared<InGivenNumbering>(std::move(own), place_);
}

// A smaller x stays in the nearest caches, and a GPU then spends its time on launches.
bool is_past_renumbering(const Matrix& matrix) {
  const offset_t least_entries = matrix.queue()->context().is_host() ? 100000 : 1000000;
  return matrix.entries() < least_entries || matrix.structure()->has_few_diagonals();
}

bool is_scattered(const Structure& structure) {
  return scattered_share(structure.row_start(), structure.column()) > 0.15;
}

RenumberingPtr renumbering_by_nodes(const Matrix& matrix, int node_size) {
  const Structure& given = *matrix.structure();
  if (node_size > largest_block) return nullptr;
  const StructurePtr nodes = node_size == 1 ? matrix.structure() : node_structure(given, node_size);
  const bool reorders = is_scattered(*nodes);
  if (!reorders && !is_full_in_blocks(given, *nodes)) return nullptr;
  log(Level::debug, "renumbering {} nodes of {} rows", nodes->rows(), node_size);
  return std::make_shared<Renumbering>(
      given, nodes, reorders ? local_order(nodes->row_start(), nodes->column()) : Buffer<index_t>());
}

MatrixPtr renumbered(const Matrix& matrix, const Buffer<index_t>& order, const Buffer<index_t>& place) {
  return moved_to(renumbered_structure(*matrix.structure(), order, place), matrix, order, place);
}

}  // namespace spargo::detail
