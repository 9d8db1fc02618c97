// Gauss-Jordan elimination that takes a large pivot, and stops where only rounding is left. On a semidefinite
// matrix the pivots stay on the diagonal, so the result is semidefinite too.

#include "precond/amg/dense_inverse.hpp"

#include "device/cpu/simd.hpp"
#include "graph/graph.hpp"
#include "sparse/toolbox.hpp"

namespace spargo::detail {
namespace {

struct Pivot {
  int row, column;
  double squared_size;
};

/// Among the rows and columns from `first` on. Only a weak diagonal calls for a search of all of them.
template <class T>
Pivot find_pivot(std::span<const T> a, int n, int first) {
  constexpr double good_enough = 0.01, off_diagonal_weight = 0.99;
  Pivot best{first, first, 0};
  const auto consider = [&](int i, int j, double weight) {
    const double squared_size = std::norm(a[i * n + j]) * weight;
    if (squared_size > best.squared_size) best = {i, j, squared_size};
  };
  for (int i = first; i < n; ++i) consider(i, i, 1);
  for (int i = first; i < n && best.squared_size < good_enough; ++i)
    for (int j = first; j < n; ++j) consider(i, j, off_diagonal_weight);
  return best;
}

/// In place, for a matrix by rows that is scaled to entries near 1.
template <class T>
void invert(std::span<T> a, int n, double negligible) {
  std::vector<index_t> row_of = identity_permutation(n), column_of = row_of;
  int rank = 0;
  for (; rank < n; ++rank) {
    const Pivot pivot = find_pivot<T>(a, n, rank);
    if (pivot.squared_size <= negligible * negligible) break;
    T* pivot_row = &a[rank * n];
    if (pivot.row != rank) std::swap_ranges(pivot_row, pivot_row + n, &a[pivot.row * n]);
    for (int i = 0; i < n; ++i) std::swap(a[i * n + pivot.column], a[i * n + rank]);
    std::swap(row_of[pivot.row], row_of[rank]);
    std::swap(column_of[pivot.column], column_of[rank]);

    const T inverse = 1.0 / std::exchange(pivot_row[rank], 1);
    for (int j = 0; j < n; ++j) pivot_row[j] *= inverse;
    for (int i = 0; i < n; ++i) {
      if (i == rank) continue;
      const T multiplier = std::exchange(a[i * n + rank], 0);
      for (int j = 0; j < n; ++j) a[i * n + j] -= multiplier * pivot_row[j];
    }
  }

  // The exchanges are undone, and all outside the first `rank` rows and columns becomes zero.
  const std::vector<T> permuted(a.begin(), a.end());
  std::ranges::fill(a, T(0));
  for (int i = 0; i < rank; ++i)
    for (int j = 0; j < rank; ++j) a[column_of[i] * n + row_of[j]] = permuted[i * n + j];
}

/// From S A S to A⁻¹, with S the diagonal matrix of `scaling`.
template <class T>
void invert_scaled(const Block& dense, const Array& scaling, double negligible) {
  const Buffer<T> a = buffer_of<T>(dense.values);
  const double* factor = buffer_of<double>(scaling).data();
  const auto n = static_cast<int>(dense.rows);
  vectorised<&invert<T>>()(std::span(a.data(), a.size()), n, negligible);
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) a.data()[i * n + j] *= factor[i] * factor[j];
}

class DenseOperator final : public ShapedOperator {
 public:
  DenseOperator(const LinearOperator& like, Block dense)
      : ShapedOperator(like.queue(), dense.values.type, like.height(), like.width()),
        dense_(std::move(dense)) {}

  Term formula(Mode mode, const Term& x) const override { return product(in_mode(dense_, mode), x); }

 private:
  Block dense_;
};

}  // namespace

OperatorPtr dense_inverse(const SparseOperator& matrix, const Array& scale, Type type) {
  const QueuePtr host = host_queue();
  const MatrixPtr on_host = sent_to(*matrix.own_block(), host, is_complex(type) ? Type::c64 : Type::f64);
  const Array size = sent_to(own_part(scale), host, Type::f64);
  const Array scaling = evaluated(host, where(size, 1.0 / sqrt(size), 0.0));
  Block dense = to_dense(*scaled(*on_host, &scaling, &scaling), Order::row_major);
  if (is_complex(type)) {
    invert_scaled<std::complex<double>>(dense, scaling, negligible_share(matrix.type()));
  } else {
    invert_scaled<double>(dense, scaling, negligible_share(matrix.type()));
  }
  dense.values = sent_to(dense.values, matrix.queue(), type);
  dense.row_split = dense.col_split = scale.split;
  return std::make_shared<DenseOperator>(matrix, dense);
}

}  // namespace spargo::detail
