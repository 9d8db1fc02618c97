// −u″ = 1 on (0, 1) with linear elements, on any number of ranks: mpirun -n 4 example-distributed

#include <spargo/mpi.hpp>

#include <iostream>

using namespace spargo;

bool solve_on(MPI_Comm communicator) {
  const std::int64_t n = 9999;
  const double h = 1.0 / (n + 1);
  const Device device = mpi::device_for(communicator);
  const auto rows = mpi::Partition::even(communicator, device, n);

  // Element e joins unknowns e − 1 and e. A rank's first one also adds to a row of its neighbour.
  std::vector<std::int64_t> row_ids, column_ids;
  std::vector<double> values;
  const std::int64_t end = rows.first() + rows.size() + (rows.rank() == rows.ranks() - 1 ? 1 : 0);
  for (std::int64_t e = rows.first(); e < end; ++e) {
    for (const std::int64_t i : {e - 1, e}) {
      for (const std::int64_t j : {e - 1, e}) {
        if (std::min(i, j) < 0 || std::max(i, j) == n) continue;
        row_ids.push_back(i);
        column_ids.push_back(j);
        values.push_back(i == j ? 1 / h : -1 / h);
      }
    }
  }
  const mpi::SparseMatrix<double> A(mpi::Pattern::from_coo(rows, rows, row_ids, column_ids), values);

  Vector<double> b = mpi::vector(rows, h), u;
  const Report report = Solver<double>(A, {.precond = Precond::amg, .rtol = 1e-7}).solve(b, u);
  const double highest = max(u).get();  // Over all ranks, and the same on each.
  if (rows.rank() == 0) std::cout << report << "\nthe highest value is " << highest << '\n';
  return report.converged() && std::abs(highest - 0.125) < 1e-6;
}

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  bool is_right = false;
  try {
    is_right = solve_on(MPI_COMM_WORLD);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  MPI_Finalize();
  return is_right ? 0 : 1;
}
