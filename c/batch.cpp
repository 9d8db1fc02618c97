#include "api/batch.hpp"

#include "boundary.hpp"

using namespace spargo;
using namespace spargo::c;

struct spargo_batch {
  spargo_matrix model;
  api::Batch batch;
};

namespace {

bool is_for_batches(std::string_view name) {
  return name == "method" || name == "precond" || name == "rtol" || name == "atol" || name == "max_iters";
}

api::Array values_of_systems(const spargo_matrix& model, const spargo_array& values) {
  check_type(values, model.matrix.type(), "values");
  if (values.rows != model.pattern.stored_entries())
    fail("values has {} rows, and the matrix stores {} entries", values.rows, model.pattern.stored_entries());
  return model.pattern.whole_values(borrowed_whole(values, model.matrix.device(), "values"), values.columns);
}

void copy_reports(const BatchReports& found, const spargo_batch_reports& reports) {
  if (reports.reason)
    std::ranges::transform(found.reason, reports.reason,
                           [](Reason reason) { return static_cast<spargo_reason>(reason); });
  if (reports.iterations) std::ranges::copy(found.iterations, reports.iterations);
  if (reports.relative_residual) std::ranges::copy(found.relative_residual, reports.relative_residual);
}

}  // namespace

spargo_status spargo_batch_create(const spargo_matrix* matrix, const spargo_options* options,
                                  spargo_batch** batch) {
  return created(batch, [&] {
    const spargo_matrix& model = required(matrix, "the matrix");
    const Options own = options_for(options, "a batch", is_for_batches);
    return spargo_batch{model, api::Batch(model.pattern.whole(), model.matrix,
                                          {own.method, own.precond, own.rtol, own.atol, own.max_iters})};
  });
}

spargo_status spargo_batch_update(spargo_batch* batch, spargo_array values) {
  return guarded([&] {
    const api::Array whole = values_of_systems(required(batch, "the batch").model, values);
    batch->batch = batch->batch.updated(values.columns, whole);
    batch->model.matrix.device().synchronize();
  });
}

spargo_status spargo_batch_solve(const spargo_batch* batch, spargo_mode mode, const spargo_array* values,
                                 spargo_array b, spargo_array x, const spargo_batch_reports* reports) {
  return guarded([&] {
    const api::Operator& A = required(batch, "the batch").model.matrix;
    const Sides sides(A, {b, "b", A.rows()}, {x, "x", A.rows()});
    if (values && values->columns != b.columns)
      fail("values has {} columns, and b has {}", values->columns, b.columns);
    BatchReports found;
    sides.run(Sides::As::one_vector, [&](const api::Array& in, const api::Array& out) {
      const auto own_values = values ? std::optional(values_of_systems(batch->model, *values)) : std::nullopt;
      found = batch->batch.solve(b.columns, own_values, in, out, mode_from(mode));
    });
    if (reports) copy_reports(found, *reports);

    const auto has_failed = [](Reason reason) { return reason != Reason::converged; };
    const auto first = std::ranges::find_if(found.reason, has_failed);
    if (first == found.reason.end()) return SPARGO_OK;
    return failed(
        SPARGO_NOT_CONVERGED,
        fmt::format("{} of {} systems failed; the first is number {} (counting from 0), with the reason {}",
                    std::ranges::count_if(found.reason, has_failed), b.columns, first - found.reason.begin(),
                    to_string(*first)));
  });
}

void spargo_batch_free(spargo_batch* batch) { delete batch; }
