#pragma once

#include "ranks/exchange.hpp"

#include <map>

namespace spargo::detail {

/// A planned movement of some of each rank's entries to other ranks. They arrive in the order of the senders.
class Route {
 public:
  /// This rank sends the entries at `taken`.
  Route(Exchange exchange, Array taken) : exchange_(std::move(exchange)), taken_(std::move(taken)) {}
  /// Sends the entry at taken[k] to the owner of keys[k], which ascend.
  static Route to_owners(const SplitPtr& split, const QueuePtr& queue, const List& taken, const List& keys);
  /// Brings the entries of a distributed vector that are `wanted`, which ascend.
  static Route fetching(const SplitPtr& split, const QueuePtr& queue, const List& wanted);
  /// For a vector with that many entries in the place of each.
  Route widened(offset_t times) const { return {exchange_.widened(times), detail::widened(taken_, times)}; }

  const Exchange& exchange() const { return exchange_; }
  const Array& taken() const { return taken_; }
  bool is_idle() const { return exchange_.to().empty() && exchange_.from().empty(); }
  /// For each rank, the sum of the numbers for the entries that it is sent.
  List sums_by_rank(const List& numbers) const;

  // These wait.
  /// From one number for each entry that is taken.
  List carry(List numbers) const { return exchange_.carry(std::move(numbers)); }
  Array carry(const Array& values) const { return exchange_.carry(at_positions(values, taken_)); }
  /// From one value for each arrival, one for each entry that was taken.
  Array carry_back(const Array& values) const { return exchange_.reversed().carry(values); }

  /// As Halo::send, with one message for all columns of a panel. The entries then lie in arrived(type,
  /// columns), until the next such exchange.
  Step send(Program& program, const Array& values) const;
  const Array& arrived(Type type, int columns) const { return buffers(type, columns)->arrived; }

 private:
  struct Buffers {
    Array leaving, arrived;
    std::shared_ptr<void> pinned = nullptr;  ///< For both, on a device whose memory MPI cannot read.
    std::shared_ptr<Marker> filled = nullptr;
  };

  const std::shared_ptr<Buffers>& buffers(Type type, int columns) const;

  Exchange exchange_;
  Array taken_;
  mutable std::map<std::pair<Type, int>, std::shared_ptr<Buffers>> buffers_;
};

}  // namespace spargo::detail
