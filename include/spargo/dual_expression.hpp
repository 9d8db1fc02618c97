#pragma once

// Formulas on dual vectors. Plain vectors, Scalars and numbers are constants in them, and a dual number from
// the host stands for every entry.

#include <spargo/detail/dual_term.hpp>
#include <spargo/dual.hpp>
#include <spargo/reduction.hpp>

namespace spargo {

/// It is evaluated, with its tangents, when it is assigned or reduced.
template <Value T>
class DualExpression {
 public:
  using value_type = T;
  using dual_operand = void;

  DualExpression(const DualExpression&) = default;
  DualExpression& operator=(const DualExpression&) & = default;

  Expression<T> value() const { return detail::Access::make<Expression<T>>(inner_.value()); }
  int tangents() const { return inner_.count(); }

 private:
  friend struct detail::Access;
  explicit DualExpression(detail::DualTerm term) : inner_(std::move(term)) {}
  detail::DualTerm inner_;
};

namespace detail {

template <class X>
concept DualOperand = requires {
  typename X::dual_operand;
};
template <class X>
concept HostDual = forward::DualNumber<X> && Number<typename X::value_type>;
template <class X>
concept AnyDual = DualOperand<X> || HostDual<X>;

/// What is left of an operand without its tangents.
template <class X>
struct WithoutTangents {
  using type = X;
};
template <DualOperand X>
struct WithoutTangents<X> {
  using type = Expression<typename X::value_type>;
};
template <HostDual X>
struct WithoutTangents<X> {
  using type = typename X::value_type;
};
template <class X>
using PlainOf = typename WithoutTangents<X>::type;

// Variables, since g++ 12 can misjudge a concept whose arguments are such aliases.
template <Op op, class A, class B>
inline constexpr bool takes_values = Takes<op, PlainOf<A>, PlainOf<B>>;
template <class X, class T>
inline constexpr bool value_is_assignable = AssignableTo<PlainOf<X>, T>;

template <Op op, class A, class B = A>
concept DualTakes = (AnyDual<A> || AnyDual<B>)&&takes_values<op, A, B>;
template <Op op, class A, class B = A>
using DualResult = DualExpression<typename Result<op, PlainOf<A>, PlainOf<B>>::value_type>;
template <class X, class T>
concept DualAssignableTo = value_is_assignable<X, T>;

template <class X>
DualTerm dual_term_of(const X& x) {
  if constexpr (DualOperand<X>) {
    return DualTerm(Access::inner(x));
  } else if constexpr (HostDual<X>) {
    std::vector<Term> tangents(x.tangents());
    for (int k = 0; k < x.tangents(); ++k) tangents[k] = x.tangent(k);
    return DualTerm(x.value(), std::move(tangents));
  } else {
    return DualTerm(term_of(x));
  }
}

/// What a DualScalar, a DualVector and its views can all do.
template <class Self, class T>
class DualBase {
 public:
  using value_type = T;
  using dual_operand = void;

  int tangents() const { return inner_.count; }
  Device device() const { return device_of(inner_.value); }

  template <DualAssignableTo<T> X>
  Self& operator+=(const X& x) {
    return self() = self() + x;
  }
  template <DualAssignableTo<T> X>
  Self& operator-=(const X& x) {
    return self() = self() - x;
  }
  template <DualAssignableTo<T> X>
  Self& operator*=(const X& x) {
    return self() = self() * x;
  }
  template <DualAssignableTo<T> X>
  Self& operator/=(const X& x) {
    return self() = self() / x;
  }

 protected:
  friend struct Access;
  explicit DualBase(DualArray array = {{.memory = nullptr, .type = type_of<T>}}) : inner_(std::move(array)) {}
  Self& self() { return static_cast<Self&>(*this); }

  DualArray inner_;
};

}  // namespace detail

/// One dual number on a device, as reductions give.
template <Value T>
class DualScalar : public detail::DualBase<DualScalar<T>, T> {
  using Base = detail::DualBase<DualScalar<T>, T>;

 public:
  /// Zero.
  DualScalar(const Device& device, int tangents)
      : Base(detail::make_dual_array(device, detail::type_of<T>, 1, tangents, true)) {}
  /// From a formula on scalars.
  template <detail::DualOperand X>
  requires detail::DualAssignableTo<X, T> DualScalar(const X& x)
      : DualScalar(detail::dual_term_of(x), detail::Reduction::none) {}
  DualScalar(const DualScalar& other) : DualScalar(detail::dual_term_of(other), detail::Reduction::none) {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): the right side is read first.
  DualScalar& operator=(const DualScalar& other) { return operator=<DualScalar>(other); }

  template <detail::DualAssignableTo<T> X>
  DualScalar& operator=(const X& x) {
    detail::dual_assign(this->inner_, detail::dual_term_of(x), false);
    return *this;
  }

  Expression<T> value() const { return detail::Access::make<Expression<T>>(this->inner_.value); }
  Expression<T> tangent(int k) const {
    return detail::Access::make<Expression<T>>(tangent_of(this->inner_, k));
  }

  /// It waits.
  DynamicDual<T> get() const {
    std::vector<T> parts(1 + this->tangents());
    detail::download(all_parts(this->inner_), parts.data(), std::ssize(parts));
    return DualRef<T>(parts.data(), this->tangents());
  }

 private:
  friend struct detail::Access;
  DualScalar(const detail::DualTerm& term, detail::Reduction reduction)
      : Base(dual_reduce(term, detail::type_of<T>, reduction)) {}
};

// The functions are those of plain formulas, with the slopes of dual.hpp.
// NOLINTBEGIN(bugprone-macro-parentheses): these make declarations.
#define SPARGO_UNARY(name, op)                                          \
  template <class X>                                                    \
  requires detail::DualTakes<detail::Op::op, X>                         \
  auto name(const X& x) {                                               \
    return detail::Access::make<detail::DualResult<detail::Op::op, X>>( \
        dual_combine(detail::Op::op, detail::dual_term_of(x)));         \
  }
#define SPARGO_BINARY(name, op)                                                          \
  template <class A, class B>                                                            \
  requires detail::DualTakes<detail::Op::op, A, B>                                       \
  auto name(const A& a, const B& b) {                                                    \
    return detail::Access::make<detail::DualResult<detail::Op::op, A, B>>(               \
        dual_combine(detail::Op::op, detail::dual_term_of(a), detail::dual_term_of(b))); \
  }
#define SPARGO_COMPARISON(name, op)                                                                 \
  template <class A, class B>                                                                       \
  requires detail::DualTakes<detail::Op::op, A, B>                                                  \
  auto name(const A& a, const B& b) {                                                               \
    return detail::Access::make<Expression<std::int32_t>>(                                          \
        combine(detail::Op::op, detail::dual_term_of(a).value(), detail::dual_term_of(b).value())); \
  }
#define SPARGO_REDUCTION(name, kind, condition)                                                        \
  template <detail::DualOperand X>                                                                     \
  requires(condition) auto name(const X& x) {                                                          \
    using Result =                                                                                     \
        DualScalar<typename detail::Reduced<detail::Reduction::kind, detail::PlainOf<X>>::value_type>; \
    return detail::Access::make<Result>(detail::dual_term_of(x), detail::Reduction::kind);             \
  }
// NOLINTEND(bugprone-macro-parentheses)

// The comparisons look at the values alone, and give a plain formula.
SPARGO_FOR_EACH_FUNCTION(SPARGO_UNARY, SPARGO_BINARY, SPARGO_COMPARISON)

// An extreme has the tangents of the first entry that reaches it.
SPARGO_REDUCTION(sum, sum, true)
SPARGO_REDUCTION(mean, mean, true)
SPARGO_REDUCTION(norm1, norm1, true)
SPARGO_REDUCTION(norm2, norm2, true)
SPARGO_REDUCTION(norm_inf, norm_inf, true)
SPARGO_REDUCTION(squared_norm, squared_norm, true)
SPARGO_REDUCTION(min, min, !detail::is_complex_v<typename X::value_type>)
SPARGO_REDUCTION(max, max, !detail::is_complex_v<typename X::value_type>)

#undef SPARGO_REDUCTION
#undef SPARGO_COMPARISON
#undef SPARGO_BINARY
#undef SPARGO_UNARY

template <class A, class B>
requires detail::DualTakes<detail::Op::mul, A, B>
auto dot(const A& a, const B& b) {
  if constexpr (detail::is_complex(detail::common_type<detail::PlainOf<A>>)) {
    return sum(conj(a) * b);
  } else {
    return sum(a * b);
  }
}

// For two operands of one type, so that std::min and std::max are not preferred where they are visible.
template <detail::DualOperand X>
auto min(const X& a, const X& b) {
  return min<X, X>(a, b);
}

template <detail::DualOperand X>
auto max(const X& a, const X& b) {
  return max<X, X>(a, b);
}

template <detail::DualOperand X>
auto operator+(const X& x) {
  return detail::Access::make<DualExpression<typename X::value_type>>(detail::dual_term_of(x));
}

template <detail::OperandOrNumber Condition, class A, class B>
requires(detail::DualTakes<detail::Op::choose, A, B> ||
         (detail::Operand<Condition> && detail::forward::Pair<A, B>)) auto where(const Condition& condition,
                                                                                 const A& a, const B& b) {
  return detail::Access::make<detail::DualResult<detail::Op::choose, A, B>>(
      dual_where(detail::term_of(condition), detail::dual_term_of(a), detail::dual_term_of(b)));
}

template <Value T, detail::DualOperand X>
DualExpression<T> cast(const X& x) {
  return detail::Access::make<DualExpression<T>>(dual_convert(detail::dual_term_of(x), detail::type_of<T>));
}

}  // namespace spargo
