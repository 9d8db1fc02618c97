#include "precond/incomplete.hpp"

#include "device/cpu/simd.hpp"
#include "graph/level_of_fill.hpp"
#include "kernels/launch.hpp"
#include "precond/preprocessing.hpp"
#include "sparse/colouring.hpp"
#include "sparse/toolbox.hpp"
#include "sparse/triangular/schedule.hpp"

#include <fmt/core.h>

namespace spargo::dialect {
template <class V>
struct IncompleteKernels {
  SPARGO_KERNEL_FILE("kernels/search precond/incomplete", V);
#include "kernels/search.kernel"

#include "precond/incomplete.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {

IncompleteLu::IncompleteLu(MatrixPtr pattern, bool multicolour, int levels) : levels_(levels) {
  pattern = with_diagonal(pattern, 1);
  if (multicolour) {
    pattern_.order = multicolour_order(*with_symmetric_pattern(pattern)->structure());
    pattern = permuted(*pattern, pattern_.order, pattern_.order);
  }
  pattern_.structure = pattern->structure();
  if (levels > 0) {
    const StructurePtr on_host = sent_to(pattern_.structure, host_queue());
    pattern_.structure = structure_from(with_fill(graph_of(*on_host), levels), pattern->queue());
  }
}

Factors IncompleteLu::factor(const Matrix& matrix, double shift) const {
  const Array values = values_on(pattern_, matrix, shift);
  const Schedule& schedule = pattern_.structure->schedule(Triangle::lower);
  with_type(values.type, [&]<class V>() {
    using Kernels = dialect::IncompleteKernels<V>;
    schedule.run(row_task(Kernels::file, vectorised<&Kernels::row_task>(), values));
  });
  return {std::make_shared<Matrix>(pattern_.structure, values), pattern_.order, pattern_.order};
}

std::string IncompleteLu::note_on_fill(const Matrix& matrix) const {
  if (levels_ == 0) return {};
  return fmt::format("The pattern was found on the host, and has {}.",
                     describe_fill(pattern_.structure->entries(), matrix));
}

Option multicolour_option(bool& multicolour) {
  return {.name = "multicolour",
          .member = &multicolour,
          .help = "Orders the rows by colour, for few level sets and more iterations"};
}

Option levels_option(int& levels) { return {"levels", &levels, from_to(0, 100), "The levels of fill"}; }

}  // namespace spargo::detail
