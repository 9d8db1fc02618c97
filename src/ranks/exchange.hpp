#pragma once

#include "ranks/channel.hpp"
#include "ranks/lists.hpp"

namespace spargo::detail {

/// How many items this rank sends to each other one, and gets from it. They leave in the order of the
/// receivers, and arrive in that of the senders.
class Exchange {
 public:
  struct Peer {
    int rank;
    offset_t count;
  };

  /// It is collective. This rank sends counts[r] items to rank r.
  Exchange(const SplitPtr& among, const List& counts);

  Exchange reversed() const;
  /// With that many items in the place of each.
  Exchange widened(offset_t times) const;

  Channel& channel() const { return *channel_; }
  const std::vector<Peer>& to() const { return to_; }
  const std::vector<Peer>& from() const { return from_; }
  offset_t arrivals() const;

  /// Starts the messages, for items of that many bytes in memory that `owner` keeps.
  void post(std::size_t item, const void* leaving, void* arriving,
            const std::shared_ptr<const void>& owner) const;

  // These wait.
  /// For a vector of plain items.
  template <class Items>
  Items carry(Items leaving) const {
    const auto both = std::make_shared<std::pair<Items, Items>>(std::move(leaving), Items(arrivals()));
    post(sizeof(typename Items::value_type), both->first.data(), both->second.data(), both);
    channel_->wait();
    return std::move(both->second);
  }
  Array carry(const Array& leaving) const;

 private:
  std::shared_ptr<Channel> channel_;
  std::vector<Peer> to_, from_;
};

/// Every rank's items, in the order of the ranks.
template <class Item>
std::vector<Item> from_all_ranks(const SplitPtr& among, std::vector<Item> own) {
  const List sizes = from_each_rank<offset_t>(among, std::ssize(own));
  own.resize(std::max<offset_t>(std::ranges::max(sizes), 1));
  std::vector<Item> padded(own.size() * sizes.size()), all;
  among->ranks()->gather(own.data(), own.size() * sizeof(Item), padded.data());
  for (std::size_t rank = 0; rank < sizes.size(); ++rank)
    std::copy_n(&padded[rank * own.size()], sizes[rank], std::back_inserter(all));
  return all;
}

}  // namespace spargo::detail
