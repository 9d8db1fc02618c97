#include "vector/runs.hpp"

#include "expression/functions.hpp"
#include "expression/program.hpp"
#include "kernels/launch.hpp"
#include "kernels/select.hpp"

namespace spargo::dialect {
template <class V>
struct RunKernels {
  SPARGO_KERNEL_FILE("vector/runs", V);
#include "vector/runs.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {

Array summed_runs(const Array& values, const Buffer<offset_t>& order, const Buffer<offset_t>& repeats) {
  const offset_t count = repeats ? repeats.size() - 1 : order.size();
  Array totals = make_array(queue_of(values), values.type, count);
  with_element_type(values.type, [&]<class V>() {
    launch(queue_of(values), SPARGO_KERNEL(dialect::RunKernels<V>, sum_runs), count, count,
           from_start(values), values.offset, order, repeats, totals);
  });
  return totals;
}

Buffer<offset_t> positions_where(const QueuePtr& queue, const Term& truth) {
  return positions_of_flags(buffer_of<std::int32_t>(evaluated(queue, is_true(truth))));
}

}  // namespace spargo::detail
