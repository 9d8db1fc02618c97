// Stands in for the OpenCL loader, and offers one GPU of version 1.1.

#include <cstdint>
#include <cstring>
#include <string_view>

namespace {

int answer(const void* bytes, std::size_t size, void* value, std::size_t* size_out) {
  if (value) std::memcpy(value, bytes, size);
  if (size_out) *size_out = size;
  return 0;
}

int list_one(void** handles, unsigned* count) {
  static int object;
  if (handles) *handles = &object;
  if (count) *count = 1;
  return 0;
}

}  // namespace

extern "C" {

int clGetPlatformIDs(unsigned, void** platforms, unsigned* count) { return list_one(platforms, count); }
int clGetDeviceIDs(void*, std::uint64_t, unsigned, void** devices, unsigned* count) {
  return list_one(devices, count);
}

int clGetDeviceInfo(void*, unsigned which, std::size_t room, void* value, std::size_t* size) {
  constexpr unsigned name = 0x102B, version = 0x102F, extensions = 0x1030;
  const std::string_view text = which == name         ? "Old GPU"
                                : which == version    ? "OpenCL 1.1 "
                                : which == extensions ? "cl_khr_fp64"
                                                      : "";
  const std::uint64_t gpu = 4;  // It serves for every other number too.
  return text.empty() ? answer(&gpu, room, value, size) : answer(text.data(), text.size() + 1, value, size);
}

#define FAILS(name) \
  int name() { return -1; }
// clang-format off
FAILS(clCreateContext) FAILS(clReleaseContext) FAILS(clCreateCommandQueue) FAILS(clReleaseCommandQueue)
FAILS(clCreateBuffer) FAILS(clReleaseMemObject) FAILS(clEnqueueWriteBuffer) FAILS(clEnqueueReadBuffer)
FAILS(clEnqueueFillBuffer) FAILS(clCreateProgramWithSource) FAILS(clCreateProgramWithBinary) FAILS(clBuildProgram)
FAILS(clGetProgramBuildInfo) FAILS(clGetProgramInfo) FAILS(clReleaseProgram) FAILS(clCreateKernel)
FAILS(clReleaseKernel) FAILS(clSetKernelArg) FAILS(clEnqueueNDRangeKernel) FAILS(clEnqueueMarkerWithWaitList)
FAILS(clEnqueueBarrierWithWaitList) FAILS(clGetEventInfo) FAILS(clWaitForEvents) FAILS(clReleaseEvent)
FAILS(clFlush) FAILS(clFinish) FAILS(clRetainContext) FAILS(clRetainCommandQueue) FAILS(clRetainMemObject)
FAILS(clGetCommandQueueInfo) FAILS(clGetMemObjectInfo) FAILS(clEnqueueMapBuffer) FAILS(clEnqueueUnmapMemObject)
// clang-format on
}
