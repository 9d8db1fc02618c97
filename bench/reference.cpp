#include "bench.hpp"

#include <cmath>
#include <random>
#include <utility>

namespace bench {

std::vector<double> random_vector(std::int64_t size, int seed) {
  std::mt19937_64 random(seed);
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

std::vector<double> digest_of_square(const Task& task, const std::vector<std::int64_t>& offsets,
                                     const std::vector<std::int32_t>& columns,
                                     const std::vector<double>& values) {
  std::vector<double> digest =
      reference_product({task.rows, offsets, columns, values, task.vector, 0}, task.vector);
  digest.push_back(static_cast<double>(values.size()) * 1e-6);  // Small, so that it hides no other error.
  return digest;
}

std::vector<double> reference_result(const Task& task) {
  if (task.job == Job::product) return reference_product(task, task.vector);
  if (task.squares()) {
    std::vector<int> last_row(task.rows, -1);
    std::int64_t entries = 0;
    for (int i = 0; i < task.rows; ++i)
      for (std::int64_t k = task.offsets[i]; k < task.offsets[i + 1]; ++k)
        for (std::int64_t m = task.offsets[task.columns[k]]; m < task.offsets[task.columns[k] + 1]; ++m)
          entries += std::exchange(last_row[task.columns[m]], i) != i;
    std::vector<double> digest = reference_product(task, reference_product(task, task.vector));
    digest.push_back(static_cast<double>(entries) * 1e-6);
    return digest;
  }
  const std::int64_t down = task.job == Job::columns ? 1 : many_columns,
                     across = task.job == Job::columns ? task.rows : 1;
  std::vector<double> y(task.vector.size());
#pragma omp parallel for
  for (int i = 0; i < task.rows; ++i)
    for (std::int64_t k = task.offsets[i]; k < task.offsets[i + 1]; ++k)
      for (int c = 0; c < many_columns; ++c)
        y[i * down + c * across] += task.values[k] * task.vector[task.columns[k] * down + c * across];
  return y;
}

std::vector<double> reference_result(const VectorTask& task) {
  const std::vector<double>&x = task.x, &y = task.y, &z = task.z;
  const auto map = [&](const auto& entry) {
    std::vector<double> result(x.size());
#pragma omp parallel for
    for (std::size_t i = 0; i < x.size(); ++i) result[i] = entry(i);
    return result;
  };
  switch (task.operation) {
    case Operation::copy:
    case Operation::swap: return y;
    case Operation::scale: return map([&](std::size_t i) { return factor_a * x[i]; });
    case Operation::add: return map([&](std::size_t i) { return y[i] + z[i]; });
    case Operation::axpy: return map([&](std::size_t i) { return x[i] + factor_a * y[i]; });
    case Operation::axpby: return map([&](std::size_t i) { return factor_a * y[i] + factor_b * z[i]; });
    case Operation::add_axpby:
      return map([&](std::size_t i) { return x[i] + factor_a * y[i] + factor_b * z[i]; });
    case Operation::rotate: return map([&](std::size_t i) { return cosine * x[i] + sine * y[i]; });
    case Operation::dot: return {reference_dot(x, y)};
    case Operation::sum:
    case Operation::norm1: return {reference_dot(x, std::vector(x.size(), 1.0))};
    case Operation::norm2: return {std::sqrt(reference_dot(x, x))};
    case Operation::norm_inf: return {*std::max_element(x.begin(), x.end())};
    case Operation::argmax: return {static_cast<double>(std::max_element(x.begin(), x.end()) - x.begin())};
    case Operation::product: break;
  }
  const std::int64_t length = task.by_rows() ? std::ssize(y) : std::ssize(x);
  std::vector<double> result(x.size());
  for (std::int64_t line = 0; line < std::ssize(z) / length; ++line)
    for (std::int64_t i = 0; i < length; ++i)
      result[task.by_rows() ? line : i] += z[line * length + i] * y[task.by_rows() ? i : line];
  return result;
}

void reference_lower_solve(const Task& task, std::vector<double>& x) {
  for (int i = 0; i < task.rows; ++i) {
    const std::int64_t diagonal = task.offsets[i + 1] - 1;
    double sum = task.vector[i];
    for (std::int64_t k = task.offsets[i]; k < diagonal; ++k) sum -= task.values[k] * x[task.columns[k]];
    x[i] = sum / task.values[diagonal];
  }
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
