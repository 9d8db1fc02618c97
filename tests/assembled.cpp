#include "assembled.hpp"

#include <array>
#include <map>
#include <numeric>

namespace spargo::test {
namespace {

template <class Change>
Triplets changed(const Triplets& matrix, int rows, const Change& add_entry) {
  Triplets result{rows, rows};
  for (std::size_t k = 0; k < matrix.value.size(); ++k)
    add_entry(result, matrix.row[k], matrix.column[k], matrix.value[k]);
  return result;
}

}  // namespace

Conduction conduction(int side, double coefficient, double contrast) {
  const int nodes = side * side;
  std::mt19937 random(side);
  std::uniform_real_distribution jitter(-0.2, 0.2);
  std::vector<int> number(nodes);
  std::iota(number.begin(), number.end(), 0);
  std::shuffle(number.begin(), number.end(), random);

  Conduction problem{{nodes, nodes}, std::vector<bool>(nodes), Values(nodes)};
  Values place(nodes);
  for (int k = 0; k < nodes; ++k) {
    const int i = k % side, j = k / side, node = number[k];
    problem.on_edge[node] = std::min(i, j) == 0 || std::max(i, j) == side - 1;
    // The left half stays regular, but turned, so that the entries across its diagonals cancel to rounding.
    const Complex shift = problem.on_edge[node] || 2 * i < side ? 0 : Complex{jitter(random), jitter(random)};
    place[node] = (Complex(i, j) + shift) * std::polar(1.0 / side, 0.3);
    problem.field[node] = 1 + std::sin(3 * place[node].real()) * std::cos(2 * place[node].imag());
  }
  for (int k = 0; k + side < nodes; ++k) {
    if (k % side == side - 1) continue;
    for (const int corner : {k + 1, k + side}) {
      const std::array node = {number[k], number[corner], number[k + side + 1]};
      const auto edge = [&](int opposite) {
        return place[node[(opposite + 1) % 3]] - place[node[(opposite + 2) % 3]];
      };
      const double area = std::abs((std::conj(edge(0)) * edge(1)).imag()) / 2;
      const bool in_disc = std::abs(place[node[0]] - Complex(0.33, 0.62)) < 0.25;
      const double weight = coefficient * (in_disc ? contrast : 1) / (4 * area);
      for (int a = 0; a < 3; ++a)
        for (int b = 0; b < 3; ++b)
          problem.stiffness.add(node[a], node[b], (std::conj(weight * edge(a)) * edge(b)).real());
    }
  }
  return problem;
}

Triplets with_identity_rows(const Conduction& problem) {
  Triplets matrix =
      changed(problem.stiffness, problem.stiffness.rows, [&](Triplets& to, int i, int j, Complex value) {
        if (!problem.on_edge[i]) to.add(i, j, value);
      });
  for (int i = 0; i < matrix.rows; ++i)
    if (problem.on_edge[i]) matrix.add(i, i, 1);
  return matrix;
}

Triplets with_penalty(const Conduction& problem, double penalty) {
  Triplets matrix = problem.stiffness;
  for (int i = 0; i < matrix.rows; ++i)
    if (problem.on_edge[i]) matrix.add(i, i, penalty);
  return matrix;
}

Triplets interior_of(const Conduction& problem) {
  std::vector<int> number;
  int count = 0;
  for (const bool on_edge : problem.on_edge) number.insert(number.end(), on_edge ? -1 : count++);
  return changed(problem.stiffness, count, [&](Triplets& to, int i, int j, Complex value) {
    if (number[i] >= 0 && number[j] >= 0) to.add(number[i], number[j], value);
  });
}

Triplets bordered(const Triplets& matrix, bool in_front) {
  const int shift = in_front ? 1 : 0, hub = in_front ? 0 : matrix.rows;
  Triplets result = changed(matrix, matrix.rows + 1, [&](Triplets& to, int i, int j, Complex value) {
    to.add(i + shift, j + shift, value);
  });
  for (int i = shift; i < matrix.rows + shift; ++i) {
    result.add(i, i, 0.01);
    result.add(hub, hub, 0.01);
    result.add(i, hub, -0.01);
    result.add(hub, i, -0.01);
  }
  return result;
}

double scaled_residual(const Triplets& matrix, const Values& b, const Values& x, Mode mode) {
  std::map<std::pair<int, int>, Complex> entries;
  for (std::size_t k = 0; k < matrix.value.size(); ++k)
    entries[{matrix.row[k], matrix.column[k]}] += matrix.value[k];
  std::vector<double> scale(b.size());
  for (const auto& [place, value] : entries) {
    double& largest = scale[mode == Mode::plain ? place.first : place.second];
    largest = std::max(largest, std::abs(value));
  }
  const Values product = matrix.times(x, mode);
  double left = 0, whole = 0;
  for (std::size_t i = 0; i < b.size(); ++i) {
    if (scale[i] == 0) continue;
    left = std::hypot(left, std::abs(b[i] - product[i]) / scale[i]);
    whole = std::hypot(whole, std::abs(b[i]) / scale[i]);
  }
  return left / whole;
}

}  // namespace spargo::test
