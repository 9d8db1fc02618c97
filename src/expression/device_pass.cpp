// Finds or compiles a pass's kernel, and binds its arguments. Every eager statement comes through here, so
// no source is written unless the kernel is new.

#include "expression/signature.hpp"
#include "kernels/launch.hpp"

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

}  // namespace

Signature::Signature(const Pass& pass, const Capabilities& can) {
  const Tuning& tuning = can.tuning;
  key.reserve(256);
  arrays.reserve(16);
  append(key, '\0', pass.stop.memory != nullptr, pass.sweep.size(), pass.scalars.size());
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
  const bool is_short = pass.size <= offset_t{can.compute_units} * tuning.groups_per_unit * tuning.group_size;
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
  append(key, static_cast<std::uint16_t>(index), array.type, array.scalar, array.stride == 1,
         bool(array.places));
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

std::variant<Step, std::future<Step>> device_step(const Pass& pass, const QueuePtr& queue, Scratch& scratch) {
  Context& context = queue->context();
  const Capabilities& can = context.capabilities();
  Signature signature(pass, can);
  const Grid grid = grid_for(pass, signature, can);
  const offset_t groups = grid.groups;
  const bool has_partial_sums = signature.reduces && groups > 1;
  void* partial = nullptr;
  if (has_partial_sums)
    partial =
        scratch.get(queue, partial_sums, Type::u64, groups * Pass::most_state_bytes / 8).memory->handle();
  Arguments arguments = arguments_of(pass.size, static_cast<int>(groups), partial, queue->zeros());
  add_operands(pass, signature, arguments);

  const bool is_compiled = context.has_module(signature.key);
  auto make_step = [&pass, &context, grid, finishes_apart = has_partial_sums && !can.last_group_sees_all,
                    signature = std::move(signature), arguments = std::move(arguments)]() mutable -> Step {
    Module& module =
        module_for(context, signature.key, "pass", [&] { return generate_source(pass, signature); });
    return [&kernel = module.kernel("pass"), finish = finishes_apart ? &module.kernel("finish") : nullptr,
            grid, arguments = std::move(arguments)](Queue& target) {
      target.launch(kernel, grid, arguments);
      if (finish) target.launch(*finish, 1, arguments);
    };
  };
  if (is_compiled) return make_step();
  return std::async(std::launch::async, std::move(make_step));
}

}  // namespace spargo::detail
