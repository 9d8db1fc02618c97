#include "kernels/select.hpp"

#include "kernels/launch.hpp"
#include "kernels/scan.hpp"

namespace spargo::dialect {
struct SelectKernels {
  SPARGO_KERNEL_FILE("kernels/select", f32);
#include "kernels/select.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {

using dialect::SelectKernels;

Buffer<offset_t> positions_of_flags(const Buffer<std::int32_t>& flags) {
  const QueuePtr& queue = flags.queue();
  const offset_t words = divide_up(flags.size(), 32);
  const Buffer<u32> bits(queue, words + 1);
  const Buffer<offset_t> before(queue, words + 1);
  launch(queue, SPARGO_KERNEL(SelectKernels, count_flags), words + 1, words, flags.size(), flags, bits,
         before);
  exclusive_scan(before);
  Buffer<offset_t> positions(queue, before.read(words));
  launch(queue, SPARGO_KERNEL(SelectKernels, list_flags), flags.size(), flags.size(), bits, before,
         positions);
  return positions;
}

Buffer<index_t> gathered(const Buffer<index_t>& values, const Buffer<offset_t>& order) {
  Buffer<index_t> result(values.queue(), order.size());
  launch(values.queue(), SPARGO_KERNEL(SelectKernels, gather_indices), order.size(), order.size(), values,
         order, result);
  return result;
}

}  // namespace spargo::detail
