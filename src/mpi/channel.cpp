#include "mpi/channel.hpp"

#include "core/cgroup.hpp"
#include "core/error.hpp"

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

void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(status, text, &length);
  fail("MPI failed: {}", std::string_view(text, length));
}

void check_running() {
  int started = 0, ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (!started || ended)
    fail("MPI is not running: this call comes {}", ended ? "after MPI_Finalize" : "before MPI_Init");
}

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

std::shared_ptr<Channel> Channel::of(MPI_Comm communicator) {
  check_running();
  if (communicator == MPI_COMM_NULL) fail("the communicator is MPI_COMM_NULL");
  static const int key = [] {
    int made = 0;
    check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &made, nullptr));
    return made;
  }();
  std::shared_ptr<Channel>* held = nullptr;
  int found = 0;
  check_mpi(MPI_Comm_get_attr(communicator, key, &held, &found));
  if (found) return *held;
  auto channel = std::make_shared<Channel>(communicator);
  check_mpi(MPI_Comm_set_attr(communicator, key, new std::shared_ptr<Channel>(channel)));
  return channel;
}

// The caller is freeing the original. A copy that is still in use lasts until MPI ends, since no destructor
// may communicate.
int Channel::forget(MPI_Comm, int, void* held, void*) {
  const std::unique_ptr<std::shared_ptr<Channel>> channel(static_cast<std::shared_ptr<Channel>*>(held));
  int ended = 0;
  MPI_Finalized(&ended);
  return ended || channel->use_count() > 1 ? MPI_SUCCESS : MPI_Comm_free(&(*channel)->communicator_);
}

Channel::Channel(MPI_Comm communicator) {
  int joins_two_groups = 0;
  check_mpi(MPI_Comm_test_inter(communicator, &joins_two_groups));
  if (joins_two_groups) fail("the communicator is an intercommunicator");
  check_mpi(MPI_Comm_dup(communicator, &communicator_));
  check_mpi(MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_RETURN));
  check_mpi(MPI_Comm_rank(communicator_, &rank_));
  check_mpi(MPI_Comm_size(communicator_, &count_));
  sent_.resize(count_);
  received_.resize(count_);
}

void Channel::start_send(int peer, int tag, const void* data, std::size_t bytes) {
  sources_.push_back(-1);
  check_mpi(MPI_Isend(data, static_cast<int>(bytes), MPI_BYTE, peer, tag, communicator_,
                      &requests_.emplace_back(MPI_REQUEST_NULL)));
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
  for (std::size_t done = 0; done < bytes; done += longest_message, ++received_[peer]) {
    sources_.push_back(peer);
    check_mpi(MPI_Irecv(static_cast<std::byte*>(data) + done,
                        static_cast<int>(std::min(longest_message, bytes - done)), MPI_BYTE, peer, data_tag,
                        communicator_, &requests_.emplace_back(MPI_REQUEST_NULL)));
  }
}

void Channel::listen() {
  int has_come = 0;
  MPI_Status status;
  check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, alarm_tag, communicator_, &has_come, &status));
  if (has_come) {
    offset_t gathers = 0;
    check_mpi(MPI_Recv(&gathers, sizeof gathers, MPI_BYTE, status.MPI_SOURCE, alarm_tag, communicator_,
                       MPI_STATUS_IGNORE));
    ++received_[status.MPI_SOURCE];
    alarm_ = std::min(alarm_, gathers);
  }
  if (alarm_ <= gathers_) throw Alarmed();
}

void Channel::wait() {
  for (unsigned turn = 1;; ++turn) {
    int done = 0;
    check_mpi(MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE));
    if (done) break;
    if (turn % 64 == 0) listen();
  }
  requests_.clear();
  sources_.clear();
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
  std::vector<offset_t> theirs(count_);
  meet();
  check_mpi(MPI_Alltoall(numbers.data(), 1, MPI_INT64_T, theirs.data(), 1, MPI_INT64_T, communicator_));
  return theirs;
}

void Channel::add_up(std::vector<offset_t>& numbers) {
  meet();
  check_mpi(MPI_Reduce(rank_ == 0 ? MPI_IN_PLACE : numbers.data(), numbers.data(),
                       static_cast<int>(numbers.size()), MPI_INT64_T, MPI_SUM, 0, communicator_));
}

NodeShare Channel::share_of_node() {
  cpu_set_t allowed;
  CPU_ZERO(&allowed);
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> users(CPU_SETSIZE);
  for (int core = 0; core < CPU_SETSIZE; ++core) users[core] = CPU_ISSET(core, &allowed) ? 1 : 0;

  meet();
  MPI_Comm node = MPI_COMM_NULL;
  int place = 0, ranks = 1;
  check_mpi(MPI_Comm_split_type(communicator_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node));
  check_mpi(MPI_Comm_rank(node, &place));
  check_mpi(MPI_Comm_size(node, &ranks));
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, users.data(), CPU_SETSIZE, MPI_INT, MPI_SUM, node));
  check_mpi(MPI_Comm_free(&node));

  int most_users = 1;
  for (int core = 0; core < CPU_SETSIZE; ++core)
    if (CPU_ISSET(core, &allowed)) most_users = std::max(most_users, users[core]);
  // OpenMP's count also holds where OMP_PROC_BIND has narrowed this thread's own set.
  const double cores = std::min(1.0 * omp_get_num_procs() / most_users, cgroup_limits().cores / ranks);
  return {place, std::max(static_cast<int>(cores), 1)};
}

void Channel::together(const std::function<void()>& work, bool gathers) {
  if (is_together_) return work();
  check_running();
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
  is_together_ = false;
  recover(own);
}

// Takes every message off the communicator. A send cannot be cancelled, so it is received.
void Channel::drain() {
  std::vector<offset_t> expected(count_);
  check_mpi(MPI_Alltoall(sent_.data(), 1, MPI_INT64_T, expected.data(), 1, MPI_INT64_T, communicator_));
  for (std::size_t k = 0; k < requests_.size(); ++k) {
    if (sources_[k] < 0 || requests_[k] == MPI_REQUEST_NULL) continue;
    MPI_Status status;
    int cancelled = 0;
    MPI_Cancel(&requests_[k]);
    MPI_Wait(&requests_[k], &status);
    MPI_Test_cancelled(&status, &cancelled);
    received_[sources_[k]] -= cancelled;
  }
  for (int peer = 0; peer < count_; ++peer) {
    for (; received_[peer] < expected[peer]; ++received_[peer]) {
      MPI_Status status;
      int bytes = 0;
      check_mpi(MPI_Probe(peer, MPI_ANY_TAG, communicator_, &status));
      check_mpi(MPI_Get_count(&status, MPI_BYTE, &bytes));
      std::vector<std::byte> unwanted(bytes);
      check_mpi(
          MPI_Recv(unwanted.data(), bytes, MPI_BYTE, peer, status.MPI_TAG, communicator_, MPI_STATUS_IGNORE));
    }
  }
  alarm_ = no_alarm;
  wait();
  gathers_ = 0;
}

void Channel::recover(const std::exception_ptr& own) {
  for (int peer = 0; own && peer < count_; ++peer)
    if (peer != rank_) start_send(peer, alarm_tag, &gathers_, sizeof gathers_);
  drain();

  const Failure mine = described(own);
  int first = own ? rank_ : count_;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, communicator_));
  int head[2] = {mine.kind, static_cast<int>(mine.text.size())};
  check_mpi(MPI_Bcast(head, 2, MPI_INT, first, communicator_));
  std::string text = mine.text;
  text.resize(head[1]);
  check_mpi(MPI_Bcast(text.data(), head[1], MPI_CHAR, first, communicator_));
  int alike = mine.kind == head[0] && mine.text == text;
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &alike, 1, MPI_INT, MPI_LAND, communicator_));
  if (alike) std::rethrow_exception(own);
  text = fmt::format("on rank {}: {}", first, text);
  if (head[0] == Failure::memory) throw OutOfMemory(text);
  throw Error(text);
}

}  // namespace spargo::detail
