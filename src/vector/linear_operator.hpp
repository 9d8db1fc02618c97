#pragma once

#include "expression/program.hpp"
#include "vector/block.hpp"

namespace spargo::detail {

/// What matrices, preconditioners, solvers and callbacks have in common. It never changes.
class LinearOperator {
 public:
  virtual ~LinearOperator() = default;
  virtual const QueuePtr& queue() const = 0;
  virtual Type type() const = 0;
  virtual offset_t rows() const = 0;
  virtual offset_t cols() const = 0;
  /// The same two, with their splits.
  virtual Extent height() const { return rows(); }
  virtual Extent width() const { return cols(); }

  /// The product as a formula that can share a pass with others, or an empty Term where it has none.
  virtual Term formula(Mode, const Term& /*x*/) const { return {}; }
  /// Adds y = A x to the program. They do not overlap, and are vectors with a positive stride, or interleaved
  /// panels. An operator with no formula overrides it.
  virtual void append(Program& program, Mode mode, const Array& x, const Array& y) const {
    program.assign(y, formula(mode, x));
  }
  /// y = A x now, for vectors with any stride.
  void apply(Mode mode, const Array& x, const Array& y) const;
  /// Y = A X now, for blocks of the right shapes that do not overlap.
  virtual void apply_many(Mode mode, const Block& x, const Block& y) const;
  /// Whether it is one fixed linear map, unlike an inner iteration.
  virtual bool is_fixed() const { return true; }
};

using OperatorPtr = std::shared_ptr<const LinearOperator>;

/// An operator with no other base, which holds its shape.
class ShapedOperator : public LinearOperator {
 public:
  ShapedOperator(QueuePtr queue, Type type, Extent rows, Extent cols)
      : queue_(std::move(queue)), type_(type), rows_(std::move(rows)), cols_(std::move(cols)) {}
  explicit ShapedOperator(const LinearOperator& like)
      : ShapedOperator(like.queue(), like.type(), like.height(), like.width()) {}

  const QueuePtr& queue() const override { return queue_; }
  Type type() const override { return type_; }
  offset_t rows() const override { return rows_.size; }
  offset_t cols() const override { return cols_.size; }
  Extent height() const override { return rows_; }
  Extent width() const override { return cols_; }

 private:
  QueuePtr queue_;
  Type type_;
  Extent rows_, cols_;
};

/// An operator that involves the host, and takes a block of any shape.
class BlockFunction final : public ShapedOperator {
 public:
  using Function = std::function<void(Mode, const Block& x, const Block& y)>;

  BlockFunction(const LinearOperator& like, Function function)
      : ShapedOperator(like), function_(std::move(function)) {}

  /// The function gets only the columns that have not stopped.
  void append(Program& program, Mode mode, const Array& x, const Array& y) const override;
  void apply_many(Mode mode, const Block& x, const Block& y) const override;
  /// So that GMRES keeps each result, and does not trust two calls to agree.
  bool is_fixed() const override { return false; }

 private:
  Function function_;
};

/// A square operator as one on distributed vectors. It is applied to this rank's parts alone, or else to the
/// vectors themselves.
OperatorPtr over_ranks(OperatorPtr op, const SplitPtr& split, bool takes_parts);

/// An operator in one mode.
struct Applied {
  OperatorPtr op;
  Mode mode = Mode::plain;

  /// y = A x.
  void into(Program& program, const Array& x, const Array& y) const { op->append(program, mode, x, y); }

  /// A x for use in the statements that follow: a formula, or else `spare`, which is made where needed.
  Term operator()(Program& program, const Array& x, Array& spare) const {
    // Each use of a formula would send its own messages.
    if (Term formula = op->formula(mode, x); formula && !needs_ranks(formula)) return formula;
    if (!spare.memory) spare = make_array_like(program.queue(), x);
    into(program, x, spare);
    return spare;
  }

  /// A x in memory: x itself for the identity, or else `spare`.
  Array in_memory(Program& program, const Array& x, Array& spare) const {
    if (const Term formula = op->formula(mode, x); formula && formula->op == Op::array) return formula->array;
    if (!spare.memory) spare = make_array_like(program.queue(), x);
    into(program, x, spare);
    return spare;
  }
};

/// alpha product + beta y, in which a factor of 0 hides even a NaN.
Term scaled_sum(std::complex<double> alpha, const Term& product, std::complex<double> beta, const Array& y);

/// y = A x now, with checks. An empty y that is no view gets its length.
void apply_now(const LinearOperator& op, Mode mode, Array x, Array& y, bool y_is_view);

/// Throws unless y = A x fits in that mode. Gives x, or a copy where it overlaps y.
Block checked_columns(const LinearOperator& op, Mode mode, const Block& x, const Block& y);

/// Gives an empty owning vector that many zeros, and otherwise checks its length. `name` is for the message.
void fit_result(Array& result, bool is_view, const QueuePtr& queue, const Extent& extent,
                std::string_view name);

}  // namespace spargo::detail
