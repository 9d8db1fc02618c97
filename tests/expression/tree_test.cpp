// Random trees on random views and types, against a serial evaluation that shares no code with the library.

#include "expression/program.hpp"
#include "support.hpp"

#include <numeric>

namespace spargo::test {
namespace {

using detail::Access, detail::Array, detail::Op, detail::Reduction, detail::Term, detail::Type;
// It holds every 64-bit integer exactly.
using Wide = std::complex<long double>;
static_assert(std::numeric_limits<long double>::digits >= 64);
constexpr long double unbounded = std::numeric_limits<long double>::infinity();

ON_EVERY_DEVICE(Trees);

template <class Body>
auto with_element(Type type, const Body& body) {
  switch (type) {
    case Type::f32: return body(float{});
    case Type::f64: return body(double{});
    case Type::c32: return body(std::complex<float>{});
    case Type::c64: return body(Complex{});
    case Type::i32: return body(std::int32_t{});
    case Type::u32: return body(std::uint32_t{});
    case Type::i64: return body(std::int64_t{});
    default: return body(std::uint64_t{});
  }
}

template <class T>
T as(Wide z) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    return std::isnan(z.real())
               ? 0
               : static_cast<T>(std::clamp<long double>(z.real(), Limits::min(), Limits::max()));
  } else if constexpr (detail::is_complex_v<T>) {
    return static_cast<T>(z);
  } else {
    return static_cast<T>(z.real());
  }
}

Wide rounded(Wide z, Type type) {
  return with_element(type, [&]<class T>(T) { return Wide(as<T>(z)); });
}

template <class Z>
Wide function_of(Op op, Z a, Z b) {
  switch (op) {
    case Op::square_root: return std::sqrt(a);
    case Op::exponential: return std::exp(a);
    case Op::logarithm: return std::log(a);
    case Op::decimal_logarithm: return std::log10(a);
    case Op::sine: return std::sin(a);
    case Op::cosine: return std::cos(a);
    case Op::tangent: return std::tan(a);
    case Op::arcsine: return std::asin(a);
    case Op::arccosine: return std::acos(a);
    case Op::arctangent: return std::atan(a);
    case Op::hyperbolic_sine: return std::sinh(a);
    case Op::hyperbolic_cosine: return std::cosh(a);
    case Op::hyperbolic_tangent: return std::tanh(a);
    case Op::chain: return b == Z{} ? b : a * b;
    case Op::power: return b == Z{} ? Z{1} : std::pow(a, b);
    case Op::negate: return -a;
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return a * b;
    case Op::divide: return a / b;
    default: return std::norm(a);
  }
}

template <class T>
Wide wrapping(Op op, T a, T b) {
  T result = 0;
  if (op == Op::negate || (op == Op::divide && std::cmp_equal(b, -1))) __builtin_sub_overflow(0, a, &result);
  if (op == Op::add) __builtin_add_overflow(a, b, &result);
  if (op == Op::sub) __builtin_sub_overflow(a, b, &result);
  if (op == Op::mul || op == Op::squared_magnitude) __builtin_mul_overflow(a, op == Op::mul ? b : a, &result);
  if (op == Op::divide && b != 0 && !std::cmp_equal(b, -1)) result = a / b;
  return result;
}

Wide apply(Op op, Type type, Wide a, Wide b) {
  const long double x = a.real(), y = b.real();
  switch (op) {
    case Op::conjugate: return is_complex(type) ? std::conj(a) : a;
    case Op::magnitude: return std::abs(a);
    case Op::real_part: return x;
    case Op::imag_part: return a.imag();
    case Op::is_true: return a != Wide();
    case Op::round_up: return std::ceil(x);
    case Op::round_down: return std::floor(x);
    case Op::minimum: return std::isnan(y) ? y : std::min(x, y);
    case Op::maximum: return std::isnan(y) ? y : std::max(x, y);
    case Op::less: return x < y;
    case Op::less_equal: return x <= y;
    case Op::greater: return x > y;
    case Op::greater_equal: return x >= y;
    case Op::equal: return a == b;
    case Op::not_equal: return a != b;
    default: break;
  }
  return with_element(type, [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      return wrapping(op, as<T>(a), as<T>(b));
    } else {
      return is_complex(type) ? function_of(op, a, b) : function_of(op, x, y);
    }
  });
}

/// An entry's value, and a bound on how far rounding may take the device from it. That is infinite where the
/// device may rightly land on the other side of a jump or a branch cut, or overflow on the way.
struct Expected {
  Wide value;
  long double slack = 0;
};

/// f(a, b), with the slack found by moving each operand through its own.
template <class Function>
Expected propagate(const Function& f, Expected a, Expected b, Type from, Type to, bool is_exact) {
  const Wide exact = f(a.value, b.value);
  Expected result{rounded(exact, to)};
  const auto moves = is_complex(from) ? std::vector<Wide>{1, -1, {0, 1}, {0, -1}} : std::vector<Wide>{1, -1};
  const auto note = [&](Wide moved) {
    const long double change = 3 * std::abs(rounded(moved, to) - result.value);
    result.slack = std::max(result.slack, change);
    if (std::isnan(change)) result.slack = unbounded;
  };
  for (const Wide move : moves) {
    if (a.slack > 0) note(f(a.value + move * a.slack, b.value));
    if (b.slack > 0) note(f(a.value, b.value + move * b.slack));
  }
  const bool unsure = a.slack + b.slack > 0;
  if (unsure && std::abs(a.value - b.value) <= a.slack + b.slack) note(f(a.value, a.value));
  if (is_integer(to)) {
    if (result.slack > 0) result.slack = unbounded;
  } else if (!is_exact || unsure) {
    result.slack += 16 * detail::epsilon_of(to) * (std::abs(exact) + (is_complex(from) ? 1 : 1e-20L));
  }
  const bool is_tame = std::abs(exact) < 1e15 && a.slack + b.slack < 1e-2;
  if (!is_tame && (unsure || is_complex(from) || (!is_exact && std::isfinite(std::abs(exact)))))
    result.slack = unbounded;
  if (!is_tame && !unsure && !is_complex(from) && !std::isfinite(std::abs(exact))) result.slack = 0;
  return result;
}

struct Tree {
  Term term;
  std::vector<Expected> entries;
};

class Forest {
 public:
  Forest(const Device& device, int seed, int size)
      : random_(seed), size_(size), queue_(Access::queue(device)) {
    for (int k = 0; k < 8; ++k) {
      const auto type = static_cast<Type>(k);
      arrays_.push_back(make_array(queue_, type, 3 * size + 5));
      with_element(type, [&]<class T>(T) {
        std::vector<T> values;
        for (const Complex& z : random_values(3 * size + 5, true, random_))
          values.push_back(as<T>(Wide(z * (is_integer(type) ? 9.0 : 2.0))));
        upload(arrays_.back(), values.data(), std::ssize(values));
      });
      before_.push_back(read(arrays_.back()));
    }
  }

  static std::vector<Wide> read(const Array& array) {
    return with_element(array.type, [&]<class T>(T) {
      std::vector<T> values(array.size);
      download(array, values.data(), array.size);
      return std::vector<Wide>(values.begin(), values.end());
    });
  }

  int pick(int choices) { return static_cast<int>(random_() % choices); }
  const Array& whole(Type type) const { return arrays_[static_cast<int>(type)]; }
  const std::vector<Wide>& before(Type type) const { return before_[static_cast<int>(type)]; }

  Array view() {
    constexpr int strides[] = {1, 1, 1, 2, 3, -1, -2};
    const int stride = strides[pick(7)], reach = std::abs(stride) * (size_ - 1);
    return slice(arrays_[pick(8)], pick(4) + (stride < 0 ? reach : 0), size_, stride);
  }

  Tree converted(Tree tree, Type to) const {
    const Type from = tree.term->type;
    if (from == to) return tree;
    for (Expected& entry : tree.entries)
      entry = propagate([](Wide a, Wide) { return a; }, entry, {}, from, to, true);
    return {convert(tree.term, to), tree.entries};
  }

  Tree grow(int depth) {
    if (depth == 0) return of(view());
    Tree a = grow(depth - 1);
    const int kind = pick(10);
    if (kind == 0) return converted(a, static_cast<Type>(pick(8)));
    Tree b = pick(3) == 0 ? uniform() : grow(pick(depth));
    if (kind == 1) return chosen(grow(depth - 1), a, b);
    const auto op =
        static_cast<Op>(kind < 5 ? static_cast<int>(Op::add) + pick(4) : pick(static_cast<int>(Op::choose)));
    const bool binary = operation(op).operands == 2;
    if (!operation(op).takes(a.term->type) || !operation(op).takes(b.term->type)) return a;
    if (binary && pick(2) == 0) std::swap(a, b);
    const Term term = combine(op, a.term, binary ? b.term : Term());
    if (term->op != op || &*term == &*a.term) return a;
    const Type type = term->operand_type();
    const bool is_exact = is_integer(type) || op >= Op::minimum ||
                          (op <= Op::round_down && op != Op::squared_magnitude && !is_complex(type));
    a = converted(a, type);
    b = converted(b, type);
    // On an axis, the sign of a zero picks the side of a branch cut.
    const bool has_cut = is_complex(type) && operation(op).domain == detail::Domain::floating;
    for (int i = 0; i < size_; ++i) {
      if (has_cut) a.entries[i].slack += 1e-30L;
      a.entries[i] = propagate([&](Wide x, Wide y) { return apply(op, type, x, y); }, a.entries[i],
                               binary ? b.entries[i] : Expected{}, type, term->type, is_exact);
    }
    return {term, a.entries};
  }

 private:
  Tree of(const Array& array) const {
    Tree tree{array, {}};
    for (int i = 0; i < size_; ++i)
      tree.entries.push_back({before(array.type)[array.offset + (array.scalar ? 0 : i * array.stride)]});
    return tree;
  }

  Tree uniform() {
    const int kind = pick(4), number = pick(5);
    if (kind == 0) return of(element(arrays_[pick(8)], number));
    const Complex z = kind == 1 ? number : kind == 2 ? number - 1.75 : Complex(0.5, number);
    return {kind == 1   ? Term(number)
            : kind == 2 ? Term(z.real())
                        : Term(z),
            std::vector(size_, Expected{Wide(z)})};
  }

  Tree chosen(const Tree& truth, Tree a, Tree b) const {
    const Term term = where(truth.term, a.term, b.term);
    a = converted(a, term->type);
    b = converted(b, term->type);
    for (int i = 0; i < size_; ++i) {
      const auto [value, slack] = truth.entries[i];
      if (value == Wide()) a.entries[i] = b.entries[i];
      if (slack > 0 && !(std::abs(value) > slack)) a.entries[i].slack = unbounded;
    }
    return {term, a.entries};
  }

  std::mt19937 random_;
  int size_;
  detail::QueuePtr queue_;
  std::vector<Array> arrays_;
  std::vector<std::vector<Wide>> before_;
};

bool agrees(Wide found, Expected wanted) {
  return found == wanted.value || std::abs(found - wanted.value) <= wanted.slack ||
         wanted.slack == unbounded || (std::isnan(std::abs(found)) && std::isnan(std::abs(wanted.value)));
}

TEST_P(Trees, MatchASerialEvaluationOnAnyViewsAndTypes) {
  const int trials = device().name() == "cpu" ? 1500 : device().name().starts_with("cuda") ? 100 : 30;
  std::int64_t checked = 0, all = 0;
  for (int seed = 0; seed < trials; ++seed) {
    const int size = seed % 50 == 7 ? 9000 : 1 + seed * 37 % (seed % 4 == 0 ? 1200 : 90);
    Forest forest(device(), seed, size);
    const Tree tree = forest.grow(1 + seed % 4);
    // The target often overlaps what the tree reads. A reduction in the same program sees the new values.
    const Array target = forest.view(), position = make_scalar(queue_of(target), Type::i64);
    detail::Program program(queue_of(target));
    program.assign(target, tree.term);
    program.add({position, real(Term(target)), Reduction::argmax});
    program.run();

    std::vector<Wide> found = Forest::read(forest.whole(target.type));
    const std::vector<Expected> wanted = forest.converted(tree, target.type).entries;
    std::pair<long double, int> largest = {-1, 0};
    for (int i = 0; i < size; ++i) {
      const std::int64_t at = target.offset + i * target.stride;
      ASSERT_TRUE(agrees(found[at], wanted[i])) << "seed " << seed << ", entry " << i << ": " << found[at]
                                                << " is not " << wanted[i].value << " ± " << wanted[i].slack;
      checked += wanted[i].slack <= 1e-3 * (1 + std::abs(wanted[i].value)) ? 1 : 0;
      if (!std::isnan(largest.first) && !(std::abs(found[at].real()) <= largest.first))
        largest = {std::abs(found[at].real()), i};
      found[at] = forest.before(target.type)[at];
    }
    all += size;
    ASSERT_EQ(found, forest.before(target.type)) << "seed " << seed << ": entries outside the view changed";
    ASSERT_EQ(Forest::read(position)[0], Wide(largest.second)) << "seed " << seed;
  }
  EXPECT_GT(checked, all * 3 / 4) << "too many entries had too loose a bound to show anything";
}

}  // namespace
}  // namespace spargo::test
