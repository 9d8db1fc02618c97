#pragma once

#include "mpi/channel.hpp"
#include "mpi/lists.hpp"

#include <map>

namespace spargo::detail {

/// A planned movement of some of each rank's entries to other ranks. They arrive in the order of the senders.
class Route {
 public:
  /// This rank sends the entries at `taken`: the first counts[0] of them to rank 0, and so on.
  Route(const SplitPtr& among, const QueuePtr& queue, const List& taken, const List& counts);
  /// Sends the entry at taken[k] to the owner of keys[k], which ascend.
  static Route to_owners(const SplitPtr& split, const QueuePtr& queue, const List& taken, const List& keys);
  /// Brings the entries of a distributed vector that are `wanted`, which ascend.
  static Route fetching(const SplitPtr& split, const QueuePtr& queue, const List& wanted);

  const Array& taken() const { return taken_; }
  bool is_idle() const { return to_.empty() && from_.empty(); }
  /// For each rank, the sum of the numbers for the entries that it is sent.
  List sums_by_rank(const List& numbers) const;

  // These wait.
  /// From one number for each entry that is taken.
  List carry(const List& numbers) const;
  Array carry(const Array& values) const;
  /// From one value for each arrival, one for each entry that was taken.
  Array carry_back(const Array& values) const;

  /// As Halo::send, with one message for all columns of a panel. The entries then lie in arrived(type,
  /// columns), until the next such exchange.
  Step send(Program& program, const Array& values) const;
  const Array& arrived(Type type, int columns) const { return buffers(type, columns)->arrived; }

 private:
  struct Peer {
    int rank;
    offset_t count;
  };
  using Peers = std::vector<Peer>;

  struct Buffers {
    Array leaving, arrived;
    std::shared_ptr<void> pinned = nullptr;  ///< For both, on a device whose memory MPI cannot read.
    std::shared_ptr<Marker> downloaded = nullptr;
  };

  Route(std::shared_ptr<Channel> channel, Array taken, Peers to, Peers from);
  static Peers peers_in(const List& counts);
  static void post(Channel& channel, const Peers& to, const Peers& from, std::size_t item,
                   const std::byte* leaving, std::byte* arriving, const std::shared_ptr<const void>& owner);
  /// `fill` writes what leaves, and `use` reads what has come.
  void exchange(bool backwards, std::size_t item, const std::function<void(void*)>& fill,
                const std::function<void(const void*)>& use) const;
  Array carried(bool backwards, const Array& leaving) const;
  const std::shared_ptr<Buffers>& buffers(Type type, int columns) const;

  std::shared_ptr<Channel> channel_;
  Array taken_;
  Peers to_, from_;
  offset_t arrivals_ = 0;
  mutable std::map<std::pair<Type, int>, std::shared_ptr<Buffers>> buffers_;
};

}  // namespace spargo::detail
