// Formulas, as dual ones. Those with no tangents take the library's shorter ways for plain formulas.

#include "binding.hpp"

namespace spargo::python {
namespace {

DualTerm applied(Op op, const DualTerm& a, const DualTerm& b) {
  if (operation(op).gives == Gives::truth) return DualTerm(combine(op, a.value(), b ? b.value() : Term()));
  return dual_combine(op, a, b);
}

Columns reduced_to_scalar(const DualTerm& term, Reduction reduction) {
  const Type type = term.value()->type;
  if (is_complex(type) && (reduction == Reduction::min || reduction == Reduction::max))
    fail("complex values have no order");
  return term.count() > 0 ? dual_reduce(term, result_of(reduction, type), reduction)
                          : Columns{evaluate_scalar(term.value(), result_of(reduction, type), reduction)};
}

void write_into(const DualTerm& term, Columns target) {
  if (target.count == 0 && term.count() == 0) return assign(target.value, term.value(), false);
  dual_assign(target, term, false);
}

Columns in_new_memory(const DualTerm& term) {
  const Term& value = term.value();
  if (value->size == Node::uniform) return reduced_to_scalar(term, Reduction::none);
  Columns room = room_for_duals(*value->queue, value->type, value->size, term.count());
  write_into(term, room);
  return room;
}

}  // namespace

void bind_formulas(nb::module_& module) {
  nb::enum_<Op> ops(module, "Op");
  for (int k = 0; k < static_cast<int>(Op::choose); ++k) ops.value(operations[k].name, static_cast<Op>(k));
  nb::enum_<Reduction>(module, "Reduction")
      .value("sum", Reduction::sum)
      .value("mean", Reduction::mean)
      .value("min", Reduction::min)
      .value("max", Reduction::max)
      .value("norm1", Reduction::norm1)
      .value("norm2", Reduction::norm2)
      .value("norm_inf", Reduction::norm_inf);

  nb::class_<DualTerm>(module, "Term")
      .def(nb::init<const Columns&>())
      .def_static("integer", [](std::int64_t value) { return DualTerm(Term(value)); })
      .def_static("real", [](double value) { return DualTerm(Term(value)); })
      .def_static("complex", [](std::complex<double> value) { return DualTerm(Term(value)); })
      .def_prop_ro("type", [](const DualTerm& term) { return term.value()->type; })
      .def_prop_ro("size", [](const DualTerm& term) { return term.value()->size; })
      .def_prop_ro("parts", [](const DualTerm& term) { return term.value()->parts; })
      .def_prop_ro("has_product", [](const DualTerm& term) { return term.value()->has_leaf; })
      .def_prop_ro("device", [](const DualTerm& term) { return device_of(term.value()); })
      .def_prop_ro("tangents", &DualTerm::count)
      .def("unary", [](const DualTerm& a, Op op) { return applied(op, a, {}); })
      .def("binary", [](const DualTerm& a, Op op, const DualTerm& b) { return applied(op, a, b); })
      .def("where", [](const DualTerm& truth, const DualTerm& a,
                       const DualTerm& b) { return dual_where(truth.value(), a, b); })
      .def("convert", dual_convert)
      .def("reduce", reduced_to_scalar, without_gil())
      .def("store", in_new_memory, without_gil())
      .def("write", write_into, without_gil());
}

}  // namespace spargo::python
