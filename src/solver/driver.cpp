// The driver. A plan runs and gives an outcome (run_plan.cpp), turns.cpp decides what follows, and once
// nothing does, the outcomes become a report (conclusion.cpp).

#include "solver/driver.hpp"

#include "core/log.hpp"
#include "solver/conclusion.hpp"
#include "solver/option_table.hpp"
#include "solver/panel_width.hpp"
#include "solver/run_plan.hpp"
#include "solver/turns.hpp"
#include "vector/panel.hpp"

#include <algorithm>

namespace spargo::detail {
namespace {

void learn_from(const Setup& setup, const Column& column) {
  // Where no plan converges, the fault is more likely that of b or of the tolerance.
  const Outcome& last = column.outcomes.back();
  if (!last.has_run() || last.result.reason != Reason::converged) return;
  for (const Outcome& outcome : column.outcomes)
    setup.planner().learn(outcome.turn.plan, &outcome == &last, outcome.iterations, column.is_in_panel);
}

/// Each column goes its own way through the plans, and those that come to the same turn take it as one block.
/// `columns_left` counts these and the later ones of the call.
void run_plans(const Setup& setup, std::span<Column> columns, offset_t columns_left) {
  setup.matrix().check_operator_symmetry(setup.options().symmetry);
  const std::size_t first_plan = setup.planner().leading_plan(columns_left);
  for (Column& column : columns) column.first_plan = first_plan;
  while (true) {
    std::map<Turn, std::vector<Column*>> waiting;
    for (Column& column : columns)
      if (const std::optional<Turn> turn = next_turn(setup, column)) waiting[*turn].push_back(&column);
    if (waiting.empty()) break;

    const auto& [turn, block] = *waiting.begin();
    std::vector<Outcome> outcomes = run_plan(setup, turn, block);
    for (std::size_t k = 0; k < block.size(); ++k) block[k]->outcomes.push_back(std::move(outcomes[k]));
  }
  for (const Column& column : columns) learn_from(setup, column);
}

Column make_column(const Setup& setup, Mode mode, const Array& b, const Array& x, double share_of_atol = 1) {
  const Stopwatch watch;
  const Options& options = setup.options();
  Column column{{setup.matrix(), mode, b, x, {rtol_for(options, x.type), share_of_atol * options.atol}},
                IterationLog(options)};
  column.solve_seconds = watch.seconds();
  return column;
}

/// One call's columns, panel by panel.
struct BlockSolve {
  const Setup& setup;
  Mode mode;
  const Block &b, &x;
  std::span<const double> shares_of_atol;
  /// It gets each column once that has had its last turn.
  std::function<void(Column&)> finish;

  void run() const {
    int width = driver_panel_width(setup, b.cols);
    for (offset_t first = 0; first < b.cols;) {
      const offset_t count =
          std::min<offset_t>(first == 0 && setup.planner().wants_trial() ? 1 : width, b.cols - first);
      if (count == 1) {
        finish(solved(first, columns_of(b, first, 1), columns_of(x, first, 1)).front());
      } else if (!solve_panel(first, count)) {
        width = 1;
        continue;
      }
      first += count;
    }
  }

  /// The blocks stand for the columns from `first` on.
  std::vector<Column> solved(offset_t first, const Block& own_b, const Block& own_x) const {
    std::vector<Column> columns;
    columns.reserve(own_b.cols);
    for (offset_t j = 0; j < own_b.cols; ++j) {
      const double share = shares_of_atol.empty() ? 1 : shares_of_atol[first + j];
      columns.push_back(make_column(setup, mode, column_of(own_b, j), column_of(own_x, j), share));
      columns.back().is_in_panel = own_b.cols > 1;
    }
    run_plans(setup, columns, b.cols - first);
    return columns;
  }

  /// It works on copies whose columns are contiguous. Gives false, and leaves x as it was, where it finds too
  /// little memory.
  bool solve_panel(offset_t first, offset_t count) const {
    const Block some_b = columns_of(b, first, count), some_x = columns_of(x, first, count);
    Block own_x;
    std::vector<Column> columns;
    try {
      own_x = copy_of(some_x, Order::column_major);
      columns = solved(first, b.order == Order::column_major ? some_b : copy_of(some_b, Order::column_major),
                       own_x);
    } catch (const OutOfMemory&) {
      if (setup.split()) throw;  // One rank cannot change course alone.
      setup.workspaces().release_panels();
      return false;
    }
    for (Column& column : columns) finish(column);
    columns.clear();
    scatter_columns(separate_columns(some_x), joined(separate_columns(own_x), panel_for(count)));
    return true;
  }
};

void warn_on_one_rank(const Setup& setup, const std::string& text) {
  if (!setup.split() || setup.split()->ranks()->rank() == 0) warn(text);
}

Report report_on(const Setup& setup, Column& column) {
  const Stopwatch watch;
  auto [report, symptoms] = conclude(setup, column);
  report.message = message_for(setup, report, symptoms);
  if (!setup.is_inner() && setup.matrix().sparse() && (!report.converged() || setup.options().history))
    report.row_scales = setup.matrix().rows_by_scale();
  const MemoryUse memory = queue_of(column.iterate.x())->context().pool().use();
  report.bytes_in_use = static_cast<std::int64_t>(memory.in_use);
  report.peak_bytes = static_cast<std::int64_t>(memory.peak);
  report.solve_seconds = column.solve_seconds + watch.seconds();
  if (!report.warning.empty()) warn_on_one_rank(setup, report.warning);
  return std::move(report);
}

/// Calls work(b, x) with both in the distribution of the plans.
template <class Columns, class Work>
void in_own_distribution(const Setup& setup, const Columns& b, const Columns& x, const Work& work) {
  const Repartitioning* moves = setup.repartitioning();
  if (!moves) return work(b, x);
  const Columns own_b = moves->inward(b), own_x = moves->inward(x);
  work(own_b, own_x);
  moves->outward(own_x, x);
}

}  // namespace

std::vector<Report> solve(const Setup& setup, Mode mode, const Block& b, const Block& x,
                          std::span<const double> shares_of_atol) {
  std::vector<Report> reports;
  const auto report = [&](Column& column) { reports.push_back(report_on(setup, column)); };
  in_own_distribution(setup, b, x, [&](const Block& own_b, const Block& own_x) {
    BlockSolve{setup, mode, own_b, own_x, shares_of_atol, report}.run();
  });
  return reports;
}

Report solve(const Setup& setup, Mode mode, const Array& b, const Array& x) {
  Report report;
  in_own_distribution(setup, b, x, [&](const Array& own_b, const Array& own_x) {
    Column column = make_column(setup, mode, own_b, own_x);
    run_plans(setup, {&column, 1}, 1);
    report = report_on(setup, column);
  });
  return report;
}

void solve_with_no_report(const Setup& setup, Mode mode, const Block& b, const Block& x) {
  in_own_distribution(setup, b, x, [&](const Block& own_b, const Block& own_x) {
    BlockSolve{setup, mode, own_b, own_x, {}, [&](Column& column) { conclude(setup, column); }}.run();
  });
}

std::vector<double> shares_for_derivatives(const Setup& setup, const Block& sides, offset_t first) {
  const Options& options = setup.options();
  const double rtol = rtol_for(options.rtol == 0.0 ? Options() : options, sides.values.type);
  std::vector<double> shares(sides.cols, 1);
  for (offset_t j = first; j < sides.cols && options.atol > 0; ++j)
    shares[j] = std::min(1.0, rtol * norm_of(column_of(sides, j)) / options.atol);
  return shares;
}

void warn_if_failed(const Setup& setup, const Report& report, std::string_view what) {
  if (report.converged()) return;
  warn_on_one_rank(setup, fmt::format("The solve for {} did not converge ({}), so that may be wrong.", what,
                                      to_string(report.reason)));
}

}  // namespace spargo::detail
