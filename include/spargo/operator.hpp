#pragma once

#include <spargo/dense_matrix.hpp>

#include <functional>
#include <memory>

namespace spargo {
namespace detail {
class LinearOperator;
}

/// A handle to a linear map: a matrix, a preconditioner, a solver, or the caller's own function.
template <Value T>
class Operator {
 public:
  /// Must set all of y from x. The two never overlap, and are valid only during the call.
  using Function = std::function<void(const Vector<T>& x, Vector<T>& y)>;

  /// `transposed` and `adjoint` are needed only for products or solves in those modes; one of them serves
  /// for both. An exception from a function reaches whoever started the product or the solve.
  Operator(const Device& device, std::int64_t rows, std::int64_t cols, Function plain,
           Function transposed = nullptr, Function adjoint = nullptr);

  std::int64_t rows() const;
  std::int64_t cols() const;
  Device device() const;

  /// y = A x, Aᵀ x or Aᴴ x. An empty y is given the right length.
  void apply(const Vector<T>& x, Vector<T>& y, Mode mode = Mode::plain) const;
  void apply(const DenseMatrix<T>& x, DenseMatrix<T>& y, Mode mode = Mode::plain) const;

 private:
  friend struct detail::Access;
  explicit Operator(std::shared_ptr<const detail::LinearOperator> inner) : inner_(std::move(inner)) {}
  std::shared_ptr<const detail::LinearOperator> inner_;
};

}  // namespace spargo
