#pragma once

#include <spargo/scalar.hpp>

#include <initializer_list>
#include <span>
#include <vector>

namespace spargo {

/// Values on a device. Copying a Vector copies them. Assignment keeps the length and the device, except
/// that an empty vector that is not a view takes the length of what is assigned to it.
template <Value T>
class Vector {
 public:
  using value_type = T;

  /// Empty. It takes its device from the first value assigned to it.
  Vector() = default;
  Vector(const Device& device, std::int64_t size, T value = T{})
      : inner_(detail::make_array(device, detail::type_of<T>, size)) {
    *this = value;
  }
  Vector(const Device& device, std::span<const T> values)
      : inner_(detail::make_array(device, detail::type_of<T>, std::ssize(values))) {
    from_host(values);
  }
  Vector(const Device& device, std::initializer_list<T> values)
      : Vector(device, std::span<const T>(values)) {}
  /// On the device and stream of the formula's first operand.
  template <detail::AssignableTo<T> X>
  requires detail::Operand<X> Vector(const X& value) { *this = value; }
  Vector(const Vector& other) { *this = other; }
  Vector(Vector&& other) noexcept
      : inner_(std::exchange(other.inner_, {.memory = nullptr, .type = detail::type_of<T>})),
        view_(std::exchange(other.view_, false)) {}

  Vector& operator=(const Vector& other) {
    if (this != &other && (inner_.memory || other.inner_.memory))
      detail::assign(inner_, other.inner_, !view_);
    return *this;
  }
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): it copies into a vector that has a length.
  Vector& operator=(Vector&& other) {
    if (inner_.memory || other.view_) return *this = other;
    std::swap(inner_, other.inner_);
    return *this;
  }
  /// A formula, or one number for every entry. It acts as if the whole right side were read first.
  template <detail::AssignableTo<T> X>
  Vector& operator=(const X& value) {
    detail::assign(inner_, detail::term_of(value), !view_);
    return *this;
  }

  template <detail::AssignableTo<T> X>
  Vector& operator+=(const X& value) {
    return *this = *this + value;
  }
  template <detail::AssignableTo<T> X>
  Vector& operator-=(const X& value) {
    return *this = *this - value;
  }
  template <detail::AssignableTo<T> X>
  Vector& operator*=(const X& value) {
    return *this = *this * value;
  }
  template <detail::AssignableTo<T> X>
  Vector& operator/=(const X& value) {
    return *this = *this / value;
  }

  std::int64_t size() const { return inner_.size; }
  Device device() const { return detail::device_of(inner_); }

  /// Overwrites the entries with as many values from the host.
  void from_host(std::span<const T> values) { detail::upload(inner_, values.data(), std::ssize(values)); }

  std::vector<T> to_host() const {
    std::vector<T> values(static_cast<std::size_t>(size()));
    detail::download(inner_, values.data(), size());
    return values;
  }

 private:
  friend struct detail::Access;
  Vector(detail::Array array, bool view) : inner_(std::move(array)), view_(view) {}

  detail::Array inner_{.memory = nullptr, .type = detail::type_of<T>};
  bool view_ = false;
};

}  // namespace spargo
