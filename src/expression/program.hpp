#pragma once

#include "expression/pass.hpp"
#include "expression/totals.hpp"
#include "expression/transfer.hpp"

#include <list>
#include <memory>
#include <vector>

namespace spargo::detail {

/// Statements that are written in textbook order and run later, perhaps many times. Neighbours share a
/// pass over memory wherever that leaves their meaning unchanged, and reductions over ranks share a message.
class Program {
 public:
  /// Once the scalar `stop` is not zero, the statements that follow do nothing. For statements on panels it
  /// may have a flag for each column.
  explicit Program(QueuePtr queue, std::shared_ptr<Scratch> scratch = nullptr, Array stop = {});

  /// For a vector or a scalar. It acts as if the whole right side were read first.
  void assign(const Array& target, const Term& value) { add({target, value}); }
  void sum(const Array& target, const Term& value) { add({target, value, Reduction::sum}); }
  void dot(const Array& target, const Term& a, const Term& b) { sum(target, dot_term(a, b)); }
  void norm2(const Array& target, const Term& value) { add({target, value, Reduction::norm2}); }
  void add(Statement statement);
  /// Two assignments whose right sides are both read first.
  void add_pair(Statement first, Statement second);

  /// Work that only launches kernels, on memory of those queues. It must be harmless after a stop.
  void launch(Step step, std::initializer_list<QueuePtr> operands = {});
  /// Work that involves the host, such as a caller's function. The program is then never recorded. It runs
  /// until every column has stopped.
  void call(std::function<void()> function);
  /// Keeps what follows out of the current pass.
  void end_pass() { open_ = nullptr; }
  /// The statements that follow obey this flag instead.
  void stop_on(Array stop) {
    settle();
    end_pass();
    stop_ = std::move(stop);
  }

  /// A temporary array that is not initialised. The same request gives the same one, in all programs that
  /// share this one's scratch.
  Array temporary(const ScratchSlot& slot, Type type, const Extent& extent, int columns) {
    const Array& entries = scratch().get(queue_, slot, type, extent.size * columns);
    return with_split(as_panel(entries, columns, Order::row_major), extent.split);
  }
  Array temporary_like(const ScratchSlot& slot, const Array& other) {
    return temporary(slot, other.type, extent_of(other), other.columns);
  }

  /// Compiles, side by side, all that these programs need. Nothing may be added to them afterwards.
  static void prepare(std::initializer_list<Program*> programs);
  void run();
  /// Runs `times` times, from a recording where the device has them. `times` must not vary.
  void replay(int times);

  /// As `run`, for a caller who is not within `together`.
  void run_together() {
    together(
        talks_, [&] { run(); }, gathers_);
  }

  bool is_prepared() const { return prepared_; }
  const QueuePtr& queue() const { return queue_; }
  const Array& stop() const { return stop_; }
  /// Whether the host takes part in each run anyway, so that looking at a result costs nothing more.
  bool involves_host() const { return calls_host_ || queue_->context().is_host(); }

 private:
  struct Item {
    Step step;  ///< Made from the pass, where none is given.
    Pass pass = {};
  };

  /// Empty where nothing changes.
  Term with_stored_inputs(const Term& value);
  /// Whether the device takes the parameters of the pass, which may be null, with these statements.
  bool fits_one_kernel(const Pass* pass, std::initializer_list<const Statement*> more) const;
  Term with_few_parameters(const Term& value);
  void note_queue(const QueuePtr& queue);
  void note_queues(const Array& array);
  void make_ready(Statement& statement);
  Array stored(const Array& like, const Term& value);
  Array stored(const Term& value);
  void append(Statement statement);
  void bind_leaves(Pass& pass, std::list<Item>::iterator item);
  Scratch& scratch();

  // In across_ranks.cpp.
  /// Gives whether that has added the statement. Otherwise it needs no other rank any more.
  bool add_across_ranks(Statement& statement);
  bool add_with_halo(const Statement& statement, const Node& leaf);
  Term with_stored_leaves(const Term& value);
  Totals& totals_for(const SplitPtr& split, offset_t bytes);
  /// Finishes the reductions that wait for other ranks: at once, or where the statement depends on them.
  void settle();
  void settle_for(const Statement& statement);

  QueuePtr queue_;
  std::shared_ptr<Scratch> scratch_;
  Array stop_;
  std::list<Item> items_;
  Pass* open_ = nullptr;
  std::vector<QueuePtr> other_queues_;
  bool calls_host_ = false;
  bool prepared_ = false;
  bool replayed_ = false;
  Step recording_;
  std::shared_ptr<Totals> totals_;
  SplitPtr talks_;  ///< Of any statement that may need other ranks.
  bool gathers_ = false;
};

/// The split of any vector in the formula, or null.
SplitPtr split_in(const Term& value);
/// The same, where the formula has a product that may need other ranks.
inline SplitPtr needs_ranks(const Term& value) { return value->has_leaf ? split_in(value) : nullptr; }

/// What `assign` writes to: the target, or a new array where that is to take the value's length.
Array target_for(const Array& target, const Term& value, bool may_resize);
/// target = value, now, on the target's queue.
void evaluate(const Array& target, Term value);
/// The value in a new array of its own, on that queue.
Array evaluated(const QueuePtr& queue, const Term& value);

/// A new array with that number in every entry.
Array constant_array(const QueuePtr& queue, Type type, const Extent& extent, double value);

/// The value's own array where that is contiguous and on that queue, else the same.
Array contiguous_on(const QueuePtr& queue, const Term& value);

/// These wait for a real scalar.
inline double value_of(const Array& scalar) { return to_complex_host(scalar)[0].real(); }

inline double norm_of(const Term& value) {
  return value_of(evaluate_scalar(value, real_of(value->type), Reduction::norm2));
}

/// These wait. The first entry that is not zero is at -1 where there is none.
bool any(const Term& truth);
inline bool all(const Term& truth) { return !any(is_zero(truth)); }
offset_t first_true(const Term& truth);
/// The position of the first NaN or infinity, or -1.
offset_t first_not_finite(const Array& values);

}  // namespace spargo::detail
