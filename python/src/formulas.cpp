#include "api/formula.hpp"
#include "binding.hpp"

namespace spargo::python {

void bind_formulas(nb::module_& module) {
  using api::Formula, api::Reduction;
  nb::enum_<api::Op> ops(module, "Op");
  for (const auto& [name, op] : api::operations()) ops.value(name, op);
  nb::enum_<Reduction>(module, "Reduction")
      .value("sum", Reduction::sum)
      .value("mean", Reduction::mean)
      .value("min", Reduction::min)
      .value("max", Reduction::max)
      .value("norm1", Reduction::norm1)
      .value("norm2", Reduction::norm2)
      .value("norm_inf", Reduction::norm_inf);

  nb::class_<Formula>(module, "Term")
      .def(nb::init<const api::Array&>())
      .def_static("integer", &Formula::integer)
      .def_static("real", &Formula::real)
      .def_static("complex", &Formula::complex)
      .def_prop_ro("type", &Formula::type)
      .def_prop_ro("size", &Formula::size)
      .def_prop_ro("parts", &Formula::parts)
      .def_prop_ro("has_product", &Formula::has_product)
      .def_prop_ro("device", &Formula::device)
      .def_prop_ro("tangents", &Formula::tangents)
      .def("unary", &Formula::unary)
      .def("binary", &Formula::binary)
      .def("where", &Formula::where)
      .def("convert", &Formula::convert)
      .def("reduce", &Formula::reduce, without_gil())
      .def("store", &Formula::store, without_gil())
      .def("write", &Formula::write, without_gil());
}

}  // namespace spargo::python
