#pragma once

#include <spargo/sparse_matrix.hpp>

namespace spargo {
namespace detail {
class Triangular;
}

/// Whether a triangle has the diagonal that its matrix stores, or ones.
enum class Diagonal { stored, unit };

/// Solves with one triangle of a square matrix, and ignores the entries of the other. The analysis is kept
/// with the pattern. Many threads may solve at once. A copy keeps the old values when this one is updated.
template <Value T>
class TriangularSolver {
 public:
  /// Both throw, with the row, where the diagonal is zero or missing.
  TriangularSolver(const SparseMatrix<T>& matrix, Triangle triangle, Diagonal diagonal = Diagonal::stored);
  TriangularSolver(const SparseMatrix<T>& matrix, Triangle triangle, const Vector<T>& diagonal);

  /// b and x may be the same. An empty x is given the right length. Neither waits for the device.
  void solve(const Vector<T>& b, Vector<T>& x, Mode mode = Mode::plain) const;
  void solve(const DenseMatrix<T>& b, DenseMatrix<T>& x, Mode mode = Mode::plain) const;

  /// New values on the same pattern, with no new analysis. A diagonal given apart stays until another is.
  void update(const SparseMatrix<T>& matrix);
  void update(const SparseMatrix<T>& matrix, const Vector<T>& diagonal);

  /// The rows in the longest chain of dependencies. On a GPU the time of a solve follows it.
  std::int64_t levels() const;

  /// The triangle's inverse, with the present values.
  operator Operator<T>() const;

 private:
  friend struct detail::Access;
  std::shared_ptr<const detail::Triangular> inner_;
  bool diagonal_apart_ = false;
};

}  // namespace spargo
