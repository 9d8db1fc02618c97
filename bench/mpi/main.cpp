// spargo-bench-ranks FOLDER/ ROWS ITERATIONS REPEATS: one warm, timed turn of Jacobi-CG. See ranks.cpp.
// spargo-bench-ranks mesh FOLDER/ ROWS ROUNDS: the figures of multigrid, as JSON. See distributed.py.

#include <spargo/mpi.hpp>

#include "solver/solver.hpp"
#include "turn_files.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>

namespace {

using namespace spargo;

double seconds_of(const std::function<void()>& work) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  work();
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Wtime() - start;
}

double most(double own) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return own;
}

double peak_megabytes() {
  rusage use{};
  getrusage(RUSAGE_SELF, &use);
  return static_cast<double>(use.ru_maxrss) * 1024 / 1e6;
}

std::vector<double> load_values(const std::string& folder, const mpi::Partition& rows) {
  const auto start = [&](std::int64_t row) {
    return bench::load<std::int64_t>(folder + "offsets", row, row + 1)[0];
  };
  return bench::load<double>(folder + "values", start(rows.first()), start(rows.first() + rows.size()));
}

mpi::SparseMatrix<double> load_rows(const std::string& folder, const mpi::Partition& rows) {
  std::vector offsets =
      bench::load<std::int64_t>(folder + "offsets", rows.first(), rows.first() + rows.size() + 1);
  const std::int64_t begin = offsets.front(), last = offsets.back();
  for (std::int64_t& offset : offsets) offset -= begin;
  const auto pattern =
      mpi::Pattern::from_csr(rows, rows, offsets, bench::load<std::int32_t>(folder + "columns", begin, last));
  return {pattern, load_values(folder, rows)};
}

void take_turn(const std::string& folder, std::int64_t total, int iterations, int repeats) {
  const auto rows = mpi::Partition::even(MPI_COMM_WORLD, Device("cpu"), total);
  const std::int64_t first = rows.first(), end = first + rows.size();
  const mpi::SparseMatrix<double> A = load_rows(folder, rows);
  const Vector<double> b = mpi::vector<double>(rows, bench::load<double>(folder + "vector", first, end));
  Vector<double> x = mpi::vector<double>(rows);
  const Solver<double> solver(A, {.method = Method::cg, .precond = Precond::jacobi, .max_iters = iterations});
  const auto solve = [&](int times) {
    return seconds_of([&] {
      for (int k = 0; k < times; ++k) solver.solve(b, x = 0.0);
    });
  };
  solve(1);
  const double seconds = solve(repeats) / repeats;
  if (rows.rank() == 0) fmt::print("{}\n", seconds);
  bench::save_result(folder, first, x.to_host());
}

/// Prints the entries that cross ranks in the solver's own distribution, and its largest rank's rows.
void print_partition(const Solver<double>& solver) {
  const auto setup = detail::Access::inner(solver)->get();
  const detail::SplitMatrix* matrix = as_split(*setup->matrix().given());
  double cut = matrix ? static_cast<double>(matrix->structure()->gaps.size) : 0;
  MPI_Allreduce(MPI_IN_PLACE, &cut, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  const double rows = most(static_cast<double>(setup->matrix().given()->rows()));
  if (setup->given_split()->ranks()->rank() == 0)
    fmt::print(R"({{"cut": {}, "most_rows": {}}})"
               "\n",
               cut, rows);
}

// Each round has a new matrix. With no rounds it only repartitions. Memory is the peak of the largest process
// over the first set-up and solve, less its size before it had a matrix.
void measure_mesh(const std::string& folder, std::int64_t total, int rounds) {
  const Device device = mpi::device_for(MPI_COMM_WORLD, "cpu");
  const double idle = peak_megabytes();
  const bool has_nodes = std::filesystem::exists(folder + "coordinates");
  const auto rows = mpi::Partition::even(MPI_COMM_WORLD, device, total, has_nodes ? 3 : 1);
  const std::int64_t first = rows.first(), end = first + rows.size();
  if (rounds == 0)
    return print_partition(Solver<double>(load_rows(folder, rows),
                                          {.precond = Precond::jacobi, .repartition = Repartition::always}));

  Options options{.precond = Precond::amg};
  if (has_nodes)
    options.amg.coordinates =
        DenseMatrix<double>(device, rows.size() / 3, 3,
                            bench::load<double>(folder + "coordinates", first, end), Order::row_major);
  const Vector<double> b = mpi::vector<double>(rows, bench::load<double>(folder + "vector", first, end));
  for (int round = 0; round < rounds; ++round) {
    mpi::SparseMatrix<double> A = load_rows(folder, rows);
    std::optional<Solver<double>> solver;
    Vector<double> x;
    Report report;
    const double setup = seconds_of([&] { solver.emplace(A, options); });
    const double solve = seconds_of([&] { report = solver->solve(b, x); });
    const double memory = most(peak_megabytes() - idle);
    A.set_values(load_values(folder, rows));  // So the update knows nothing of them yet.
    const double update = seconds_of([&] { solver->update(A); });
    const double next_solve = seconds_of([&] { report = solver->solve(b, x = 0.0); });
    if (!report.converged()) throw Error(report.message);
    if (rows.rank() == 0)
      fmt::print(
          R"({{"set_up": {}, "solve": {}, "update": {}, "next_solve": {}, "iterations": {}, "megabytes": {}}})"
          "\n",
          setup, solve, update, next_solve, report.iterations, memory);
  }
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0, status = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  try {
    if (argc != 5) throw Error("usage: spargo-bench-ranks mesh FOLDER/ ROWS ROUNDS");
    if (std::string_view(argv[1]) == "mesh") {
      measure_mesh(argv[2], std::stoll(argv[3]), std::stoi(argv[4]));
    } else {
      take_turn(argv[1], std::stoll(argv[2]), std::stoi(argv[3]), std::stoi(argv[4]));
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "spargo-bench-ranks: %s\n", error.what());
    status = 1;
  }
  MPI_Finalize();
  return status;
}
