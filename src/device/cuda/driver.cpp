#include "device/cuda/driver.hpp"

#include "device/shared_library.hpp"

namespace spargo::detail::cuda {
namespace {

std::string describe(const DriverApi& api, int status) {
  const char* text = nullptr;
  api.cuGetErrorString(status, &text);
  return fmt::format("{} (CUDA error {})", text ? text : "unknown error", status);
}

}  // namespace

const DriverApi& driver() {
  static const DriverApi api = [] {
    const DriverCall call;
    DriverApi found;
    try {
      const SharedLibrary library("libcuda.so.1");
#define SPARGO_FIND(name, symbol, parameters) library.find(found.name, #symbol);
      SPARGO_CUDA_DRIVER(SPARGO_FIND)
#undef SPARGO_FIND
#define SPARGO_FIND(name, symbol, parameters) library.find_if_present(found.name, #symbol);
      SPARGO_CUDA_DRIVER_12_3(SPARGO_FIND)
#undef SPARGO_FIND
    } catch (const Error& error) {
      fail("no NVIDIA driver: {}", error.what());
    }
    if (const int status = found.cuInit(0))
      fail("the NVIDIA driver did not start: {}", describe(found, status));
    return found;
  }();
  return api;
}

void check(int status, std::string_view call) {
  if (status == out_of_memory) throw OutOfMemory(fmt::format("the GPU ran out of memory in {}", call));
  if (status != 0) fail("{} failed: {}", call, describe(driver(), status));
}

std::vector<void*> addresses_of(const Arguments& arguments) {
  std::vector<void*> addresses(arguments.count());
  for (std::size_t i = 0; i < addresses.size(); ++i) addresses[i] = const_cast<void*>(arguments.data(i));
  return addresses;
}

}  // namespace spargo::detail::cuda
