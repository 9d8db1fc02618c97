// Memory that passes to and from Python by DLPack.

#include "api/array.hpp"
#include "binding.hpp"

#include <nanobind/ndarray.h>

#include <algorithm>

namespace spargo::python {
namespace {

using api::Array, api::Type;

constexpr Type all_types[] = {Type::f32, Type::f64, Type::c32, Type::c64,
                              Type::i32, Type::u32, Type::i64, Type::u64};

nb::dlpack::dtype dtype_of(Type type) {
  using Code = nb::dlpack::dtype_code;
  Code code = api::is_complex(type) ? Code::Complex : Code::Float;
  if (api::is_integer(type)) code = api::is_unsigned(type) ? Code::UInt : Code::Int;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * api::size_of(type)), 1};
}

using Lent = nb::ndarray<nb::ro, nb::f_contig>;

/// The array has one or two dimensions.
Array borrowed(const Device& device, const Lent& given) {
  const auto* type = std::ranges::find(all_types, given.dtype(), dtype_of);
  if (type == std::end(all_types)) api::fail("this array's type cannot be used");
  const auto rows = static_cast<std::int64_t>(given.shape(0));
  const auto cols = static_cast<std::int64_t>(given.ndim() == 2 ? given.shape(1) : 1);
  return Array::borrow(device, *type, given.data(), rows, cols, std::make_shared<Lent>(given));
}

nb::ndarray<nb::array_api> exported(const Array& array, int device_type, int device_id) {
  return {array.data(),
          {static_cast<std::size_t>(array.size())},
          nb::cast(array, nb::rv_policy::copy),
          {array.stride()},
          dtype_of(array.type()),
          device_type,
          device_id};
}

}  // namespace

void bind_arrays(nb::module_& module) {
  nb::enum_<Type> types(module, "Type");
  for (const Type type : all_types) types.value(api::suffix_of(type).data(), type);

  nb::class_<Array>(module, "Array")
      .def_static("borrow", borrowed, nb::arg(), nb::arg().noconvert(),
                  nb::sig("def borrow(device: Device, array: object, /) -> Array"))
      .def_static("empty", &Array::empty, without_gil())
      .def("export", exported, nb::sig("def export(self, device_type: int, device_id: int, /) -> typing.Any"))
      .def_prop_ro("size", &Array::size)
      .def_prop_ro("columns", &Array::columns)
      .def_prop_ro("type", &Array::type)
      .def_prop_ro("device", &Array::device)
      .def_prop_ro("is_contiguous", &Array::is_contiguous)
      .def("column", &Array::column)
      .def("slice", &Array::slice)
      .def("entry", &Array::entry)
      .def("as_columns", &Array::as_columns)
      .def("equals", &Array::equals, without_gil())
      .def("copy_from", &Array::copy_from, without_gil());
}

}  // namespace spargo::python
