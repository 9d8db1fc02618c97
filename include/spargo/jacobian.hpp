#pragma once

#include <spargo/dual_matrix.hpp>

#include <optional>

namespace spargo {

/// Must set all of f from u. f comes with its length, and with u's number of tangents.
template <Value T>
using DualFunction = std::function<void(const DualVector<T>& u, DualVector<T>& f)>;

/// The sparse Jacobian of a function. Columns that share no row get one colour, and each colour takes one
/// tangent.
template <Value T>
class Jacobian {
 public:
  /// The pattern must have each entry that can be other than zero. One call of the function has at most
  /// `most_tangents`.
  Jacobian(const Pattern& pattern, DualFunction<T> function, int most_tangents = 32);

  int colours() const { return colours_; }

  /// On the given pattern. Throws where it finds a derivative that the pattern has no place for.
  SparseMatrix<T> at(const Vector<T>& u) const {
    Vector<T> f;
    return at(u, f);
  }
  /// Also gives the function's value.
  SparseMatrix<T> at(const Vector<T>& u, Vector<T>& f) const;

 private:
  Pattern pattern_;
  DualFunction<T> function_;
  Vector<std::int32_t> colour_;
  int colours_ = 0, most_tangents_;
};

/// The Jacobian at a copy of u, with no matrix: a product is one call with one tangent. It has no transpose.
/// By default it is square.
template <Value T>
Operator<T> jacobian_operator(std::type_identity_t<DualFunction<T>> function, const Vector<T>& u,
                              std::optional<std::int64_t> rows = std::nullopt);

}  // namespace spargo
