#include "mpi/communicator.hpp"

#include "core/error.hpp"

// Open MPI and MPICH have it, each in a header of its own, and the standard does not.
extern "C" [[gnu::weak]] int MPIX_Query_cuda_support();  // NOLINT(readability-identifier-naming)

namespace spargo::detail {
namespace {

void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(status, text, &length);
  fail("MPI failed: {}", std::string_view(text, length));
}

void check_mpi_runs() {
  int started = 0, ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  if (!started || ended)
    fail("MPI is not running: this call comes {}", ended ? "after MPI_Finalize" : "before MPI_Init");
}

class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(MPI_Comm own) : own_(own) {
    check_mpi(MPI_Comm_set_errhandler(own_, MPI_ERRORS_RETURN));
    check_mpi(MPI_Comm_rank(own_, &rank_));
    check_mpi(MPI_Comm_size(own_, &count_));
  }

  int rank() const override { return rank_; }
  int count() const override { return count_; }
  void check_running() const override { check_mpi_runs(); }
  bool is_cuda_aware() const override {
    return MPIX_Query_cuda_support != nullptr && MPIX_Query_cuda_support() != 0;
  }

  void start_send(int peer, int tag, const void* data, int bytes) override {
    sources_.push_back(-1);
    check_mpi(MPI_Isend(data, bytes, MPI_BYTE, peer, tag, own_, &requests_.emplace_back(MPI_REQUEST_NULL)));
  }

  void start_receive(int peer, int tag, void* data, int bytes) override {
    sources_.push_back(peer);
    check_mpi(MPI_Irecv(data, bytes, MPI_BYTE, peer, tag, own_, &requests_.emplace_back(MPI_REQUEST_NULL)));
  }

  bool test_all() override {
    int done = 0;
    check_mpi(MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE));
    if (!done) return false;
    requests_.clear();
    sources_.clear();
    return true;
  }

  std::vector<int> cancel_receives() override {
    std::vector<int> peers;
    for (std::size_t k = 0; k < requests_.size(); ++k) {
      if (sources_[k] < 0 || requests_[k] == MPI_REQUEST_NULL) continue;
      MPI_Status status;
      int cancelled = 0;
      MPI_Cancel(&requests_[k]);
      MPI_Wait(&requests_[k], &status);
      MPI_Test_cancelled(&status, &cancelled);
      if (cancelled) peers.push_back(sources_[k]);
    }
    return peers;
  }

  int waiting_sender(int tag) override {
    int has_come = 0;
    MPI_Status status;
    check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, tag, own_, &has_come, &status));
    return has_come ? status.MPI_SOURCE : -1;
  }

  std::string receive_now(int peer, int tag) override {
    MPI_Status status;
    int bytes = 0;
    check_mpi(MPI_Probe(peer, tag == any_tag ? MPI_ANY_TAG : tag, own_, &status));
    check_mpi(MPI_Get_count(&status, MPI_BYTE, &bytes));
    std::string message(bytes, '\0');
    check_mpi(MPI_Recv(message.data(), bytes, MPI_BYTE, peer, status.MPI_TAG, own_, MPI_STATUS_IGNORE));
    return message;
  }

  std::vector<offset_t> all_to_all(const std::vector<offset_t>& numbers) override {
    std::vector<offset_t> theirs(count_);
    check_mpi(MPI_Alltoall(numbers.data(), 1, MPI_INT64_T, theirs.data(), 1, MPI_INT64_T, own_));
    return theirs;
  }

  std::vector<offset_t> sums(const std::vector<offset_t>& numbers) override {
    std::vector<offset_t> all(numbers.size());
    check_mpi(
        MPI_Allreduce(numbers.data(), all.data(), static_cast<int>(all.size()), MPI_INT64_T, MPI_SUM, own_));
    return all;
  }

  int node() override {
    MPI_Comm neighbours = MPI_COMM_NULL;
    int lowest = rank_;
    check_mpi(MPI_Comm_split_type(own_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &neighbours));
    check_mpi(MPI_Bcast(&lowest, 1, MPI_INT, 0, neighbours));
    check_mpi(MPI_Comm_free(&neighbours));
    return lowest;
  }

 private:
  MPI_Comm own_;
  int rank_ = 0, count_ = 1;
  std::vector<MPI_Request> requests_;
  std::vector<int> sources_;  ///< For each request; -1 for a send.
};

/// What the caller's communicator holds as an attribute.
struct Attached {
  MPI_Comm copy;
  std::shared_ptr<Channel> channel;
};

// The caller is freeing the original. A copy that is still in use lasts until MPI ends, since no destructor
// may communicate.
int forget(MPI_Comm, int, void* held, void*) {
  const std::unique_ptr<Attached> attached(static_cast<Attached*>(held));
  int ended = 0;
  MPI_Finalized(&ended);
  return ended || attached->channel.use_count() > 1 ? MPI_SUCCESS : MPI_Comm_free(&attached->copy);
}

}  // namespace

std::shared_ptr<Channel> channel_of(MPI_Comm communicator) {
  check_mpi_runs();
  if (communicator == MPI_COMM_NULL) fail("the communicator is MPI_COMM_NULL");
  static const int key = [] {
    int made = 0;
    check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &made, nullptr));
    return made;
  }();
  Attached* held = nullptr;
  int found = 0, joins_two_groups = 0;
  check_mpi(MPI_Comm_get_attr(communicator, key, &held, &found));
  if (found) return held->channel;

  check_mpi(MPI_Comm_test_inter(communicator, &joins_two_groups));
  if (joins_two_groups) fail("the communicator is an intercommunicator");
  MPI_Comm copy = MPI_COMM_NULL;
  check_mpi(MPI_Comm_dup(communicator, &copy));
  auto channel = std::make_shared<Channel>(std::make_unique<MpiTransport>(copy));
  check_mpi(MPI_Comm_set_attr(communicator, key, new Attached{copy, channel}));
  return channel;
}

}  // namespace spargo::detail
