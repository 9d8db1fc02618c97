#include "bench.hpp"
#include "core/error.hpp"
#include "core/stopwatch.hpp"

namespace bench {

using namespace spargo;

void spmv_suite(Session& session) {
  const std::map<std::string, Job> jobs = {{"columns", Job::columns},
                                           {"columns-by-rows", Job::columns_by_rows},
                                           {"square", Job::square},
                                           {"square-again", Job::square_again}};
  const double bandwidth = copy_bandwidth(session.device);
  for (const Case& which : session.cases) {
    const SparseMatrix<double> source = read_matrix<double>(Device("cpu"), which.source);
    if (source.rows() != source.cols()) detail::fail("{}: the benchmark takes square matrices", which.source);
    const Csr<double> csr = source.to_csr();
    const Job job = jobs.contains(which.set) ? jobs.at(which.set) : Job::product;
    const int columns = job == Job::columns || job == Job::columns_by_rows ? many_columns : 1;
    const std::vector<double> x = random_vector(source.rows() * columns);
    const Task task{static_cast<int>(source.rows()), csr.row_offsets, csr.columns, csr.values, x, 0, job};

    // From CSR arrays on the device to the packed layout, with the kernels compiled and the pool warm.
    std::vector<double> pack_times;
    double bytes = 0;
    for (int round = 0; round < (task.squares() ? 0 : 3); ++round) {
      const SparseMatrix<double> A = matrix_of(session.device, task);
      const detail::Stopwatch watch;
      A.pack();
      session.device.synchronize();
      pack_times.push_back(watch.seconds());
      bytes = bytes_read(A) + 2.0 * sizeof(double) * static_cast<double>(x.size());
    }

    Contenders contenders;
    contenders.push_back(ours(session.device, task, "spargo"));
    add_peers(session, task, contenders);
    const std::vector<double> wanted = reference_result(task);
    Result result = contest(
        session, which, contenders, [&](const auto& y) { return relative_difference(y, wanted); }, 1e-12);
    if (!task.squares())
      result.extras = {{"setup_seconds", median(pack_times)},
                       {"setup_in_products", median(pack_times) / result.seconds},
                       {"bytes_per_entry", bytes / static_cast<double>(source.entries())},
                       {"share_of_copy", bytes / result.seconds / bandwidth}};
    session.report(result);
  }
}

}  // namespace bench
