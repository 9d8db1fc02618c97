#include "bench.hpp"
#include "core/stopwatch.hpp"
#include "io/formats.hpp"

namespace bench {
namespace {

using namespace spargo;

/// Set-up and solve, from CSR arrays on the device. Each run also notes what an update costs.
class Multigrid final : public Contender {
 public:
  Multigrid(const Device& device, const Task& task, Options options)
      : Contender("spargo"),
        A_(matrix_of(device, task)),
        b_(device, task.vector),
        x_(device, task.rows),
        options_(std::move(options)) {}

  double time(int repeats) override {
    detail::Pool& pool = detail::Access::queue(A_.device())->context().pool();
    double seconds = 0;
    for (int k = 0; k < repeats; ++k) {
      x_ = 0.0;
      const std::size_t before = pool.use().in_use;
      SparseMatrix<double> A = fresh_copy(A_);
      if (setups.empty()) pool.reset_peak();
      std::optional<Solver<double>> solver;
      setups.push_back(waited_for([&] { solver.emplace(A, options_); }));
      seconds += setups.back() + waited_for([&] { report = solver->solve(b_, x_); });
      if (updates.empty()) peak_bytes = static_cast<double>(pool.use().peak - before);
      A.set_values(Vector<double>(A_.values()));
      A.device().synchronize();
      updates.push_back(waited_for([&] { solver->update(A); }));
    }
    return seconds / repeats;
  }

  std::vector<double> result() override { return x_.to_host(); }

  Report report;
  std::vector<double> setups, updates;
  double peak_bytes = 0;  ///< With the matrix, and without b and x.

 private:
  double waited_for(const std::function<void()>& work) const {
    const detail::Stopwatch watch;
    work();
    A_.device().synchronize();
    return watch.seconds();
  }

  SparseMatrix<double> A_;
  Vector<double> b_, x_;
  Options options_;
};

}  // namespace

// CG where the matrix is symmetric, else GMRES. Peers take part in the large set.
void amg_suite(Session& session) {
  for (const Case& which : session.cases) {
    const detail::Problem problem = detail::load_problem(which.source, {});
    const Csr<double> csr = detail::Access::make<SparseMatrix<double>>(problem.matrix).to_csr();
    const std::vector<double> b = random_vector(problem.matrix->rows());
    const Task task{
        static_cast<int>(b.size()), csr.row_offsets, csr.columns, csr.values, b, 0, Job::multigrid};
    Options options{.method = problem.matrix->is_hermitian() ? Method::cg : Method::gmres,
                    .precond = Precond::amg};
    if (const detail::Columns& nodes = problem.coordinates; nodes.cols > 0)
      options.amg.coordinates =
          detail::Access::make<DenseMatrix<double>>(detail::Block{nodes.values, nodes.rows, nodes.cols});

    Contenders contenders;
    contenders.push_back(std::make_unique<Multigrid>(session.device, task, options));
    if (which.set == "large" && !session.device.name().starts_with("opencl"))
      add_peers(session, task, contenders);
    Result result = contest(
        session, which, contenders,
        [&](const auto& x) { return relative_difference(reference_product(task, x), b); }, 2e-8);
    const auto& ours = static_cast<const Multigrid&>(*contenders[0]);
    result.extras = {{"iterations", ours.report.iterations},
                     {"setup_seconds", median(ours.setups)},
                     {"update_over_setup", median(ours.updates) / median(ours.setups)},
                     {"complexity", ours.report.operator_complexity()},
                     {"memory_over_csr",
                      ours.peak_bytes / (12.0 * static_cast<double>(csr.values.size()) + 8.0 * task.rows)}};
    session.report(result);
  }
}

}  // namespace bench
