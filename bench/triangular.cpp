// The suites trsv and ilu.

#include "bench.hpp"
#include "core/stopwatch.hpp"

namespace bench {
namespace {

using namespace spargo;

class OurSolve final : public Contender {
 public:
  OurSolve(const Device& device, const Task& task, const std::string& name)
      : Contender(name),
        solver_(matrix_of(device, task), Triangle::lower),
        b_(device, task.vector),
        x_(device, task.rows) {}

  std::vector<double> result() override { return x_.to_host(); }

 private:
  void run() override { solver_.solve(b_, x_); }
  void wait() override { x_.device().synchronize(); }

  TriangularSolver<double> solver_;
  Vector<double> b_, x_;
};

/// A pattern keeps its analysis, so each run gets a new one, which is not timed.
class FromScratch final : public Contender {
 public:
  FromScratch(const Device& device, const Task& task, const std::string& name)
      : Contender(name),
        job_(task.job),
        A_(matrix_of(device, task)),
        b_(device, task.vector),
        x_(device, task.rows) {}

  double time(int repeats) override {
    double seconds = 0;
    for (int k = 0; k < repeats; ++k) {
      x_ = 0.0;
      const SparseMatrix<double> A = fresh_copy(A_);
      seconds += job_ == Job::lower_analysis ? analyse(A) : solve(A);
    }
    return seconds / repeats;
  }

  std::vector<double> result() override { return x_.to_host(); }
  const Report& report() const { return report_; }

 private:
  double analyse(const SparseMatrix<double>& A) {
    const detail::Stopwatch watch;
    const TriangularSolver<double> solver(A, Triangle::lower);
    A.device().synchronize();
    const double seconds = watch.seconds();
    solver.solve(b_, x_);
    return seconds;
  }

  double solve(const SparseMatrix<double>& A) {
    const detail::Stopwatch watch;
    const bool cg = job_ == Job::ic_cg;
    const Solver<double> solver(
        A, {.method = cg ? Method::cg : Method::bicgstab, .precond = cg ? Precond::ic0 : Precond::ilu0});
    report_ = solver.solve(b_, x_);
    return watch.seconds();
  }

  Job job_;
  SparseMatrix<double> A_;
  Vector<double> b_, x_;
  Report report_;
};

class SerialLoop final : public Contender {
 public:
  explicit SerialLoop(const Task& task) : Contender("a serial loop"), task_(task), x_(task.rows) {}
  std::vector<double> result() override { return x_; }

 private:
  void run() override { reference_lower_solve(task_, x_); }

  const Task& task_;
  std::vector<double> x_;
};

}  // namespace

std::unique_ptr<Contender> our_triangular(const Device& device, const Task& task, const std::string& name) {
  if (task.job == Job::lower_solve) return std::make_unique<OurSolve>(device, task, name);
  return std::make_unique<FromScratch>(device, task, name);
}

// Every contender gets a matrix that holds the lower triangle alone.
void trsv_suite(Session& session) {
  const double bandwidth = copy_bandwidth(session.device);
  for (const Case& which : session.cases) {
    const Csr<double> csr = read_matrix<double>(Device("cpu"), which.source).lower().to_csr();
    const int rows = static_cast<int>(csr.row_offsets.size() - 1);
    const std::vector<double> b = random_vector(rows);
    Task task{rows, csr.row_offsets, csr.columns, csr.values, b, 0, Job::lower_solve};
    std::vector<double> wanted(rows);
    reference_lower_solve(task, wanted);
    const auto measure = [&](Job job) {
      task.job = job;
      Contenders contenders;
      contenders.push_back(ours(session.device, task, "spargo"));
      add_peers(session, task, contenders);
      if (job == Job::lower_solve && !session.gpu && session.with_peers)
        contenders.push_back(std::make_unique<SerialLoop>(task));
      return contest(
          session, which, contenders, [&](const auto& x) { return relative_difference(x, wanted); }, 1e-10);
    };
    Result result = measure(Job::lower_solve);
    const Result analysis = measure(Job::lower_analysis);
    const double bytes = 12.0 * static_cast<double>(csr.values.size()) + 16.0 * rows;
    result.extras = {
        {"levels", TriangularSolver<double>(matrix_of(session.device, task), Triangle::lower).levels()},
        {"share_of_copy", bytes / result.seconds / bandwidth},
        {"setup_seconds", analysis.seconds}};
    if (!analysis.peers.empty())
      result.extras.emplace_back("setup_over_peer", analysis.seconds / analysis.peers[0].second);
    session.report(result);
  }
}

// Set-up and solve to 1e-8: IC(0) with CG where the matrix is symmetric, else ILU(0) with BiCGStab.
void ilu_suite(Session& session) {
  for (const Case& which : session.cases) {
    const SparseMatrix<double> source = read_matrix<double>(Device("cpu"), which.source);
    const Csr<double> csr = source.to_csr();
    const std::vector<double> b = random_vector(source.rows());
    const Task task{static_cast<int>(source.rows()),
                    csr.row_offsets,
                    csr.columns,
                    csr.values,
                    b,
                    0,
                    source.is_symmetric() ? Job::ic_cg : Job::ilu_bicgstab};
    Contenders contenders;
    contenders.push_back(ours(session.device, task, "spargo"));
    add_peers(session, task, contenders);
    Result result = contest(
        session, which, contenders,
        [&](const auto& x) { return relative_difference(reference_product(task, x), b); }, 2e-8);
    const Report& report = static_cast<const FromScratch&>(*contenders[0]).report();
    result.extras = {{"iterations", report.iterations}, {"setup_seconds", report.setup_seconds}};
    session.report(result);
  }
}

}  // namespace bench
