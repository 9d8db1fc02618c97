#include "batch/batch.hpp"
#include "kernels/launch.hpp"

namespace spargo::dialect {
template <class V>
struct BatchGradientKernels {
  SPARGO_KERNEL_FILE("batch/gradient", V);
#include "batch/gradient.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {

void batch_gradient(const BatchAnalysis& analysis, offset_t systems, const Array& lambda, const Array& x,
                    const Array& gradient) {
  const Assembly& assembly = analysis.assembly();
  const Structure& structure = *assembly.structure;
  const QueuePtr& queue = analysis.queue();
  const auto as_given = [&](const Buffer<index_t>& positions) {
    return buffer_of<index_t>(in_given_order(assembly, as_array(positions)));
  };
  const Buffer<index_t> row = as_given(rows_of_entries(structure.row_start(), structure.entries())),
                        column = as_given(structure.column());
  const int shift = queue->context().is_host() ? 0 : 5;
  in_order_with(*queue, {queue_of(lambda), queue_of(x), queue_of(gradient)}, [&] {
    with_type(analysis.type(), [&]<class V>() {
      launch(queue, SPARGO_KERNEL(dialect::BatchGradientKernels<V>, batch_gradient),
             queue->context().is_host() ? gradient.size : systems << shift, arg<"systems">(systems),
             arg<"shift">(shift), arg<"rows">(structure.rows()),
             arg<"entries">(static_cast<int>(assembly.given)), arg<"row">(row), arg<"column">(column),
             arg<"lambda">(lambda), arg<"x">(x), arg<"gradient">(gradient));
    });
  });
}

}  // namespace spargo::detail
