// Patterns, and the operators on them: matrices, triangles and Python functions.

#include "api/pattern.hpp"
#include "binding.hpp"

namespace spargo::python {
namespace {

api::Operator::Function calling(const nb::object& function) {
  if (function.is_none()) return nullptr;
  return [kept = shared(function)](const api::Array& x, const api::Array& y) {
    with_gil([&] { (*kept)(api::Array(x), api::Array(y)); });
  };
}

api::Operator from_functions(const Device& device, api::Type type, std::int64_t size, const nb::object& plain,
                             const nb::object& adjoint) {
  return api::Operator::from_functions(device, type, size, calling(plain), calling(adjoint));
}

api::Operator read_matrix_file(const nb::bytes& path) {
  const std::string source(path.c_str(), path.size());
  const ReleasedGil released;
  return api::Operator::read(source);
}

api::Operator inverse_of_triangle(const api::Operator& matrix, bool lower, bool unit) {
  return matrix.inverse_of_triangle(lower ? Triangle::lower : Triangle::upper,
                                    unit ? Diagonal::unit : Diagonal::stored);
}

}  // namespace

void bind_operators(nb::module_& module) {
  using api::Operator;
  nb::enum_<Mode>(module, "Mode")
      .value("plain", Mode::plain)
      .value("transposed", Mode::transposed)
      .value("adjoint", Mode::adjoint);

  nb::class_<Operator>(module, "Operator")
      .def_static("from_functions", from_functions, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
                  nb::arg().none())
      .def_static("read", read_matrix_file)
      .def_prop_ro("shape", [](const Operator& op) { return std::tuple(op.rows(), op.cols()); })
      .def_prop_ro("type", &Operator::type)
      .def_prop_ro("device", &Operator::device)
      .def("apply", &Operator::apply, without_gil())
      .def("csr", &Operator::csr)
      .def("with_values_of", &Operator::with_values_of, without_gil())
      .def("triangle", inverse_of_triangle, without_gil())
      .def("times", &Operator::times);

  nb::class_<Pattern>(module, "Pattern")
      .def_static("make", api::make_pattern, without_gil())
      .def_prop_ro("given_entries", &Pattern::given_entries)
      .def_prop_ro("entries", &Pattern::entries)
      .def_prop_ro("is_in_csr_order", api::is_in_csr_order)
      .def("positions", api::positions_of, without_gil())
      .def("matrix", api::matrix_on, without_gil())
      .def("renumbered_inside", api::renumbered_inside, without_gil())
      .def("slopes", api::slopes_of_log_determinant, without_gil())
      .def("gradient", api::gradient_for_values, without_gil());
}

}  // namespace spargo::python
