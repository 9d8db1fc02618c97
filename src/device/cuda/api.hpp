#pragma once

// The entry points of the CUDA driver and NVRTC that the library calls, so that it builds with no toolkit.
// A test holds each of them against the real headers. Enumerations are plain ints here.

#include <cstddef>

struct CUctx_st;
struct CUevent_st;
struct CUfunc_st;
struct CUgraphExec_st;
struct CUgraphNode_st;
struct CUgraph_st;
struct CUmod_st;
struct CUstream_st;
struct _nvrtcProgram;  // NOLINT: NVRTC's own name.

namespace spargo::detail::cuda {

using Pointer = unsigned long long;

struct LaunchAttribute {
  int id;
  alignas(8) int value[16];
};

struct LaunchConfig {
  unsigned grid[3], block[3], shared_bytes;
  CUstream_st* stream;
  LaunchAttribute* attributes;
  unsigned attribute_count;
};

struct KernelNode {
  CUfunc_st* function;
  unsigned grid[3], block[3], shared_bytes;
  void** arguments;
  void* unused[3];
};

struct GraphEdge {
  unsigned char from_port, to_port, type, reserved[5];
};

/// CU_STREAM_PER_THREAD.
inline constexpr Pointer per_thread_stream = 2;

// X(name in the header, exported symbol, parameters). Each returns a status.
#define SPARGO_CUDA_DRIVER(X)                                                                   \
  X(cuInit, cuInit, (unsigned))                                                                 \
  X(cuDriverGetVersion, cuDriverGetVersion, (int*))                                             \
  X(cuGetErrorString, cuGetErrorString, (int, const char**))                                    \
  X(cuDeviceGetCount, cuDeviceGetCount, (int*))                                                 \
  X(cuDeviceGet, cuDeviceGet, (int*, int))                                                      \
  X(cuDeviceGetName, cuDeviceGetName, (char*, int, int))                                        \
  X(cuDeviceGetAttribute, cuDeviceGetAttribute, (int*, int, int))                               \
  X(cuDeviceTotalMem, cuDeviceTotalMem_v2, (std::size_t*, int))                                 \
  X(cuDevicePrimaryCtxRetain, cuDevicePrimaryCtxRetain, (CUctx_st**, int))                      \
  X(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2, (int))                             \
  X(cuCtxPushCurrent, cuCtxPushCurrent_v2, (CUctx_st*))                                         \
  X(cuCtxPopCurrent, cuCtxPopCurrent_v2, (CUctx_st**))                                          \
  X(cuMemAlloc, cuMemAlloc_v2, (Pointer*, std::size_t))                                         \
  X(cuMemFree, cuMemFree_v2, (Pointer))                                                         \
  X(cuMemHostAlloc, cuMemHostAlloc, (void**, std::size_t, unsigned))                            \
  X(cuMemFreeHost, cuMemFreeHost, (void*))                                                      \
  X(cuPointerGetAttributes, cuPointerGetAttributes, (unsigned, int*, void**, Pointer))          \
  X(cuStreamGetCtx, cuStreamGetCtx, (CUstream_st*, CUctx_st**))                                 \
  X(cuMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2, (Pointer, const void*, std::size_t, CUstream_st*)) \
  X(cuMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2, (void*, Pointer, std::size_t, CUstream_st*))       \
  X(cuMemsetD8Async, cuMemsetD8Async, (Pointer, unsigned char, std::size_t, CUstream_st*))      \
  X(cuStreamCreate, cuStreamCreate, (CUstream_st**, unsigned))                                  \
  X(cuStreamDestroy, cuStreamDestroy_v2, (CUstream_st*))                                        \
  X(cuStreamSynchronize, cuStreamSynchronize, (CUstream_st*))                                   \
  X(cuStreamWaitEvent, cuStreamWaitEvent, (CUstream_st*, CUevent_st*, unsigned))                \
  X(cuEventCreate, cuEventCreate, (CUevent_st**, unsigned))                                     \
  X(cuEventDestroy, cuEventDestroy_v2, (CUevent_st*))                                           \
  X(cuEventRecord, cuEventRecord, (CUevent_st*, CUstream_st*))                                  \
  X(cuEventQuery, cuEventQuery, (CUevent_st*))                                                  \
  X(cuEventSynchronize, cuEventSynchronize, (CUevent_st*))                                      \
  X(cuGraphCreate, cuGraphCreate, (CUgraph_st**, unsigned))                                     \
  X(cuGraphAddKernelNode, cuGraphAddKernelNode_v2,                                              \
    (CUgraphNode_st**, CUgraph_st*, CUgraphNode_st* const*, std::size_t, const KernelNode*))    \
  X(cuGraphInstantiateWithFlags, cuGraphInstantiateWithFlags,                                   \
    (CUgraphExec_st**, CUgraph_st*, unsigned long long))                                        \
  X(cuGraphLaunch, cuGraphLaunch, (CUgraphExec_st*, CUstream_st*))                              \
  X(cuGraphDestroy, cuGraphDestroy, (CUgraph_st*))                                              \
  X(cuGraphExecDestroy, cuGraphExecDestroy, (CUgraphExec_st*))                                  \
  X(cuModuleLoadData, cuModuleLoadData, (CUmod_st**, const void*))                              \
  X(cuModuleUnload, cuModuleUnload, (CUmod_st*))                                                \
  X(cuModuleGetFunction, cuModuleGetFunction, (CUfunc_st**, CUmod_st*, const char*))            \
  X(cuLaunchKernelEx, cuLaunchKernelEx, (const LaunchConfig*, CUfunc_st*, void**, void**))

// These are null with a driver before CUDA 12.3.
#define SPARGO_CUDA_DRIVER_12_3(X)                     \
  X(cuGraphAddDependencies, cuGraphAddDependencies_v2, \
    (CUgraph_st*, CUgraphNode_st* const*, CUgraphNode_st* const*, const GraphEdge*, std::size_t))

#define SPARGO_NVRTC(X)                                                                       \
  X(nvrtcVersion, nvrtcVersion, (int*, int*))                                                 \
  X(nvrtcGetNumSupportedArchs, nvrtcGetNumSupportedArchs, (int*))                             \
  X(nvrtcGetSupportedArchs, nvrtcGetSupportedArchs, (int*))                                   \
  X(nvrtcCreateProgram, nvrtcCreateProgram,                                                   \
    (_nvrtcProgram**, const char*, const char*, int, const char* const*, const char* const*)) \
  X(nvrtcDestroyProgram, nvrtcDestroyProgram, (_nvrtcProgram**))                              \
  X(nvrtcCompileProgram, nvrtcCompileProgram, (_nvrtcProgram*, int, const char* const*))      \
  X(nvrtcGetProgramLogSize, nvrtcGetProgramLogSize, (_nvrtcProgram*, std::size_t*))           \
  X(nvrtcGetProgramLog, nvrtcGetProgramLog, (_nvrtcProgram*, char*))                          \
  X(nvrtcGetCUBINSize, nvrtcGetCUBINSize, (_nvrtcProgram*, std::size_t*))                     \
  X(nvrtcGetCUBIN, nvrtcGetCUBIN, (_nvrtcProgram*, char*))                                    \
  X(nvrtcGetPTXSize, nvrtcGetPTXSize, (_nvrtcProgram*, std::size_t*))                         \
  X(nvrtcGetPTX, nvrtcGetPTX, (_nvrtcProgram*, char*))

// X(our name, name in the header, value)
#define SPARGO_CUDA_CONSTANTS(X)                                            \
  X(out_of_memory, CUDA_ERROR_OUT_OF_MEMORY, 2)                             \
  X(not_ready, CUDA_ERROR_NOT_READY, 600)                                   \
  X(multiprocessor_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)     \
  X(capability_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)     \
  X(capability_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)     \
  X(address_on_device, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 3)              \
  X(launch_early, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6) \
  X(stream_non_blocking, CU_STREAM_NON_BLOCKING, 1)                         \
  X(event_without_timing, CU_EVENT_DISABLE_TIMING, 2)                       \
  X(programmatic_port, CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, 1)           \
  X(programmatic_edge, CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC, 1)

#define SPARGO_DECLARE(name, header_name, value) inline constexpr int name = value;
SPARGO_CUDA_CONSTANTS(SPARGO_DECLARE)
#undef SPARGO_DECLARE

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration.
#define SPARGO_DECLARE(name, symbol, parameters) int(*name) parameters = nullptr;
struct DriverApi {
  SPARGO_CUDA_DRIVER(SPARGO_DECLARE)
  SPARGO_CUDA_DRIVER_12_3(SPARGO_DECLARE)
};
struct NvrtcApi {
  SPARGO_NVRTC(SPARGO_DECLARE)
};
#undef SPARGO_DECLARE

}  // namespace spargo::detail::cuda
