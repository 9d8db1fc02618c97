#include "krylov/short_recurrence.hpp"

#include "vector/panel.hpp"

#include <cmath>

namespace spargo::detail {
namespace {

/// At the rate so far.
double iterations_left(const ColumnRun& run) {
  const RunResult& so_far = run.result;
  if (so_far.residual >= 1) return HUGE_VAL;
  return static_cast<double>(so_far.iterations) * (std::log(run.goal.target) / std::log(so_far.residual) - 1);
}

/// A convergence check idles the device, and iterations that are queued past the stop are wasted launches. So
/// this is most of what is left. It decides no result, since the device stops itself.
offset_t iterations_to_queue(const PanelRun& runs) {
  double wanted = 1;
  for (const ColumnRun* run : runs.columns) {
    if (!run->is_running()) continue;
    const auto done = static_cast<double>(run->result.iterations);
    const double allowed = static_cast<double>(run->goal.most_iterations) - done;
    wanted = std::max(wanted, std::min({4 * done, 128.0, allowed, 0.7 * iterations_left(*run)}));
  }
  return static_cast<offset_t>(wanted);
}

offset_t before_next_review(const PanelRun& runs, offset_t wanted) {
  for (const ColumnRun* run : runs.columns) {
    const offset_t done = run->result.iterations;
    if (run->is_running() && run->goal.is_too_slow)
      wanted = std::min(wanted, next_review(done + 1, run->goal) - done);
  }
  return wanted;
}

/// A scalar as a vector of one entry.
Array as_vectors(Array panel) {
  panel.scalar = false;
  return panel;
}

std::vector<Array> chosen_columns(const Array& panel, const std::vector<int>& chosen) {
  std::vector<Array> columns;
  columns.reserve(chosen.size());
  for (const int column : chosen) columns.push_back(column_of(as_vectors(panel), column));
  return columns;
}

}  // namespace

void ShortRecurrence::iterate(const PanelRun& runs) {
  begin_.run();
  repeat(runs);
  end_.run();
}

void ShortRecurrence::repeat(const PanelRun& runs) {
  const bool is_in_step = checks_every_iteration(body_);
  const int per_replay = is_in_step ? 1 : 8;
  while (runs.is_running()) {
    if (is_worth_narrowing(runs)) return finish_in_narrower_panel(runs);
    const offset_t wanted = is_in_step ? 1 : before_next_review(runs, iterations_to_queue(runs));
    for (offset_t queued = 0; queued < wanted; queued += per_replay) body_.replay(per_replay);
    check_convergence(runs);
  }
}

// The move costs about as much as a few iterations. A GPU's threads skip the stopped columns anyway.
bool ShortRecurrence::is_worth_narrowing(const PanelRun& runs) const {
  const bool is_host = input().queue->context().is_host();
  const double least_left = is_host ? 8 : 32;
  const auto has_far_to_go = [&](const ColumnRun* run) {
    return run->is_running() &&
           run->goal.most_iterations - run->result.iterations > static_cast<offset_t>(least_left) &&
           iterations_left(*run) > least_left;
  };
  const auto running = std::ranges::count_if(runs.columns, &ColumnRun::is_running);
  return runs.lease_narrower && running * (is_host ? 2 : 4) <= columns() &&
         std::ranges::any_of(runs.columns, has_far_to_go);
}

void ShortRecurrence::finish_in_narrower_panel(const PanelRun& runs) {
  PanelRun rest{.lease_narrower = runs.lease_narrower};
  std::vector<int> running;
  for (int column = 0; column < std::ssize(runs.columns); ++column) {
    if (!runs.columns[column]->is_running()) continue;
    running.push_back(column);
    rest.columns.push_back(runs.columns[column]);
  }
  const Workspace workspace = runs.lease_narrower(panel_for(running.size()));
  auto& narrower = static_cast<ShortRecurrence&>(*workspace);
  for (std::size_t k = 0; k < state().size(); ++k)
    evaluate(as_vectors(narrower.state()[k]),
             joined(chosen_columns(state()[k], running), narrower.columns()));
  narrower.repeat(rest);
  for (std::size_t k = 0; k < state().size(); ++k)
    scatter_columns(chosen_columns(state()[k], running), as_vectors(narrower.state()[k]));
}

}  // namespace spargo::detail
