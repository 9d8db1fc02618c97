#include "ranks/exchange.hpp"

#include "sparse/matrix.hpp"

namespace spargo::detail {
namespace {

std::vector<Exchange::Peer> peers_in(const List& counts) {
  std::vector<Exchange::Peer> peers;
  for (int rank = 0; rank < std::ssize(counts); ++rank)
    if (counts[rank] > 0) peers.push_back({rank, counts[rank]});
  return peers;
}

}  // namespace

Exchange::Exchange(const SplitPtr& among, const List& counts)
    : channel_(Channel::of(among).shared_from_this()),
      to_(peers_in(counts)),
      from_(peers_in(channel_->swapped(counts))) {}

Exchange Exchange::reversed() const {
  Exchange back = *this;
  back.to_.swap(back.from_);
  return back;
}

Exchange Exchange::widened(offset_t times) const {
  Exchange wide = *this;
  for (auto* peers : {&wide.to_, &wide.from_})
    for (Peer& peer : *peers) peer.count *= times;
  return wide;
}

offset_t Exchange::arrivals() const {
  offset_t sum = 0;
  for (const Peer& peer : from_) sum += peer.count;
  return sum;
}

void Exchange::post(std::size_t item, const void* leaving, void* arriving,
                    const std::shared_ptr<const void>& owner) const {
  auto* in = static_cast<std::byte*>(arriving);
  const auto* out = static_cast<const std::byte*>(leaving);
  for (const auto [rank, count] : from_)
    channel_->receive(rank, std::exchange(in, in + count * item), count * item, owner);
  for (const auto [rank, count] : to_)
    channel_->send(rank, std::exchange(out, out + count * item), count * item, owner);
}

Array Exchange::carry(const Array& leaving) const {
  const QueuePtr& queue = queue_of(leaving);
  const QueuePtr host = queue->context().is_host() ? queue : host_queue();
  const auto both = std::make_shared<std::pair<Array, Array>>(
      sent_to(contiguous_on(queue, own_part(leaving)), host, leaving.type),
      make_array(host, leaving.type, arrivals()));
  post(size_of(leaving.type), host_address(both->first), host_address(both->second), both);
  channel_->wait();
  return sent_to(both->second, queue, leaving.type);
}

}  // namespace spargo::detail
