#pragma once

// spargo._core is private. It carries value types at run time, as the library does, and leaves the checks of
// shapes and the choice of types to the Python package.

#include <spargo/spargo.hpp>

#include "core/error.hpp"
#include "dual/node.hpp"
#include "gil.hpp"
#include "vector/linear_operator.hpp"

#include <nanobind/nanobind.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

namespace spargo::python {

namespace nb = nanobind;
using namespace detail;

using without_gil = nb::call_guard<ReleasedGil>;

/// Python's one kind of array: a vector, a scalar, or columns. Its tangents are the columns after the first.
using Columns = DualArray;

inline Array column(const Columns& columns, int index) {
  return index == 0 ? columns.value : tangent_of(columns, index - 1);
}

inline Block block_of(const Columns& columns) { return parts_of(columns, 0, 1 + columns.count); }

/// A reference that any thread may let go of.
inline std::shared_ptr<nb::object> shared(nb::object object) {
  return {new nb::object(std::move(object)), [](nb::object* dying) { with_gil([&] { delete dying; }); }};
}

/// The same pointer, which also keeps `owner` alive.
template <class T, class Owner>
std::shared_ptr<T> keeping(std::shared_ptr<T> pointer, Owner owner) {
  T* address = pointer.get();
  return {std::make_shared<std::pair<Owner, std::shared_ptr<T>>>(std::move(owner), std::move(pointer)),
          address};
}

/// Every part of one into the other, between any devices. Parts that the source lacks become zero.
void copy_columns(const Columns& target, const Columns& source);
/// The columns themselves where they are on that queue's device. From the host, room there, with a copy if
/// `filled`.
Columns staged(const QueuePtr& queue, const Columns& columns, bool filled);
/// Column j as vectors of that type: itself, or the real and imaginary parts of a complex one.
std::vector<Array> parts_in(Type type, const Columns& columns, int j);

struct AnyOperator {
  OperatorPtr inner;
};

void bind_devices(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_formulas(nb::module_& module);
void bind_operators(nb::module_& module);
void bind_solver(nb::module_& module);

}  // namespace spargo::python
