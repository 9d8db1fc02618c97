// The caller's side of each test uses the driver directly, as a user's program would.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "device/cuda/api.hpp"
#include "device/shared_library.hpp"
#include "support.hpp"

#include <bit>
#include <numeric>
#include <thread>

namespace spargo::test {
namespace {

ON_EVERY_DEVICE(Interop);

using List = std::vector<double>;

void check_host(const Device& cpu) {
  List mine = {1, 2, 3, 4};
  auto x = borrow(cpu, mine.data(), 4);
  x *= 2;
  EXPECT_EQ(mine, (List{2, 4, 6, 8}));
  // Two borrowings of one array are known to overlap.
  borrow(cpu, mine.data() + 1, 3) = borrow(cpu, std::as_const(mine).data(), 3) + 1;
  EXPECT_EQ(mine, (List{2, 3, 5, 7}));
  const auto [data, stride] = native_pointer(x.slice(3, 2, -2));
  EXPECT_EQ(data + stride, &mine[1]);
  EXPECT_TRUE(refuses([&] { borrow<double>(cpu, static_cast<double*>(nullptr), 1); }, {"null"}));
  EXPECT_TRUE(refuses([&] { borrow(cpu, mine.data(), -1); }, {"negative"}));
  EXPECT_TRUE(refuses([&] { static_cast<Vector<double>&>(x).resize(9); }, {"view"}));
  EXPECT_TRUE(refuses([&] { cuda_stream(cpu); }, {"cpu is not a CUDA device"}));
  EXPECT_TRUE(refuses([&] { native_buffer(x); }, {"cpu is not an OpenCL device"}));
}

template <class Function>
Function* loaded(const char* library, const char* name) {
  Function* function = nullptr;
  detail::SharedLibrary(library).find(function, name);
  return function;
}

#define CL(name) loaded<decltype(name)>("libOpenCL.so.1", #name)

void check_opencl(const Device& ours) {
  cl_device_id id = nullptr;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
  ASSERT_EQ(CL(clGetCommandQueueInfo)(opencl_queue(ours), CL_QUEUE_DEVICE, sizeof id, &id, nullptr),
            CL_SUCCESS);
  cl_context context = CL(clCreateContext)(nullptr, 1, &id, nullptr, nullptr, nullptr);
  cl_command_queue queue = CL(clCreateCommandQueue)(context, id, 0, nullptr);
  List values = {1, 2, 3, 4};
  cl_mem buffer = CL(clCreateBuffer)(context, CL_MEM_READ_WRITE, 32, nullptr, nullptr);
  CL(clEnqueueWriteBuffer)(queue, buffer, CL_FALSE, 0, 32, values.data(), 0, nullptr, nullptr);

  const Device theirs = on_opencl_queue(queue);
  EXPECT_EQ(theirs, on_opencl_queue(queue));
  EXPECT_EQ(ours, on_opencl_queue(opencl_queue(ours)));
  EXPECT_EQ(opencl_context(theirs), context);
  auto x = borrow<double>(theirs, buffer, 3, 1);
  x *= 10;
  List found(4);
  CL(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, 32, found.data(), 0, nullptr, nullptr);
  EXPECT_EQ(found, (List{1, 20, 30, 40}));

  const Vector<double> y = x.to(ours);
  const Event done = ours.record();
  cl_event event = opencl_event(done);
  EXPECT_EQ(CL(clWaitForEvents)(1, &event), CL_SUCCESS);
  CL(clEnqueueReadBuffer)
  (opencl_queue(ours), native_buffer(y).buffer, CL_TRUE, 0, 24, found.data(), 0, nullptr, nullptr);
  EXPECT_EQ(found, (List{20, 30, 40, 40}));
  EXPECT_EQ(native_buffer(x).first, 1);

  EXPECT_TRUE(refuses([&] { borrow<double>(theirs, buffer, 4, 1); }, {"32 bytes", "40"}));
  EXPECT_TRUE(refuses([&] { borrow<double>(ours, buffer, 4); }, {"another OpenCL context"}));
  EXPECT_TRUE(refuses([&] { x + y; }, {"another OpenCL context"}));
  EXPECT_TRUE(refuses([&] { borrow(theirs, values.data(), 4); }, {"cl_mem"}));
  if (cl_command_queue unordered =
          CL(clCreateCommandQueue)(context, id, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, nullptr)) {
    EXPECT_TRUE(refuses([&] { on_opencl_queue(unordered); }, {"out of order"}));
    CL(clReleaseCommandQueue)(unordered);
  }
  CL(clReleaseMemObject)(buffer);
  CL(clReleaseCommandQueue)(queue);
  CL(clReleaseContext)(context);
  EXPECT_EQ(x.to_host(), (List{20, 30, 40}));
}

void check_cuda(const Device& ours) {
  detail::cuda::DriverApi api;
  const detail::SharedLibrary library("libcuda.so.1");
#define FIND(name, symbol, parameters) library.find(api.name, #symbol);
  SPARGO_CUDA_DRIVER(FIND)
#undef FIND
  CUctx_st* context = nullptr;
  CUstream_st* stream = nullptr;
  detail::cuda::Pointer pointer = 0;
  api.cuDevicePrimaryCtxRetain(&context, 0);
  api.cuCtxPushCurrent(context);
  api.cuStreamCreate(&stream, detail::cuda::stream_non_blocking);
  ASSERT_EQ(api.cuMemAlloc(&pointer, 16), 0);
  const auto S = Triplets::from_dense({{4, 1}, {1, 3}}).on<double>(ours);
  for (CUstream_st* given : {stream, static_cast<CUstream_st*>(nullptr)}) {
    List values = {6, 7};
    api.cuMemcpyHtoDAsync(pointer, values.data(), 16, given);
    const Device theirs = on_cuda_stream(ours, given);
    EXPECT_EQ(cuda_stream(theirs), given);
    auto x = borrow(theirs, std::bit_cast<double*>(pointer), 2);
    EXPECT_TRUE(Solver<double>(S).solve(x, x).converged());
    api.cuMemcpyDtoHAsync(values.data(), pointer, 16, given);
    api.cuStreamSynchronize(given);
    EXPECT_TRUE(near(widened(values), {1, 2}, 1e-12));

    const Vector<double> y(ours, 2, 5.0);
    api.cuStreamWaitEvent(given, cuda_event(ours.record()), 0);
    api.cuMemcpyDtoHAsync(values.data(), std::bit_cast<detail::cuda::Pointer>(native_pointer(y).data), 16,
                          given);
    api.cuStreamSynchronize(given);
    EXPECT_EQ(values, List(2, 5));
    EXPECT_TRUE(refuses([&] { borrow(theirs, values.data(), 2); }, {"not memory that cuda:0 can reach"}));
    EXPECT_TRUE(refuses([&] { borrow(theirs, std::bit_cast<Complex*>(pointer + 8), 1); }, {"aligned to 16"}));
  }
  EXPECT_EQ(on_cuda_stream(ours, cuda_stream(ours)), ours);
  EXPECT_EQ(api.cuStreamDestroy(stream), 0);
  EXPECT_EQ(api.cuMemFree(pointer), 0);
  api.cuCtxPopCurrent(&context);
  api.cuDevicePrimaryCtxRelease(0);
}

TEST_P(Interop, TheCallersMemoryOnTheCallersStream) {
  if (device().name().starts_with("opencl")) return check_opencl(device());
  if (device().name().starts_with("cuda")) return check_cuda(device());
  check_host(device());
}

TEST_P(Interop, ThreadsOnTheirOwnDefaultStreamsWhileAnotherSynchronisesTheDevice) {
  if (!device().name().starts_with("cuda")) GTEST_SKIP() << "only CUDA has such streams";
  const Device own = on_cuda_stream(device(), std::bit_cast<CUstream_st*>(detail::cuda::per_thread_stream));
  const Triplets grid = generated("poisson2d:200");
  const auto solution = [&](int scale) {
    Vector<double> x;
    Solver<double>(grid.on<double>(own), {.precond = Precond::jacobi})
        .solve(Vector<double>(own, grid.rows, 1.0 * scale), x);
    return List((x /= scale).to_host());
  };
  const List wanted = solution(1);
  const std::jthread synchronising([](const std::stop_token& stop) {
    CUctx_st* context = nullptr;
    loaded<int(CUctx_st**, int)>("libcuda.so.1", "cuDevicePrimaryCtxRetain")(&context, 0);
    loaded<int(CUctx_st*)>("libcuda.so.1", "cuCtxSetCurrent")(context);
    const auto synchronise = loaded<int()>("libcuda.so.1", "cuCtxSynchronize");
    while (!stop.stop_requested()) ASSERT_EQ(synchronise(), 0);
  });
  const auto solve_many = [&](int scale) {
    for (int round = 0; round < 20; ++round) ASSERT_EQ(solution(scale), wanted);
  };
  const std::jthread first(solve_many, 2), second(solve_many, 4);
}

TEST_P(Interop, ABufferPastOpenClsLimitIsRefused) {
  if (!device().name().starts_with("opencl")) GTEST_SKIP() << "only OpenCL has such a limit";
  cl_device_id id = nullptr;
  cl_ulong largest = 0;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a handle is a pointer.
  CL(clGetCommandQueueInfo)(opencl_queue(device()), CL_QUEUE_DEVICE, sizeof id, &id, nullptr);
  CL(clGetDeviceInfo)(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest, &largest, nullptr);
  const std::size_t limit = device().memory().limit;
  device().set_memory_limit(2 * largest);
  EXPECT_TRUE(refuses([&] { Vector<float>(device(), static_cast<std::int64_t>(largest / 4 + 1)); },
                      {"in one buffer"}));
  device().set_memory_limit(limit);
}

TEST_P(Interop, TwoStreamsCopyAndComputeWithoutTheHost) {
  constexpr int part = 50'000, parts = 6;
  const PinnedBuffer<double> given(device(), parts * part), found(device(), parts * part);
  std::iota(given.begin(), given.end(), 0);
  std::vector<Vector<double>> lanes;
  lanes.reserve(2);
  for (int k = 0; k < 2; ++k) lanes.emplace_back(device().on(Stream(device())), part);
  for (std::size_t k = 0; k < parts; ++k) {
    Vector<double>& x = lanes[k % 2];
    x.from_host_async(given.subspan(k * part, part));
    x = 2 * x + 1;
    device().wait_for(x.slice(part - 1, part, -1).to_host_async(found.subspan(k * part, part)));
  }
  const Event all = device().record();
  while (!all.ready()) std::this_thread::yield();
  for (int i = 0; i < parts * part; ++i) ASSERT_EQ(found[i], 2 * (i / part * part + part - 1 - i % part) + 1);
}

}  // namespace
}  // namespace spargo::test
