#include "precond/amg/fsai.hpp"

#include "expression/program.hpp"
#include "kernels/launch.hpp"
#include "kernels/scan.hpp"

namespace spargo::dialect {
template <class V>
struct FsaiKernels {
  SPARGO_KERNEL_FILE("kernels/search precond/amg/fsai", V);
#include "kernels/search.kernel"

#include "precond/amg/fsai.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

using dialect::FsaiKernels;

StructurePtr fsai_structure(const Matrix& matrix) {
  const QueuePtr& queue = matrix.queue();
  const Structure& all = *matrix.structure();
  const index_t rows = all.rows();
  const Buffer<index_t> chosen(queue, offset_t{rows} * FSAI_ROW);
  const auto start = Buffer<offset_t>::zeros(queue, offset_t{rows} + 1);
  return with_type(matrix.type(), [&]<class V>() {
    launch(queue, SPARGO_VECTORISED_KERNEL(FsaiKernels<V>, choose_columns), rows, rows, all.row_start(),
           all.column(), matrix.values(), evaluated(queue, abs(matrix.diagonal())), chosen, start);
    exclusive_scan(start);
    const Buffer<index_t> column(queue, start.read(rows));
    launch(queue, SPARGO_KERNEL(FsaiKernels<V>, list_chosen), rows, rows, chosen, start, column);
    return std::make_shared<Structure>(rows, start, column);
  });
}

/// The values of G, and the inverse of the diagonal of G A Gᴴ.
std::pair<Array, Array> fsai_values(const StructurePtr& structure, const Matrix& matrix) {
  const QueuePtr& queue = matrix.queue();
  const Structure& all = *matrix.structure();
  const Array values = make_array(queue, matrix.type(), structure->entries()),
              inverse = make_array(queue, matrix.type(), all.rows());
  with_type(matrix.type(), [&]<class V>() {
    launch(queue, SPARGO_KERNEL(FsaiKernels<V>, solve_rows), all.rows(), arg<"rows">(all.rows()),
           arg<"tiny">(static_cast<dialect::RealOf<V>>(1e-5)), arg<"row_start">(all.row_start()),
           arg<"column">(all.column()), arg<"value">(matrix.values()),
           arg<"factor_start">(structure->row_start()), arg<"factor_column">(structure->column()),
           arg<"factor">(values), arg<"inverse">(inverse));
  });
  return {values, inverse};
}

}  // namespace

FsaiPattern::FsaiPattern(const SparseOperator& matrix) {
  const SplitMatrix* split = as_split(matrix);
  if (split) overlap_.emplace(*split->structure(), *split->structure(), 1);
  structure_ = fsai_structure(*with_ghost_rows(matrix));
  if (!overlap_) return;

  const QueuePtr& queue = matrix.queue();
  const Numbering& rows = overlap_->rows();
  first_own_entry_ = structure_->row_start().read(rows.below());
  own_entries_ = structure_->row_start().read(rows.below() + matrix.rows()) - first_own_entry_;
  const Array starts = slice(as_array(structure_->row_start()), rows.below(), matrix.rows() + 1),
              columns = slice(as_array(structure_->column()), first_own_entry_, own_entries_);
  across_ = SplitStructure::of_strip(
      rows.split(), rows,
      std::make_shared<Structure>(rows.size(),
                                  buffer_of<offset_t>(evaluated(queue, starts - first_own_entry_)),
                                  buffer_of<index_t>(evaluated(queue, columns))));
  meet(rows.split());
}

FsaiFactors FsaiPattern::factors(const SparseOperator& matrix, Type type) const {
  const QueuePtr& queue = matrix.queue();
  const auto [values, inverse] = fsai_values(structure_, *with_ghost_rows(matrix));
  if (!overlap_)
    return {std::make_shared<Matrix>(structure_, contiguous_on(queue, convert(values, type))), inverse};
  return {SplitMatrix::of_values(
              across_, evaluated(queue, convert(slice(values, first_own_entry_, own_entries_), type))),
          with_split(slice(inverse, overlap_->rows().below(), matrix.rows()), across_->rows)};
}

MatrixPtr FsaiPattern::with_ghost_rows(const SparseOperator& matrix) const {
  return overlap_ ? overlap_->matrix(*as_split(matrix)) : matrix.own_block();
}

}  // namespace spargo::detail
