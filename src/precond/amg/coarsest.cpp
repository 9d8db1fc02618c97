// Gauss-Jordan elimination that takes a large pivot, and stops where only rounding is. On a
// semidefinite matrix the pivots stay on the diagonal, so the result is semidefinite too.

#include "device/cpu/simd.hpp"
#include "precond/amg/cycle.hpp"
#include "sparse/toolbox.hpp"

#include <numeric>

namespace spargo::detail {
namespace {

/// In place, for a matrix by rows that is scaled to entries near 1.
template <class T>
void invert(std::span<T> a, int n, double negligible) {
  std::vector<int> row_of(n), column_of(n);
  std::iota(row_of.begin(), row_of.end(), 0);
  column_of = row_of;
  int rank = 0;
  for (; rank < n; ++rank) {
    int p = rank, q = rank;
    double largest = 0;
    const auto consider = [&](int i, int j, double weight) {
      if (const double size = std::norm(a[i * n + j]) * weight; size > largest) largest = size, p = i, q = j;
    };
    for (int i = rank; i < n; ++i) consider(i, i, 1);
    // Only a weak diagonal calls for a search of all that is left.
    for (int i = rank; i < n && largest < 0.01; ++i)
      for (int j = rank; j < n; ++j) consider(i, j, 0.99);
    if (!(largest > negligible * negligible)) break;
    if (p != rank) std::swap_ranges(&a[p * n], &a[p * n] + n, &a[rank * n]);
    for (int i = 0; i < n; ++i) std::swap(a[i * n + q], a[i * n + rank]);
    std::swap(row_of[p], row_of[rank]);
    std::swap(column_of[q], column_of[rank]);
    T* pivots = &a[rank * n];
    const T inverse = 1.0 / std::exchange(pivots[rank], 1);
    for (int j = 0; j < n; ++j) pivots[j] *= inverse;
    for (int i = 0; i < n; ++i) {
      if (i == rank) continue;
      const T factor = std::exchange(a[i * n + rank], 0);
      for (int j = 0; j < n; ++j) a[i * n + j] -= factor * pivots[j];
    }
  }
  const std::vector<T> found(a.begin(), a.end());
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j) a[column_of[i] * n + row_of[j]] = i < rank && j < rank ? found[i * n + j] : 0;
}

}  // namespace

Block dense_inverse(const Stored& matrix, const Array& scale, Type type) {
  const QueuePtr host = host_queue();
  const Type wide = is_complex(type) ? Type::c64 : Type::f64;
  const int n = static_cast<int>(matrix.rows());
  const Array size = sent_to(own_part(scale), host, Type::f64),
              root = evaluated(host, where(size, 1.0 / sqrt(size), 0.0));
  Block dense = to_dense(*scaled(*sent_to(*matrix.own_block(), host, wide), &root, &root), Order::row_major);
  const auto finish = [&]<class T>(const Buffer<T>& a) {
    vectorised<&invert<T>>()(std::span(a.data(), a.size()), n, negligible_share(matrix.type()));
    const double* factor = buffer_of<double>(root).data();
    for (int k = 0; k < n * n; ++k) a.data()[k] *= factor[k / n] * factor[k % n];
  };
  is_complex(type) ? finish(buffer_of<std::complex<double>>(dense.values))
                   : finish(buffer_of<double>(dense.values));
  dense.values = sent_to(dense.values, matrix.queue(), type);
  dense.row_split = dense.col_split = scale.split;
  return dense;
}

}  // namespace spargo::detail
