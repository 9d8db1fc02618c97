#pragma once

#include <spargo/vector.hpp>

#include <iterator>

namespace spargo {

/// A function argument: the caller's 32- or 64-bit integers, in any contiguous container on the host, or in
/// a vector, view or formula on the device.
class Indices {
 public:
  template <class Container,
            Integer T = std::remove_cvref_t<decltype(*std::data(std::declval<Container&>()))>>
  Indices(const Container& values) : inner_{std::data(values), std::ssize(values), detail::type_of<T>, {}} {}
  Indices(std::initializer_list<std::int64_t> values) : Indices(std::span(values)) {}
  template <detail::Operand X>
  requires Integer<typename X::value_type> Indices(const X& values)
      : inner_{nullptr, values.size(), detail::type_of<typename X::value_type>, detail::term_of(values)} {}

  std::int64_t size() const { return inner_.size; }

 private:
  friend struct detail::Access;
  struct {
    const void* on_host;
    std::int64_t size;
    detail::Type type;
    detail::Term on_device;
  } inner_;
};

}  // namespace spargo
