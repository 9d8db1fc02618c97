#pragma once

#include <spargo/vector_view.hpp>

namespace spargo {

/// Many columns of one length on a device, stored one after the other. Copying it copies them.
template <Value T>
class DenseMatrix {
 public:
  DenseMatrix(const Device& device, std::int64_t rows, std::int64_t cols, T value = T{});
  /// From values on the host, column by column.
  DenseMatrix(const Device& device, std::int64_t rows, std::int64_t cols, std::span<const T> values);
  DenseMatrix(const DenseMatrix&) = default;
  DenseMatrix(DenseMatrix&& other) noexcept;
  /// The shapes must agree, unless this matrix was moved from.
  DenseMatrix& operator=(const DenseMatrix& other);

  std::int64_t rows() const { return rows_; }
  std::int64_t cols() const { return cols_; }
  Device device() const { return inner_.device(); }

  VectorView<T> column(std::int64_t index);
  /// A copy, since nothing may change a const matrix.
  Vector<T> column(std::int64_t index) const;

  /// Column by column.
  std::vector<T> to_host() const { return inner_.to_host(); }

 private:
  friend struct detail::Access;
  DenseMatrix(detail::Array values, std::int64_t rows, std::int64_t cols);

  std::int64_t rows_, cols_;
  Vector<T> inner_;
};

}  // namespace spargo
