#include "mpi/route.hpp"

#include <numeric>

namespace spargo::detail {

Route::Peers Route::peers_in(const List& counts) {
  Peers peers;
  for (int rank = 0; rank < std::ssize(counts); ++rank)
    if (counts[rank] > 0) peers.push_back({rank, counts[rank]});
  return peers;
}

Route::Route(std::shared_ptr<Channel> channel, Array taken, Peers to, Peers from)
    : channel_(std::move(channel)), taken_(std::move(taken)), to_(std::move(to)), from_(std::move(from)) {
  for (const Peer& peer : from_) arrivals_ += peer.count;
}

Route::Route(const SplitPtr& among, const QueuePtr& queue, const List& taken, const List& counts)
    : Route(std::static_pointer_cast<Channel>(among->ranks()), on_device(queue, taken), peers_in(counts),
            peers_in(Channel::of(among).swapped(counts))) {}

Route Route::to_owners(const SplitPtr& split, const QueuePtr& queue, const List& taken, const List& keys) {
  List counts(split->ranks()->count());
  for (const offset_t key : keys) ++counts[split->owner(key)];
  return {split, queue, taken, counts};
}

Route Route::fetching(const SplitPtr& split, const QueuePtr& queue, const List& wanted) {
  const Route requests = to_owners(split, host_queue(), wanted, wanted);
  List asked = requests.carry(wanted);
  for (offset_t& entry : asked) entry -= split->first();
  return {requests.channel_, on_device(queue, asked), requests.from_, requests.to_};
}

List Route::sums_by_rank(const List& numbers) const {
  List sums(channel_->count());
  auto next = numbers.begin();
  for (const auto [rank, count] : to_) {
    sums[rank] = std::accumulate(next, next + count, offset_t{0});
    next += count;
  }
  return sums;
}

void Route::post(Channel& channel, const Peers& to, const Peers& from, std::size_t item,
                 const std::byte* leaving, std::byte* arriving, const std::shared_ptr<const void>& owner) {
  for (const auto [rank, count] : from)
    channel.receive(rank, std::exchange(arriving, arriving + count * item), count * item, owner);
  for (const auto [rank, count] : to)
    channel.send(rank, std::exchange(leaving, leaving + count * item), count * item, owner);
}

void Route::exchange(bool backwards, std::size_t item, const std::function<void(void*)>& fill,
                     const std::function<void(const void*)>& use) const {
  const auto buffer = std::make_shared<std::vector<std::byte>>((taken_.size + arrivals_) * item);
  std::byte* arriving = buffer->data() + (backwards ? arrivals_ : taken_.size) * item;
  fill(buffer->data());
  post(*channel_, backwards ? from_ : to_, backwards ? to_ : from_, item, buffer->data(), arriving, buffer);
  channel_->wait();
  use(arriving);
}

List Route::carry(const List& numbers) const {
  List result(arrivals_);
  exchange(
      false, sizeof(offset_t),
      [&](void* buffer) { std::ranges::copy(numbers, static_cast<offset_t*>(buffer)); },
      [&](const void* buffer) {
        std::copy_n(static_cast<const offset_t*>(buffer), arrivals_, result.begin());
      });
  return result;
}

Array Route::carried(bool backwards, const Array& leaving) const {
  Array result = make_array(queue_of(taken_), leaving.type, backwards ? taken_.size : arrivals_);
  exchange(
      backwards, size_of(leaving.type), [&](void* buffer) { download(leaving, buffer, leaving.size); },
      [&](const void* buffer) { upload(result, buffer, result.size); });
  return result;
}

Array Route::carry(const Array& values) const { return carried(false, at_positions(values, taken_)); }
Array Route::carry_back(const Array& values) const { return carried(true, values); }

const std::shared_ptr<Route::Buffers>& Route::buffers(Type type, int columns) const {
  std::shared_ptr<Buffers>& kept = buffers_[{type, columns}];
  if (kept) return kept;
  const QueuePtr& queue = queue_of(taken_);
  Buffers made{make_array(queue, type, taken_.size, columns), make_array(queue, type, arrivals_, columns)};
  evaluate(made.leaving, 0);  // A program that has stopped sends it as it is.
  if (!queue->context().is_host())
    made.pinned = queue->allocate_pinned((taken_.size + arrivals_) * columns * size_of(type));
  return kept = std::make_shared<Buffers>(std::move(made));
}

Step Route::send(Program& program, const Array& values) const {
  const std::shared_ptr<Buffers>& buffer = buffers(values.type, values.columns);
  const std::size_t item = size_of(values.type) * values.columns, out = taken_.size * item,
                    in = arrivals_ * item;
  std::byte* leaving =
      buffer->pinned ? static_cast<std::byte*>(buffer->pinned.get()) : host_address(buffer->leaving);
  std::byte* arriving = buffer->pinned ? leaving + out : host_address(buffer->arrived);
  const auto start = [=, channel = channel_, to = to_, from = from_] {
    post(*channel, to, from, item, leaving, arriving, buffer);
  };
  program.assign(buffer->leaving, at_positions(values, taken_));
  if (!buffer->pinned) {
    program.launch([start](Queue&) { start(); });
    return [channel = channel_](Queue&) { channel->wait(); };
  }
  // The messages start once the device has the work that hides them. The mark also follows the last upload.
  program.launch([=](Queue& queue) {
    if (out > 0) queue.download(leaving, buffer->leaving.memory->handle(), 0, out, false);
    buffer->downloaded = queue.mark();
  });
  return [=, channel = channel_](Queue& queue) {
    buffer->downloaded->wait();
    start();
    channel->wait();
    if (in > 0) queue.upload(buffer->arrived.memory->handle(), 0, arriving, in, false);
  };
}

}  // namespace spargo::detail
