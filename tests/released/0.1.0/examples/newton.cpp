// Newton's method for -u'' = exp(u) on (0, 1), with u = 0 at both ends. The pattern is built once.

#include <spargo/spargo.hpp>

#include <cmath>
#include <iostream>
#include <vector>

using namespace spargo;

int main() try {
  constexpr int n = 99;
  constexpr double h = 1.0 / (n + 1);
  std::vector<int> row_ids, column_ids;
  std::vector<double> stiffness;
  for (int left = -1; left < n; ++left) {  // Element by element: repeats add up.
    for (const int i : {left, left + 1}) {
      for (const int j : {left, left + 1}) {
        if (i < 0 || i == n || j < 0 || j == n) continue;
        row_ids.push_back(i);
        column_ids.push_back(j);
        stiffness.push_back((i == j ? 1 : -1) / (h * h));
      }
    }
  }

  Device device("auto");
  Pattern pattern = Pattern::from_coo(device, n, n, row_ids, column_ids);
  SparseMatrix<double> K(pattern, stiffness), J = K;
  Solver<double> newton(J, {.method = Method::cg, .precond = Precond::jacobi});
  Vector<double> u(device, n), step(device, n);
  for (int k = 0; k < 4; ++k) {
    const std::vector<double> now = u.to_host();
    std::vector<double> entries = stiffness;
    for (std::size_t e = 0; e < entries.size(); ++e)
      if (row_ids[e] == column_ids[e]) entries[e] -= std::exp(now[row_ids[e]]) / 2;
    J.set_values(entries);
    newton.update(J, Reuse::structure);

    const Vector<double> residual = exp(u) - K * u;
    std::cout << "residual " << norm2(residual).get() << '\n';
    step = 0.0;
    if (!newton.solve(residual, step).converged()) return 1;
    u += step;
  }
  const double middle = u.to_host()[n / 2];
  std::cout << "u(1/2) = " << middle << '\n';
  return std::abs(middle - 0.140539) < 1e-5 ? 0 : 1;
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
