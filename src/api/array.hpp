#pragma once

#include <spargo/detail/dual_term.hpp>

#include "api/support.hpp"

namespace spargo::api {

/// A handle to a vector, a scalar or columns, of any type and on any device. To a formula, the columns after
/// the first are its tangents.
class Array {
 public:
  /// A view of contiguous columns in the caller's memory, which `owner` keeps alive.
  static Array borrow(const Device& device, Type type, const void* data, std::int64_t rows, std::int64_t cols,
                      std::shared_ptr<const void> owner);
  /// Not initialised. It has 1 + `tangents` columns.
  static Array empty(const Device& device, Type type, std::int64_t size, int tangents);

  std::int64_t size() const { return inner_.value.size; }
  int columns() const { return 1 + inner_.count; }
  Type type() const { return inner_.value.type; }
  Device device() const;
  /// Of the first column, on the CPU or CUDA.
  void* data() const;
  std::int64_t stride() const { return inner_.value.stride; }
  bool is_contiguous() const;

  // These three are views.
  Array column(int index) const;
  Array slice(std::int64_t first, std::int64_t count, std::int64_t stride) const;
  Array entry(std::int64_t position) const;

  /// A view of one contiguous column as several of that many rows.
  Array as_columns(std::int64_t rows) const;
  /// Whether two vectors on one device have the same type, size and entries.
  bool equals(const Array& other) const;

  /// Between any two devices. Columns that the source lacks become zero.
  void copy_from(const Array& source) const;

 private:
  friend struct detail::Access;
  explicit Array(detail::DualArray inner) : inner_(std::move(inner)) {}
  detail::DualArray inner_;
};

}  // namespace spargo::api
