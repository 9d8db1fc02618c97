#include "ranks/channel.hpp"

#include "core/cgroup.hpp"
#include "core/error.hpp"
#include "core/log.hpp"
#include "ranks/splits.hpp"

#include <omp.h>
#include <sched.h>

#include <cassert>
#include <cstring>

namespace spargo::detail {
namespace {

constexpr int data_tag = 0, alarm_tag = 1;
constexpr std::size_t longest_message = std::size_t{1} << 30;

/// Another rank has failed. It is no std::exception, so that only `together` catches it.
struct Alarmed {};

struct Failure {
  enum Kind { none, error, memory } kind = none;
  std::string text = {};
};

Failure described(const std::exception_ptr& error) {
  try {
    if (error) std::rethrow_exception(error);
    return {};
  } catch (const OutOfMemory& thrown) {
    return {Failure::memory, thrown.what()};
  } catch (const std::bad_alloc&) {
    return {Failure::memory, "the host is out of memory"};
  } catch (const std::exception& thrown) {
    return {Failure::error, thrown.what()};
  } catch (...) {
    return {Failure::error, "an exception that is no std::exception"};
  }
}

}  // namespace

Channel::Channel(std::unique_ptr<Transport> transport)
    : transport_(std::move(transport)),
      rank_(transport_->rank()),
      count_(transport_->count()),
      is_cuda_aware_(environment("SPARGO_GPU_AWARE_MPI") != "0" && transport_->is_cuda_aware()),
      sent_(count_),
      received_(count_) {}

void Channel::start_send(int peer, int tag, const void* data, std::size_t bytes) {
  transport_->start_send(peer, tag, data, static_cast<int>(bytes));
  ++sent_[peer];
}

void Channel::send(int peer, const void* data, std::size_t bytes, const std::shared_ptr<const void>& owner) {
  assert(is_together_);
  owners_.push_back(owner);
  for (std::size_t done = 0; done < bytes; done += longest_message, ++traffic_.messages)
    start_send(peer, data_tag, static_cast<const std::byte*>(data) + done,
               std::min(longest_message, bytes - done));
  traffic_.bytes += static_cast<offset_t>(bytes);
}

void Channel::receive(int peer, void* data, std::size_t bytes, const std::shared_ptr<const void>& owner) {
  owners_.push_back(owner);
  for (std::size_t done = 0; done < bytes; done += longest_message, ++received_[peer])
    transport_->start_receive(peer, data_tag, static_cast<std::byte*>(data) + done,
                              static_cast<int>(std::min(longest_message, bytes - done)));
}

void Channel::listen() {
  if (const int sender = transport_->waiting_sender(alarm_tag); sender >= 0) {
    offset_t gathers = 0;
    std::memcpy(&gathers, transport_->receive_now(sender, alarm_tag).data(), sizeof gathers);
    ++received_[sender];
    alarm_ = std::min(alarm_, gathers);
  }
  if (alarm_ <= gathers_) throw Alarmed();
}

void Channel::wait() {
  for (unsigned turn = 1; !transport_->test_all(); ++turn)
    if (turn % 64 == 0) listen();
  owners_.clear();
}

// Bruck, Ho, Kipnis, Upfal and Weathersby, 1997: each round doubles what a rank knows.
void Channel::gather(const void* own, std::size_t bytes, void* all) {
  assert(is_together_ && bytes > 0);
  gathered_.resize(bytes * count_);
  std::memcpy(gathered_.data(), own, bytes);
  for (int known = 1; known < count_; known *= 2) {
    const std::size_t size = bytes * std::min(known, count_ - known);
    receive((rank_ + known) % count_, &gathered_[bytes * known], size, nullptr);
    start_send((rank_ + count_ - known) % count_, data_tag, gathered_.data(), size);
    wait();
  }
  ++gathers_;
  ++traffic_.gathers;
  std::rotate_copy(gathered_.data(), gathered_.data() + bytes * (count_ - rank_),
                   gathered_.data() + gathered_.size(), static_cast<std::byte*>(all));
}

void Channel::meet() {
  std::vector<char> all(count_);
  gather(all.data(), 1, all.data());
}

std::vector<offset_t> Channel::swapped(const std::vector<offset_t>& numbers) {
  meet();
  return transport_->all_to_all(numbers);
}

void Channel::add_up(std::vector<offset_t>& numbers) {
  meet();
  numbers = transport_->sums(numbers);
}

NodeShare Channel::share_of_node() {
  struct Seat {
    int node;
    cpu_set_t cores;
  };
  meet();
  Seat own{transport_->node(), {}};
  sched_getaffinity(0, sizeof own.cores, &own.cores);
  std::vector<Seat> seats(count_);
  gather(&own, sizeof own, seats.data());

  const auto is_neighbour = [&](const Seat& seat) { return seat.node == own.node; };
  const auto place = static_cast<int>(std::count_if(seats.begin(), seats.begin() + rank_, is_neighbour));
  std::erase_if(seats, std::not_fn(is_neighbour));
  const auto ranks = static_cast<int>(seats.size());
  int most_users = 1;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    const auto may_use = [&](const Seat& seat) { return CPU_ISSET(core, &seat.cores); };
    if (may_use(own))
      most_users = std::max(most_users, static_cast<int>(std::ranges::count_if(seats, may_use)));
  }
  // OpenMP's count also holds where OMP_PROC_BIND has narrowed this thread's own set.
  const double cores = std::min(1.0 * omp_get_num_procs() / most_users, cgroup_limits().cores / ranks);
  return {place, std::max(static_cast<int>(cores), 1)};
}

void Channel::together(const std::function<void()>& work, bool gathers) {
  if (is_together_) return work();
  transport_->check_running();
  std::exception_ptr own;
  is_together_ = true;
  try {
    work();
    if (!gathers) meet();
    is_together_ = false;
    return;
  } catch (const Alarmed&) {
    own = nullptr;
  } catch (...) {
    own = std::current_exception();
  }
  recover(own);
}

// Takes every message off the communicator. A send cannot be cancelled, so it is received.
void Channel::drain() {
  const std::vector<offset_t> expected = transport_->all_to_all(sent_);
  for (const int peer : transport_->cancel_receives()) --received_[peer];
  for (int peer = 0; peer < count_; ++peer)
    for (; received_[peer] < expected[peer]; ++received_[peer])
      transport_->receive_now(peer, Transport::any_tag);
  alarm_ = no_alarm;
  wait();
  gathers_ = 0;
  transport_->sums({0});  // No rank may send again while another still has an old receive.
}

void Channel::recover(const std::exception_ptr& own) {
  for (int peer = 0; own && peer < count_; ++peer)
    if (peer != rank_) start_send(peer, alarm_tag, &gathers_, sizeof gathers_);
  drain();

  const SplitPtr all = even_split(shared_from_this(), 0, 1);
  const Failure mine = described(own);
  const std::vector<Failure::Kind> kinds = from_each_rank(all, mine.kind);
  const auto first = std::ranges::find_if(kinds, [](Failure::Kind kind) { return kind != Failure::none; });
  std::string text = first_text(all, mine.text);
  const bool differs = on_any_rank(all, mine.kind != *first || mine.text != text);
  is_together_ = false;
  if (!differs) std::rethrow_exception(own);
  text = fmt::format("on rank {}: {}", first - kinds.begin(), text);
  if (*first == Failure::memory) throw OutOfMemory(text);
  throw Error(text);
}

}  // namespace spargo::detail
