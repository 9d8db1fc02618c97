#pragma once

#include <spargo/device.hpp>

#include <cstdint>
#include <memory>
#include <string>

namespace spargo::api {

/// The name of the device that suits data on the host, for a matrix with this many entries.
std::string automatic_device(std::int64_t entries);

/// The same GPU on the caller's CUDA stream, which `owner` keeps alive.
Device on_borrowed_stream(const Device& device, std::uintptr_t stream, std::shared_ptr<const void> owner);

}  // namespace spargo::api
