#include "kernels/scan.hpp"

#include "kernels/launch.hpp"

#include <numeric>

namespace spargo::detail {
namespace {

void scan_on_host(offset_t* numbers, offset_t count) {
  constexpr offset_t tile = offset_t{1} << 16;
  const auto end_of = [&](offset_t t) { return numbers + std::min(count, (t + 1) * tile); };
  std::vector<offset_t> starts(divide_up(count, tile));
  parallel_tasks(std::ssize(starts),
                 [&](offset_t t) { starts[t] = std::reduce(numbers + t * tile, end_of(t)); });
  const auto scan = [](offset_t* first, const offset_t* last, offset_t sum) {
    for (; first != last; ++first) sum += std::exchange(*first, sum);
  };
  scan(starts.data(), starts.data() + starts.size(), 0);
  parallel_tasks(std::ssize(starts), [&](offset_t t) { scan(numbers + t * tile, end_of(t), starts[t]); });
}

}  // namespace

void exclusive_scan(const Buffer<offset_t>& numbers) {
  const offset_t count = numbers.size();
  if (count == 0) return;
  const QueuePtr& queue = numbers.queue();
  Context& context = queue->context();
  if (context.is_host()) return scan_on_host(numbers.data(), count);

  constexpr offset_t run = 8;  // SCAN_RUN
  Module& kernels = module_for(context, "kernels/scan", Type::f32);
  const Buffer<offset_t> tiles(queue, divide_up(count, run * context.capabilities().tuning.group_size));
  const Arguments arguments = arguments_of(count, numbers, tiles);
  queue->launch(kernels.kernel("scan_tiles"), tiles.size(), arguments);
  if (tiles.size() == 1) return;
  exclusive_scan(tiles);
  queue->launch(kernels.kernel("add_tile_starts"), groups_for(context, count), arguments);
}

}  // namespace spargo::detail
