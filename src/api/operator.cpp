#include "api/operator.hpp"

#include <spargo/dual_matrix.hpp>
#include <spargo/io.hpp>

#include "api/conversions.hpp"
#include "io/formats.hpp"

namespace spargo::api {

detail::MatrixPtr matrix_in(const Operator& op) {
  auto matrix = std::dynamic_pointer_cast<const detail::Matrix>(Access::inner(op));
  if (!matrix) fail("this needs a sparse matrix, and the operator has no stored entries");
  return matrix;
}

Operator Operator::from_functions(const Device& device, Type type, std::int64_t size, const Function& plain,
                                  const Function& adjoint) {
  return with_value_type(type, [&]<class T>() {
    const auto on_vectors = [](const Function& function) -> typename spargo::Operator<T>::Function {
      if (!function) return nullptr;
      return [function](const Vector<T>& x, Vector<T>& y) {
        function(as_handle(Access::inner(x)), as_handle(Access::inner(y)));
      };
    };
    const spargo::Operator<T> op(device, size, size, on_vectors(plain), nullptr, on_vectors(adjoint));
    return as_handle(Access::inner(op));
  });
}

Operator Operator::read(const std::string& source) {
  return as_handle(detail::load_problem(source, {}).matrix);
}

std::int64_t Operator::rows() const { return inner_->rows(); }
std::int64_t Operator::cols() const { return inner_->cols(); }
Type Operator::type() const { return inner_->type(); }
Device Operator::device() const { return Access::make<Device>(inner_->queue()); }

void Operator::apply(const Array& given, const Array& result, Mode mode) const {
  const Array x = staged(inner_->queue(), given, Use::read);
  const Array y = staged(inner_->queue(), result, Use::write);
  if (x.type() == type() && x.columns() > 1) {
    inner_->apply_many(mode, checked_columns(*inner_, mode, block_in(x), block_in(y)), block_in(y));
  } else {
    for (int j = 0; j < x.columns(); ++j) {
      std::vector<detail::Array> in = parts_in(type(), x, j), out = parts_in(type(), y, j);
      for (std::size_t part = 0; part < in.size(); ++part)
        apply_now(*inner_, mode, in[part], out[part], true);
    }
  }
  result.copy_from(y);
}

Formula Operator::times(const Formula& x) const {
  const detail::MatrixPtr matrix = matrix_in(*this);
  const detail::DualTerm& input = Access::inner(x);
  if (x.tangents() > 0) return Access::make<Formula>(dual_product(matrix, {matrix->values()}, input));
  return Access::make<Formula>(detail::DualTerm(detail::product(matrix, input.value())));
}

std::tuple<Array, Array, Array> Operator::csr() const {
  const detail::MatrixPtr matrix = matrix_in(*this);
  const detail::Structure& structure = *matrix->structure();
  return {as_handle(as_array(structure.row_start())), as_handle(as_array(structure.column())),
          as_handle(matrix->values())};
}

void Operator::write(const std::string& path) const {
  with_value_type(type(),
                  [&]<class T>() { write_matrix(path, Access::make<SparseMatrix<T>>(matrix_in(*this))); });
}

Operator Operator::with_values_of(const Operator& other) const {
  const detail::MatrixPtr matrix = on_structure_of(*matrix_in(*this), matrix_in(other));
  if (!matrix)
    fail(
        "update needs a matrix with the solver's own pattern, or a part of it; make a new solver for "
        "another");
  return as_handle(matrix);
}

Operator Operator::inverse_of_triangle(Triangle triangle, Diagonal diagonal) const {
  return with_value_type(type(), [&]<class T>() {
    const spargo::Operator<T> inverse =
        TriangularSolver<T>(Access::make<SparseMatrix<T>>(matrix_in(*this)), triangle, diagonal);
    return as_handle(Access::inner(inverse));
  });
}

}  // namespace spargo::api
