#include "sparse/colouring.hpp"

#include "kernels/launch.hpp"
#include "kernels/sort.hpp"
#include "sparse/triangular/schedule.hpp"

namespace spargo::dialect {
struct ColouringKernels {
  SPARGO_KERNEL_FILE("sparse/colouring", f32);
#include "sparse/colouring.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {

Buffer<index_t> first_fit_colours(const Structure& graph) {
  using Kernels = dialect::ColouringKernels;
  Buffer<int> colour(graph.queue(), graph.rows());
  graph.schedule(Triangle::lower).run(row_task(Kernels::file, &Kernels::row_task, as_array(colour)));
  return colour;
}

Buffer<index_t> multicolour_order(const Structure& graph) {
  const offset_t most_colours = offset_t{graph.longest_row()} + 1;
  const Array order = as_array(sorted_order({first_fit_colours(graph), most_colours}));
  return buffer_of<index_t>(evaluated(graph.queue(), convert(order, Type::i32)));
}

}  // namespace spargo::detail
