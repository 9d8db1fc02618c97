#pragma once

#include "contender.hpp"

#include <functional>
#include <type_traits>

namespace bench {

/// y = A x, where both have tangents. The numbers come from DualNumbers, so no copy of them is kept.
struct DualTask {
  std::int64_t rows, cols;
  int tangents;
  bool by_rows;
  const std::int64_t* offsets = nullptr;  ///< CSR on the host; null for a dense matrix.
  const std::int32_t* columns = nullptr;

  std::int64_t entries() const { return offsets ? offsets[rows] : rows * cols; }
  /// A result is each part of every row with this spacing, part by part.
  std::int64_t spacing() const { return 1 + rows / 300; }

  template <class Part>
  std::vector<double> sampled(const Part& part_of_row) const {
    std::vector<double> result;
    for (int c = 0; c <= tangents; ++c)
      for (std::int64_t i = 0; i < rows; i += spacing()) result.push_back(part_of_row(c, i));
    return result;
  }
};

/// Entry k of x or of A's storage has the part c: ((k + offset) × multiplier)² mod the prime, over the prime.
struct DualNumbers {
  static constexpr std::int64_t prime = 2'147'483'647;
  std::int64_t offset;

  static std::int64_t multiplier(int c) { return 48'271 + 1'000'003 * std::int64_t{c}; }
  double operator()(int c, std::int64_t k) const {
    const std::int64_t root = (k + offset) * multiplier(c) % prime;
    return static_cast<double>(root * root % prime) / prime;
  }
};
inline constexpr DualNumbers numbers_of_a{12'345}, numbers_of_x{987'654'321};

/// A way to do the product. Each holds its own gigabytes, so they are made one at a time.
struct Rival {
  bool is_peer;  ///< Otherwise it is written with spargo's scalars.
  std::function<std::unique_ptr<Contender>()> make;
};
using Rivals = std::vector<Rival>;

/// Calls body(count, room) with the two as constants.
template <class Body>
void with_tangents(int tangents, const Body& body) {
  const auto call_if = [&](auto count) {
    if (tangents == count) body(count, std::integral_constant<int, decltype(count)::value + 4>());
  };
  call_if(std::integral_constant<int, 1>());
  call_if(std::integral_constant<int, 8>());
  call_if(std::integral_constant<int, 32>());
  call_if(std::integral_constant<int, 64>());
}

void add_dual_loops(const DualTask& task, Rivals& rivals);
void add_sacado(const DualTask& task, Rivals& rivals);

}  // namespace bench
