// Memory that passes to and from Python by DLPack.

#include "binding.hpp"

#include <nanobind/ndarray.h>

namespace spargo::python {
namespace {

constexpr Type all_types[] = {Type::f32, Type::f64, Type::c32, Type::c64,
                              Type::i32, Type::u32, Type::i64, Type::u64};

nb::dlpack::dtype dtype_of(Type type) {
  using Code = nb::dlpack::dtype_code;
  const Code code = is_complex(type)    ? Code::Complex
                    : !is_integer(type) ? Code::Float
                    : is_unsigned(type) ? Code::UInt
                                        : Code::Int;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

/// The array has one or two dimensions, and at least one column.
Columns borrowed(const Device& device, const nb::ndarray<nb::ro, nb::f_contig>& given) {
  const auto* type = std::find_if(std::begin(all_types), std::end(all_types),
                                  [&](Type each) { return dtype_of(each) == given.dtype(); });
  const auto rows = static_cast<offset_t>(given.shape(0)),
             cols = static_cast<offset_t>(given.ndim() == 2 ? given.shape(1) : 1);
  if (type == std::end(all_types) || cols < 1 || cols > largest_index)
    fail("this array's type or shape cannot be used");
  Array all = borrow_pointer(device, *type, given.data(), rows * cols);
  all.memory = keeping(all.memory, given);
  return {slice(all, 0, rows), static_cast<int>(cols - 1), rows};
}

nb::ndarray<nb::array_api> exported(const Columns& columns, int device_type, int device_id) {
  const Array& array = columns.value;
  return {native_pointer(array),
          {static_cast<std::size_t>(array.size)},
          nb::cast(columns, nb::rv_policy::copy),
          {array.stride},
          dtype_of(array.type),
          device_type,
          device_id};
}

}  // namespace

void copy_columns(const Columns& target, const Columns& source) {
  if (target.value.memory == source.value.memory && same(target.value, source.value)) return;
  for (int j = 0; j <= target.count; ++j) {
    if (j <= source.count) {
      transfer(column(target, j), column(source, j));
    } else {
      evaluate(column(target, j), 0);
    }
  }
}

Columns staged(const QueuePtr& queue, const Columns& columns, bool filled) {
  const Context &here = queue_of(columns.value)->context(), &there = queue->context();
  if (&here == &there) return columns;
  if (!here.is_host())
    fail("the array is on {0}, and the matrix is on {1}; move one, for instance with device='{0}'",
         here.info().name, there.info().name);
  const offset_t rows = columns.value.size;
  Columns room{slice(make_array(queue, columns.value.type, rows * (1 + columns.count)), 0, rows),
               columns.count, rows};
  if (filled) copy_columns(room, columns);
  return room;
}

std::vector<Array> parts_in(Type type, const Columns& columns, int j) {
  const Array whole = column(columns, j);
  if (whole.type == type) return {whole};
  if (real_of(whole.type) != type)
    fail("a vector of {} does not suit a matrix of {}", suffix_of(whole.type), suffix_of(type));
  return {{whole.memory, type, false, 2 * whole.offset, whole.size, 2 * whole.stride},
          {whole.memory, type, false, 2 * whole.offset + 1, whole.size, 2 * whole.stride}};
}

void bind_arrays(nb::module_& module) {
  nb::enum_<Type> types(module, "Type");
  for (const Type type : all_types) types.value(suffix_of(type).data(), type);

  nb::class_<Columns>(module, "Array")
      .def_static("borrow", borrowed, nb::arg(), nb::arg().noconvert(),
                  nb::sig("def borrow(device: Device, array: object, /) -> Array"))
      .def_static(
          "empty",
          [](const Device& device, Type type, offset_t size, int tangents) {
            bytes_for(size, 1);
            return room_for_duals(Access::queue(device), type, size, tangents);
          },
          without_gil())
      .def("export", exported, nb::sig("def export(self, device_type: int, device_id: int, /) -> typing.Any"))
      .def_prop_ro("size", [](const Columns& columns) { return columns.value.size; })
      .def_prop_ro("type", [](const Columns& columns) { return columns.value.type; })
      .def_prop_ro("device", [](const Columns& columns) { return device_of(columns.value); })
      .def_prop_ro("is_contiguous", [](const Columns& columns) { return is_contiguous(columns.value); })
      .def("column", [](const Columns& columns, int index) { return Columns{column(columns, index)}; })
      .def("slice",
           [](const Columns& columns, offset_t first, offset_t count, offset_t stride) {
             return Columns{slice(columns.value, first, count, stride), columns.count, columns.pitch};
           })
      .def("entry",
           [](const Columns& columns, offset_t position) {
             return Columns{element(columns.value, position), columns.count, columns.pitch};
           })
      .def("copy_from", copy_columns, without_gil());
}

}  // namespace spargo::python
