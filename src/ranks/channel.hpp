#pragma once

#include "device/split.hpp"
#include "ranks/transport.hpp"

namespace spargo::detail {

/// What this rank has sent on a communicator.
struct Traffic {
  std::int64_t gathers = 0;  ///< Steps in which all ranks hear from all, such as a group of reductions.
  std::int64_t messages = 0, bytes = 0;  ///< To single ranks, beside those.
};

/// Where a rank stands among those that share its memory.
struct NodeShare {
  int place = 0;
  int cores = 1;  ///< Of those that it may run on, each is divided among the ranks that may too.
};

/// The library's copy of a communicator. A rank that fails sends all others an alarm, for which every wait
/// listens. That is why even a gather is made of single messages: a collective call could not be left.
class Channel final : public Ranks, public std::enable_shared_from_this<Channel> {
 public:
  static Channel& of(const SplitPtr& split) { return static_cast<Channel&>(*split->ranks()); }

  explicit Channel(std::unique_ptr<Transport> transport);

  int rank() const override { return rank_; }
  int count() const override { return count_; }
  void gather(const void* own, std::size_t bytes, void* all) override;
  void together(const std::function<void()>& work, bool gathers) override;

  /// These start a message, and keep its `owner` until it has ended. Those between two ranks keep their
  /// order.
  void send(int peer, const void* data, std::size_t bytes, const std::shared_ptr<const void>& owner);
  void receive(int peer, void* data, std::size_t bytes, const std::shared_ptr<const void>& owner);
  /// For all that were started.
  void wait();

  /// From a number for each rank, the number that each rank has for this one.
  std::vector<offset_t> swapped(const std::vector<offset_t>& numbers);
  /// Leaves the sums over all ranks on each.
  void add_up(std::vector<offset_t>& numbers);
  NodeShare share_of_node();

  bool is_cuda_aware() const { return is_cuda_aware_; }
  const Traffic& traffic() const { return traffic_; }

 private:
  static constexpr offset_t no_alarm = std::numeric_limits<offset_t>::max();

  void start_send(int peer, int tag, const void* data, std::size_t bytes);
  /// Once this has returned on any rank it does on all, so a collective call may follow.
  void meet();
  void listen();
  void drain();
  [[noreturn]] void recover(const std::exception_ptr& own);

  std::unique_ptr<Transport> transport_;
  int rank_, count_;
  bool is_cuda_aware_;
  bool is_together_ = false;
  std::vector<std::shared_ptr<const void>> owners_;
  std::vector<offset_t> sent_, received_;  ///< Messages for each rank.
  std::vector<std::byte> gathered_;
  /// An alarm gives the gathers that its rank had finished, and is heeded by a rank that has finished as
  /// many. So all ranks leave the same call.
  offset_t gathers_ = 0, alarm_ = no_alarm;
  Traffic traffic_;
};

}  // namespace spargo::detail
