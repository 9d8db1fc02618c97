#pragma once

// Forward-mode dual numbers: a value and its derivatives, the tangents. This header needs no other part of
// spargo, and no library. All but DynamicDual also work in CUDA kernels, where an error is a trap.

#include <cmath>
#include <complex>
#include <cstdint>
#include <initializer_list>
#include <ostream>
#include <stdexcept>
#include <string>
#include <type_traits>

// NOLINTBEGIN(bugprone-macro-parentheses): these make declarations.
#ifdef __CUDACC__
#define SPARGO_ANYWHERE __host__ __device__
#else
#define SPARGO_ANYWHERE
#endif

namespace spargo {

#ifndef SPARGO_HAS_ERROR  // As in error.hpp.
#define SPARGO_HAS_ERROR
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};
#endif

namespace detail::forward {

template <class X>
concept DualNumber = requires {
  X::dual_rank;
};

template <class X>
inline constexpr bool is_complex = false;
template <class R>
inline constexpr bool is_complex<std::complex<R>> = true;
template <DualNumber X>
inline constexpr bool is_complex<X> = is_complex<typename X::value_type>;

template <class X>
concept AnyNumber = DualNumber<X> || std::is_arithmetic_v<X> || is_complex<X>;
template <class A, class B>
concept Pair = AnyNumber<A> && AnyNumber<B> &&(DualNumber<A> || DualNumber<B>);

template <class X>
inline constexpr int depth = 0;
template <DualNumber X>
inline constexpr int depth<X> = 1 + depth<typename X::value_type>;

/// Whether X has tangents of type T. Anything less deeply nested is a constant.
template <class X, class T>
concept Varies = depth<X>
== depth<T> + 1;
template <class X, class T>
concept ConstantFor = AnyNumber<X> && depth<X>
<= depth<T>;

template <class A, class B>
using ValueOf = typename std::conditional_t<(depth<A> >= depth<B>), A, B>::value_type;

template <class T, class X>
SPARGO_ANYWHERE T value_as(const X& x) {
  if constexpr (Varies<X, T>) {
    static_assert(std::is_same_v<typename X::value_type, T>, "these dual numbers have different value types");
    return x.value();
  } else {
    return static_cast<T>(x);
  }
}

// Apart, so that what calls it stays small enough to be inlined.
[[noreturn, gnu::cold]] inline void refuse(const char* problem, int first, int second) {
  throw Error(problem + (": " + std::to_string(first)) + " and " + std::to_string(second));
}

SPARGO_ANYWHERE inline void require(bool holds, [[maybe_unused]] const char* problem,
                                    [[maybe_unused]] int first, [[maybe_unused]] int second) {
#ifdef __CUDA_ARCH__
  if (!holds) __trap();
#else
  if (!holds) refuse(problem, first, second);
#endif
}

/// None means a constant.
SPARGO_ANYWHERE inline int common_count(int a, int b) {
  require(a == b || a == 0 || b == 0, "the numbers of tangents differ", a, b);
  return a > 0 ? a : b;
}

template <class T>
SPARGO_ANYWHERE bool is_zero(const T& x) {
  if constexpr (DualNumber<T>) {
    for (int k = 0; k < x.tangents(); ++k)
      if (!is_zero(x.tangent(k))) return false;
    return is_zero(x.value());
  } else {
    return x == T(0);
  }
}

// Where tangents are kept. Of two kinds in one operation, the result has that with the higher rank.
template <class T, int count>
struct Fixed {
  static_assert(count > 0);
  template <class U>
  using With = Fixed<U, count>;
  static constexpr int rank = 1 << 30, room = count;

  SPARGO_ANYWHERE int size() const { return count; }
  SPARGO_ANYWHERE void resize(int wanted) { common_count(count, wanted); }
  T data[count] = {};
};

template <class T, int most>
struct Bounded {
  static_assert(most > 0);
  template <class U>
  using With = Bounded<U, most>;
  static constexpr int rank = 1 + most, room = most;

  SPARGO_ANYWHERE int size() const { return count; }
  SPARGO_ANYWHERE void resize(int wanted) {
    require(wanted >= 0 && wanted <= most, "the number of tangents does not fit the room for them", wanted,
            most);
    count = wanted;
  }
  int count = 0;
  T data[most] = {};
};

// Not a std::vector, whose functions nvcc would refuse in code that is for both sides.
template <class T>
struct Dynamic {
  template <class U>
  using With = Dynamic<U>;
  static constexpr int rank = 1, room = 0;

  Dynamic() = default;
  SPARGO_ANYWHERE Dynamic(const Dynamic& other) {
    resize(other.count);
    for (int k = 0; k < count; ++k) data[k] = other.data[k];
  }
  SPARGO_ANYWHERE Dynamic(Dynamic&& other) noexcept { swap(other); }
  SPARGO_ANYWHERE Dynamic& operator=(Dynamic other) noexcept {
    swap(other);
    return *this;
  }
  SPARGO_ANYWHERE ~Dynamic() { delete[] data; }

  SPARGO_ANYWHERE int size() const { return count; }
  SPARGO_ANYWHERE void resize(int wanted) {
    if (wanted == count) return;
    require(wanted >= 0, "the number of tangents is under its least", wanted, 0);
    Dynamic resized;
#ifdef __CUDA_ARCH__
    __trap();
#else
    resized.data = wanted > 0 ? new T[wanted] : nullptr;
#endif
    resized.count = wanted;
    swap(resized);
  }
  SPARGO_ANYWHERE void swap(Dynamic& other) noexcept {
    T* const own = data;
    const int own_count = count;
    data = other.data, count = other.count;
    other.data = own, other.count = own_count;
  }
  T* data = nullptr;
  int count = 0;
};

// Slopes that need no product.
struct Signed {
  bool negated;
};
struct Chosen {
  bool taken;
};

/// A zero tangent stays zero, whatever the slope.
template <class T>
SPARGO_ANYWHERE T sloped(const T& slope, const T& tangent) {
  return is_zero(tangent) ? T(0) : T(slope * tangent);
}
template <class T>
SPARGO_ANYWHERE T sloped(Signed slope, const T& tangent) {
  return slope.negated ? T(-tangent) : tangent;
}
template <class T>
SPARGO_ANYWHERE T sloped(Chosen slope, const T& tangent) {
  return slope.taken ? tangent : T(0);
}

/// One operand's share of the chain rule. It holds a view or a formula itself, and any other dual by
/// reference.
template <class Slope, class X>
struct Share {
  using T = typename X::value_type;
  SPARGO_ANYWHERE int tangents() const { return x.tangents(); }
  SPARGO_ANYWHERE T tangent(int k) const { return x.tangents() > 0 ? sloped(slope, T(x.tangent(k))) : T(0); }
  Slope slope;
  std::conditional_t<X::dual_rank == 0, X, const X&> x;
};

template <class First, class Second>
struct Shares {
  SPARGO_ANYWHERE int tangents() const { return count; }
  SPARGO_ANYWHERE auto tangent(int k) const { return first.tangent(k) + second.tangent(k); }
  First first;
  Second second;
  int count = common_count(first.tangents(), second.tangents());
};

}  // namespace detail::forward

/// What operations on views give. Its value is known; each tangent is worked out when it is asked for, from
/// the memory of those views.
template <class T, class Tangents>
struct DualFormula {
  using value_type = T;
  static constexpr int dual_rank = 0;

  SPARGO_ANYWHERE const T& value() const { return known; }
  SPARGO_ANYWHERE int tangents() const { return rule.tangents(); }
  SPARGO_ANYWHERE T tangent(int k) const { return rule.tangent(k); }

  T known;
  Tangents rule;
};

namespace detail::forward {

template <class T, class A, class SlopeA, class B, class SlopeB>
SPARGO_ANYWHERE auto formula(const T& value, const SlopeA& of_a, const A& a, const SlopeB& of_b, const B& b) {
  if constexpr (!Varies<A, T>) {
    return DualFormula<T, Share<SlopeB, B>>{value, {of_b, b}};
  } else if constexpr (!Varies<B, T>) {
    return DualFormula<T, Share<SlopeA, A>>{value, {of_a, a}};
  } else {
    return DualFormula<T, Shares<Share<SlopeA, A>, Share<SlopeB, B>>>{value, {{of_a, a}, {of_b, b}}};
  }
}

template <class X, class T>
inline constexpr int rank_of = 0;
template <class X, class T>
requires Varies<X, T>
inline constexpr int rank_of<X, T> = X::dual_rank;

/// The result of a function of a and b, from its value and its two slopes.
template <class T, class A, class SlopeA, class B = int, class SlopeB = int>
SPARGO_ANYWHERE auto chain(const T& value, const SlopeA& of_a, const A& a, const SlopeB& of_b = 0,
                           const B& b = 0) {
  constexpr int first = rank_of<A, T>, second = rank_of<B, T>;
  if constexpr (first + 0LL + second == 0) {
    return formula(value, of_a, a, of_b, b);
  } else {
    return std::conditional_t<(first >= second), A, B>(formula(value, of_a, a, of_b, b));
  }
}

/// The in-place forms, of which the first two need no temporary.
template <class Self, class T>
struct InPlace {
  template <AnyNumber X>
  SPARGO_ANYWHERE Self& operator+=(const X& x) {
    return self() = formula(T(self().value() + value_as<T>(x)), Signed{false}, self(), Signed{false}, x);
  }
  template <AnyNumber X>
  SPARGO_ANYWHERE Self& operator-=(const X& x) {
    return self() = formula(T(self().value() - value_as<T>(x)), Signed{false}, self(), Signed{true}, x);
  }
  template <AnyNumber X>
  SPARGO_ANYWHERE Self& operator*=(const X& x) {
    return self() = self() * x;
  }
  template <AnyNumber X>
  SPARGO_ANYWHERE Self& operator/=(const X& x) {
    return self() = self() / x;
  }

 private:
  SPARGO_ANYWHERE Self& self() { return static_cast<Self&>(*this); }
};

}  // namespace detail::forward

/// A dual number that holds its tangents. T is real, complex, or itself a dual number for second derivatives.
template <class T, class Storage>
class BasicDual : public detail::forward::InPlace<BasicDual<T, Storage>, T> {
 public:
  using value_type = T;
  static constexpr int dual_rank = Storage::rank;

  BasicDual() = default;
  /// A constant.
  template <detail::forward::ConstantFor<T> X>
  SPARGO_ANYWHERE BasicDual(const X& value) : value_(static_cast<T>(value)) {}
  SPARGO_ANYWHERE BasicDual(const T& value, std::initializer_list<T> tangents) : value_(value) {
    storage_.resize(static_cast<int>(tangents.size()));
    for (int k = 0; k < static_cast<int>(tangents.size()); ++k) storage_.data[k] = tangents.begin()[k];
  }
  /// From a view, a formula or another kind.
  template <detail::forward::Varies<T> X>
  SPARGO_ANYWHERE BasicDual(const X& other) {
    *this = other;
  }

  /// The one of `count` independent variables whose tangent `index` is 1.
  SPARGO_ANYWHERE static BasicDual variable(const T& value, int index, int count = Storage::room) {
    detail::forward::require(index >= 0 && index < count,
                             "a variable's index is not under the number of tangents", index, count);
    BasicDual result(value);
    result.storage_.resize(count);
    result.fill([&](int k) { return T(k == index ? 1 : 0); });
    return result;
  }

  template <detail::forward::Varies<T> X>
  SPARGO_ANYWHERE BasicDual& operator=(const X& other) {
    const T value = detail::forward::value_as<T>(other);
    const int before = tangents(), count = other.tangents();
    storage_.resize(count);
    // A formula may read this number, which was perhaps a constant until now.
    if (before != tangents()) fill([](int) { return T(0); });
    fill([&](int k) { return count > 0 ? T(other.tangent(k)) : T(0); });
    value_ = value;
    return *this;
  }

  SPARGO_ANYWHERE T& value() { return value_; }
  SPARGO_ANYWHERE const T& value() const { return value_; }
  SPARGO_ANYWHERE int tangents() const { return storage_.size(); }
  /// k must be under tangents().
  SPARGO_ANYWHERE T& tangent(int k) { return storage_.data[k]; }
  SPARGO_ANYWHERE const T& tangent(int k) const { return storage_.data[k]; }

  /// The dual number that a real-linear function of each part gives, such as a conversion.
  template <class Function>
  SPARGO_ANYWHERE auto map(const Function& function) const {
    using U = std::decay_t<decltype(function(value_))>;
    BasicDual<U, typename Storage::template With<U>> result(function(value_));
    result.storage_.resize(tangents());
    result.fill([&](int k) { return function(tangent(k)); });
    return result;
  }

 private:
  template <class, class>
  friend class BasicDual;

  template <class Tangent>
  SPARGO_ANYWHERE void fill(const Tangent& tangent) {
#ifdef __CUDA_ARCH__
    // Only a loop of known length keeps them in registers.
#pragma unroll
    for (int k = 0; k < Storage::room; ++k)
      if (k < tangents()) storage_.data[k] = tangent(k);
#else
    for (int k = 0; k < tangents(); ++k) storage_.data[k] = tangent(k);
#endif
  }

  T value_ = {};
  Storage storage_;
};

/// With a number of tangents that is fixed, chosen at run time up to a room, or any. In the last two a
/// constant has none.
template <class T, int tangents>
using Dual = BasicDual<T, detail::forward::Fixed<T, tangents>>;
template <class T, int room>
using BoundedDual = BasicDual<T, detail::forward::Bounded<T, room>>;
template <class T>
using DynamicDual = BasicDual<T, detail::forward::Dynamic<T>>;

/// A dual number in other memory, such as a dual array or a kernel's shared memory: its value, and then its
/// tangents, `stride` apart. Assigning to it writes there. Operations on views alone need no storage for any
/// number of tangents.
template <class T>
class DualRef : public detail::forward::InPlace<DualRef<T>, std::remove_const_t<T>> {
 public:
  using value_type = std::remove_const_t<T>;
  static constexpr int dual_rank = 0;

  SPARGO_ANYWHERE DualRef(T* value, int tangents, std::int64_t stride = 1)
      : value_(value), count_(tangents), stride_(stride) {}
  DualRef(const DualRef&) = default;
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): each part is copied onto itself.
  SPARGO_ANYWHERE DualRef& operator=(const DualRef& other) { return operator=<DualRef>(other); }

  template <detail::forward::AnyNumber X>
  SPARGO_ANYWHERE DualRef& operator=(const X& other) {
    const auto value = detail::forward::value_as<value_type>(other);
    if constexpr (detail::forward::Varies<X, value_type>) {
      const int count = other.tangents();
      detail::forward::require(count == count_ || count == 0, "the numbers of tangents differ", count_,
                               count);
      for (int k = 0; k < count_; ++k) tangent(k) = count > 0 ? value_type(other.tangent(k)) : value_type(0);
    } else {
      for (int k = 0; k < count_; ++k) tangent(k) = value_type(0);
    }
    *value_ = value;
    return *this;
  }

  SPARGO_ANYWHERE T& value() const { return *value_; }
  SPARGO_ANYWHERE int tangents() const { return count_; }
  SPARGO_ANYWHERE T& tangent(int k) const { return value_[(k + 1) * stride_]; }

 private:
  T* value_;
  int count_;
  std::int64_t stride_;
};

/// An array of dual numbers as plain ones. Part c of entry i, where part 0 is the value, is
/// data[i * entry_stride + c * part_stride].
template <class T>
struct DualSpan {
  T* data;
  std::int64_t size;
  int tangents;
  std::int64_t entry_stride, part_stride;

  SPARGO_ANYWHERE DualRef<T> operator[](std::int64_t i) const {
    return {data + i * entry_stride, tangents, part_stride};
  }
  template <class U>
  requires std::is_same_v<U, const T> SPARGO_ANYWHERE operator DualSpan<U>() const {
    return {data, size, tangents, entry_stride, part_stride};
  }
};

// The rules. In them x and y are the operands' values, and z is the result's.
#define SPARGO_RULE(name, slope)                                          \
  template <detail::forward::DualNumber A>                                \
  SPARGO_ANYWHERE auto name(const A& a) {                                 \
    using T = typename A::value_type;                                     \
    using std::name, std::sqrt, std::sin, std::cos, std::sinh, std::cosh; \
    const T x = a.value(), z = name(x);                                   \
    return detail::forward::chain(z, T(slope), a);                        \
  }
SPARGO_RULE(exp, z)
SPARGO_RULE(log, T(1) / x)
SPARGO_RULE(log10, T(0.43429448190325182765) / x)
SPARGO_RULE(sqrt, T(0.5) / z)
SPARGO_RULE(sin, cos(x))
SPARGO_RULE(cos, -sin(x))
SPARGO_RULE(tan, T(1) + z * z)
SPARGO_RULE(asin, T(1) / sqrt((T(1) - x) * (T(1) + x)))
SPARGO_RULE(acos, T(-1) / sqrt((T(1) - x) * (T(1) + x)))
SPARGO_RULE(atan, T(1) / (T(1) + x * x))
SPARGO_RULE(sinh, cosh(x))
SPARGO_RULE(cosh, sinh(x))
SPARGO_RULE(tanh, T(1) / (cosh(x) * cosh(x)))
#undef SPARGO_RULE

#define SPARGO_RULE(name, ...)                                                             \
  template <class A, class B>                                                              \
  requires detail::forward::Pair<A, B> SPARGO_ANYWHERE auto name(const A& a, const B& b) { \
    using namespace detail::forward;                                                       \
    using T = ValueOf<A, B>;                                                               \
    const T x = value_as<T>(a), y = value_as<T>(b);                                        \
    __VA_ARGS__;                                                                           \
  }
SPARGO_RULE(operator+, return chain(T(x + y), Signed{false}, a, Signed{false}, b))
SPARGO_RULE(operator-, return chain(T(x - y), Signed{false}, a, Signed{true}, b))
SPARGO_RULE(operator*, return chain(T(x * y), y, a, x, b))
SPARGO_RULE(operator/, const T z = x / y; return chain(z, T(T(1) / y), a, T(-z / y), b))
SPARGO_RULE(pow, using std::pow, std::log; const T z = pow(x, y);
            return chain(z, Varies<A, T> && !is_zero(y) ? T(y * pow(x, y - T(1))) : T(0), a,
                         Varies<B, T>&& z != T(0) ? T(z * log(x)) : T(0), b))
SPARGO_RULE(hypot, using std::hypot; const T z = hypot(x, y), size = z == T(0) ? T(1) : z;
            return chain(z, T(x / size), a, T(y / size), b))
SPARGO_RULE(atan2, using std::atan2, std::hypot; const T size = hypot(x, y);
            return chain(T(atan2(x, y)), T(y / size / size), a, T(-x / size / size), b))
// A tie takes the first, and NaN is passed on.
SPARGO_RULE(min, const bool first = x <= y || x != x;
            return chain(first ? x : y, Chosen{first}, a, Chosen{!first}, b))
SPARGO_RULE(max, const bool first = x >= y || x != x;
            return chain(first ? x : y, Chosen{first}, a, Chosen{!first}, b))
// These look at the values alone.
SPARGO_RULE(operator<, return x < y)
SPARGO_RULE(operator<=, return x <= y)
SPARGO_RULE(operator>, return x > y)
SPARGO_RULE(operator>=, return x >= y)
SPARGO_RULE(operator==, return x == y)
SPARGO_RULE(operator!=, return x != y)
#undef SPARGO_RULE
// NOLINTEND(bugprone-macro-parentheses)

// For two operands of one type, so that std::min and std::max are not preferred where they are visible.
template <detail::forward::DualNumber A>
SPARGO_ANYWHERE auto min(const A& a, const A& b) {
  return min<A, A>(a, b);
}
template <detail::forward::DualNumber A>
SPARGO_ANYWHERE auto max(const A& a, const A& b) {
  return max<A, A>(a, b);
}

template <class A, class B>
requires detail::forward::Pair<A, B> SPARGO_ANYWHERE auto where(bool condition, const A& a, const B& b) {
  using namespace detail::forward;
  using T = ValueOf<A, B>;
  return chain(condition ? value_as<T>(a) : value_as<T>(b), Chosen{condition}, a, Chosen{!condition}, b);
}

template <detail::forward::DualNumber A>
SPARGO_ANYWHERE A operator+(const A& a) {
  return a;
}

template <detail::forward::DualNumber A>
SPARGO_ANYWHERE auto operator-(const A& a) {
  return detail::forward::chain(-a.value(), detail::forward::Signed{true}, a);
}

template <detail::forward::DualNumber A>
SPARGO_ANYWHERE auto floor(const A& a) {
  using std::floor;
  return detail::forward::chain(floor(a.value()), detail::forward::Chosen{false}, a);
}

template <detail::forward::DualNumber A>
SPARGO_ANYWHERE auto ceil(const A& a) {
  return -floor(-a);
}

// For complex values these four are derivatives by a real parameter, and take no views.
#define SPARGO_PART(name, of_real)                          \
  template <detail::forward::DualNumber A>                  \
  SPARGO_ANYWHERE auto name(const A& a) {                   \
    if constexpr (detail::forward::is_complex<A>) {         \
      return a.map([](const typename A::value_type& part) { \
        using std::name;                                    \
        return name(part);                                  \
      });                                                   \
    } else {                                                \
      return of_real;                                       \
    }                                                       \
  }
SPARGO_PART(conj, a)
SPARGO_PART(real, a)
SPARGO_PART(imag, where(false, a, 0))
#undef SPARGO_PART

/// Its slope at 0 is 0.
template <detail::forward::DualNumber A>
SPARGO_ANYWHERE auto abs(const A& a) {
  if constexpr (detail::forward::is_complex<A>) {
    return hypot(real(a), imag(a));
  } else {
    using T = typename A::value_type;
    using std::abs;
    return detail::forward::chain(T(abs(a.value())), T((a > 0) - (a < 0)), a);
  }
}

/// With another value type.
template <class U, class T, class Storage>
SPARGO_ANYWHERE auto cast(const BasicDual<T, Storage>& a) {
  return a.map([](const T& part) { return static_cast<U>(part); });
}

/// As "(1; 0, 2)".
template <detail::forward::DualNumber A>
std::ostream& operator<<(std::ostream& out, const A& a) {
  out << '(' << a.value();
  for (int k = 0; k < a.tangents(); ++k) out << (k == 0 ? "; " : ", ") << a.tangent(k);
  return out << ')';
}

}  // namespace spargo

#undef SPARGO_ANYWHERE
