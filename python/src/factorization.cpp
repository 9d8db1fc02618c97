#include "api/factorization.hpp"

#include "options.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>

namespace spargo::python {
namespace {

using api::Factorization;
using Permutation = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

Factorization factor(const api::Operator& matrix, const OptionDict& given,
                     const std::optional<Permutation>& permutation, const nb::object& progress) {
  DirectOptions options = api::options_from(named_options_in(given)).direct;
  if (permutation) options.permutation.assign(permutation->data(), permutation->data() + permutation->size());
  options.progress = [kept = progress.is_none() ? nullptr : shared(progress)](double share) {
    check_signals();
    if (kept) with_gil([&] { (*kept)(share); });
  };
  const ReleasedGil released;
  return {matrix, options};
}

api::ExactSolver exact_solver(const api::Operator& matrix, std::int64_t columns) {
  return {matrix, columns, {.progress = [](const Progress&) { check_signals(); }}};
}

auto incomplete_factors(const api::Operator& matrix, const OptionDict& given) {
  const Options options = api::options_from(named_options_in(given));
  const ReleasedGil released;
  return api::threshold_factors(matrix, options);
}

}  // namespace

void bind_factorization(nb::module_& module) {
  const auto solve = [](const Factorization& factors, const api::Array& b, const api::Array& x, Mode mode,
                        bool refines) { factors.solve(b, x, mode, refines ? Refine::yes : Refine::no); };
  const auto solve_half = [](const Factorization& factors, bool is_lower, const api::Array& b,
                             const api::Array& x) {
    factors.solve_half(is_lower ? Triangle::lower : Triangle::upper, b, x);
  };
  const auto inertia = [](const Factorization& factors) {
    const Inertia counts = factors.inertia();
    return std::tuple(counts.positive, counts.negative, counts.zero);
  };
  nb::class_<Factorization>(module, "Factorization")
      .def_static("make", factor, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(),
                  nb::sig("def make(matrix: Operator, options: dict[str, typing.Any], permutation: "
                          "typing.Any, progress: object, /) -> Factorization"))
      .def("refactored", &Factorization::refactored, without_gil())
      .def("solve", solve, without_gil())
      .def("solve_half", solve_half, without_gil())
      .def_prop_ro("device", &Factorization::device)
      .def_prop_ro("kind", &Factorization::kind)
      .def_prop_ro("ordering", &Factorization::ordering)
      .def_prop_ro("entries", &Factorization::entries)
      .def_prop_ro("zero_pivots", &Factorization::zero_pivots)
      .def_prop_ro("perturbed_pivots", &Factorization::perturbed_pivots)
      .def("slogdet", &Factorization::slogdet, without_gil())
      .def("is_exactly_singular", &Factorization::is_exactly_singular, without_gil())
      .def("inertia", inertia, without_gil())
      .def("condition", &Factorization::condition, without_gil())
      .def("selected_inverse", &Factorization::selected_inverse, without_gil())
      .def("matrices", &Factorization::matrices, without_gil())
      .def("order", &Factorization::order, without_gil())
      .def("inverse", &Factorization::inverse);

  nb::class_<api::ExactSolver>(module, "ExactSolver")
      .def_static("make", exact_solver, without_gil())
      .def("solve", &api::ExactSolver::solve, without_gil());
  module.def("threshold_factors", incomplete_factors);
}

}  // namespace spargo::python
