#include "bench.hpp"

#include <cmath>
#include <random>

namespace bench {

std::vector<double> random_vector(std::int64_t size) {
  std::mt19937_64 random(1);
  std::vector<double> values(size);
  for (double& value : values) value = static_cast<double>(random() >> 11) * 0x1p-53;
  return values;
}

std::vector<double> reference_product(const Task& task, const std::vector<double>& x) {
  std::vector<double> y(task.rows);
#pragma omp parallel for if (task.rows > 100000)
  for (int i = 0; i < task.rows; ++i)
    for (std::int64_t k = task.offsets[i]; k < task.offsets[i + 1]; ++k)
      y[i] += task.values[k] * x[task.columns[k]];
  return y;
}

double reference_dot(const std::vector<double>& a, const std::vector<double>& b) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum) if (a.size() > 100000)
  for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

std::vector<double> reference_cg(const Task& task) {
  const int n = task.rows;
  std::vector<double> diagonal(n), x(n), r = task.vector, z(n), p(n);
  for (int i = 0; i < n; ++i)
    for (std::int64_t k = task.offsets[i]; k < task.offsets[i + 1]; ++k)
      if (task.columns[k] == i) diagonal[i] = task.values[k];
  const auto for_each_row = [&](const auto& body) {
#pragma omp parallel for if (n > 100000)
    for (int i = 0; i < n; ++i) body(i);
  };
  double rho = 1;
  for (int iteration = 0; iteration < task.iterations; ++iteration) {
    for_each_row([&](int i) { z[i] = r[i] / diagonal[i]; });
    const double next_rho = reference_dot(r, z);
    for_each_row([&](int i) { p[i] = z[i] + next_rho / rho * p[i]; });
    rho = next_rho;
    const std::vector<double> q = reference_product(task, p);
    const double alpha = rho / reference_dot(p, q);
    for_each_row([&](int i) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
    });
  }
  return x;
}

double relative_difference(const std::vector<double>& found, const std::vector<double>& wanted) {
  if (found.size() != wanted.size()) return INFINITY;
  std::vector<double> difference(found.size());
  for (std::size_t i = 0; i < found.size(); ++i) difference[i] = found[i] - wanted[i];
  return std::sqrt(reference_dot(difference, difference) / reference_dot(wanted, wanted));
}

}  // namespace bench
