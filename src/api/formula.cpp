// A formula with no tangents takes the library's shorter ways for plain ones.

#include "api/formula.hpp"

#include "api/conversions.hpp"

namespace spargo::api {

using detail::DualTerm, detail::Term;

std::vector<std::pair<const char*, Op>> operations() {
  std::vector<std::pair<const char*, Op>> named;
  named.reserve(static_cast<int>(Op::choose));
  for (int k = 0; k < static_cast<int>(Op::choose); ++k)
    named.emplace_back(detail::operations[k].name, static_cast<Op>(k));
  return named;
}

Formula::Formula(const Array& array) : inner_(Access::inner(array)) {}
Formula Formula::integer(std::int64_t value) { return Formula(DualTerm(Term(value))); }
Formula Formula::real(double value) { return Formula(DualTerm(Term(value))); }
Formula Formula::complex(std::complex<double> value) { return Formula(DualTerm(Term(value))); }

Type Formula::type() const { return inner_.value()->type; }
std::int64_t Formula::size() const { return inner_.value()->size; }
Device Formula::device() const { return device_of(inner_.value()); }
int Formula::parts() const { return inner_.value()->parts; }
bool Formula::has_product() const { return inner_.value()->has_leaf; }

Formula Formula::unary(Op op) const { return binary(op, Formula(DualTerm())); }

Formula Formula::binary(Op op, const Formula& other) const {
  if (operation(op).gives != detail::Gives::truth) return Formula(dual_combine(op, inner_, other.inner_));
  return Formula(DualTerm(combine(op, inner_.value(), other.inner_ ? other.inner_.value() : Term())));
}

Formula Formula::where(const Formula& if_true, const Formula& if_false) const {
  return Formula(dual_where(inner_.value(), if_true.inner_, if_false.inner_));
}

Formula Formula::convert(Type type) const { return Formula(dual_convert(inner_, type)); }

Array Formula::reduce(Reduction reduction) const {
  if (is_complex(type()) && (reduction == Reduction::min || reduction == Reduction::max))
    fail("complex values have no order");
  const Type result = result_of(reduction, type());
  if (tangents() > 0) return as_handle(dual_reduce(inner_, result, reduction));
  return as_handle(evaluate_scalar(inner_.value(), result, reduction));
}

Array Formula::store() const {
  if (size() == detail::Node::uniform) return reduce(Reduction::none);
  Array result = as_handle(allocate_duals(*inner_.value()->queue, type(), size(), tangents()));
  write(result);
  return result;
}

void Formula::write(const Array& target) const {
  detail::DualArray parts = Access::inner(target);
  if (parts.count == 0 && tangents() == 0) return assign(parts.value, inner_.value(), false);
  dual_assign(parts, inner_, false);
}

}  // namespace spargo::api
