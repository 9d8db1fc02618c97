#pragma once

#include <spargo/dual_expression.hpp>
#include <spargo/interop.hpp>

namespace spargo {

template <Value T>
class DualVectorView;

/// A dual array as plain numbers, in place. Part c of entry i, where part 0 is the value, is
/// numbers[i * entry_stride + c * part_stride]. The strides are the library's choice, and may change in any
/// release.
template <Value T>
struct FlatView {
  VectorView<T> numbers;
  std::int64_t entry_stride, part_stride;
};

namespace detail {

template <class Self, class T>
class DualVectorBase : public DualBase<Self, T> {
 public:
  std::int64_t size() const { return this->inner_.value.size; }

  /// In place.
  VectorView<T> value() { return Access::make<VectorView<T>>(this->inner_.value); }
  VectorView<T> tangent(int k) { return Access::make<VectorView<T>>(tangent_of(this->inner_, k)); }
  Expression<T> value() const { return Access::make<Expression<T>>(this->inner_.value); }
  Expression<T> tangent(int k) const { return Access::make<Expression<T>>(tangent_of(this->inner_, k)); }

  /// As those of a Vector.
  DualVectorView<T> range(std::int64_t begin, std::int64_t end) { return slice(begin, end - begin, 1); }
  DualVectorView<T> slice(std::int64_t first, std::int64_t count, std::int64_t stride) {
    return Access::make<DualVectorView<T>>(with(detail::slice(this->inner_.value, first, count, stride)));
  }
  DualExpression<T> range(std::int64_t begin, std::int64_t end) const { return slice(begin, end - begin, 1); }
  DualExpression<T> slice(std::int64_t first, std::int64_t count, std::int64_t stride) const {
    return Access::make<DualExpression<T>>(
        DualTerm(with(detail::slice(this->inner_.value, first, count, stride))));
  }
  /// One entry, which serves in a formula as a DualScalar does.
  DualExpression<T> entry(std::int64_t position) const {
    return Access::make<DualExpression<T>>(DualTerm(with(element(this->inner_.value, position))));
  }

 protected:
  using DualBase<Self, T>::DualBase;

 private:
  DualArray with(const Array& value) const { return {value, this->inner_.count, this->inner_.pitch}; }
};

template <class T>
DualSpan<T> span_of(const DualArray& array) {
  return {static_cast<T*>(native_pointer(array.value)), array.value.size, array.count, array.value.stride,
          array.pitch};
}

}  // namespace detail

/// Dual numbers on a device, all with one number of tangents. Copying it copies them. Assignment keeps the
/// length and that number, except that an empty vector takes both from what is assigned to it. A constant
/// gives zero tangents.
template <Value T>
class DualVector : public detail::DualVectorBase<DualVector<T>, T> {
  using Base = detail::DualVectorBase<DualVector<T>, T>;

 public:
  DualVector() = default;
  /// Zeros.
  DualVector(const Device& device, std::int64_t size, int tangents)
      : Base(detail::make_dual_array(device, detail::type_of<T>, size, tangents)) {}
  /// Those values, with zero tangents.
  DualVector(const Vector<T>& values, int tangents)
      : Base(detail::make_dual_array(detail::Access::inner(values), tangents)) {}
  template <detail::DualAssignableTo<T> X>
  requires(detail::DualOperand<X> || detail::Operand<X>) DualVector(const X& x) { *this = x; }
  DualVector(const DualVector& other) : DualVector() { *this = other; }
  DualVector(DualVector&& other) noexcept : DualVector() { std::swap(this->inner_, other.inner_); }

  DualVector& operator=(const DualVector& other) {
    return this != &other && (this->inner_.value.memory || other.inner_.value.memory) ? operator=<DualVector>(
                                                                                            other)
                                                                                      : *this;
  }
  /// It acts as if the whole right side were read first.
  template <detail::DualAssignableTo<T> X>
  DualVector& operator=(const X& x) {
    detail::dual_assign(this->inner_, detail::dual_term_of(x), true);
    return *this;
  }

  FlatView<T> flat() {
    return {detail::Access::make<VectorView<T>>(all_parts(this->inner_)), 1, this->inner_.pitch};
  }
};

/// Entries of a DualVector or a DualDenseMatrix. Assigning to it changes them.
template <Value T>
class DualVectorView : public detail::DualVectorBase<DualVectorView<T>, T> {
 public:
  DualVectorView(const DualVectorView&) = default;
  DualVectorView(DualVectorView&&) = delete;  // Or std::swap would compile, and lose one side.
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): the right side is read first.
  DualVectorView& operator=(const DualVectorView& other) { return operator=<DualVectorView>(other); }

  template <detail::DualAssignableTo<T> X>
  DualVectorView& operator=(const X& x) {
    detail::dual_assign(this->inner_, detail::dual_term_of(x), false);
    return *this;
  }

 private:
  friend struct detail::Access;
  explicit DualVectorView(detail::DualArray array)
      : detail::DualVectorBase<DualVectorView<T>, T>(std::move(array)) {}
};

/// For the caller's own loop or kernel, on the CPU or CUDA. Use it on the vector's stream, or after an event.
template <Value T>
DualSpan<T> native_span(DualVector<T>& x) {
  return detail::span_of<T>(detail::Access::inner(x));
}

template <Value T>
DualSpan<const T> native_span(const DualVector<T>& x) {
  return detail::span_of<const T>(detail::Access::inner(x));
}

template <Value T>
DualSpan<T> native_span(const DualVectorView<T>& x) {
  return detail::span_of<T>(detail::Access::inner(x));
}

}  // namespace spargo
