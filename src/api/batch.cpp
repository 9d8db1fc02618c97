#include "api/batch.hpp"

#include "api/conversions.hpp"
#include "batch/batch.hpp"

namespace spargo::api {
namespace {

Array staged_for(const detail::BatchAnalysis& analysis, const Array& array, offset_t size, Use use) {
  if (array.size() != size || array.columns() != 1 || array.type() != analysis.type() ||
      !array.is_contiguous())
    fail("an array of this batch must be {} contiguous values of {}", size, suffix_of(analysis.type()));
  return staged(analysis.queue(), array, use);
}

}  // namespace

Batch::Batch(const Pattern& pattern, const Operator& matrix, const BatchOptions& options)
    : inner_(std::make_shared<detail::FactoredBatch>(detail::FactoredBatch{
          std::make_shared<detail::BatchAnalysis>(pattern, *matrix_in(matrix), options)})) {}

Batch Batch::updated(std::int64_t systems, const Array& values) const {
  const detail::BatchAnalysis& analysis = *inner_->analysis;
  const Array given = staged_for(analysis, values, systems * analysis.assembly().given, Use::read);
  return Batch(
      std::make_shared<detail::FactoredBatch>(factor_batch(inner_->analysis, systems, vector_in(given))));
}

BatchReports Batch::solve(std::int64_t systems, const std::optional<Array>& values, const Array& b,
                          const Array& x, Mode mode) const {
  const detail::BatchAnalysis& analysis = *inner_->analysis;
  if (!values && systems != inner_->systems)
    fail(
        "the systems number {} in b, and {} in the latest update; update with their values, or give those "
        "too",
        systems, inner_->systems);
  const offset_t size = systems * analysis.assembly().structure->rows();
  const Array sides = staged_for(analysis, b, size, Use::read),
              found = staged_for(analysis, x, size, Use::write);
  BatchReports reports =
      values ? factor_and_solve(
                   analysis, systems,
                   vector_in(staged_for(analysis, *values, systems * analysis.assembly().given, Use::read)),
                   mode, vector_in(sides), vector_in(found))
             : solve_factored(*inner_, mode, vector_in(sides), vector_in(found));
  x.copy_from(found);
  return reports;
}

void Batch::gradient(std::int64_t systems, const Array& lambda, const Array& x, const Array& result) const {
  const detail::BatchAnalysis& analysis = *inner_->analysis;
  const offset_t size = systems * analysis.assembly().structure->rows();
  const Array found = staged_for(analysis, result, systems * analysis.assembly().given, Use::write);
  batch_gradient(analysis, systems, vector_in(staged_for(analysis, lambda, size, Use::read)),
                 vector_in(staged_for(analysis, x, size, Use::read)), vector_in(found));
  result.copy_from(found);
}

}  // namespace spargo::api
