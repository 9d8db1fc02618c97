#pragma once

#include <spargo/expression.hpp>

namespace spargo {

/// One value on a device. Computing with it never waits; only get() does.
template <Value T>
class Scalar {
 public:
  using value_type = T;

  explicit Scalar(const Device& device, T value = T{})
      : inner_(detail::make_scalar(device, detail::type_of<T>)) {
    *this = value;
  }
  /// From a formula on scalars.
  template <detail::AssignableTo<T> X>
  requires(detail::Operand<X> && !std::same_as<X, Vector<typename X::value_type>>) Scalar(const X& value)
      : Scalar(detail::term_of(value), detail::Reduction::none) {}
  Scalar(const Scalar& other) : Scalar(other.inner_, detail::Reduction::none) {}

  Scalar& operator=(const Scalar& other) {
    if (this != &other) detail::assign(inner_, other.inner_, false);
    return *this;
  }
  template <detail::AssignableTo<T> X>
  Scalar& operator=(const X& value) {
    detail::assign(inner_, detail::term_of(value), false);
    return *this;
  }

  Device device() const { return detail::device_of(inner_); }

  T get() const {
    T value;
    detail::download(inner_, &value, 1);
    return value;
  }

 private:
  friend struct detail::Access;
  Scalar(const detail::Term& value, detail::Reduction reduction)
      : inner_(detail::evaluate_scalar(value, detail::type_of<T>, reduction)) {}
  detail::Array inner_;
};

template <detail::Operand X>
Scalar<detail::ValueOf<X>> sum(const X& x) {
  return detail::Access::make<Scalar<detail::ValueOf<X>>>(detail::term_of(x), detail::Reduction::sum);
}

/// The sum of conj(a) * b.
template <detail::Operand A, detail::Operand B>
Scalar<detail::Promoted<A, B>> dot(const A& a, const B& b) {
  return sum(conj(a) * b);
}

/// The Euclidean norm. It overflows or underflows only where the result itself does.
template <detail::Operand X>
Scalar<Real<detail::ValueOf<X>>> norm2(const X& x) {
  return detail::Access::make<Scalar<Real<detail::ValueOf<X>>>>(detail::term_of(x), detail::Reduction::norm2);
}

}  // namespace spargo
