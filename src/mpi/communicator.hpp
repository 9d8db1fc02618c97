#pragma once

#include <spargo/mpi.hpp>

#include "ranks/channel.hpp"

namespace spargo::detail {

/// The one for the caller's communicator. Making it is collective.
std::shared_ptr<Channel> channel_of(MPI_Comm communicator);

inline Traffic traffic_on(const mpi::Partition& rows) { return Channel::of(Access::inner(rows)).traffic(); }

}  // namespace spargo::detail
