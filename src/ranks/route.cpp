#include "ranks/route.hpp"

namespace spargo::detail {
namespace {

Exchange exchange_with_owners(const SplitPtr& split, const List& keys) {
  List counts;
  auto next = keys.begin();
  for (const offset_t end : std::span(split->starts()).subspan(1)) {
    const auto first = std::exchange(next, std::lower_bound(next, keys.end(), end));
    counts.push_back(next - first);
  }
  return {split, counts};
}

}  // namespace

Route Route::to_owners(const SplitPtr& split, const QueuePtr& queue, const List& taken, const List& keys) {
  return {exchange_with_owners(split, keys), on_device(queue, taken)};
}

Route Route::fetching(const SplitPtr& split, const QueuePtr& queue, const List& wanted) {
  const Exchange requests = exchange_with_owners(split, wanted);
  List asked = requests.carry(wanted);
  for (offset_t& entry : asked) entry -= split->first();
  return {requests.reversed(), on_device(queue, asked)};
}

List Route::sums_by_rank(const List& numbers) const {
  List sums(exchange_.channel().count());
  auto next = numbers.begin();
  for (const auto [rank, count] : exchange_.to()) {
    sums[rank] = std::accumulate(next, next + count, offset_t{0});
    next += count;
  }
  return sums;
}

const std::shared_ptr<Route::Buffers>& Route::buffers(Type type, int columns) const {
  std::shared_ptr<Buffers>& kept = buffers_[{type, columns}];
  if (kept) return kept;
  const QueuePtr& queue = queue_of(taken_);
  Buffers made{make_array(queue, type, taken_.size, columns),
               make_array(queue, type, exchange_.arrivals(), columns)};
  evaluate(made.leaving, 0);  // A program that has stopped sends it as it is.
  const Dialect dialect = queue->context().capabilities().dialect;
  if (dialect == Dialect::opencl || (dialect == Dialect::cuda && !exchange_.channel().is_cuda_aware()))
    made.pinned = queue->allocate_pinned((made.leaving.size + made.arrived.size) * columns * size_of(type));
  return kept = std::make_shared<Buffers>(std::move(made));
}

Step Route::send(Program& program, const Array& values) const {
  const std::shared_ptr<Buffers>& buffer = buffers(values.type, values.columns);
  const std::size_t item = size_of(values.type) * values.columns, out = buffer->leaving.size * item,
                    in = buffer->arrived.size * item;
  std::byte* leaving =
      buffer->pinned ? static_cast<std::byte*>(buffer->pinned.get()) : host_address(buffer->leaving);
  std::byte* arriving = buffer->pinned ? leaving + out : host_address(buffer->arrived);
  program.assign(buffer->leaving, at_positions(values, taken_));
  if (program.queue()->context().is_host()) {
    program.launch([=, exchange = exchange_](Queue&) { exchange.post(item, leaving, arriving, buffer); });
    return [exchange = exchange_](Queue&) { exchange.channel().wait(); };
  }
  // The messages start once the device has the work that hides them. The mark also follows the last use of
  // what arrived before.
  program.launch([=](Queue& queue) {
    if (buffer->pinned && out > 0) queue.download(leaving, buffer->leaving.memory->handle(), 0, out, false);
    buffer->filled = queue.mark();
  });
  return [=, exchange = exchange_](Queue& queue) {
    buffer->filled->wait();
    exchange.post(item, leaving, arriving, buffer);
    exchange.channel().wait();
    if (buffer->pinned && in > 0) queue.upload(buffer->arrived.memory->handle(), 0, arriving, in, false);
  };
}

}  // namespace spargo::detail
