#pragma once

#include "api/operator.hpp"
#include "ranks/transport.hpp"

namespace spargo::api {

using detail::Transport;

/// A handle to ranks that the caller connects. All calls are collective, and so are those of a Solver for
/// such a matrix.
class Communicator {
 public:
  explicit Communicator(std::unique_ptr<Transport> transport);

  /// As mpi::device_for, but gives the name.
  std::string device_for(const std::string& name) const;
  /// A square matrix from each rank's rows, which have all columns. Where those are on the pattern of the
  /// rows from which `earlier` was made, it saves planning the messages.
  Operator joined(const Operator& rows, const std::optional<Operator>& earlier) const;
  /// This rank's share of a file's rows, on the host and in double precision.
  Operator read_rows(const std::string& source) const;

 private:
  detail::SplitPtr all_;
};

}  // namespace spargo::api
