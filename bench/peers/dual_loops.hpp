#pragma once

#include "dual_task.hpp"

#include <algorithm>

namespace bench {

/// Follows the order of storage, on all cores. `whole_row(i, begin, end, column_of)` sums a row;
/// `clear(i)` and `add(i, k, j)` serve a column-major matrix, a band of rows at a time.
template <class Row, class Clear, class Add>
void walk(const DualTask& task, const Row& whole_row, const Clear& clear, const Add& add) {
  const std::int64_t rows = task.rows, cols = task.cols,
                     band = task.by_rows ? 64 : 8192 / (4 + task.tangents);
#pragma omp parallel for schedule(dynamic)
  for (std::int64_t first = 0; first < rows; first += band) {
    const std::int64_t last = std::min(rows, first + band);
    for (std::int64_t i = first; i < last; ++i) {
      if (task.offsets) {
        whole_row(i, task.offsets[i], task.offsets[i + 1], [&](std::int64_t k) { return task.columns[k]; });
      } else if (task.by_rows) {
        whole_row(i, i * cols, (i + 1) * cols, [&](std::int64_t k) { return k - i * cols; });
      } else {
        clear(i);
      }
    }
    for (std::int64_t j = 0; !task.by_rows && j < cols; ++j)
      for (std::int64_t i = first; i < last; ++i) add(i, j * rows + i, j);
  }
}

/// `sum += a * x` on arrays of a scalar type. Kind has that type, `zero(tangents)` and `part(number, c)`.
template <class Kind>
class ScalarLoop final : public Contender {
  using Number = typename Kind::Number;

 public:
  ScalarLoop(const char* name, const DualTask& task)
      : Contender(name),
        task_(task),
        a_(filled(task.entries(), numbers_of_a)),
        x_(filled(task.cols, numbers_of_x)),
        y_(task.rows, Kind::zero(task.tangents)) {}

  std::vector<double> result() override {
    return task_.sampled([&](int c, std::int64_t i) { return Kind::part(y_[i], c); });
  }

 private:
  std::vector<Number> filled(std::int64_t size, DualNumbers numbers) const {
    std::vector<Number> array(size, Kind::zero(task_.tangents));
#pragma omp parallel for
    for (std::int64_t k = 0; k < size; ++k)
      for (int c = 0; c <= task_.tangents; ++c) Kind::part(array[k], c) = numbers(c, k);
    return array;
  }

  void run() override {
    const Number zero = Kind::zero(task_.tangents);
    walk(
        task_,
        [&](std::int64_t i, std::int64_t begin, std::int64_t end, const auto& column_of) {
          Number sum = zero;
          for (std::int64_t k = begin; k < end; ++k) sum += a_[k] * x_[column_of(k)];
          y_[i] = sum;
        },
        [&](std::int64_t i) { y_[i] = zero; },
        [&](std::int64_t i, std::int64_t k, std::int64_t j) { y_[i] += a_[k] * x_[j]; });
  }

  DualTask task_;
  std::vector<Number> a_, x_, y_;
};

template <class Loop>
Rival rival(bool is_peer, const char* name, const DualTask& task) {
  return {is_peer, [=] { return std::make_unique<Loop>(name, task); }};
}

}  // namespace bench
