#pragma once

// Calling the CUDA driver.

#include "core/process.hpp"
#include "device/backend.hpp"
#include "device/cuda/api.hpp"

namespace spargo::detail::cuda {

/// Loads and starts the driver at first use.
const DriverApi& driver();
void check(int status, std::string_view call);

#define SPARGO_CALL(name, ...) (DriverCall(), check(driver().name(__VA_ARGS__), #name))

/// Makes a context current for a scope, and leaves the caller's as it was.
class Current {
 public:
  explicit Current(CUctx_st* context) {
    refuse_after_fork();
    SPARGO_CALL(cuCtxPushCurrent, context);
  }
  ~Current() {
    const DriverCall call;
    CUctx_st* popped = nullptr;
    driver().cuCtxPopCurrent(&popped);
  }
  Current(const Current&) = delete;
  Current& operator=(const Current&) = delete;
};

/// For destructors. After a fork, or once the driver has shut down, there is nothing left to destroy.
template <class Handle>
void destroy(CUctx_st* context, int (*function)(Handle), Handle handle) noexcept {
  const DriverCall call;
  if (is_forked_child() || driver().cuCtxPushCurrent(context) != 0) return;
  function(handle);
  driver().cuCtxPopCurrent(&context);
}

template <class T>
std::shared_ptr<T> owned(CUctx_st* context, T* handle, int (*function)(T*)) {
  return {handle, [=](T* dying) { destroy(context, function, dying); }};
}

struct CudaKernel final : Kernel {
  CUfunc_st* function = nullptr;
};

/// A kernel's arguments as the driver takes them.
std::vector<void*> addresses_of(const Arguments& arguments);

}  // namespace spargo::detail::cuda
