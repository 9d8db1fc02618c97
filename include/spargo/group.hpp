#pragma once

#include <spargo/vector.hpp>

namespace spargo {
namespace detail {

class Program;

struct Assignment {
  Array& target;
  bool may_resize;
  Term value;
};

void sum_each(const Array& results, const std::vector<Term>& values);

template <class Target, class X>
Assignment assignment(Target& target, const X& value) {
  static_assert(AssignableTo<X, typename Target::value_type>, "a real target cannot take this value");
  if constexpr (Writable<Target>) {
    return {array_of(target), !Access::is_view(vector_of(target)), term_of(value)};
  } else {
    static_assert(ScalarOperand<Target>, "the target must be a Vector, a view or a Scalar, and not const");
    return {Access::inner(target), false, term_of(value)};
  }
}

}  // namespace detail

/// Statements that run later, in the order given, and share a pass over memory wherever that leaves their
/// meaning unchanged. They run on the first target's stream.
///
///     Group step;
///     step.assign(r, r - alpha * q).dot(rr, r, r);
///     step.run();  // One kernel.
class Group {
 public:
  Group();
  ~Group();
  Group(Group&&) noexcept;
  Group& operator=(Group&&) noexcept;

  /// target = value, for a Vector, a view or a Scalar.
  template <class Target, class X>
  Group& assign(Target&& target, const X& value) {
    return add({detail::assignment(target, value)});
  }
  /// Two at once: both right sides are read before either target is written.
  template <class First, class A, class Second, class B>
  Group& assign(First&& first, const A& a, Second&& second, const B& b) {
    return add({detail::assignment(first, a), detail::assignment(second, b)});
  }

  // As the functions of the same names, into a Scalar of the type that they give.
  template <detail::Operand A, detail::Operand B>
  Group& dot(detail::Reduced<detail::Reduction::sum, A, B>& result, const A& a, const B& b) {
    return add(detail::Access::inner(result), detail::dot_term(detail::term_of(a), detail::term_of(b)),
               detail::Reduction::sum);
  }
#define SPARGO_REDUCTION(name, kind, Takes)                                                 \
  template <detail::Takes X>                                                                \
  Group& name(detail::Reduced<detail::Reduction::kind, X>& result, const X& x) {            \
    return add(detail::Access::inner(result), detail::term_of(x), detail::Reduction::kind); \
  }
  SPARGO_REDUCTION(sum, sum, Operand)
  SPARGO_REDUCTION(mean, mean, Operand)
  SPARGO_REDUCTION(min, min, OrderedOperand)
  SPARGO_REDUCTION(max, max, OrderedOperand)
  SPARGO_REDUCTION(argmax_abs, argmax, Operand)
  SPARGO_REDUCTION(norm1, norm1, Operand)
  SPARGO_REDUCTION(norm2, norm2, Operand)
  SPARGO_REDUCTION(norm_inf, norm_inf, Operand)
  SPARGO_REDUCTION(squared_norm, squared_norm, Operand)
  SPARGO_REDUCTION(all_zero, all_zero, Operand)
#undef SPARGO_REDUCTION

  /// It may run many times, but takes no more statements once it has run. Each run reads and writes the
  /// memory that its vectors and Scalars had when they were given, so std::swap or resize parts a vector from
  /// it. Host numbers, sparse matrices, and reductions that are written inside a formula keep their first
  /// values.
  void run();

 private:
  Group& add(std::initializer_list<detail::Assignment> assignments);
  Group& add(const detail::Array& result, detail::Term value, detail::Reduction reduction);
  detail::Program& program_for(const detail::Array& target);

  std::unique_ptr<detail::Program> program_;
};

/// Exchanges the entries of two vectors or views, in one pass.
template <detail::Writable X, detail::Writable Y>
void swap_entries(X&& x, Y&& y) {
  Group().assign(x.range(0, x.size()), y, y.range(0, y.size()), x).run();
}

/// The plane rotation (x, y) = (c x + s y, c y − conj(s) x), in one pass. c and s are numbers or Scalars.
template <detail::Writable X, detail::Writable Y, class C, class S>
void rotate_plane(X&& x, Y&& y, const C& c, const S& s) {
  if constexpr (detail::is_complex(detail::common_type<S>)) {
    Group().assign(x, c * x + s * y, y, c * y - conj(s) * x).run();
  } else {
    Group().assign(x, c * x + s * y, y, c * y - s * x).run();
  }
}

/// dot(others[k], x) for each k, from any range of vectors or views. A pass takes 12 of them, or 6 in complex
/// double; for the columns of a DenseMatrix V, V.adjoint() * x takes any number.
template <class Range, detail::Operand X>
auto dots(const Range& others, const X& x) {
  using Other = std::remove_cvref_t<decltype(*std::begin(others))>;
  using T = typename detail::Reduced<detail::Reduction::sum, Other, X>::value_type;
  std::vector<detail::Term> products;
  products.reserve(std::size(others));
  const detail::Term shared = detail::term_of(x);
  for (const auto& other : others) products.push_back(detail::dot_term(detail::term_of(other), shared));
  Vector<T> results(detail::device_of(shared), std::ssize(products), Init::none);
  detail::sum_each(detail::array_of(results), products);
  return results;
}

}  // namespace spargo
