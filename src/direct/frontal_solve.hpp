#pragma once

#include "core/task_team.hpp"
#include "direct/frontal_factors.hpp"

namespace spargo::detail {

/// A block of right-hand sides by position, and the steps of a solve on it, in place. The steps conjugate
/// nothing.
template <class T>
class FrontalSolve {
 public:
  /// A wider block would leave the cache, and gain little.
  static constexpr int most_columns = 32;

  /// The rows are not initialised, and may be longer than asked for.
  FrontalSolve(const FrontalFactors<T>& factors, int columns);

  int width() const { return width_; }
  T* row(index_t place) { return x_ + offset_t{place} * width_; }

  /// With L or with Uᵀ.
  void forward(int side);
  /// With D. With `conjugates`, the result is then conjugated.
  void divide(bool conjugates);
  /// With Lᵀ or with U.
  void backward(int side);

 private:
  void forward_front(index_t front, int side, T* local);
  void backward_front(index_t front, int side, T* local);
  T* local_rows(int worker);

  const FrontalFactors<T>& factors_;
  const Symbolic& symbolic_;
  const DenseKernels<T>& kernels_ = dense_kernels<T>();
  int width_;
  TaskTeam team_;
  Chunk memory_;
  T* x_;
  std::vector<Chunk> local_;  ///< For each worker, the rows of the front at hand.
};

}  // namespace spargo::detail
