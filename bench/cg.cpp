#include "bench.hpp"
#include "device/array.hpp"

#include <cmath>

namespace bench {

using namespace spargo;

// An iteration's time is that of a whole solve from zero, over its iterations. So it includes our
// recomputed residuals, which the peers do not have.
static void time_iterations(Session& session, bool on_ranks) {
  const double bandwidth = copy_bandwidth(session.device);
  detail::Pool& pool = detail::Access::queue(session.device)->context().pool();
  for (const Case& which : session.cases) {
    const Csr<double> csr = read_matrix<double>(Device("cpu"), which.source).to_csr();
    const int rows = static_cast<int>(csr.row_offsets.size() - 1);
    const std::vector<double> b = random_vector(rows);
    Task task{rows,        csr.row_offsets,
              csr.columns, csr.values,
              b,           which.set == "small" ? 200 : session.gpu ? 100 : 40};

    // One solve on its own gives the memory, and the iterations where it converges before the cap.
    const double vector_bytes = 1.0 * sizeof(double) * rows;
    const double csr_bytes = 12.0 * static_cast<double>(csr.values.size()) + vector_bytes;
    double setup_seconds = 0, bytes = 0;
    pool.reset_peak();
    const std::size_t before = pool.use().in_use;
    for (int round = 0; round < 2; ++round) {
      const SparseMatrix<double> A = matrix_of(session.device, task);
      Vector<double> x;
      const Report report =
          Solver<double>(A, {.method = Method::cg, .precond = Precond::jacobi, .max_iters = task.iterations})
              .solve(Vector<double>(session.device, b), x);
      task.iterations = static_cast<int>(report.iterations);
      setup_seconds = report.setup_seconds;
      bytes = bytes_read(A) + 12 * vector_bytes;
    }
    constexpr int vectors = 7;  // b, x, the inverse diagonal, and four of CG's own.
    const double matrix_memory = static_cast<double>(pool.use().peak - before) - vectors * vector_bytes;

    Contenders contenders = on_ranks ? contenders_on_ranks(session, task) : Contenders();
    if (!on_ranks) {
      contenders.push_back(ours(session.device, task, "spargo"));
      add_peers(session, task, contenders);
    }
    // Rounding parts the iterates of an ill-conditioned system, so compare the energy that CG minimises.
    const auto energy = [&](const std::vector<double>& x) {
      return reference_dot(x, reference_product(task, x)) / 2 - reference_dot(b, x);
    };
    const double wanted = energy(reference_cg(task));
    Result result = contest(
        session, which, contenders, [&](const auto& x) { return std::abs(energy(x) / wanted - 1); },
        which.set == "large" ? 1e-6 : 0.1);
    result.seconds /= task.iterations;
    for (auto& peer : result.peers) peer.second /= task.iterations;
    result.extras = {{"iterations", task.iterations},
                     {"setup_seconds", setup_seconds},
                     {"memory_over_csr", matrix_memory / csr_bytes},
                     {"share_of_copy", bytes / result.seconds / bandwidth}};
    if (on_ranks) result.extras.resize(1);
    session.report(result);
  }
}

void cg_suite(Session& session) { time_iterations(session, false); }
void mpi_suite(Session& session) { time_iterations(session, true); }

}  // namespace bench
