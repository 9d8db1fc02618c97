// Curtis, Powell and Reid, 1974.

#include <spargo/jacobian.hpp>

#include "core/error.hpp"
#include "dual/node.hpp"
#include "kernels/launch.hpp"
#include "sparse/assembly.hpp"
#include "sparse/colouring.hpp"
#include "sparse/product.hpp"

namespace spargo::dialect {
template <class V>
struct JacobianKernels {
  SPARGO_KERNEL_FILE("dual/jacobian", V);
#include "dual/jacobian.kernel"
};
}  // namespace spargo::dialect

namespace spargo {
namespace detail {
namespace {

Array column_colours(const Structure& structure) {
  return as_array(first_fit_colours(*product_structure(*structure.transposed().structure, structure, 0)));
}

void check_result(const DualArray& f, offset_t rows, int count) {
  if (f.value.size != rows || f.count != count)
    fail("the function must leave f with length {} and {} tangents, and left {} and {}", rows, count,
         f.value.size, f.count);
}

void take_entries(const Structure& structure, const Array& colour, int first, const DualArray& f,
                  const Array& values) {
  with_type(values.type, [&]<class V>() {
    launch(structure.queue(), SPARGO_KERNEL(dialect::JacobianKernels<V>, take_entries), structure.rows(),
           arg<"rows">(structure.rows()), arg<"first">(first), arg<"count">(f.count),
           arg<"row_start">(structure.row_start()), arg<"column">(structure.column()), arg<"colour">(colour),
           arg<"f">(all_parts(f)), arg<"pitch">(f.pitch), arg<"value">(values));
  });
  for (int k = 0; k < f.count; ++k)
    if (const offset_t row = first_true(tangent_of(f, k)); row >= 0)
      fail(
          "row {} of the function (counting from 0) depends on an unknown that the pattern lacks in that row",
          row);
}

}  // namespace
}  // namespace detail

using detail::Access;

template <Value T>
Jacobian<T>::Jacobian(const Pattern& pattern, DualFunction<T> function, int most_tangents)
    : pattern_(pattern), function_(std::move(function)), most_tangents_(most_tangents) {
  if (!function_) detail::fail("a Jacobian needs a function");
  if (most_tangents < 1) detail::fail("most_tangents must be 1 or more, and is {}", most_tangents);
  colour_ =
      Access::make<Vector<std::int32_t>>(detail::column_colours(*Access::inner(pattern)->structure), false);
  if (colour_.size() > 0) colours_ = 1 + max(colour_).get();
}

template <Value T>
SparseMatrix<T> Jacobian<T>::at(const Vector<T>& u, Vector<T>& f) const {
  if (u.size() != pattern_.cols())
    detail::fail("u has length {}, and the pattern has {} columns", u.size(), pattern_.cols());
  const Device device = pattern_.device();
  const detail::Array values = detail::make_array(device, detail::type_of<T>, pattern_.entries());
  for (int first = 0;;) {
    const int count = std::min(most_tangents_, colours_ - first);
    DualVector<T> seeded(device, u.size(), count), result(device, pattern_.rows(), count);
    seeded.value() = u;
    for (int k = 0; k < count; ++k) seeded.tangent(k) = colour_ == first + k;
    function_(seeded, result);
    detail::check_result(Access::inner(result), pattern_.rows(), count);
    detail::take_entries(*Access::inner(pattern_)->structure, Access::inner(colour_), first,
                         Access::inner(result), values);
    if ((first += count) < colours_) continue;
    f = result.value();
    return detail::matrix_on<T>(pattern_, values);
  }
}

template <Value T>
Operator<T> jacobian_operator(std::type_identity_t<DualFunction<T>> function, const Vector<T>& u,
                              std::optional<std::int64_t> rows) {
  if (!function) detail::fail("a Jacobian needs a function");
  const auto product = [function = std::move(function), u](const Vector<T>& x, Vector<T>& y) {
    const detail::Array& out = Access::inner(y);
    DualVector<T> seeded(u, 1), result;
    Access::inner(result) = zero_duals(queue_of(out), out.type, extent_of(out), 1);
    seeded.tangent(0) = x;
    function(seeded, result);
    detail::check_result(Access::inner(result), y.size(), 1);
    y = result.tangent(0);
  };
  const detail::SplitPtr& split = Access::inner(u).split;
  return together(split, [&] {
    Operator<T> own(u.device(), rows.value_or(u.size()), u.size(), product);
    if (!split) return own;
    if (own.rows() != own.cols()) detail::fail("across ranks, a Jacobian's rows must be those of u");
    return Access::make<Operator<T>>(over_ranks(Access::inner(own), split, false));
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define SPARGO_INSTANTIATE(T) \
  template class Jacobian<T>; \
  template Operator<T> jacobian_operator<T>(DualFunction<T>, const Vector<T>&, std::optional<std::int64_t>);
// NOLINTEND(bugprone-macro-parentheses)
SPARGO_FOR_EACH_VALUE(SPARGO_INSTANTIATE)
#undef SPARGO_INSTANTIATE

}  // namespace spargo
