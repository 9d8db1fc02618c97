#include "kernels/sort.hpp"

#include "kernels/launch.hpp"
#include "kernels/scan.hpp"
#include "kernels/select.hpp"

namespace spargo::dialect {
struct BucketKernels {
  SPARGO_KERNEL_FILE("kernels/buckets", f32);
#include "kernels/buckets.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

// A counting sort on the major key, whose writes stay close together for the matrices met in practice.
// Each part of the input has its own counters, so there are as many parts as the items can pay for.
Buffer<offset_t> order_on_host(const Keys& major, const Keys& minor) {
  const QueuePtr& queue = major.values.queue();
  const offset_t count = major.values.size(), limit = major.limit;
  const offset_t parts = std::clamp<offset_t>(count / std::max<offset_t>(limit, 1), 1, threads_for(count));
  const index_t* key = major.values.data();
  const auto counters = Buffer<offset_t>::zeros(queue, limit * parts + 1);
  offset_t* next = counters.data();
  const auto for_each_item = [&](const auto& visit) {
    parallel_tasks(parts, [&](offset_t part) {
      const offset_t end = count * (part + 1) / parts;
      for (offset_t i = count * part / parts; i < end; ++i) visit(next[key[i] * parts + part], i);
    });
  };
  for_each_item([](offset_t& counter, offset_t) { ++counter; });
  exclusive_scan(counters);
  Buffer<offset_t> result(queue, count);
  offset_t* order = result.data();
  for_each_item([=](offset_t& counter, offset_t i) { order[counter++] = i; });
  if (!minor.values) return result;

  const index_t* second = minor.values.data();
  const auto before = [=](offset_t a, offset_t b) {
    return second[a] != second[b] ? second[a] < second[b] : a < b;
  };
  parallel_for_uneven(limit, 1024, threads_for(count), [&](offset_t k) {
    offset_t* first = order + (k == 0 ? 0 : next[k * parts - 1]);
    offset_t* last = order + next[(k + 1) * parts - 1];
    if (!std::is_sorted(first, last, before)) std::sort(first, last, before);
  });
  return result;
}

/// Null where the major keys are too many or too crowded for it.
Buffer<offset_t> order_by_buckets(const Keys& major, const Keys& minor) {
  using Kernels = dialect::BucketKernels;
  const QueuePtr& queue = major.values.queue();
  const offset_t count = major.values.size(), keys = major.limit + 1;
  if (count > largest_index || keys > 8 * count || count > keys * FULLEST_BUCKET) return {};
  const auto tally = Buffer<int>::zeros(queue, keys), crowded = Buffer<int>::zeros(queue, 1);
  const Buffer<u8> arrival(queue, count);
  launch(queue, SPARGO_KERNEL(Kernels, count_arrivals), count, count, major.values, tally, arrival, crowded);
  if (crowded.read(0)) return {};
  const Buffer<offset_t> start(queue, keys);
  launch(queue, SPARGO_KERNEL(Kernels, widen_tally), keys, keys, tally, start);
  exclusive_scan(start);
  const Buffer<u64> tags(queue, count);
  Buffer<offset_t> order(queue, count);
  launch(queue, SPARGO_KERNEL(Kernels, fill_buckets), count, count, major.values, minor.values, start,
         arrival, tags);
  launch(queue, SPARGO_KERNEL(Kernels, rank_in_buckets), count, count, major.values, start, tags, order);
  return order;
}

/// Reorders `order`, which is null at first, stably by the keys.
void radix_sort(const Keys& by, Buffer<offset_t>& order) {
  constexpr int digit_bits = 4;  // DIGITS
  constexpr offset_t run = 8;    // SCAN_RUN
  const QueuePtr& queue = by.values.queue();
  Context& context = queue->context();
  Module& kernels = module_for(context, "kernels/scan kernels/sort", Type::f32);
  const offset_t count = by.values.size();
  const offset_t tiles = divide_up(count, run * context.capabilities().tuning.group_size);

  Buffer<index_t> keys = order ? gathered(by.values, order) : by.values;
  const Buffer<offset_t> digits(queue, tiles << digit_bits);
  for (int shift = 0; shift == 0 || (by.limit - 1) >> shift != 0; shift += digit_bits) {
    const Buffer<index_t> next_keys(queue, count);
    const Buffer<offset_t> next_order(queue, count);
    queue->launch(kernels.kernel("count_digits"), tiles, arguments_of(count, shift, keys, digits));
    exclusive_scan(digits);
    queue->launch(kernels.kernel("move_digits"), tiles,
                  arguments_of(count, shift, keys, order, digits, next_keys, next_order));
    keys = next_keys;
    order = next_order;
  }
}

}  // namespace

Buffer<offset_t> sorted_order(const Keys& major, const Keys& minor) {
  const QueuePtr& queue = major.values.queue();
  if (major.values.size() == 0) return {queue, 0};
  if (queue->context().is_host()) return order_on_host(major, minor);
  Buffer<offset_t> order = order_by_buckets(major, minor);
  if (order) return order;
  if (minor.values) radix_sort(minor, order);
  radix_sort(major, order);
  return order;
}

}  // namespace spargo::detail
