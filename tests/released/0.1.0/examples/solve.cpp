// Solves a system from a file or the gallery, then computes with the answer on the device.

#include <spargo/spargo.hpp>

#include <iostream>

using namespace spargo;

int main(int argc, char** argv) try {
  Device device("auto");
  SparseMatrix<double> A = read_matrix<double>(device, argc > 1 ? argv[1] : "gallery:poisson3d:32");
  Vector<double> b(device, A.rows(), 1.0), x(device, A.rows());

  Solver<double> solver(A, {.rtol = 1e-10});
  Report report = solver.solve(b, x);
  std::cout << report << '\n';

  Vector<double> r = b - A * x;         // One kernel.
  Scalar<double> size = norm2(r);       // Stays on the device.
  x += size * sin(r) / (1.0 + abs(b));  // One kernel; * and / work entry by entry.
  std::cout << "|b - Ax| = " << size.get() << ", x[0] = " << x.to_host()[0] << '\n';
  return report.converged() ? 0 : 1;
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
