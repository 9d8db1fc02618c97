#include "api/batch.hpp"

#include "binding.hpp"

namespace spargo::python {
namespace {

api::Batch make_batch(const Pattern& pattern, const api::Operator& matrix, std::string_view method,
                      std::string_view precond, std::optional<double> rtol, double atol,
                      std::optional<std::int64_t> max_iters) {
  return {pattern, matrix, {parse_method(method), parse_precond(precond), rtol, atol, max_iters}};
}

template <class T>
nb::bytes bytes_of(const std::vector<T>& items) {
  return nb::bytes(items.data(), items.size() * sizeof(T));
}

}  // namespace

void bind_batch(nb::module_& module) {
  static_assert(sizeof(Reason) == sizeof(std::int32_t));
  module.def("name_of_reason", [](int reason) { return to_string(static_cast<Reason>(reason)); });

  nb::class_<BatchReports>(module, "BatchReports")
      .def_prop_ro("reason", [](const BatchReports& reports) { return bytes_of(reports.reason); })
      .def_prop_ro("iterations", [](const BatchReports& reports) { return bytes_of(reports.iterations); })
      .def_prop_ro("relative_residual",
                   [](const BatchReports& reports) { return bytes_of(reports.relative_residual); })
      .def_prop_ro("method", [](const BatchReports& reports) { return to_string(reports.method); })
      .def_prop_ro("precond", [](const BatchReports& reports) { return to_string(reports.precond); })
      .def_ro("solved_alone", &BatchReports::solved_alone);

  nb::class_<api::Batch>(module, "Batch")
      .def_static("make", make_batch, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
                  nb::arg().none(), without_gil())
      .def("updated", &api::Batch::updated, without_gil())
      .def("solve", &api::Batch::solve, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
           without_gil())
      .def("gradient", &api::Batch::gradient, without_gil());
}

}  // namespace spargo::python
