#pragma once

#include <spargo/reduction.hpp>

#include <initializer_list>
#include <span>
#include <vector>

namespace spargo {

enum class Notation { fixed, scientific };

namespace detail {

void print(std::ostream& out, const Array& array, int precision, Notation notation);

/// The Vector itself, or the one that a view holds.
template <class X>
auto& vector_of(X& x) {
  if constexpr (std::same_as<std::remove_const_t<X>, VectorView<typename X::value_type>>) {
    return Access::inner(x);
  } else {
    return x;
  }
}

template <class X>
auto& array_of(X& x) {
  return Access::inner(vector_of(x));
}

/// A Vector or a view that may be written, as a forwarding reference deduces it.
template <class X, class Plain = std::remove_reference_t<X>>
concept Writable = std::same_as<Plain, Vector<typename Plain::value_type>> ||
    std::same_as<Plain, VectorView<typename Plain::value_type>>;

/// What a Vector and a VectorView can both do.
template <class Self, class T>
class VectorBase : public Updatable<Self, T> {
 public:
  using value_type = T;

  std::int64_t size() const { return array().size; }
  Device device() const { return device_of(array()); }

  /// The entries from `begin` up to, but not including, `end`.
  VectorView<T> range(std::int64_t begin, std::int64_t end) { return slice(begin, end - begin, 1); }
  /// `count` entries that are `stride` apart. A negative stride goes backward from `first`.
  VectorView<T> slice(std::int64_t first, std::int64_t count, std::int64_t stride) {
    return Access::make<VectorView<T>>(detail::slice(array(), first, count, stride));
  }
  /// Of a const vector, they can only be read.
  Expression<T> range(std::int64_t begin, std::int64_t end) const { return slice(begin, end - begin, 1); }
  Expression<T> slice(std::int64_t first, std::int64_t count, std::int64_t stride) const {
    return Access::make<Expression<T>>(detail::slice(array(), first, count, stride));
  }
  /// One entry, which serves in a formula as a Scalar does.
  EntryView<T> entry(std::int64_t position) { return Access::make<EntryView<T>>(element(array(), position)); }
  Expression<T> entry(std::int64_t position) const {
    return Access::make<Expression<T>>(element(array(), position));
  }

  void fill(T value) { this->self() = value; }

  /// These two wait. The lengths must agree.
  void from_host(std::span<const T> values) { upload(array(), values.data(), std::ssize(values)); }
  std::vector<T> to_host() const {
    std::vector<T> values(static_cast<std::size_t>(size()));
    download(array(), values.data(), size());
    return values;
  }

  /// These two leave the copy on the vector's stream, and need the host's memory until the event. Only with a
  /// PinnedBuffer is a GPU sure to return at once, and to copy while other streams compute.
  Event from_host_async(std::span<const T> values) {
    upload(array(), values.data(), std::ssize(values), false);
    return device().record();
  }
  Event to_host_async(std::span<T> values) const {
    download(array(), values.data(), std::ssize(values), false);
    return device().record();
  }

  /// From a vector of the same length on any device. Between two devices it waits.
  void copy_from(const Vector<T>& other) { transfer(array(), Access::inner(other)); }
  /// A copy on any device.
  Vector<T> to(const Device& device) const {
    Vector<T> copy(device, size(), Init::none);
    copy.copy_from(vector_of(this->self()));
    return copy;
  }

  /// As "[1.50, -2.00]", with `precision` digits after the point.
  void print(std::ostream& out, int precision = 6, Notation notation = Notation::scientific) const {
    detail::print(out, array(), precision, notation);
  }
  /// The same, in the stream's own format.
  friend std::ostream& operator<<(std::ostream& out, const VectorBase& entries) {
    detail::print(out, entries.array());
    return out;
  }

 private:
  const Array& array() const { return array_of(this->self()); }
};

}  // namespace detail

/// Values on a device. Copying a Vector copies them. Assignment keeps the length and the device, except
/// that an empty vector takes the length of what is assigned to it.
template <Element T>
class Vector : public detail::VectorBase<Vector<T>, T> {
 public:
  /// Empty. It takes its device from the first value assigned to it.
  Vector() = default;
  Vector(const Device& device, std::int64_t size, T value = T{}) : Vector(device, size, Init::none) {
    *this = value;
  }
  Vector(const Device& device, std::int64_t size, Init init)
      : inner_(detail::make_array(device, detail::type_of<T>, size)) {
    if (init == Init::zero) *this = T{};
  }
  Vector(const Device& device, std::span<const T> values) : Vector(device, std::ssize(values), Init::none) {
    this->from_host(values);
  }
  Vector(const Device& device, std::initializer_list<T> values)
      : Vector(device, std::span<const T>(values)) {}
  /// On the device and stream of the formula's first operand.
  template <detail::AssignableTo<T> X>
  requires detail::Operand<X> Vector(const X& value) { *this = value; }
  Vector(const Vector& other) : Vector() { *this = other; }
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

  /// Keeps the entries that fit. A new length means new memory; earlier views and formulas keep the old.
  void resize(std::int64_t size, Init added = Init::zero) { detail::resize(inner_, view_, size, added); }
  /// The device memory that it holds, which the pool rounds up.
  std::size_t bytes() const { return view_ ? 0 : detail::bytes_held(inner_); }

 private:
  friend struct detail::Access;
  Vector(detail::Array array, bool view) : inner_(std::move(array)), view_(view) {}

  detail::Array inner_{.memory = nullptr, .type = detail::type_of<T>};
  bool view_ = false;
};

/// Entries that belong to something else. Assigning to a view changes them, and a copy of it is another view
/// of them. It serves wherever a Vector does, and a Vector that is made from it is a copy.
template <Element T>
class VectorView : public detail::VectorBase<VectorView<T>, T> {
 public:
  VectorView(const VectorView& other) : VectorView(detail::array_of(other)) {}
  VectorView(VectorView&&) = delete;  // Or std::swap would compile, and lose one side. See swap_entries.
  VectorView& operator=(const VectorView& other) { return operator=<VectorView>(other); }

  template <detail::AssignableTo<T> X>
  VectorView& operator=(const X& value) {
    inner_ = value;
    return *this;
  }

  operator Vector<T>&() { return inner_; }
  operator const Vector<T>&() const { return inner_; }

 private:
  friend struct detail::Access;
  explicit VectorView(detail::Array array)
      : inner_(detail::Access::make<Vector<T>>(std::move(array), true)) {}
  Vector<T> inner_;
};

}  // namespace spargo
