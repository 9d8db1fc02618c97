// The chain rule on formulas. A tangent's formula is linear in the operands' tangents, with slopes that all
// share.

#include "core/error.hpp"
#include "dual/node.hpp"

#include <numbers>

namespace spargo::detail {
namespace {

Term or_zero(const Term& tangent, Type type) { return tangent ? tangent : convert(0, type); }

Parts converted(const DualTerm& operand, Program& program, Type type) {
  if (!operand) return {};
  Parts parts = operand->prepare(program);
  if (parts.value->type == type) return parts;
  return {convert(parts.value, type), [=](int k) {
            const Term tangent = parts.tangent(k);
            return tangent ? convert(tangent, type) : tangent;
          }};
}

/// The slope of z = op(x, y) in x, or in y.
Term slope_of(Op op, bool in_x, const Term& x, const Term& y, const Term& z) {
  const auto of_x = [&](Op function) { return combine(function, x); };
  switch (op) {
    case Op::magnitude: return where(z, conj(x) / z, 0);
    case Op::squared_magnitude: return 2 * conj(x);
    case Op::square_root: return 0.5 / z;
    case Op::exponential: return z;
    case Op::logarithm: return 1 / x;
    case Op::decimal_logarithm: return std::numbers::log10e / x;
    case Op::sine: return of_x(Op::cosine);
    case Op::cosine: return -sin(x);
    case Op::tangent: return 1 + z * z;
    case Op::arcsine: return 1 / sqrt((1 - x) * (1 + x));
    case Op::arccosine: return -1 / sqrt((1 - x) * (1 + x));
    case Op::arctangent: return 1 / (1 + x * x);
    case Op::hyperbolic_sine: return of_x(Op::hyperbolic_cosine);
    case Op::hyperbolic_cosine: return of_x(Op::hyperbolic_sine);
    case Op::hyperbolic_tangent: return combine(Op::power, of_x(Op::hyperbolic_cosine), -2);
    case Op::power:
      return in_x ? where(y, y * combine(op, x, y - 1), 0) : where(z, z * of_x(Op::logarithm), 0);
    case Op::mul: return in_x ? y : x;
    default: assert(op == Op::divide); return in_x ? 1 / y : -z / y;
  }
}

/// A GPU's compiler finds what statements share. The CPU would work it out for each tangent, so there it is
/// stored.
Term shared(Program& program, const Term& term, int count) {
  const bool pays =
      term->parts > 24 || (term->parts > 1 && count > 1 && program.queue()->context().is_host());
  if (!(pays || term->has_leaf) || term->size == Node::uniform) return term;
  const Array result = make_array(program.queue(), term->type, extent_of(term));
  program.assign(result, term);
  return result;
}

Parts chosen(const Term& value, const Term& first, const Parts& a, const Parts& b) {
  return {value, [=](int k) {
            return where(first, or_zero(a.tangent(k), value->type), or_zero(b.tangent(k), value->type));
          }};
}

Parts combined(Op op, const DualTerm& first, const DualTerm& second, Type type, int count, Program& program) {
  const Parts a = converted(first, program, type), b = converted(second, program, type);
  const Term &x = a.value, &y = b.value, z = combine(op, x, y);
  switch (op) {
    case Op::negate:
    case Op::conjugate:
    case Op::real_part:
    case Op::imag_part: return {z, [=](int k) { return combine(op, a.tangent(k)); }};
    case Op::round_up:
    case Op::round_down: return {z, [=](int) { return convert(0, type); }};
    case Op::add:
    case Op::sub:
      return {z, [=](int k) {
                const Term da = a.tangent(k), db = b.tangent(k);
                return !db ? da : da ? combine(op, da, db) : op == Op::sub ? -db : db;
              }};
    case Op::minimum:
    case Op::maximum: return chosen(z, shared(program, equal(x, z) + not_equal(x, x), count), a, b);
    default: break;
  }
  const auto slope = [&](const DualTerm& operand, bool in_x) {
    return operand && operand.count() > 0 ? shared(program, convert(slope_of(op, in_x, x, y, z), type), count)
                                          : Term();
  };
  return {z, [=, in_x = slope(first, true), in_y = slope(second, false)](int k) {
            const Term da = in_x ? combine(Op::chain, in_x, a.tangent(k)) : Term(),
                       db = in_y ? combine(Op::chain, in_y, b.tangent(k)) : Term();
            const Term sum = da && db ? da + db : da ? da : db;
            return operation(op).gives == Gives::real ? real(sum) : sum;
          }};
}

}  // namespace

DualTerm made(DualNode node) { return DualTerm(std::make_shared<const DualNode>(std::move(node))); }

int common_count(int a, int b) {
  if (a != b && a != 0 && b != 0) fail("the numbers of tangents differ: {} and {}", a, b);
  return std::max(a, b);
}

DualTerm::DualTerm(const DualArray& array) {
  const auto prepare = [array](Program&) {
    return Parts{array.value,
                 [array](int k) { return array.count > 0 ? Term(tangent_of(array, k)) : Term(); }};
  };
  *this = made({array.value, array.count, prepare, array});
}

DualTerm::DualTerm(Term value, std::vector<Term> tangents) {
  const auto count = static_cast<int>(tangents.size());
  Parts parts{value,
              [tangents = std::move(tangents)](int k) { return tangents.empty() ? Term() : tangents[k]; }};
  *this = made({std::move(value), count, [parts](Program&) { return parts; }});
}

const Term& DualTerm::value() const { return node_->value; }
int DualTerm::count() const { return node_->count; }

DualTerm dual_combine(Op op, const DualTerm& a, const DualTerm& b) {
  const Term value = combine(op, a.value(), b ? b.value() : Term());
  const int count = common_count(a.count(), b ? b.count() : 0);
  if (count == 0) return DualTerm(value);
  const Type type = b ? value->type : a.value()->type;
  return made({value, count, [=](Program& program) { return combined(op, a, b, type, count, program); }});
}

DualTerm dual_where(const Term& truth, const DualTerm& a, const DualTerm& b) {
  const Term value = where(truth, a.value(), b.value());
  const int count = common_count(a.count(), b.count());
  if (count == 0) return DualTerm(value);
  return made({value, count, [=](Program& program) {
                 const Parts first = converted(a, program, value->type),
                             second = converted(b, program, value->type);
                 const Term taken = shared(program, truth, count);
                 return chosen(where(taken, first.value, second.value), taken, first, second);
               }});
}

DualTerm dual_convert(const DualTerm& value, Type type) {
  if (value.value()->type == type) return value;
  return made({convert(value.value(), type), value.count(),
               [=](Program& program) { return converted(value, program, type); }});
}

}  // namespace spargo::detail
