#include "sparse/long_rows.hpp"

#include "device/cpu/simd.hpp"
#include "kernels/launch.hpp"

#include <fmt/core.h>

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
    parallel_for_uneven(pieces.size(), 8, threads_for(pieces.size() * typical_length), [&](offset_t k) {
      const piece_t& piece = pieces.data()[k];
      sums[piece.target] = loop(piece.length, column + piece.start, value + piece.start, x);
    });
    for (const piece_t& join : std::span(joins.data(), joins.size())) {
      V sum{};
      for (int k = 0; k < join.length; ++k) sum = dialect::add(sum, sums[join.start + k]);
      sums[join.target] = sum;
    }
  };
}

/// The kernels of a file in which a team takes each piece, and the shape that they are compiled for.
struct RowTeams {
  RowTeams(Context& context, std::string_view file, Type type)
      : group(context.capabilities().tuning.half_group()),
        team(std::min(32, group)),
        kernels(module_for(
            context, fmt::format("kernels/team sparse/long_rows_piece {}", file), type,
            fmt::format("{}#define TEAM {}\n", half_groups(context.capabilities().tuning), team))) {}

  int group, team;
  Module& kernels;
};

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
  if (!queue->context().is_host()) hubs_ = hub_order(structure, pieces_);
}

Array LongRows::bind(const LeafSite& site, const Array& values, Step& before) const {
  if (!pieces_) return {};
  // The rows' results, then the pieces' sums, then x in hub order, aligned.
  const offset_t copy_at = divide_up(structure_.rows() + pieces_.size(), 32) * 32;
  Array sums = site.scratch(copy_at + hubs_.original.size());
  if (site.queue->context().is_host()) {
    before = with_type(values.type, [&]<class V>() {
      return host_products(pieces_, joins_, structure_.column().data(), buffer_of<V>(values).data(),
                           reinterpret_cast<const V*>(host_address(site.input)), buffer_of<V>(sums).data());
    });
  } else {
    before = device_products(site, values, sums, slice(sums, copy_at, hubs_.original.size()));
  }
  return sums;
}

Step LongRows::device_products(const LeafSite& site, const Array& values, const Array& sums,
                               const Array& copy) const {
  const RowTeams teams(site.queue->context(), "sparse/long_rows_product", values.type);
  std::vector<Step> steps;
  const auto add = [&](const char* name, const auto& list, offset_t threads_each, const auto&... more) {
    if (list.size() == 0) return;
    Arguments arguments = arguments_of(list.size(), list);
    const StopFlag stop = stop_flag(site.queue, site.stop, values.type);
    arguments.append(arguments_of(stop.memory, stop.offset, *sums.memory, more...));
    steps.push_back(bind_early(teams.kernels.kernel(name), divide_up(list.size() * threads_each, teams.group),
                               teams.group, arguments));
  };
  const Array& x = hubs_.place ? copy : site.input;
  add("order_by_hubs", hubs_.original, 1, copy.offset, *site.input.memory, site.input.offset);
  add("multiply_pieces", pieces_, teams.team, hubs_.place ? hubs_.place : structure_.column(), *values.memory,
      *x.memory, x.offset);
  add("join_pieces", joins_, teams.team);
  return in_turn(std::move(steps));
}

void LongRows::add_to_many(const QueuePtr& queue, const Array& values, int count,
                           const Arguments& operands) const {
  if (!pieces_) return;
  const RowTeams teams(queue->context(), "sparse/long_rows_many", values.type);
  const Array sums = make_array(queue, values.type, joins_.size() > 0 ? pieces_.size() * count : 0);
  const auto run = [&](const char* name, const Buffer<piece_t>& list, offset_t threads_each,
                       const auto&... more) {
    Arguments arguments = arguments_of(list.size(), list, *sums.memory);
    arguments.append(operands);
    arguments.append(arguments_of(more...));
    if (list.size() > 0)
      queue->launch(teams.kernels.kernel(name),
                    {divide_up(list.size() * threads_each, teams.group), teams.group}, arguments);
  };
  run("multiply_pieces", pieces_, divide_up(count, std::min(8, teams.team)) * teams.team, structure_.column(),
      *values.memory);
  run("join_pieces", joins_, count);
}

}  // namespace spargo::detail
