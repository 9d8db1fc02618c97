#include "ranks/lists.hpp"

#include "expression/functions.hpp"
#include "kernels/launch.hpp"

#include <cstring>

namespace spargo::dialect {
template <class V>
struct ListKernels {
  SPARGO_KERNEL_FILE("ranks/lists", V);
#include "ranks/lists.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

void copy_between_gaps_on_host(const Array& values, const Array& gaps, bool spreads, const Array& result) {
  const auto* gap = reinterpret_cast<const offset_t*>(host_address(gaps));
  const std::byte* from = host_address(values);
  std::byte* to = host_address(result);
  const offset_t item = static_cast<offset_t>(size_of(values.type)),
                 with_gaps = std::max(values.size, result.size);
  parallel_for(gaps.size + 1, threads_for(with_gaps), [&](offset_t k) {
    const offset_t first = k > 0 ? gap[k - 1] + 1 : 0, end = k < gaps.size ? gap[k] : with_gaps;
    if (first < end)
      std::memcpy(to + (spreads ? first : first - k) * item, from + (spreads ? first - k : first) * item,
                  (end - first) * item);
  });
}

Array past_gaps(const Array& values, const Array& gaps, bool spreads) {
  const QueuePtr& queue = queue_of(values);
  Array result = make_array(queue, values.type, values.size + (spreads ? gaps.size : -gaps.size));
  if (queue->context().is_host()) {
    copy_between_gaps_on_host(values, gaps, spreads, result);
    return result;
  }
  constexpr int run = 4;
  const offset_t kept = std::min(values.size, result.size), runs = divide_up(kept, run);
  with_element_type(values.type, [&]<class V>() {
    launch(queue, SPARGO_KERNEL(dialect::ListKernels<V>, skip_gaps), runs, arg<"runs">(runs), arg<"run">(run),
           arg<"kept">(kept), arg<"gaps">(gaps.size), arg<"gap">(gaps), arg<"spreads">(int{spreads}),
           arg<"from">(from_start(values)), arg<"from_at">(values.offset), arg<"to">(result));
  });
  return result;
}

}  // namespace

List to_list(const Term& integers) {
  List list(integers->size);
  if (!list.empty()) download(in_memory(convert(integers, Type::i64)), list.data(), integers->size);
  return list;
}

List counting(offset_t first, offset_t count) {
  List list(count);
  std::iota(list.begin(), list.end(), first);
  return list;
}

// A radix sort, from the lowest digit.
List sorting(const List& keys) {
  constexpr int bits = 11;
  List order = counting(0, std::ssize(keys)), next(keys.size());
  if (std::ranges::is_sorted(keys)) return order;
  const auto [least, most] = std::ranges::minmax(keys);
  for (int shift = 0; shift < 63 && (most - least) >> shift > 0; shift += bits) {
    const auto digit = [&, least = least](offset_t key) { return ((key - least) >> shift) % (1 << bits); };
    List place(1 << bits);
    for (const offset_t key : keys) ++place[digit(key)];
    std::exclusive_scan(place.begin(), place.end(), place.begin(), offset_t{0});
    for (const offset_t k : order) next[place[digit(keys[k])]++] = k;
    order.swap(next);
  }
  return order;
}

List widened(const List& positions, offset_t times) {
  List all;
  all.reserve(positions.size() * times);
  for (const offset_t position : positions)
    for (offset_t k = 0; k < times; ++k) all.push_back(position * times + k);
  return all;
}

Array widened(const Array& positions, offset_t times) {
  return times == 1 ? positions : on_device(queue_of(positions), widened(to_list(positions), times));
}

List Groups::sizes() const {
  List each(start.size() - 1);
  std::transform(start.begin() + 1, start.end(), start.begin(), each.begin(), std::minus());
  return each;
}

List picked(const List& list, const List& positions) {
  List result(positions.size());
  std::ranges::transform(positions, result.begin(), [&](offset_t k) { return list[k]; });
  return result;
}

Array between(const Array& before, const Term& middle, const Array& after) {
  const QueuePtr& queue = *middle->queue;
  if (before.size + after.size == 0) return contiguous_on(queue, middle);
  Array all = make_array(queue, middle->type, before.size + middle->size + after.size);
  if (before.size > 0) evaluate(slice(all, 0, before.size), before);
  evaluate(slice(all, before.size, middle->size), middle);
  if (after.size > 0) evaluate(slice(all, before.size + middle->size, after.size), after);
  return all;
}

Array without(const Array& values, const Array& gaps) {
  return gaps.size == 0 ? values : past_gaps(values, gaps, false);
}

Array woven(const Array& values, const Array& gaps, const Term& fillers) {
  if (gaps.size == 0) return values;
  Array result = past_gaps(values, gaps, true);
  evaluate(at_positions(result, gaps), fillers);
  return result;
}

}  // namespace spargo::detail
