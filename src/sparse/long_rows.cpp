#include "sparse/long_rows.hpp"

#include "device/cpu/simd.hpp"
#include "kernels/launch.hpp"

namespace spargo::dialect {
struct LongRowKernels {
  SPARGO_KERNEL_FILE("sparse/long_rows_piece sparse/long_rows", f32);
#include "sparse/long_rows.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

using dialect::piece_t;

template <class V>
V multiply_piece(int length, const index_t* column, const V* value, const V* x) {
  constexpr int lanes = 4;
  V sum[lanes] = {};
  int k = 0;
  for (; k + lanes <= length; k += lanes)
    for (int lane = 0; lane < lanes; ++lane)
      sum[lane] = dialect::mul_add(value[k + lane], x[column[k + lane]], sum[lane]);
  for (; k < length; ++k) sum[0] = dialect::mul_add(value[k], x[column[k]], sum[0]);
  return dialect::add(dialect::add(sum[0], sum[1]), dialect::add(sum[2], sum[3]));
}

template <class V>
Step host_products(const Buffer<piece_t>& pieces, const Buffer<piece_t>& joins, const index_t* column,
                   const V* value, const V* x, V* sums) {
  return [=, loop = vectorised<&multiply_piece<V>>()](Queue&) {
    constexpr offset_t typical_length = 256;
#pragma omp parallel for schedule(dynamic, 8) num_threads(threads_for(pieces.size() * typical_length))
    for (offset_t k = 0; k < pieces.size(); ++k) {
      const piece_t& piece = pieces.data()[k];
      sums[piece.target] = loop(piece.length, column + piece.start, value + piece.start, x);
    }
    for (const piece_t& join : std::span(joins.data(), joins.size())) {
      V sum{};
      for (int k = 0; k < join.length; ++k) sum = dialect::add(sum, sums[join.start + k]);
      sums[join.target] = sum;
    }
  };
}

}  // namespace

LongRows::LongRows(const Structure& structure, int longest_short) : structure_(structure) {
  if (structure.longest_row() <= longest_short) return;
  const QueuePtr& queue = structure.queue();
  const int piece_size = queue->context().is_host() ? 4096 : 512;
  const auto cut = [&] {
    auto count = Buffer<int>::zeros(queue, 2);
    launch(queue, SPARGO_KERNEL(dialect::LongRowKernels, cut_long_rows), structure.rows(), structure.rows(),
           longest_short, piece_size, structure.row_start(), count, pieces_, joins_);
    return count;
  };
  const std::vector<int> count = cut().to_host();
  pieces_ = {queue, count[0]};
  joins_ = {queue, count[1]};
  cut();
}

Array LongRows::bind(const LeafSite& site, const Array& values, BoundLeaf& leaf) const {
  if (!pieces_) return {};
  Array sums = site.scratch(structure_.rows() + pieces_.size());
  Context& context = site.queue->context();
  if (context.is_host()) {
    leaf.before = with_type(values.type, [&]<class V>() {
      return host_products(pieces_, joins_, structure_.column().data(), buffer_of<V>(values).data(),
                           reinterpret_cast<const V*>(host_address(site.input)), buffer_of<V>(sums).data());
    });
    return sums;
  }

  constexpr offset_t team = 32;  // TEAM
  Module& kernels = module_for(context, "sparse/long_rows_piece sparse/long_rows_product", values.type);
  const bool watches_stop = site.stop.memory && site.stop.type == real_of(values.type);
  const auto step_for = [&](const char* name, const Buffer<piece_t>& list, const Arguments& more) -> Step {
    if (list.size() == 0) return [](Queue&) {};
    Arguments arguments =
        arguments_of(list.size(), list, watches_stop ? site.stop.memory->handle() : site.queue->zeros(),
                     watches_stop ? site.stop.offset : 0, *sums.memory);
    arguments.append(more);
    const offset_t group = context.capabilities().tuning.group_size;
    return [&kernel = kernels.kernel(name), groups = divide_up(list.size() * std::min(team, group), group),
            arguments](Queue& queue) { queue.launch(kernel, groups, arguments); };
  };
  const Arguments operands =
      arguments_of(structure_.column(), *values.memory, *site.input.memory, site.input.offset);
  leaf.before = [multiply = step_for("multiply_pieces", pieces_, operands),
                 join = step_for("join_pieces", joins_, {})](Queue& queue) {
    multiply(queue);
    join(queue);
  };
  return sums;
}

}  // namespace spargo::detail
