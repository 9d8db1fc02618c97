#include "expression/program.hpp"

#include "core/error.hpp"
#include "expression/parameters.hpp"
#include "expression/simplify.hpp"
#include "kernels/lookahead.hpp"

#include <algorithm>
#include <future>

namespace spargo::detail {
namespace {

constexpr ScratchSlot for_leaves;

/// Whether entry i of one pass could touch what another entry touches through the other array.
bool clash(const Array& a, const Array& b) { return (a.scalar || !same(a, b)) && overlap(a, b); }

/// Whether writing `target` entry by entry would change what `value` reads at other entries.
bool disturbs(const Array& target, const Term& value) {
  bool found = false;
  for_each_node(value, [&](const Node& node) {
    if (node.op == Op::array) found |= clash(target, node.array);
    if (node.op != Op::leaf) return;
    const Array* storage = node.leaf->storage();
    found |= overlap(target, node.operands[0]->array) || (storage && overlap(target, *storage));
  });
  return found;
}

/// It waits for the flag.
Step unless_stopped(const Array& stop, Step step) {
  if (!stop.memory) return step;
  return [stop, step = std::move(step)](Queue& queue) {
    if (!running_columns(stop, stop.columns).empty()) step(queue);
  };
}

/// The formula with each leaf that has left its entries in memory replaced by those.
Term with_stored_entries(const Term& value, const Pass& pass) {
  if (!value->has_leaf) return value;
  if (value->op == Op::leaf) {
    const Array& entries = pass.leaves.at(&*value).entries;
    return entries.memory ? Term(with_split(entries, value->split)) : value;
  }
  const auto node = std::make_shared<Node>(*value);
  node->queue = nullptr;  // It may have been the leaf's.
  node->has_leaf = false;
  for (Term& operand : node->operands) {
    if (!operand) continue;
    operand = with_stored_entries(operand, pass);
    node->has_leaf |= operand->has_leaf;
    if (!node->queue) node->queue = operand->queue;
  }
  return Term(node);
}

bool is_readable_by(const Leaf& leaf, const Node& input) {
  if (input.op != Op::array) return false;
  return is_contiguous(input.array) || (input.columns > 1 && !input.array.places && leaf.takes_any_panel());
}

bool is_scalar_statement(const Statement& statement) {
  return statement.target.scalar && statement.reduction == Reduction::none;
}

offset_t sweep_size(const Statement& statement) {
  return statement.target.scalar ? statement.value->size : statement.target.size;
}

/// Whether two statements of one size mean the same when each entry goes through both before the next one.
bool can_follow(const Statement& earlier, const Statement& next) {
  return !disturbs(earlier.target, next.value) && !clash(earlier.target, next.target) &&
         (next.target.scalar || !disturbs(next.target, earlier.value));
}

bool can_join(const Pass& pass, const Statement& next) {
  if (next.target.columns != pass.columns) return false;
  int state = 0;
  for (const Statement& statement : pass.sweep) state += state_bytes(statement);
  // Only a reduction has a moment at which all threads are done, and one of them can go on alone.
  // That one fetches its inputs before the moment, so they cannot be entries that the sweep writes.
  const auto writes_input = [&](const Statement& earlier) {
    return !earlier.target.scalar && disturbs(earlier.target, next.value);
  };
  if (is_scalar_statement(next))
    return (pass.sweep.empty() || state > 0) && pass.scalars.size() < Pass::most_statements &&
           std::none_of(pass.sweep.begin(), pass.sweep.end(), writes_input);
  if (!pass.scalars.empty() || pass.size != sweep_size(next) ||
      pass.sweep.size() + (next.with_next ? 2 : 1) > Pass::most_statements ||
      state + state_bytes(next) > Pass::most_state_bytes)
    return false;
  return std::all_of(pass.sweep.begin(), pass.sweep.end(),
                     [&](const Statement& earlier) { return can_follow(earlier, next); });
}

}  // namespace

int most_columns(const Context& context) {
  constexpr int warp = 32;
  if (context.is_host()) return most_host_columns;
  return context.capabilities().tuning.half_group() < warp ? 1 : warp;
}

std::vector<int> running_columns(const Array& stop, int columns) {
  std::vector<std::complex<double>> flags(1);
  if (stop.memory)
    flags = to_complex_host(
        {stop.memory, stop.type, false, stop.offset, stop.columns, std::max<offset_t>(stop.pitch, 1)});
  std::vector<int> running;
  for (int column = 0; column < columns; ++column)
    if (flags[flags.size() == 1 ? 0 : column] == 0.0) running.push_back(column);
  return running;
}

Program::Program(QueuePtr queue, std::shared_ptr<Scratch> scratch, Array stop)
    : queue_(std::move(queue)), scratch_(std::move(scratch)), stop_(std::move(stop)) {}

Scratch& Program::scratch() {
  if (!scratch_) scratch_ = std::make_shared<Scratch>();
  return *scratch_;
}

void Program::note_queue(const QueuePtr& queue) {
  if (queue == queue_) return;
  check_same_device(*queue_, *queue);
  if (std::find(other_queues_.begin(), other_queues_.end(), queue) == other_queues_.end())
    other_queues_.push_back(queue);
}

void Program::note_queues(const Array& array) {
  note_queue(queue_of(array));
  if (array.places) note_queue(queue_of(array.places->positions));
}

Array Program::stored(const Array& like, const Term& value) {
  Array result = like.scalar ? make_scalar(queue_, like.type, like.columns) : make_array_like(queue_, like);
  assign(result, value);
  return result;
}

Array Program::stored(const Term& value) {
  return stored({.memory = nullptr,
                 .type = value->type,
                 .scalar = value->size == Node::uniform,
                 .size = value->size,
                 .split = value->split,
                 .columns = value->columns},
                value);
}

// A leaf reads its input from contiguous memory, so any other input is stored first.
Term Program::with_stored_inputs(const Term& value) {
  std::shared_ptr<Node> changed;
  for (std::size_t i = 0; i < value->operands.size() && value->operands[i]; ++i) {
    const Term& operand = value->operands[i];
    const bool must_store = value->op == Op::leaf && !is_readable_by(*value->leaf, *operand);
    Term other = must_store ? stored(operand) : with_stored_inputs(operand);
    if (!other) continue;
    if (!changed) changed = std::make_shared<Node>(*value);
    changed->operands[i] = std::move(other);
    changed->queue = &queue_;
  }
  if (value->op == Op::leaf) note_queue(value->leaf->queue());
  if (value->op == Op::array) note_queues(value->array);
  return changed ? Term(std::move(changed)) : Term();
}

bool Program::fits_one_kernel(const Pass* pass, std::initializer_list<const Statement*> more) const {
  if (queue_->context().is_host()) return true;
  ParameterCount count;
  if (pass) count.add(*pass);
  for (const Statement* statement : more) count.add(*statement);
  return count.bytes() <= queue_->context().capabilities().parameter_bytes;
}

// Working up from the operands, it stores a subtree only once that has filled a kernel.
Term Program::with_few_parameters(const Term& value) {
  if (value->op == Op::leaf || !value->operands[0]) return value;
  const auto node = std::make_shared<Node>(*value);
  node->queue = &queue_;
  for (Term& operand : node->operands)
    if (operand) operand = with_few_parameters(operand);
  Term result(node);
  const auto bytes_of = [](const Term& term) { return term ? ParameterCount().add(term).bytes() : 0; };
  constexpr int target_bytes = 48;
  while (bytes_of(result) + target_bytes > queue_->context().capabilities().parameter_bytes) {
    Term& largest = *std::ranges::max_element(node->operands, {}, bytes_of);
    largest = stored(largest);
  }
  return result;
}

void Program::make_ready(Statement& statement) {
  assert(!prepared_);
  simplify(statement);
  if (totals_) settle_for(statement);
  note_queues(statement.target);
  if (Term changed = with_stored_inputs(statement.value)) statement.value = std::move(changed);
  if (!fits_one_kernel(nullptr, {&statement})) statement.value = with_few_parameters(statement.value);
}

void Program::append(Statement statement) {
  // On a device, a panel's product has a launch of its own, which can then write straight to the target.
  const bool stands_alone = statement.target.columns > 1 && statement.value->op == Op::leaf &&
                            !statement.target.scalar && !queue_->context().is_host();
  if (stands_alone || !open_ || !can_join(*open_, statement) || !fits_one_kernel(open_, {&statement})) {
    open_ = &items_.emplace_back().pass;
    open_->stop = stop_;
    open_->columns = statement.target.columns;
    assert(stop_.columns == 1 || stop_.columns == open_->columns);
    open_->size = is_scalar_statement(statement) ? 0 : sweep_size(statement);
  }
  (is_scalar_statement(statement) ? open_->scalars : open_->sweep).push_back(std::move(statement));
  if (stands_alone) end_pass();
}

void Program::add(Statement statement) {
  make_ready(statement);
  if (!statement.target.scalar && disturbs(statement.target, statement.value))
    statement.value = stored(statement.target, statement.value);
  if (add_across_ranks(statement)) return;
  if (statement.target.scalar || statement.target.size > 0) append(std::move(statement));
}

void Program::add_pair(Statement first, Statement second) {
  make_ready(first);
  make_ready(second);
  const Array &a = first.target, &b = second.target;
  if (a.scalar || b.scalar || a.size != b.size || a.size == 0 || overlap(a, b) || needs_ranks(first.value) ||
      needs_ranks(second.value) || !can_follow(first, second) || disturbs(a, first.value) ||
      disturbs(b, second.value) || !fits_one_kernel(nullptr, {&first, &second})) {
    const Array for_a = stored(a, first.value), for_b = stored(b, second.value);
    assign(a, for_a);
    return assign(b, for_b);
  }
  if (open_ && !(can_join(*open_, second) && fits_one_kernel(open_, {&first, &second}))) end_pass();
  first.with_next = true;
  append(std::move(first));
  append(std::move(second));
}

void Program::launch(Step step, std::initializer_list<QueuePtr> operands) {
  for (const QueuePtr& queue : operands) note_queue(queue);
  end_pass();
  items_.push_back({std::move(step)});
}

void Program::call(std::function<void()> function) {
  calls_host_ = true;
  launch(unless_stopped(stop_, [function = std::move(function)](Queue&) { function(); }));
}

void Program::bind_leaves(Pass& pass, std::list<Item>::iterator item) {
  for (const Statement& statement : pass.sweep) {
    if (!statement.value->has_leaf) continue;
    for_each_node(statement.value, [&](const Node& node) {
      if (node.op != Op::leaf || pass.leaves.contains(&node)) return;
      assert(node.columns == pass.columns);
      const int number = static_cast<int>(pass.leaves.size());
      const auto workspace = [&](offset_t size) {
        return scratch().get(queue_, for_leaves, node.type, size, number);
      };
      const bool is_all = pass.sweep.size() == 1 && &node == &*statement.value && !statement.target.scalar &&
                          is_contiguous(statement.target) &&
                          (!pass.stop.memory || pass.stop.type == real_of(node.type));
      const BoundLeaf& bound = pass.leaves[&node] = node.leaf->bind(
          {queue_, node.operands[0]->array, pass.stop, is_all ? statement.target : Array{}, workspace});
      if (bound.stores_result) {
        item->step = bound.before;
      } else if (bound.before) {
        items_.insert(item,
                      {queue_->context().is_host() ? unless_stopped(pass.stop, bound.before) : bound.before});
      }
    });
  }
  const auto is_stored = [](const auto& leaf) { return leaf.second.entries.memory != nullptr; };
  if (item->step || std::ranges::none_of(pass.leaves, is_stored)) return;
  for (Statement& statement : pass.sweep) {
    pass.replaced.push_back(statement.value);
    statement.value = with_stored_entries(statement.value, pass);
  }
}

void Program::prepare(std::initializer_list<Program*> programs) {
  std::vector<std::pair<Step*, std::future<Step>>> compiling;
  for (Program* program : programs) {
    if (program->prepared_) continue;
    program->settle();
    program->end_pass();
    for (auto item = program->items_.begin(); item != program->items_.end(); ++item) {
      if (item->step) continue;
      if (program->items_.size() == 1) look_ahead_to(item->pass);  // A device fuses longer ones otherwise.
      program->bind_leaves(item->pass, item);
      if (item->step) continue;
      if (const Context& context = program->queue_->context(); context.is_host()) {
        item->step = host_step(item->pass, context.capabilities().tuning);
        continue;
      }
      auto step = device_step(item->pass, program->queue_, program->scratch());
      if (Step* ready = std::get_if<Step>(&step)) {
        item->step = std::move(*ready);
      } else {
        compiling.emplace_back(&item->step, std::get<std::future<Step>>(std::move(step)));
      }
    }
  }
  for (auto& [step, compiled] : compiling) *step = compiled.get();
  for (Program* program : programs) program->prepared_ = true;
}

void Program::run() {
  if (!prepared_) prepare({this});
  in_order_with(*queue_, other_queues_, [&] {
    for (const Item& item : items_) item.step(*queue_);
  });
}

void Program::replay(int times) {
  if (!prepared_) prepare({this});
  in_order_with(*queue_, other_queues_, [&] {
    const auto work = [&](Queue& queue) {
      for (int time = 0; time < times; ++time)
        for (const Item& item : items_) item.step(queue);
    };
    // Recording costs more than one run, so it waits for the second.
    const bool first = !std::exchange(replayed_, true);
    if (first || calls_host_ || !queue_->context().capabilities().records) return work(*queue_);
    if (!recording_) recording_ = queue_->record(work);
    recording_(*queue_);
  });
}

void evaluate(const Array& target, Term value) {
  const QueuePtr& queue = queue_of(target);
  // On short vectors a Program would cost more than the statement, and the host's queues need no ordering.
  if (const Context& context = queue->context(); context.is_host() && target.columns == 1 &&
                                                 !value->has_leaf && !target.scalar &&
                                                 !disturbs(target, value) && !Lookahead::current()) {
    if (value->queue) check_same_device(*queue, **value->queue);
    Statement statement{target, std::move(value)};
    simplify(statement);
    return assign_on_host(statement, context.capabilities().tuning);
  }
  together(needs_ranks(value), [&] {
    Program program(queue);
    program.add({target, std::move(value)});
    program.run();
  });
}

Array evaluated(const QueuePtr& queue, const Term& value) {
  Array result = make_array(queue, value->type, {length_of(value), value->split}, value->columns);
  evaluate(result, value);
  return result;
}

Array constant_array(const QueuePtr& queue, Type type, const Extent& extent, double value) {
  Array result = make_array(queue, type, extent);
  evaluate(result, value);
  return result;
}

Array contiguous_on(const QueuePtr& queue, const Term& value) {
  const bool is_ready = value->op == Op::array && is_contiguous(value->array) && *value->queue == queue;
  return is_ready ? value->array : evaluated(queue, value);
}

Array in_memory(const Term& value) {
  if (value->size == Node::uniform) return evaluate_scalar(value, value->type, Reduction::none);
  if (value->op == Op::array && !value->array.places) return value->array;
  return together(split_in(value), [&] { return evaluated(*value->queue, value); });
}

Array target_for(const Array& target, const Term& value, bool may_resize) {
  if (may_resize && !target.memory && value->size == Node::uniform)
    fail("a scalar cannot give a new vector its length");
  if (!may_resize || !is_unsized(target) || value->size == Node::uniform) return target;
  return make_array(target.memory ? queue_of(target) : *value->queue, target.type, extent_of(value));
}

void assign(Array& target, Term value, bool may_resize) {
  if (!is_unsized(target)) return evaluate(target, std::move(value));
  target = together(split_in(value), [&] {
    Array resized = target_for(target, value, may_resize);
    evaluate(resized, std::move(value));
    return resized;
  });
}

Array evaluate_scalar(Term value, Type type, Reduction reduction) {
  const auto work = [&] {
    Array result = make_scalar(*value->queue, type);
    Program program(*value->queue);
    program.add({result, std::move(value), reduction});
    program.run();
    return result;
  };
  return together(split_in(value), work, true);
}

bool any(const Term& truth) { return value_of(evaluate_scalar(truth, Type::i32, Reduction::all_zero)) == 0; }

offset_t first_true(const Term& truth) {
  if (!any(truth)) return -1;
  return static_cast<offset_t>(value_of(evaluate_scalar(is_true(truth), Type::i64, Reduction::argmax)));
}

offset_t first_not_finite(const Array& values) { return first_true(is_not_finite(values)); }

}  // namespace spargo::detail
