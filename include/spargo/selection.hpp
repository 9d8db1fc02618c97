#pragma once

#include <spargo/indices.hpp>

namespace spargo {

/// What a scatter does with the entry that is already there.
enum class Scatter { insert, add };

namespace detail {
class Selected;
Term gather(const Selected& selected, const Term& x);
void scatter(const Array& target, const Selected& selected, const Term& values, Scatter how);
}  // namespace detail

/// A handle to positions in vectors of one length, in any order and perhaps repeated. Making one checks them,
/// which waits for the device, as does its first scatter. Keep it, and later uses never wait.
class Selection {
 public:
  Selection(const Device& device, const Indices& positions, std::int64_t length);

  std::int64_t size() const;
  std::int64_t length() const;

 private:
  friend struct detail::Access;
  std::shared_ptr<const detail::Selected> inner_;
};

/// x[positions[0]], x[positions[1]], …, as a part of a formula.
template <detail::Operand X>
Expression<typename X::value_type> gather(const X& x, const Selection& positions) {
  return detail::Access::make<Expression<typename X::value_type>>(
      detail::gather(*detail::Access::inner(positions), detail::term_of(x)));
}

template <detail::Operand X>
Expression<typename X::value_type> gather(const X& x, const Indices& positions) {
  return gather(x, Selection(detail::device_of(detail::term_of(x)), positions, x.size()));
}

/// x[positions[i]] = values[i], or +=. The values are a formula, one number, or a container on the host.
/// Of repeated positions the last is inserted; all are added, in a fixed order.
template <detail::Writable X, class Values>
void scatter(X&& x, const Selection& positions, const Values& values, Scatter how = Scatter::insert) {
  using T = typename std::remove_reference_t<X>::value_type;
  if constexpr (detail::AssignableTo<Values, T>) {
    detail::scatter(detail::array_of(x), *detail::Access::inner(positions), detail::term_of(values), how);
  } else {
    scatter(x, positions, Vector<T>(x.device(), std::span<const T>(values)), how);
  }
}

template <detail::Writable X, class Values>
void scatter(X&& x, const Indices& positions, const Values& values, Scatter how = Scatter::insert) {
  scatter(x, Selection(x.device(), positions, x.size()), values, how);
}

}  // namespace spargo
