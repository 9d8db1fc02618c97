// Dual arrays, and the statements that fill them: a plain statement for each part, which a Program fuses.

#include <spargo/dual_selection.hpp>

#include "core/error.hpp"
#include "dual/node.hpp"

namespace spargo::detail {
namespace {

constexpr int most_tangents = 1 << 16;

Array part_of(const DualArray& array, int part) {
  Array moved = array.value;
  moved.offset += part * array.pitch;
  return moved;
}

/// Whether a formula for a value reads the target's tangents, as x * x.tangent(0) does.
bool reads_tangents(const Term& term, const DualArray& target) {
  const Array* read = term->op == Op::array  ? &term->array
                      : term->op == Op::leaf ? term->leaf->storage()
                                             : nullptr;
  for (int k = 0; read && k < target.count; ++k)
    if (overlap(*read, tangent_of(target, k))) return true;
  return std::any_of(term->operands.begin(), term->operands.end(),
                     [&](const Term& operand) { return operand && reads_tangents(operand, target); });
}

/// The tangents read the old values, so those are written last.
void store(const DualArray& target, const DualTerm& value) {
  const bool fits = target.count == value.count() && target.value.type == value.value()->type &&
                    is_contiguous(target.value);
  if (value->store && fits && !target.value.scalar && target.value.size == value.value()->size &&
      value->store(target))
    return;
  Program program(queue_of(target.value));
  const Parts parts = value->prepare(program);
  for (int k = 0; k < target.count; ++k)
    program.assign(tangent_of(target, k), value.count() > 0 ? parts.tangent(k) : 0);
  program.assign(target.value, parts.value);
  program.run();
}

DualArray evaluated(const QueuePtr& queue, const DualTerm& value, Type type) {
  DualArray result = allocate_duals(queue, type, extent_of(value.value()), value.count());
  store(result, value);
  return result;
}

/// The slope of the result in each entry. It may add statements, after the one for the result.
Term weights(Program& program, Reduction reduction, const Term& x, const Array& result) {
  if (reduction == Reduction::norm2) return where(result, conj(x) / result, 0);
  const Array first = make_scalar(program.queue(), Type::i64);
  program.add({first,
               where(equal(x, result) + not_equal(x, x), positions(extent_of(x)), extent_of(x).total()),
               Reduction::min});
  return equal(positions(extent_of(x)), first);
}

DualArray reduced(const DualTerm& value, Type type, Reduction reduction) {
  switch (reduction) {
    case Reduction::norm1: return reduced(dual_combine(Op::magnitude, value), type, Reduction::sum);
    case Reduction::norm_inf: return reduced(dual_combine(Op::magnitude, value), type, Reduction::max);
    case Reduction::squared_norm:
      return reduced(dual_combine(Op::squared_magnitude, value), type, Reduction::sum);
    default: break;
  }
  const QueuePtr& queue = *value.value()->queue;
  DualArray result = allocate_duals(queue, type, Node::uniform, value.count());
  if (reduction == Reduction::none) return store(result, value), result;

  Program program(queue);
  const Parts parts = value->prepare(program);
  program.add({result.value, parts.value, reduction});
  const Extent extent = extent_of(parts.value);
  const bool is_linear = reduction == Reduction::sum || reduction == Reduction::mean;
  const Term weight =
      is_linear || result.count == 0 ? Term() : weights(program, reduction, parts.value, result.value);
  for (int k = 0; k < result.count; ++k) {
    Term tangent = parts.tangent(k);
    if (tangent->size == Node::uniform) tangent = where(less(positions(extent), 0), 0, tangent);
    if (weight)
      tangent = reduction == Reduction::norm2 ? real(combine(Op::chain, weight, tangent))
                                              : where(weight, tangent, 0);
    program.add({tangent_of(result, k), tangent, is_linear ? reduction : Reduction::sum});
  }
  program.run();
  return result;
}

}  // namespace

DualArray allocate_duals(const QueuePtr& queue, Type type, const Extent& extent, int count) {
  const offset_t size = extent.size;
  if (count < 0 || count > most_tangents)
    fail("the number of tangents must be from 0 to {}, and is {}", most_tangents, count);
  if (size == Node::uniform) return {element(make_array(queue, type, count + 1), 0), count, 1};
  bytes_for(size, 32 * (count + 1));
  // An odd number of 32s, or the same entry of every part would share a cache set.
  const offset_t pitch = size < 32 ? size : (divide_up(size, 32) | 1) * 32;
  return {with_split(slice(make_array(queue, type, count * pitch + size), 0, size), extent.split), count,
          pitch};
}

DualArray zero_duals(const QueuePtr& queue, Type type, const Extent& extent, int count) {
  DualArray array = allocate_duals(queue, type, extent, count);
  evaluate(all_parts(array), 0);
  return array;
}

DualArray make_dual_array(const Device& device, Type type, offset_t size, int count, bool scalar) {
  bytes_for(size, 1);
  return zero_duals(Access::queue(device), type, scalar ? Node::uniform : size, count);
}

DualArray make_dual_array(const Array& values, int count) {
  return together(values.split, [&] {
    DualArray array = zero_duals(queue_of(values), values.type, extent_of(values), count);
    evaluate(array.value, values);
    return array;
  });
}

Array tangent_of(const DualArray& array, int index) {
  if (index < 0 || index >= array.count) fail("there is no tangent {} among {}", index, array.count);
  return part_of(array, 1 + index);
}

Array all_parts(const DualArray& array) { return parts_of(array, 0, 1 + array.count).values; }

Block parts_of(const DualArray& array, int first, int count) {
  Array span = own_part(part_of(array, first));
  span.scalar = false;
  span.size = count == 0 ? 0 : (count - 1) * array.pitch + array.value.size;
  return {span, array.value.size, count, Order::column_major, array.pitch, false, array.value.split};
}

DualArray in_memory(const QueuePtr& queue, const DualTerm& value) {
  if (const auto& own = value->array; own && is_contiguous(own->value)) return *own;
  return value.count() == 0 ? DualArray{contiguous_on(queue, value.value())}
                            : evaluated(queue, value, value.value()->type);
}

void dual_assign(DualArray& target, const DualTerm& value, bool may_resize) {
  const Term& plain = value.value();
  if (may_resize && !target.value.memory && plain->size == Node::uniform)
    fail("a scalar cannot give a new vector its length");
  if (may_resize && is_unsized(target.value) && extent_of(plain).total() > (target.value.memory ? 0 : -1)) {
    const QueuePtr& queue = target.value.memory ? queue_of(target.value) : *plain->queue;
    target = together(split_in(plain), [&] { return evaluated(queue, value, target.value.type); });
    return;
  }
  if (value.count() != 0 && value.count() != target.count)
    fail("the numbers of tangents differ: {} are assigned to {}", value.count(), target.count);
  together(split_in(plain), [&] {
    store(target, reads_tangents(plain, target)
                      ? DualTerm(evaluated(queue_of(target.value), value, target.value.type))
                      : value);
  });
}

DualTerm dual_gather(const std::shared_ptr<const Selected>& selected, const DualTerm& x) {
  const auto prepare = [=](Program& program) {
    const DualArray whole = in_memory(program.queue(), x);
    return Parts{gather(*selected, whole.value),
                 [=](int k) { return whole.count > 0 ? gather(*selected, tangent_of(whole, k)) : Term(); }};
  };
  return made({gather(*selected, x.value()), x.count(), prepare});
}

DualArray dual_reduce(const DualTerm& value, Type type, Reduction reduction) {
  return together(
      split_in(value.value()), [&] { return reduced(value, type, reduction); }, true);
}

}  // namespace spargo::detail
