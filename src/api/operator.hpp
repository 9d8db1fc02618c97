#pragma once

#include <spargo/triangular.hpp>

#include "api/formula.hpp"

#include <tuple>

namespace spargo::api {

/// A handle to a linear map of any value type: a sparse matrix, an inverse, or the caller's functions.
class Operator {
 public:
  /// Must set all of y from x.
  using Function = std::function<void(const Array& x, const Array& y)>;

  /// It is square. `adjoint` may be null.
  static Operator from_functions(const Device& device, Type type, std::int64_t size, const Function& plain,
                                 const Function& adjoint);
  /// A file or "gallery:NAME:N", on the host and in double precision.
  static Operator read(const std::string& source);

  std::int64_t rows() const;
  std::int64_t cols() const;
  Type type() const;
  Device device() const;

  /// For each column. The arrays may be on the host, and complex for a real operator.
  void apply(const Array& x, const Array& y, Mode mode) const;

  // The rest throw unless it is a sparse matrix.

  Formula times(const Formula& x) const;
  /// The row offsets, the columns and the values, with no copy.
  std::tuple<Array, Array, Array> csr() const;
  /// As general coordinate Matrix Market.
  void write(const std::string& path) const;
  /// The other's values on this one's pattern, of which the other may lack a part.
  Operator with_values_of(const Operator& other) const;
  Operator inverse_of_triangle(Triangle triangle, Diagonal diagonal) const;

 private:
  friend struct detail::Access;
  explicit Operator(std::shared_ptr<const detail::LinearOperator> inner) : inner_(std::move(inner)) {}
  std::shared_ptr<const detail::LinearOperator> inner_;
};

}  // namespace spargo::api
