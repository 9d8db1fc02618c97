#include "batch/batch.hpp"

#include "core/error.hpp"
#include "kernels/launch.hpp"
#include "solver/option_table.hpp"
#include "solver/solver.hpp"

namespace spargo::dialect {
#define METHOD task.method
template <class V>
struct BatchKernels : BatchTask {
  SPARGO_KERNEL_FILE("batch/task batch/tile batch/methods batch/solve", V);
#include "batch/tile.kernel"

#include "batch/methods.kernel"
#include "batch/solve.kernel"
};
}  // namespace spargo::dialect

namespace spargo::detail {
namespace {

/// One launch. An array that it does not need has no memory.
struct BatchRun {
  const BatchAnalysis& analysis;
  offset_t systems;
  Array values, stored;
  Mode mode = Mode::plain;
  Array b = {}, x = {};
};

offset_t stored_for_tile(const BatchTask& task) {
  return (offset_t{task.entries} + task.factor_entries) * LANES;
}

/// It depends on the pattern alone, since it fixes the order of sums.
int threads_in_team(const Context& context, const BatchTask& task) {
  if (!context.info().gpu) return LANES;  // OpenCL on a CPU gains nothing by more than one worker.
  const auto wanted = static_cast<int>(
      std::bit_ceil(static_cast<unsigned>(std::max(task.rows / 2, task.factor_entries / 64))));
  return std::min(std::clamp(wanted, 32, 256), context.capabilities().largest_group);
}

/// Small teams hide each other's waits. A large one, or a Krylov method, gains more by registers.
int teams_on_unit(const Context& context, const BatchTask& task) {
  const int threads = threads_in_team(context, task);
  return std::min((threads <= 128 && task.method == BY_FACTORS ? 1536 : 512) / threads, 32);
}

/// As many as the device runs at once, within a gigabyte.
offset_t count_teams(const Context& context, const BatchTask& task, offset_t bytes_of_team) {
  const offset_t at_once = context.is_host()
                               ? threads_for(task.systems * (offset_t{task.entries} + task.factor_entries))
                               : context.capabilities().compute_units * teams_on_unit(context, task);
  return std::max<offset_t>(
      std::min({at_once, divide_up(task.systems, LANES), (offset_t{1} << 30) / bytes_of_team}), 1);
}

/// `counts` gets a verdict and the iterations for each system.
template <class V>
void launch_batch(const BatchRun& run, const Buffer<int>& counts, const Array& residuals) {
  using Kernels = dialect::BatchKernels<V>;
  using Real = dialect::RealOf<V>;
  const QueuePtr& queue = run.analysis.queue();
  Context& context = queue->context();
  const Type type = run.analysis.type();
  BatchTask task = run.analysis.task(run.mode);
  task.systems = run.systems;
  task.values_at = run.values.offset;
  task.b_at = run.b.offset;
  task.x_at = run.x.offset;
  task.loads = run.values.memory != nullptr;
  task.solves = run.x.memory != nullptr;
  task.keeps = run.stored.memory != nullptr;
  task.conjugates = run.mode == Mode::adjoint;

  const offset_t vectors = offset_t{VECTORS_FOR(task.method)} * task.rows * LANES;
  const offset_t teams = count_teams(context, task, (vectors + stored_for_tile(task)) * offset_t{sizeof(V)});
  const Buffer<V> work(queue, teams * vectors);
  const Buffer<V> stored =
      task.keeps ? buffer_of<V>(run.stored) : Buffer<V>(queue, teams * stored_for_tile(task));
  const auto whole = [](const Array& array) {
    return array.memory ? buffer_of<V>(from_start(array)) : Buffer<V>();
  };
  const BatchOptions& options = run.analysis.options();
  const auto rtol = static_cast<Real>(rtol_for({.rtol = options.rtol}, type)),
             atol = static_cast<Real>(options.atol);
  // A small pivot only weakens a preconditioner.
  const auto most_growth = static_cast<Real>(task.method == BY_FACTORS ? 0.25 / epsilon_of(type) : 1e29);

  const auto with_arguments = [&](const auto& call) {
    call(task, rtol, atol, most_growth, run.analysis.lists().data(), whole(run.values).data(),
         whole(run.b).data(), stored.data(), work.data(), whole(run.x).data(), counts.data(),
         buffer_of<Real>(residuals).data());
  };
  if (context.is_host()) {
    parallel_parts(static_cast<int>(teams), [&](int part) {
      dialect::thread_share = {part, static_cast<int>(teams)};
      with_arguments(vectorised<&Kernels::solve_batch>());
    });
    return;
  }
  const int threads = threads_in_team(context, task);
  const Kernel& kernel =
      module_for(context, Kernels::file, type,
                 fmt::format("{}#define METHOD {}\n", group_shape(threads, teams_on_unit(context, task)),
                             task.method))
          .kernel("solve_batch");
  with_arguments([&](const auto&... arguments) {
    queue->launch(kernel, Grid{teams, threads}, arguments_of(arguments...));
  });
}

void launch_batch(const BatchRun& run, const Buffer<int>& counts, const Array& residuals) {
  if (run.systems == 0 || run.analysis.assembly().structure->rows() == 0) return;
  std::vector<QueuePtr> others;
  for (const Array* array : {&run.values, &run.b, &run.x})
    if (array->memory) others.push_back(queue_of(*array));
  in_order_with(*run.analysis.queue(), others, [&] {
    with_type(run.analysis.type(), [&]<class V>() { launch_batch<V>(run, counts, residuals); });
  });
}

Reason reason_of(int verdict) {
  switch (verdict) {
    case IS_AT_CAP: return Reason::max_iters;
    case HAS_STAGNATED: return Reason::stagnated;
    case HAS_BAD_PIVOT: return Reason::zero_pivot;
    case IS_NOT_FINITE: return Reason::not_finite;
    default: return Reason::converged;
  }
}

MatrixPtr matrix_in_batch(const BatchRun& run, offset_t system) {
  const Assembly& assembly = run.analysis.assembly();
  const QueuePtr& queue = run.analysis.queue();
  if (run.values.memory)
    return assembled_matrix(assembly,
                            evaluated(queue, slice(run.values, system * assembly.given, assembly.given)));
  const BatchTask task = run.analysis.task(run.mode);
  const Array values =
      slice(run.stored, system / LANES * stored_for_tile(task) + system % LANES, task.entries, LANES);
  return std::make_shared<Matrix>(assembly.structure, evaluated(queue, values));
}

/// With pivots of its own, and all else that a Solver knows.
void solve_alone(const BatchRun& run, offset_t system, BatchReports& reports) {
  const BatchOptions& given = run.analysis.options();
  const offset_t rows = run.analysis.assembly().structure->rows();
  const auto setup = set_up(matrix_in_batch(run, system),
                            {.method = Method::direct, .rtol = given.rtol, .atol = given.atol}, nullptr);
  Array x = slice(run.x, system * rows, rows);
  const Report report = checked_solve(*setup, run.mode, slice(run.b, system * rows, rows), x, true);
  reports.reason[system] = report.reason;
  reports.iterations[system] += static_cast<std::int32_t>(report.iterations);
  reports.relative_residual[system] = report.relative_residual;
  ++reports.solved_alone;
}

BatchReports solve_and_report(const BatchRun& run) {
  const QueuePtr& queue = run.analysis.queue();
  const auto counts = Buffer<int>::zeros(queue, 2 * run.systems);
  const Array residuals = constant_array(queue, real_of(run.analysis.type()), run.systems, 0);
  launch_batch(run, counts, residuals);

  BatchReports reports{.method = run.analysis.method(), .precond = run.analysis.precond()};
  reports.relative_residual =
      buffer_of<double>(is_double(residuals.type) ? residuals : sent_to(residuals, host_queue(), Type::f64))
          .to_host();
  const std::vector<int> found = counts.to_host();
  reports.reason.resize(run.systems);
  reports.iterations.resize(run.systems);
  for (offset_t system = 0; system < run.systems; ++system) {
    reports.reason[system] = reason_of(found[2 * system]);
    reports.iterations[system] = found[2 * system + 1];
  }

  const BatchOptions& given = run.analysis.options();
  const bool may_factor = given.method == Method::direct ||
                          (given.method == Method::automatic && given.precond == Precond::automatic);
  for (offset_t system = 0; system < run.systems && may_factor; ++system) {
    const Reason reason = reports.reason[system];
    if (reason == Reason::zero_pivot || reason == Reason::stagnated ||
        (reason == Reason::max_iters && !given.max_iters))
      solve_alone(run, system, reports);
  }
  return reports;
}

}  // namespace

FactoredBatch factor_batch(BatchAnalysisPtr analysis, offset_t systems, const Array& values) {
  const QueuePtr& queue = analysis->queue();
  const Array stored = make_array(queue, analysis->type(),
                                  divide_up(systems, LANES) * stored_for_tile(analysis->task(Mode::plain)));
  launch_batch({*analysis, systems, values, stored}, {}, make_array(queue, real_of(stored.type), 0));
  return {std::move(analysis), systems, stored};
}

BatchReports solve_factored(const FactoredBatch& batch, Mode mode, const Array& b, const Array& x) {
  return solve_and_report({*batch.analysis, batch.systems, {}, batch.stored, mode, b, x});
}

BatchReports factor_and_solve(const BatchAnalysis& analysis, offset_t systems, const Array& values, Mode mode,
                              const Array& b, const Array& x) {
  return solve_and_report({analysis, systems, values, {}, mode, b, x});
}

}  // namespace spargo::detail
