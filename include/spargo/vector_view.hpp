#pragma once

#include <spargo/vector.hpp>

namespace spargo {

/// Entries that belong to something else, whose memory it keeps alive. Assigning to it changes them.
/// It serves wherever a Vector does, and a Vector that is made from it is a copy.
template <Value T>
class VectorView {
 public:
  using value_type = T;

  VectorView(const VectorView&) = delete;
  VectorView& operator=(const VectorView& other) { return operator=<VectorView>(other); }

  template <detail::AssignableTo<T> X>
  VectorView& operator=(const X& value) {
    inner_ = value;
    return *this;
  }
  template <detail::AssignableTo<T> X>
  VectorView& operator+=(const X& value) {
    return *this = *this + value;
  }
  template <detail::AssignableTo<T> X>
  VectorView& operator-=(const X& value) {
    return *this = *this - value;
  }
  template <detail::AssignableTo<T> X>
  VectorView& operator*=(const X& value) {
    return *this = *this * value;
  }
  template <detail::AssignableTo<T> X>
  VectorView& operator/=(const X& value) {
    return *this = *this / value;
  }

  operator Vector<T>&() { return inner_; }
  operator const Vector<T>&() const { return inner_; }

  std::int64_t size() const { return inner_.size(); }
  Device device() const { return inner_.device(); }
  void from_host(std::span<const T> values) { inner_.from_host(values); }
  std::vector<T> to_host() const { return inner_.to_host(); }

 private:
  friend struct detail::Access;
  explicit VectorView(detail::Array array)
      : inner_(detail::Access::make<Vector<T>>(std::move(array), true)) {}
  Vector<T> inner_;
};

}  // namespace spargo
