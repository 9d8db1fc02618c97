#pragma once

#include "core/types.hpp"

#include <string>
#include <vector>

namespace spargo::detail {

/// The few calls of MPI that the library needs, on a communicator that is its alone. spargo::mpi makes them
/// itself, and the Python package through mpi4py, so that one wheel serves any MPI or none.
class Transport {
 public:
  static constexpr int any_tag = -1;

  virtual ~Transport() = default;
  virtual int rank() const = 0;
  virtual int count() const = 0;
  /// Throws before MPI has started, and after it has ended.
  virtual void check_running() const = 0;
  /// Whether a message may lie in a CUDA device's memory.
  virtual bool is_cuda_aware() const = 0;

  virtual void start_send(int peer, int tag, const void* data, int bytes) = 0;
  virtual void start_receive(int peer, int tag, void* data, int bytes) = 0;
  /// Whether all messages that were started have ended. They are then forgotten.
  virtual bool test_all() = 0;
  /// Ends the receives. Gives the peer of each that was cancelled, and so has not taken its message.
  virtual std::vector<int> cancel_receives() = 0;

  /// A rank whose message with that tag waits to be received, or -1.
  virtual int waiting_sender(int tag) = 0;
  /// Waits for the peer's next message, of any length.
  virtual std::string receive_now(int peer, int tag) = 0;

  // These three are collective, and cannot be left.
  /// From a number for each rank, the number that each rank has for this one.
  virtual std::vector<offset_t> all_to_all(const std::vector<offset_t>& numbers) = 0;
  virtual std::vector<offset_t> sums(const std::vector<offset_t>& numbers) = 0;
  /// The lowest of the ranks that share this one's memory.
  virtual int node() = 0;
};

}  // namespace spargo::detail
