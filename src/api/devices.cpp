#include "api/devices.hpp"

#include <spargo/interop.hpp>

#include "api/conversions.hpp"

#include <bit>

namespace spargo::api {

// Starting a GPU takes about as long as the CPU needs for a thousand iterations at this size.
std::string automatic_device(std::int64_t entries) {
  constexpr std::int64_t least_for_gpu = 2'000'000;
  const std::string chosen = detail::environment("SPARGO_DEVICE");
  const bool is_free_to_choose = chosen.empty() || chosen == "auto";
  return is_free_to_choose && entries < least_for_gpu ? "cpu" : "auto";
}

Device on_borrowed_stream(const Device& device, std::uintptr_t stream, std::shared_ptr<const void> owner) {
  const Device sibling = on_cuda_stream(device, std::bit_cast<CUstream_st*>(stream));
  return Access::make<Device>(keeping(Access::queue(sibling), std::move(owner)));
}

}  // namespace spargo::api
