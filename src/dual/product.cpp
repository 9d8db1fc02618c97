#include "dual/product.hpp"

#include <spargo/dual_matrix.hpp>

#include "core/error.hpp"
#include "kernels/launch.hpp"
#include "sparse/many_columns.hpp"

namespace spargo::dialect {
template <class V>
struct PieceKernels {
  SPARGO_KERNEL_FILE("dual/pieces", V);
#include "dual/pieces.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

using Multiply = std::function<void(const DualArray& x, const DualArray& y)>;

void multiply(const DualProduct& product) {
  const QueuePtr& queue = queue_of(product.y.value);
  in_order_with(*queue, {queue_of(product.a.value), queue_of(product.x.value)}, [&] {
    queue->context().is_host() ? multiply_on_host(product) : multiply_on_device(product);
  });
}

DualTerm product_term(const Term& value, const DualArray& a, const DualTerm& given,
                      const Multiply& multiply) {
  const int count = common_count(a.count, given.count());
  if (count == 0) return DualTerm(value);
  const DualTerm x = dual_convert(given, value->type);
  const auto into = [=](const DualArray& y) {
    if (y.value.size > 0) multiply(in_memory(queue_of(y.value), x), y);
  };
  const auto prepare = [=](Program& program) {
    check_same_device(*program.queue(), **value->queue);
    const DualArray y = allocate_duals(program.queue(), value->type, value->size, count);
    into(y);
    return DualTerm(y)->prepare(program);
  };
  const auto store = [=](const DualArray& y) {
    check_same_device(*queue_of(y.value), **value->queue);
    const Term& input = x.value();
    if (y.value.memory == a.value.memory || (input->op == Op::array && overlap(all_parts(y), input->array)))
      return false;
    return into(y), true;
  };
  return made({.value = value, .count = count, .prepare = prepare, .store = store});
}

}  // namespace

Pieces::Pieces(const DualArray& result, offset_t columns, offset_t wanted, offset_t least)
    : y(result),
      size(std::max<offset_t>(divide_up(columns, std::max<offset_t>(wanted, 1) * least), 1) * least),
      count(std::max<offset_t>(divide_up(columns, size), 1)) {
  if (count == 1) return;
  pitch = y.value.size;
  step = pitch * (1 + y.count);
  out = make_array(queue_of(y.value), y.value.type, step * count);
}

void Pieces::add_up() const {
  if (count == 1) return;
  with_type(out.type, [&]<class V>() {
    launch(queue_of(out), SPARGO_KERNEL(dialect::PieceKernels<V>, add_pieces), step, pitch, step,
           static_cast<int>(count), out, from_start(y.value), y.value.offset, y.pitch);
  });
}

DualTerm dual_product(const Block& block, int count, offset_t pitch, const DualTerm& x) {
  if (block.row_split || block.col_split) fail("a distributed dense matrix cannot multiply dual numbers");
  const DualArray a{block.values, count, pitch};
  return product_term(product(block, x.value()), a, x, [=](const DualArray& input, const DualArray& y) {
    const Block shape = block.conjugated ? copy_of(block, block.order) : block;
    multiply({{shape.values, count, pitch}, input, y, shape, nullptr});
  });
}

DualTerm dual_product(const MatrixPtr& matrix, const DualArray& values, const DualTerm& x) {
  return product_term(
      leaf_term(matrix, x.value()), values, x, [=](const DualArray& input, const DualArray& y) {
        if (values.count > 0) return multiply({values, input, y, {}, matrix->structure()});
        // As many as share one pass over the packed matrix.
        const int most =
            queue_of(y.value)->context().is_host() ? static_cast<int>(Pass::most_statements) : 1 + y.count;
        for (int first = 0; first <= y.count; first += most) {
          const int count = std::min(most, 1 + y.count - first);
          multiply_many(1, matrix, parts_of(input, first, count), 0, parts_of(y, first, count));
        }
      });
}

}  // namespace spargo::detail
