// spargo-bench-ranks FOLDER/ ROWS ITERATIONS REPEATS: one warm, timed turn of Jacobi-CG. See ranks.cpp.
// spargo-bench-ranks scaling DEVICE PRECOND MATRIX: one line of a table of scaling.

#include <spargo/mpi.hpp>

#include "mpi/channel.hpp"
#include "turn_files.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>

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

void take_turn(const std::string& folder, std::int64_t total, int iterations, int repeats) {
  const auto rows = mpi::Partition::even(MPI_COMM_WORLD, Device("cpu"), total);
  const std::int64_t first = rows.first(), end = first + rows.size();
  std::vector offsets = bench::load<std::int64_t>(folder + "offsets", first, end + 1);
  const std::int64_t begin = offsets.front(), last = offsets.back();
  for (std::int64_t& offset : offsets) offset -= begin;
  const mpi::SparseMatrix<double> A(
      mpi::Pattern::from_csr(rows, rows, offsets, bench::load<std::int32_t>(folder + "columns", begin, last)),
      bench::load<double>(folder + "values", begin, last));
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

// Times are the medians of three. What an iteration sends is the difference between solves of two lengths, on
// the busiest rank. Memory is the peak of the largest process over the first solve, less its size before it
// had a matrix; and the most that its pool had in use.
void measure_scaling(const char* device_name, Precond precond, const char* source) {
  const Device device = mpi::device_for(MPI_COMM_WORLD, device_name);
  const double idle = peak_megabytes();
  auto A = mpi::read_matrix<double>(MPI_COMM_WORLD, device, source);
  const mpi::Partition rows = A.partition();
  const Vector<double> b = mpi::vector(rows, 1.0);
  std::vector<double> setups, solves;
  Report report;
  double memory = 0, in_use = 0;
  for (int round = 0; round < 4; ++round) {
    if (round > 0) A = mpi::read_matrix<double>(MPI_COMM_WORLD, device, source);
    std::optional<Solver<double>> solver;
    Vector<double> x;
    const double setup =
        seconds_of([&] { solver.emplace(A, Options{.method = Method::cg, .precond = precond}); });
    const double solve = seconds_of([&] { report = solver->solve(b, x); });
    if (!report.converged()) throw Error(report.message);
    if (round == 0)
      memory = most(peak_megabytes() - idle), in_use = most(static_cast<double>(device.memory().peak) / 1e6);
    if (round > 0) setups.push_back(setup), solves.push_back(solve);
  }
  const auto traffic_of = [&](int iterations) {
    const Solver<double> solver(A, {.method = Method::cg, .precond = precond, .max_iters = iterations});
    Vector<double> x;
    const detail::Traffic before = detail::traffic_on(rows);
    solver.solve(b, x);
    const detail::Traffic after = detail::traffic_on(rows);
    return std::array{after.gathers - before.gathers, after.messages - before.messages,
                      after.bytes - before.bytes};
  };
  traffic_of(1);  // The first failure's advice checks the symmetry, which the matrix then remembers.
  const auto fewer = traffic_of(2), more = traffic_of(3);
  const auto sent = [&](int k) { return most(static_cast<double>(more[k] - fewer[k])); };
  const double gathers = sent(0), messages = sent(1), bytes = sent(2);
  std::ranges::sort(setups), std::ranges::sort(solves);
  if (rows.rank() == 0)
    fmt::print(
        "{} {} on {} x {}: {} iterations, set-up {:.0f} ms, solve {:.0f} ms, peak {:.0f} MB ({:.0f} in use); "
        "an iteration has {} gathers, {} messages, {:.0f} kB\n",
        source, to_string(precond), rows.ranks(), device.name(), report.iterations, 1e3 * setups[1],
        1e3 * solves[1], memory, in_use, gathers, messages, bytes / 1e3);
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0, status = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  try {
    if (argc != 5) throw Error("usage: spargo-bench-ranks scaling DEVICE PRECOND MATRIX");
    if (std::string_view(argv[1]) == "scaling") {
      measure_scaling(argv[2], parse_precond(argv[3]), argv[4]);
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
