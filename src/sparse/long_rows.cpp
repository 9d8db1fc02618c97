#include "sparse/long_rows.hpp"

#include "device/cpu/simd.hpp"
#include "expression/panel_row.hpp"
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

template <class V, int columns>
void multiply_piece(int length, const index_t* column, const V* value, const V* x, V* result) {
  constexpr int lanes = 4;
  PanelRow<V, columns> sum[lanes];
  const auto add_to = [&](int lane, int k) {
    sum[lane].add_product(value[k], x + offset_t{column[k]} * columns);
  };
  int k = 0;
  for (; k + lanes <= length; k += lanes)
    for (int lane = 0; lane < lanes; ++lane) add_to(lane, k + lane);
  for (; k < length; ++k) add_to(0, k);
  ((sum[0] += sum[1]) += (sum[2] += sum[3])).store(result);
}

template <class V>
Step host_products(const Buffer<piece_t>& pieces, const Buffer<piece_t>& joins, const index_t* column,
                   const V* value, const V* x, int columns, V* sums) {
  const auto loop =
      with_columns(columns, []<int known>() { return vectorised<&multiply_piece<V, known>>(); });
  return [=](Queue&) {
    constexpr offset_t typical_length = 256;
    parallel_for_uneven(pieces.size(), 8, threads_for(pieces.size() * typical_length), [&](offset_t k) {
      const piece_t& piece = pieces.data()[k];
      loop(piece.length, column + piece.start, value + piece.start, x,
           sums + offset_t{piece.target} * columns);
    });
    for (const piece_t& join : std::span(joins.data(), joins.size())) {
      for (int c = 0; c < columns; ++c) {
        V sum{};
        for (int k = 0; k < join.length; ++k) sum = dialect::add(sum, sums[(join.start + k) * columns + c]);
        sums[offset_t{join.target} * columns + c] = sum;
      }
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
  Array sums = site.scratch((copy_at + hubs_.original.size()) * site.input.columns);
  if (site.queue->context().is_host()) {
    before = with_type(values.type, [&]<class V>() {
      return host_products(pieces_, joins_, structure_.column().data(), buffer_of<V>(values).data(),
                           reinterpret_cast<const V*>(host_address(site.input)), site.input.columns,
                           buffer_of<V>(sums).data());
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

void LongRows::add_panel_steps(const LeafSite& site, const Array& values, const std::string& defines,
                               const Arguments& operands, std::vector<Step>& steps) const {
  if (!pieces_) return;
  Context& context = site.queue->context();
  const int group = context.capabilities().tuning.half_group(), columns = site.input.columns;
  // A thread's sums take many registers.
  Module& kernels = module_for(context, "sparse/long_rows_piece sparse/panel_operands sparse/long_rows_panel",
                               values.type, group_shape(group, size_of(values.type) < 16 ? 4 : 2) + defines);
  const Array sums = make_array(site.queue, values.type, joins_.size() > 0 ? pieces_.size() * columns : 0);
  const auto add = [&](const char* name, const Buffer<piece_t>& list, const auto&... more) {
    if (list.size() == 0) return;
    Arguments arguments = operands;
    arguments.append(arguments_of(list.size(), list, *sums.memory, more...));
    steps.push_back([sums, step = bind_early(kernels.kernel(name), divide_up(list.size() * columns, group),
                                             group, arguments)](Queue& queue) { step(queue); });
  };
  add("multiply_pieces", pieces_, structure_.column(), *values.memory);
  add("join_pieces", joins_);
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
