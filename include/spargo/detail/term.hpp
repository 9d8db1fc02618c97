#pragma once

#include <spargo/detail/array.hpp>

#include <complex>
#include <memory>

namespace spargo::detail {

// X(function in the kernel dialect, operands, whether the result is real)
#define SPARGO_OPERATIONS(X)    \
  X(negate, 1, false)           \
  X(conjugate, 1, false)        \
  X(square_root, 1, false)      \
  X(exponential, 1, false)      \
  X(sine, 1, false)             \
  X(cosine, 1, false)           \
  X(magnitude, 1, true)         \
  X(squared_magnitude, 1, true) \
  X(real_part, 1, true)         \
  X(imag_part, 1, true)         \
  X(add, 2, false)              \
  X(sub, 2, false)              \
  X(mul, 2, false)              \
  X(divide, 2, false)           \
  X(less, 2, false)             \
  X(equal, 2, false)            \
  X(choose, 3, false)

enum class Op : std::uint8_t {
#define SPARGO_NAME(name, operands, real) name,
  SPARGO_OPERATIONS(SPARGO_NAME)
#undef SPARGO_NAME
      convert,
  constant,
  array,
  position,
  leaf,
};

struct Node;

/// An expression tree whose types are checked at run time. It shares ownership of what it reads.
class Term {
 public:
  Term() = default;
  Term(const Array& array);
  /// A number from the host takes the precision of what it is combined with.
  Term(double constant);
  Term(std::complex<double> constant);
  explicit Term(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  explicit operator bool() const { return node_ != nullptr; }
  const Node& operator*() const { return *node_; }
  const Node* operator->() const { return node_.get(); }

 private:
  std::shared_ptr<const Node> node_;
};

Term combine(Op op, const Term& a, const Term& b = {}, const Term& c = {});

/// How a statement turns its expression into its target.
enum class Reduction : std::uint8_t { none, sum, norm2 };

/// target = value. A target with no entries that `may_resize` gets the value's size, and device if it has
/// none.
void assign(Array& target, const Term& value, bool may_resize);
Array evaluate_scalar(const Term& value, Type type, Reduction reduction);

}  // namespace spargo::detail
