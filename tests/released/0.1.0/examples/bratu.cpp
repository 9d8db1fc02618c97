// Newton's method for the Bratu problem, -Δu = λ exp(u) on the unit square with u = 0 on its edge. Only the
// residual is written; its Jacobian, and the solution's derivative by λ, come from dual numbers.

#include <spargo/spargo.hpp>

#include <cmath>
#include <iostream>
#include <vector>

using namespace spargo;

constexpr int n = 63, middle = n * n / 2;

SparseMatrix<double> laplacian(const Device& device) {
  std::vector<int> row_ids, column_ids;
  std::vector<double> values;
  for (int point = 0; point < n * n; ++point) {
    for (const int other : {point - n, point - 1, point, point + 1, point + n}) {
      if (other < 0 || other >= n * n || (other / n != point / n && other % n != point % n)) continue;
      row_ids.push_back(point);
      column_ids.push_back(other);
      values.push_back((other == point ? 4 : -1) * (n + 1) * (n + 1));
    }
  }
  return {Pattern::from_coo(device, n * n, n * n, row_ids, column_ids), values};
}

int main() try {
  constexpr double lambda = 6;
  const Device device("auto");
  const SparseMatrix<double> K = laplacian(device);
  const Jacobian<double> jacobian(
      K.pattern(), [&](const DualVector<double>& u, DualVector<double>& f) { f = K * u - lambda * exp(u); });

  Vector<double> u(device, K.rows()), f, step(device, K.rows());
  Solver<double> solver(jacobian.at(u, f));
  for (int k = 0; k < 6; ++k) {
    std::cout << "residual " << norm2(f).get() << '\n';
    step = 0.0;
    if (!solver.solve(f, step).converged()) return 1;
    u -= step;
    solver.update(jacobian.at(u, f));
  }

  Vector<double> slope;  // J du/dλ = exp(u)
  if (!solver.solve(exp(u), slope).converged()) return 1;
  const double highest = u.to_host()[middle];
  std::cout << jacobian.colours() << " colours; at the centre u = " << highest
            << " and du/dλ = " << slope.to_host()[middle] << '\n';
  return norm2(f).get() < 1e-8 && std::abs(highest - 0.7971) < 1e-3 ? 0 : 1;
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
