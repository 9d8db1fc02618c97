#include "solver/method_runner.hpp"

#include "solver/panel_width.hpp"
#include "vector/panel.hpp"

namespace spargo::detail {
namespace {

/// Runs that share a panel must agree in this.
auto kind_of_run(const MethodRun* run) {
  return std::pair(run->row_weights.memory != nullptr, run->goal.earlier_runs > 0);
}

template <class Pick>
std::vector<Array> from_each(std::span<MethodRun* const> runs, const Pick& pick) {
  std::vector<Array> arrays;
  arrays.reserve(runs.size());
  for (const MethodRun* run : runs) arrays.push_back(pick(*run));
  return arrays;
}

}  // namespace

MethodRunner::MethodRunner(const Setup& setup, std::size_t plan, Mode mode, const QueuePtr& queue,
                           offset_t columns)
    : setup_(setup),
      plan_(plan),
      mode_(mode),
      queue_(queue),
      numbering_(setup.preconditioner(plan).numbering),
      widest_(method_panel_width(setup, plan, columns)) {
  if (columns == 1) held_ = setup.lease(plan, mode, queue, 1, false);
  if (held_ && !numbering_) {
    residuals_ = as_block(held_->residual());
    corrections_ = as_block(held_->correction());
    return;
  }
  const LinearOperator& matrix = *setup.matrix().given();
  for (Block* block : {&residuals_, &corrections_}) {
    *block = make_block(queue, matrix.type(), matrix.rows(), columns, Order::column_major);
    block->row_split = setup.split();
  }
}

MethodVectors MethodRunner::vectors_of(offset_t column) const {
  return {column_of(residuals_, column), column_of(corrections_, column)};
}

void MethodRunner::run(std::vector<MethodRun*> runs) {
  if (runs.size() > 1) std::ranges::stable_sort(runs, {}, kind_of_run);
  for (auto first = runs.begin(); first != runs.end();) {
    const std::span<MethodRun* const> alike(
        first, std::ranges::upper_bound(runs, kind_of_run(*first), {}, kind_of_run));
    for_each_panel(std::ssize(alike), widest_,
                   [&](offset_t start, int count) { run_panel(alike.subspan(start, count)); });
    first += std::ssize(alike);
  }
}

void MethodRunner::run_panel(std::span<MethodRun* const> runs) {
  const bool has_weights = runs.front()->row_weights.memory != nullptr;
  const auto lease = [&](int columns) { return setup_.lease(plan_, mode_, queue_, columns, has_weights); };
  const Workspace leased = held_ && !has_weights ? nullptr : lease(panel_for(runs.size()));
  KrylovMethod& method = leased ? *leased : *held_;

  const auto load = [&](const Array& panel, const std::vector<Array>& columns) {
    const Array given = joined(columns, panel.columns);
    if (!same(given, panel)) evaluate(panel, numbering_ ? numbering_->inward(given) : given);
  };
  load(method.residual(), from_each(runs, [](const MethodRun& run) { return run.vectors.residual; }));
  if (has_weights)
    load(method.row_weights(), from_each(runs, [](const MethodRun& run) { return run.row_weights; }));

  running_ = &method;
  method.run({.columns = {runs.begin(), runs.end()}, .lease_narrower = std::cref(lease)});
  scatter_columns(from_each(runs, [](const MethodRun& run) { return run.vectors.correction; }),
                  numbering_ ? numbering_->outward(method.correction()) : method.correction());
}

Term MethodRunner::correction_so_far() const {
  if (!numbering_) return running_->correction_so_far();
  const Array own = make_array_like(queue_, running_->correction());
  evaluate(own, running_->correction_so_far());
  return numbering_->outward(own);
}

}  // namespace spargo::detail
