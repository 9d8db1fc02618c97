#pragma once

#include <spargo/expression.hpp>

namespace spargo {
namespace detail {

/// The in-place forms of whatever can be assigned to.
template <class Self, class T>
class Updatable {
 public:
  template <AssignableTo<T> X>
  Self& operator+=(const X& value) {
    return self() = self() + value;
  }
  template <AssignableTo<T> X>
  Self& operator-=(const X& value) {
    return self() = self() - value;
  }
  template <AssignableTo<T> X>
  Self& operator*=(const X& value) {
    return self() = self() * value;
  }
  template <AssignableTo<T> X>
  Self& operator/=(const X& value) {
    return self() = self() / value;
  }

 protected:
  Self& self() { return static_cast<Self&>(*this); }
  const Self& self() const { return static_cast<const Self&>(*this); }
};

/// What a Scalar and an EntryView can both do.
template <class Self, class T>
class ScalarBase : public Updatable<Self, T> {
 public:
  using value_type = T;

  Device device() const { return device_of(Access::inner(this->self())); }

  /// It waits.
  T get() const {
    T value;
    download(Access::inner(this->self()), &value, 1);
    return value;
  }
  friend std::ostream& operator<<(std::ostream& out, const ScalarBase& scalar) {
    print(out, Access::inner(scalar.self()));
    return out;
  }
};

}  // namespace detail

/// One value on a device. Computing with it never waits; only get() does.
template <Element T>
class Scalar : public detail::ScalarBase<Scalar<T>, T> {
 public:
  explicit Scalar(const Device& device, T value = T{})
      : inner_(detail::make_scalar(device, detail::type_of<T>)) {
    *this = value;
  }
  /// From a formula on scalars.
  template <detail::AssignableTo<T> X>
  requires(detail::Operand<X> && !std::same_as<X, Vector<typename X::value_type>>) Scalar(const X& value)
      : Scalar(detail::term_of(value), detail::Reduction::none) {}
  Scalar(const Scalar& other) : Scalar(other.inner_, detail::Reduction::none) {}
  Scalar(Scalar&& other) noexcept = default;

  /// Where no formula or Group holds either one, `s = dot(x, y)` takes the result's memory and copies
  /// nothing.
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): otherwise it copies.
  Scalar& operator=(Scalar&& other) {
    const bool alone = inner_.memory.use_count() == 1 && other.inner_.memory.use_count() == 1;
    if (inner_.memory && !(alone && this->device() == other.device())) return *this = other;
    std::swap(inner_, other.inner_);
    return *this;
  }
  Scalar& operator=(const Scalar& other) {
    if (this != &other) detail::assign(inner_, other.inner_, false);
    return *this;
  }
  template <detail::AssignableTo<T> X>
  Scalar& operator=(const X& value) {
    detail::assign(inner_, detail::term_of(value), false);
    return *this;
  }

 private:
  friend struct detail::Access;
  Scalar(detail::Term value, detail::Reduction reduction)
      : inner_(detail::evaluate_scalar(std::move(value), detail::type_of<T>, reduction)) {}
  detail::Array inner_;
};

/// One entry of a vector, in place. It serves as a Scalar does, and a Scalar that is made from it is a copy.
template <Element T>
class EntryView : public detail::ScalarBase<EntryView<T>, T> {
 public:
  EntryView(const EntryView&) = default;
  EntryView(EntryView&&) = delete;  // Or std::swap would compile, and lose one side.
  EntryView& operator=(const EntryView& other) { return operator=<EntryView>(other); }

  template <detail::AssignableTo<T> X>
  EntryView& operator=(const X& value) {
    detail::assign(inner_, detail::term_of(value), false);
    return *this;
  }

 private:
  friend struct detail::Access;
  explicit EntryView(detail::Array array) : inner_(std::move(array)) {}
  detail::Array inner_;
};

}  // namespace spargo
