// Patterns, and the operators on them: matrices, triangles and Python functions.

#include "binding.hpp"
#include "dual/derivative.hpp"
#include "io/formats.hpp"
#include "solver/direct.hpp"
#include "sparse/assembly.hpp"
#include "vector/indices.hpp"

#include <nanobind/stl/tuple.h>

namespace spargo::python {
namespace {

template <class Body>
AnyOperator with_value_type(Type type, const Body& body) {
  switch (type) {
    case Type::f32: return body.template operator()<float>();
    case Type::f64: return body.template operator()<double>();
    case Type::c32: return body.template operator()<std::complex<float>>();
    default: return body.template operator()<std::complex<double>>();
  }
}

/// The array has 32- or 64-bit signed integers.
Indices indices_in(const Columns& given) {
  const Array& array = given.value;
  if (queue_of(array)->context().is_host()) {
    const std::byte* first = host_address(array);
    const auto size = static_cast<std::size_t>(array.size);
    if (array.type == Type::i32) return std::span(reinterpret_cast<const std::int32_t*>(first), size);
    return std::span(reinterpret_cast<const std::int64_t*>(first), size);
  }
  if (array.type == Type::i32) return Access::make<Expression<std::int32_t>>(array);
  return Access::make<Expression<std::int64_t>>(array);
}

/// `first` and `second` are those of SciPy: indptr and indices, or row and col.
Pattern pattern_from(const Device& device, std::string_view format, offset_t rows, offset_t cols,
                     const Columns& first, const Columns& second) {
  if (format == "csr") return Pattern::from_csr(device, rows, cols, indices_in(first), indices_in(second));
  if (format == "coo") return Pattern::from_coo(device, rows, cols, indices_in(first), indices_in(second));
  check_shape(rows, cols);
  const offset_t entries = second.value.size;
  const auto columns =
      rows_of_entries(checked_offsets(Access::queue(device), indices_in(first), cols, entries), entries);
  return Pattern::from_coo(device, rows, cols, indices_in(second),
                           Access::make<Expression<index_t>>(as_array(columns)));
}

AnyOperator matrix_with(const Pattern& pattern, const Columns& values) {
  const Assembly& assembly = *Access::inner(pattern);
  check_value_count(assembly.given, values.value.size);
  const Array given = make_array(assembly.structure->queue(), values.value.type, assembly.given);
  transfer(given, values.value);
  return {std::make_shared<Matrix>(assembly.structure, assembled_values(assembly, given))};
}

/// Summed over the columns.
void gradient_into(const Pattern& pattern, const Columns& lambda, const Columns& x, const Columns& result) {
  const Assembly& assembly = *Access::inner(pattern);
  const QueuePtr& queue = assembly.structure->queue();
  const Columns left = staged(queue, lambda, true), right = staged(queue, x, true);
  const Array sum = make_array(queue, result.value.type, assembly.structure->entries());
  for (int j = 0; j <= x.count; ++j) {
    const Term part = convert(gradient_on(*assembly.structure, column(left, j), column(right, j)), sum.type);
    evaluate(sum, j == 0 ? part : sum + part);
  }
  transfer(result.value, in_given_order(assembly, sum));
}

/// The row and the column of each entry, in the caller's order.
std::vector<Columns> positions_in(const Pattern& pattern) {
  const Assembly& assembly = *Access::inner(pattern);
  const Structure& structure = *assembly.structure;
  return {{in_given_order(assembly, as_array(rows_of_entries(structure.row_start(), structure.entries())))},
          {in_given_order(assembly, as_array(structure.column()))}};
}

MatrixPtr matrix_in(const AnyOperator& op) {
  auto matrix = std::dynamic_pointer_cast<const Matrix>(op.inner);
  if (!matrix) fail("this needs a sparse matrix, and the operator has no stored entries");
  return matrix;
}

std::tuple<Columns, Columns, Columns> csr_of(const AnyOperator& op) {
  const MatrixPtr matrix = matrix_in(op);
  return {{as_array(matrix->structure()->row_start())},
          {as_array(matrix->structure()->column())},
          {matrix->values()}};
}

AnyOperator with_values_of(const AnyOperator& old, const AnyOperator& next) {
  const MatrixPtr matrix = on_structure_of(*matrix_in(old), matrix_in(next));
  if (!matrix)
    fail(
        "update needs a matrix with the solver's own pattern, or a part of it; make a new solver for "
        "another");
  return {matrix};
}

AnyOperator magnitudes_of(const AnyOperator& op) {
  const MatrixPtr matrix = matrix_in(op);
  const Array sizes = evaluated(matrix->queue(), convert(abs(matrix->values()), real_of(matrix->type())));
  return {std::make_shared<Matrix>(matrix->structure(), sizes)};
}

AnyOperator inverse_of_triangle(const AnyOperator& op, bool lower, bool unit) {
  return with_value_type(op.inner->type(), [&]<class T>() {
    const TriangularSolver<T> solver(Access::make<SparseMatrix<T>>(matrix_in(op)),
                                     lower ? Triangle::lower : Triangle::upper,
                                     unit ? Diagonal::unit : Diagonal::stored);
    const Operator<T> inverse = solver;
    return AnyOperator{Access::inner(inverse)};
  });
}

/// Each function is called with x and y as Arrays.
AnyOperator from_functions(const Device& device, Type type, offset_t size, const nb::object& plain,
                           const nb::object& adjoint) {
  return with_value_type(type, [&]<class T>() {
    const auto calling = [](const nb::object& function) -> typename Operator<T>::Function {
      if (function.is_none()) return nullptr;
      return [kept = shared(function)](const Vector<T>& x, Vector<T>& y) {
        with_gil([&] { (*kept)(Columns{Access::inner(x)}, Columns{Access::inner(y)}); });
      };
    };
    const Operator<T> op(device, size, size, calling(plain), nullptr, calling(adjoint));
    return AnyOperator{Access::inner(op)};
  });
}

void apply_to_columns(const AnyOperator& any, const Columns& given, const Columns& result, Mode mode) {
  const LinearOperator& op = *any.inner;
  const Columns x = staged(op.queue(), given, true), y = staged(op.queue(), result, false);
  if (x.value.type == op.type() && x.count > 0) {
    op.apply_many(mode, checked_columns(op, mode, block_of(x), block_of(y)), block_of(y));
  } else {
    for (int j = 0; j <= x.count; ++j) {
      std::vector<Array> in = parts_in(op.type(), x, j), out = parts_in(op.type(), y, j);
      for (std::size_t part = 0; part < in.size(); ++part) apply_now(op, mode, in[part], out[part], true);
    }
  }
  copy_columns(result, y);
}

}  // namespace

void bind_operators(nb::module_& module) {
  nb::enum_<Mode>(module, "Mode")
      .value("plain", Mode::plain)
      .value("transposed", Mode::transposed)
      .value("adjoint", Mode::adjoint);

  nb::class_<AnyOperator>(module, "Operator")
      .def_static("from_functions", from_functions, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
                  nb::arg().none())
      .def_static("read",
                  [](const nb::bytes& path) {
                    const std::string source(path.c_str(), path.size());
                    const ReleasedGil released;
                    return AnyOperator{load_problem(source, {}).matrix};
                  })
      .def_prop_ro("shape",
                   [](const AnyOperator& op) { return std::tuple(op.inner->rows(), op.inner->cols()); })
      .def_prop_ro("type", [](const AnyOperator& op) { return op.inner->type(); })
      .def_prop_ro("device", [](const AnyOperator& op) { return Access::make<Device>(op.inner->queue()); })
      .def("apply", apply_to_columns, without_gil())
      .def("csr", csr_of)
      .def("magnitudes", magnitudes_of, without_gil())
      .def(
          "direct_work", [](const AnyOperator& op) { return direct_work(*matrix_in(op)); }, without_gil())
      .def("with_values_of", with_values_of, without_gil())
      .def("triangle", inverse_of_triangle, without_gil())
      .def("times", [](const AnyOperator& op, const DualTerm& x) {
        const MatrixPtr matrix = matrix_in(op);
        return x.count() > 0 ? dual_product(matrix, {matrix->values()}, x)
                             : DualTerm(product(matrix, x.value()));
      });

  nb::class_<Pattern>(module, "Pattern")
      .def_static("make", pattern_from, without_gil())
      .def_prop_ro("given_entries", &Pattern::given_entries)
      .def_prop_ro("entries", &Pattern::entries)
      .def_prop_ro("is_in_csr_order", [](const Pattern& pattern) { return !Access::inner(pattern)->order; })
      .def("positions", positions_in, without_gil())
      .def("matrix", matrix_with, without_gil())
      .def("gradient", gradient_into, without_gil());
}

}  // namespace spargo::python
