#pragma once

// spargo._core is private. It binds api/, and leaves the checks of shapes and the choice of types to the
// Python package.

#include "api/support.hpp"
#include "gil.hpp"

#include <nanobind/nanobind.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

namespace spargo::python {

namespace nb = nanobind;

using without_gil = nb::call_guard<ReleasedGil>;

/// A reference that any thread may let go of.
inline std::shared_ptr<nb::object> shared(nb::object object) {
  return {new nb::object(std::move(object)), [](nb::object* dying) { with_gil([&] { delete dying; }); }};
}

void bind_devices(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_formulas(nb::module_& module);
void bind_operators(nb::module_& module);
void bind_options(nb::module_& module);
void bind_solver(nb::module_& module);
void bind_communicator(nb::module_& module);
void bind_page(nb::module_& module);
void bind_batch(nb::module_& module);
void bind_factorization(nb::module_& module);

}  // namespace spargo::python
