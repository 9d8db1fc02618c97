#pragma once

// Between the facade's handles and the library's own types. Only api/ includes this.

#include "api/array.hpp"
#include "api/operator.hpp"
#include "dual/node.hpp"
#include "sparse/matrix.hpp"

namespace spargo::api {

using detail::Access, detail::offset_t;

inline Array as_handle(const detail::DualArray& array) { return Access::make<Array>(array); }
inline Array as_handle(const detail::Array& vector) { return as_handle(detail::DualArray{vector}); }
inline Operator as_handle(detail::OperatorPtr op) { return Access::make<Operator>(std::move(op)); }

/// Its first column.
inline const detail::Array& vector_in(const Array& array) { return Access::inner(array).value; }
inline detail::Block block_in(const Array& array) {
  return parts_of(Access::inner(array), 0, array.columns());
}
/// Throws for an operator with no stored entries.
detail::MatrixPtr matrix_in(const Operator& op);

/// The array itself where it is on that queue's device. For one on the host it is new memory there, which
/// gets a copy if the array is to be read.
enum class Use { read, write };
Array staged(const detail::QueuePtr& queue, const Array& array, Use use);

/// A column as vectors of that type: itself, or the real and imaginary parts of a complex one.
std::vector<detail::Array> parts_in(Type type, const Array& array, int column);

/// Those of all its columns, as a copy, and the way back.
detail::Block parts_in(Type type, const Array& array);
void store_parts(const Array& array, const detail::Block& parts);

/// The same pointer, which also keeps `owner` alive.
template <class T>
std::shared_ptr<T> keeping(std::shared_ptr<T> pointer, std::shared_ptr<const void> owner) {
  T* address = pointer.get();
  using Both = std::pair<std::shared_ptr<const void>, std::shared_ptr<T>>;
  return {std::make_shared<Both>(std::move(owner), std::move(pointer)), address};
}

/// Calls body<T>() with the C++ type of a matrix's values.
template <class Body>
auto with_value_type(Type type, const Body& body) {
  switch (type) {
    case Type::f32: return body.template operator()<float>();
    case Type::f64: return body.template operator()<double>();
    case Type::c32: return body.template operator()<std::complex<float>>();
    case Type::c64: return body.template operator()<std::complex<double>>();
    default: fail("an operator cannot have values of {}", suffix_of(type));
  }
}

}  // namespace spargo::api
