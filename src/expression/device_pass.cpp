// Finds or compiles a pass's kernel, and binds its arguments. Every eager statement comes through here, so
// no source is written unless the kernel is new.

#include "expression/signature.hpp"
#include "kernels/launch.hpp"

#include <bit>
#include <optional>

namespace spargo::detail {
namespace {

/// Passes run one after the other, so they all share it.
constexpr ScratchSlot partial_sums;

template <class... Values>
void append(std::string& key, Values... values) {
  (key.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
}

std::uint16_t listed(std::vector<const Node*>& list, const Node& node) {
  const auto index = std::find(list.begin(), list.end(), &node) - list.begin();
  if (index == std::ssize(list)) list.push_back(&node);
  return static_cast<std::uint16_t>(index);
}

void add_operands(const Pass& pass, const Signature& signature, Arguments& arguments) {
  for (const Array* array : signature.arrays) {
    arguments.add(array->memory->handle());
    arguments.add(array->offset);
    if (array->stride != 1) arguments.add(array->stride);
    if (array->pitch > 1) arguments.add(array->pitch);
  }
  for (const Node* node : signature.constants) arguments.add_bytes(node->constant.bytes, size_of(node->type));
  for (const Node* node : signature.leaves) arguments.append(pass.leaves.at(node).arguments);
}

/// A reduction has as many groups as stay on the device together, each striding over the vector. Other
/// passes let the device deal out one group for each stretch, which evens out rows of unequal cost.
Grid grid_for(const Pass& pass, const Signature& signature, const Capabilities& can) {
  const int size = signature.group_size;
  const offset_t resident = offset_t{can.compute_units} * signature.groups_per_unit;
  const offset_t one_each = std::clamp<offset_t>(divide_up(pass.size, size), 1, most_groups);
  if (!signature.reduces) return {divide_up(one_each, signature.depth), size, true};
  // Groups that start early pile up on the units that are free first, which a long reduction never evens out.
  return {std::min(one_each, resident), size, one_each <= 4 * resident};
}

/// The launches of a pass, before its kernels are known.
struct Launches {
  std::optional<Grid> sweep = std::nullopt, finish = std::nullopt;
  Arguments arguments;  ///< Those before the operands.
};

void* room_for_sums(offset_t count, const QueuePtr& queue, Scratch& scratch) {
  return scratch.get(queue, partial_sums, Type::u64, count * Pass::most_state_bytes / 8).memory->handle();
}

Launches for_vectors(const Pass& pass, const Signature& signature, const QueuePtr& queue, Scratch& scratch) {
  const Capabilities& can = queue->context().capabilities();
  const Grid grid = grid_for(pass, signature, can);
  const bool has_partial_sums = signature.reduces && grid.groups > 1;
  void* partial = has_partial_sums ? room_for_sums(grid.groups, queue, scratch) : nullptr;
  Launches launches{grid, std::nullopt,
                    arguments_of(pass.size, static_cast<int>(grid.groups), partial, queue->zeros())};
  if (has_partial_sums && !can.last_group_sees_all) launches.finish = {1, signature.group_size};
  return launches;
}

/// How many neighbouring threads share a row. See panel_pass.kernel.
int columns_side_by_side(const Pass& pass, const Signature& signature) {
  if (signature.reduces) return std::min(pass.columns, signature.group_size / 32);
  // With a few rows of a few columns, a warp reads whole sectors in both orders.
  const auto is_by_columns = [](const Array* array) { return array->pitch > 1; };
  return std::min(
      {pass.columns, signature.group_size, std::ranges::any_of(signature.arrays, is_by_columns) ? 4 : 32});
}

Launches for_panels(const Pass& pass, const Signature& signature, const QueuePtr& queue, Scratch& scratch) {
  const int size = signature.group_size, near = columns_side_by_side(pass, signature),
            bands = pass.columns / near;
  // Those that one column would have alone.
  const offset_t groups = grid_for(pass, signature, queue->context().capabilities()).groups;
  void* partial =
      signature.reduces ? room_for_sums(groups * size / 32 * pass.columns, queue, scratch) : nullptr;
  const auto bits = [](int power) { return std::countr_zero(static_cast<unsigned>(power)); };
  Launches launches{.arguments =
                        arguments_of(pass.size, static_cast<int>(groups), partial, bits(near), bits(bands))};
  const offset_t stretches =
      signature.reduces
          ? groups * near
          : std::min(divide_up(pass.size * near, offset_t{size} * signature.depth), most_groups);
  if (!pass.sweep.empty()) launches.sweep = {stretches * bands, size, true};
  if (signature.reduces || !pass.scalars.empty()) launches.finish = {pass.columns, size, true};
  return launches;
}

}  // namespace

Signature::Signature(const Pass& pass, const Capabilities& can) {
  const Tuning& tuning = can.tuning;
  key.reserve(256);
  arrays.reserve(16);
  append(key, '\0', pass.columns > 1, pass.stop.memory != nullptr, pass.sweep.size(), pass.scalars.size());
  if (pass.stop.memory) add(pass.stop);
  for (const auto* statements : {&pass.sweep, &pass.scalars}) {
    for (const Statement& statement : *statements) {
      append(key, statement.reduction, statement.with_next);
      add(statement.target);
      add(*statement.value);
      reduces |= statement.reduction != Reduction::none;
    }
  }
  int bytes = 0, stores = 0;
  bool uneven = false;
  for (const Array* array : arrays) bytes += array->scalar ? 0 : static_cast<int>(size_of(array->type));
  for (const Statement& statement : pass.sweep) stores += statement.target.scalar ? 0 : 1;
  for (const Node* node : leaves) {
    const BoundLeaf& bound = pass.leaves.at(node);
    key.append(bound.file).append(bound.defines);
    uneven |= bound.uneven;
  }
  // A store can stall behind the load of its own address, as in a swap, and more loads in flight hide that.
  const int wanted = reduces ? tuning.reduction_bytes : tuning.map_bytes * (stores > 1 ? 4 : 1);
  // A leaf keeps its own loads in flight, and a short pass has a thread for each entry.
  const offset_t entries = reduces ? pass.size : pass.size * pass.columns;
  const bool is_short = entries <= offset_t{can.compute_units} * tuning.groups_per_unit * tuning.group_size;
  depth = leaves.empty() && !is_short ? std::clamp(wanted / std::max(bytes, 1), 1, 8) : 1;
  group_size = reduces          ? tuning.group_size
               : leaves.empty() ? tuning.map_group_size
               : uneven         ? tuning.half_group()
                                : tuning.group_size;
  groups_per_unit = std::max(tuning.group_size * tuning.groups_per_unit / group_size, 1);
  append(key, depth, group_size);
}

std::size_t Signature::index_of(const Array& array) const {
  return std::find_if(arrays.begin(), arrays.end(), [&](const Array* known) { return same(*known, array); }) -
         arrays.begin();
}

void Signature::add(const Array& array) {
  const std::size_t index = index_of(array);
  if (index == arrays.size()) arrays.push_back(&array);
  append(key, static_cast<std::uint16_t>(index), array.type, array.scalar, array.stride == 1, array.pitch > 0,
         array.pitch > 1, bool(array.places));
  if (array.places) add(array.places->positions);
}

void Signature::add(const Node& node) {
  append(key, node.op, node.type);
  if (node.op == Op::array) add(node.array);
  if (node.op == Op::constant) append(key, listed(constants, node));
  if (node.op == Op::leaf) append(key, listed(leaves, node));
  for (const Term& operand : node.operands)
    if (operand) add(*operand);
}

// A leaf's text depends on how the device has stored its matrix, which is not known yet.
void look_ahead_to(const Pass& pass) {
  Lookahead* ahead = Lookahead::current();
  const auto has_leaf = [](const Statement& statement) { return statement.value->has_leaf; };
  if (!ahead || std::ranges::any_of(pass.sweep, has_leaf)) return;
  Pass resized = pass;
  for (const offset_t size : {ahead->longest(), offset_t{1}}) {
    if (!pass.sweep.empty()) resized.size = size;
    const Signature signature(resized, ahead->device().capabilities());
    ahead->add(signature.key, "pass", [&] { return generate_source(resized, signature); });
  }
}

std::variant<Step, std::future<Step>> device_step(const Pass& pass, const QueuePtr& queue, Scratch& scratch) {
  Context& context = queue->context();
  Signature signature(pass, context.capabilities());
  Launches launches = (pass.columns > 1 ? for_panels : for_vectors)(pass, signature, queue, scratch);
  add_operands(pass, signature, launches.arguments);

  const bool is_compiled = context.has_module(signature.key);
  auto make_step = [&pass, &context, signature = std::move(signature),
                    launches = std::move(launches)]() mutable -> Step {
    Module& module =
        module_for(context, signature.key, "pass", [&] { return generate_source(pass, signature); });
    const Kernel* sweep = launches.sweep ? &module.kernel("pass") : nullptr;
    const Kernel* finish = launches.finish ? &module.kernel("finish") : nullptr;
    return [sweep, finish, launches = std::move(launches)](Queue& target) {
      if (launches.sweep) target.launch(*sweep, *launches.sweep, launches.arguments);
      if (launches.finish) target.launch(*finish, *launches.finish, launches.arguments);
    };
  };
  if (is_compiled) return make_step();
  return std::async(std::launch::async, std::move(make_step));
}

}  // namespace spargo::detail
