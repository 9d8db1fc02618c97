// An algorithm of one's own that never leaves the device: Arnoldi's process on a scaled matrix, and then the
// power method on the small matrix that it gives, for the largest eigenvalue.

#include <spargo/spargo.hpp>

#include <cmath>
#include <numbers>

using namespace spargo;

int main() try {
  const Device device("auto");
  const SparseMatrix<double> given = read_matrix<double>(device, "gallery:poisson2d:12");
  const Vector<double> factors = 1 / sqrt(given.diagonal());
  const SparseMatrix<double> A = given.scaled(factors, factors);

  constexpr int steps = 50;
  DenseMatrix<double> V(device, A.rows(), steps), H(device, steps, steps);
  Vector<double> w(device, A.rows());
  w.entry(0) = 1;
  for (int j = 0; j < steps; ++j) {
    const Scalar<double> length = norm2(w);
    if (j > 0) H.column(j - 1).entry(j) = length;
    V.column(j) = w / length;
    w = A * V.column(j);
    const auto basis = V.columns(0, j + 1);
    for (int pass = 0; pass < 2; ++pass) {
      const Vector<double> h = basis.adjoint() * w;  // All the dots in one pass.
      w -= basis * h;
      H.column(j).range(0, j + 1) += h;
    }
  }

  Vector<double> x(device, steps), next(device, steps);
  x.entry(0) = 1;
  Scalar<double> largest(device);
  Group power_step;
  power_step.assign(next, H * x).norm2(largest, next).assign(x, next / largest);
  for (int k = 0; k < 1000; ++k) power_step.run();

  const double found = largest.get(), exact = 1 + std::cos(std::numbers::pi / 13);
  std::cout << "largest eigenvalue " << found << ", exactly " << exact << '\n';
  return std::abs(found - exact) < 1e-6 ? 0 : 1;
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
