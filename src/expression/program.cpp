#include "expression/program.hpp"

#include "core/error.hpp"

#include <algorithm>
#include <cmath>
#include <future>

namespace spargo::detail {
namespace {

/// Whether entry i of one pass could touch what another entry touches through the other array.
bool clash(const Array& a, const Array& b) { return overlap(a, b) && (a.scalar || !same(a, b)); }

/// Whether writing `target` entry by entry would change what `value` reads at other entries.
bool disturbs(const Array& target, const Term& value) {
  bool found = false;
  for_each_node(value, [&](const Node& node) {
    if (node.op == Op::array) found |= clash(target, node.array);
    if (node.op == Op::leaf) found |= overlap(target, node.operands[0]->array);
  });
  return found;
}

bool is_scalar_statement(const Statement& statement) {
  return statement.target.scalar && statement.reduction == Reduction::none;
}

offset_t sweep_size(const Statement& statement) {
  return statement.target.scalar ? statement.value->size : statement.target.size;
}

bool can_join(const Pass& pass, const Statement& next) {
  int sums = 0;
  for (const Statement& statement : pass.sweep) sums += sum_count(statement);
  // Only a reduction has a moment at which all threads are done, and one of them can go on alone.
  if (is_scalar_statement(next))
    return (pass.sweep.empty() || sums > 0) && pass.scalars.size() < Pass::most_statements;
  if (!pass.scalars.empty() || pass.size != sweep_size(next) || pass.sweep.size() >= Pass::most_statements ||
      sums + sum_count(next) > Pass::most_sums)
    return false;
  return std::none_of(pass.sweep.begin(), pass.sweep.end(), [&](const Statement& earlier) {
    const bool precisions_differ = sum_count(earlier) > 0 && sum_count(next) > 0 &&
                                   is_double(earlier.value->type) != is_double(next.value->type);
    return precisions_differ || disturbs(earlier.target, next.value) || clash(earlier.target, next.target) ||
           (!next.target.scalar && disturbs(next.target, earlier.value));
  });
}

void check_shape(const Statement& statement) {
  const offset_t size = statement.value->size;
  if (statement.reduction != Reduction::none) {
    if (size == Node::uniform) fail("a reduction needs a vector, and this is a scalar");
  } else if (size != Node::uniform) {
    if (statement.target.scalar) fail("a vector of length {} cannot be assigned to a scalar", size);
    if (size != statement.target.size)
      fail("the vectors' lengths differ: {} is assigned to {}", size, statement.target.size);
  }
}

}  // namespace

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

// A leaf reads its input from memory, so an input that is a formula is stored first.
Term Program::with_stored_inputs(const Term& value) {
  std::shared_ptr<Node> changed;
  for (std::size_t i = 0; i < value->operands.size() && value->operands[i]; ++i) {
    const Term& operand = value->operands[i];
    Term stored;
    if (value->op == Op::leaf && operand->op != Op::array) {
      const Array input = make_array(queue_, operand->type, operand->size);
      assign(input, operand);
      stored = input;
    } else {
      stored = with_stored_inputs(operand);
    }
    if (&*stored == &*operand) continue;
    if (!changed) changed = std::make_shared<Node>(*value);
    changed->operands[i] = stored;
    changed->queue = &queue_;
  }
  if (value->op == Op::leaf || value->op == Op::array) note_queue(*value->queue);
  return changed ? Term(std::move(changed)) : value;
}

void Program::add(Statement statement) {
  assert(!prepared_);
  note_queue(queue_of(statement.target));
  check_shape(statement);
  if (statement.reduction != Reduction::norm2)
    statement.value = convert(statement.value, statement.target.type);
  statement.value = with_stored_inputs(statement.value);

  if (!statement.target.scalar) {
    if (statement.target.size == 0) return;
    if (disturbs(statement.target, statement.value)) {
      const Array whole = make_array(queue_, statement.target.type, statement.target.size);
      assign(whole, statement.value);
      statement.value = whole;
    }
  }
  if (!open_ || !can_join(*open_, statement)) {
    open_ = items_.emplace_back(Item{std::make_unique<Pass>(), nullptr}).pass.get();
    open_->stop = stop_;
    open_->size = is_scalar_statement(statement) ? 0 : sweep_size(statement);
  }
  (is_scalar_statement(statement) ? open_->scalars : open_->sweep).push_back(std::move(statement));
}

void Program::launch(Step step) {
  end_pass();
  items_.push_back({nullptr, std::move(step)});
}

void Program::call(std::function<void()> function) {
  calls_host_ = true;
  launch([function = std::move(function), stop = stop_](Queue&) {
    if (!stop.memory || value_of(stop) == 0) function();
  });
}

void Program::bind_leaves(Pass& pass, std::list<Item>::iterator item) {
  for (const Statement& statement : pass.sweep) {
    for_each_node(statement.value, [&](const Node& node) {
      if (node.op != Op::leaf || pass.leaves.contains(&node)) return;
      const int slot = static_cast<int>(pass.leaves.size());
      const auto room = [&](offset_t size) { return scratch().get(queue_, slot, node.type, size); };
      const BoundLeaf& bound = pass.leaves[&node] =
          node.leaf->bind({queue_, node.operands[0]->array, stop_, room});
      if (bound.before) items_.insert(item, {nullptr, bound.before});
    });
  }
}

void Program::prepare(std::initializer_list<Program*> programs) {
  std::vector<std::pair<Step*, std::future<Step>>> compiling;
  for (Program* program : programs) {
    if (program->prepared_) continue;
    program->end_pass();
    for (auto item = program->items_.begin(); item != program->items_.end(); ++item) {
      if (item->step) continue;
      program->bind_leaves(*item->pass, item);
      if (program->queue_->context().is_host()) {
        item->step = host_step(*item->pass);
        continue;
      }
      auto step = device_step(*item->pass, program->queue_, program->scratch());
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

// The work follows what the operands' own queues hold, and their later work, a free included, follows it.
template <class Work>
void Program::ordered_with_other_queues(const Work& work) {
  if (!prepared_) prepare({this});
  for (const QueuePtr& other : other_queues_) queue_->wait_for(*other->mark());
  work();
  for (const QueuePtr& other : other_queues_) other->wait_for(*queue_->mark());
}

void Program::run() {
  ordered_with_other_queues([&] {
    for (const Item& item : items_) item.step(*queue_);
  });
}

void Program::replay(int times) {
  ordered_with_other_queues([&] {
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

void evaluate(const Array& target, const Term& value) {
  Program program(queue_of(target));
  program.assign(target, value);
  program.run();
}

Array evaluated(const QueuePtr& queue, const Term& value) {
  Array result = make_array(queue, value->type, value->size);
  evaluate(result, value);
  return result;
}

void assign(Array& target, const Term& value, bool may_resize) {
  if (may_resize && !target.memory && value->size == Node::uniform)
    fail("a scalar cannot give a new vector its length");
  if (!may_resize || target.size != 0 || value->size == Node::uniform) return evaluate(target, value);
  Array resized = make_array(target.memory ? queue_of(target) : *value->queue, target.type, value->size);
  evaluate(resized, value);
  target = std::move(resized);
}

Array evaluate_scalar(const Term& value, Type type, Reduction reduction) {
  Array result = make_scalar(*value->queue, type);
  Program program(*value->queue);
  program.add({result, value, reduction});
  program.run();
  return result;
}

offset_t first_not_finite(const Array& values) {
  if (std::isfinite(value_of(evaluate_scalar(values * 0.0, values.type, Reduction::sum)))) return -1;
  const auto on_host = to_complex_host(values);
  const auto is_finite = [](std::complex<double> z) {
    return std::isfinite(z.real()) && std::isfinite(z.imag());
  };
  return std::find_if_not(on_host.begin(), on_host.end(), is_finite) - on_host.begin();
}

}  // namespace spargo::detail
